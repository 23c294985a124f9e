// Run in a page, this lists the text that a reader could not read.
(() => {
  const faults = new Set();
  const numbers = (colour) => colour.match(/[\d.]+/g).map(Number);
  const backgrounds = new Map([[null, [255, 255, 255]]]);
  function backgroundOf(node) {
    if (!backgrounds.has(node)) {
      const [red, green, blue, alpha = 1] = numbers(getComputedStyle(node).backgroundColor);
      const under = backgroundOf(node.parentElement);
      backgrounds.set(node, [red, green, blue].map((part, index) => alpha * part + (1 - alpha) * under[index]));
    }
    return backgrounds.get(node);
  }
  // As WCAG 2 defines it, with the 0.05 that its ratio adds.
  const luminance = (colour) => [0.2126, 0.7152, 0.0722].reduce((sum, weight, index) => {
    const part = colour[index] / 255;
    return sum + weight * (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
  }, 0.05);

  if (document.documentElement.scrollWidth > innerWidth) faults.add("the page scrolls sideways");
  if (document.querySelector("main [title], main title")) faults.add("a value is in a tooltip");
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  for (let text; (text = walker.nextNode());) {
    const node = text.parentElement;
    const words = text.data.trim();
    if (!words || !node.checkVisibility()) continue;
    const fault = (what) => faults.add(`${what}: ${node.closest("[id]")?.id} ${words.slice(0, 30)}`);
    const style = getComputedStyle(node);
    const ratio = luminance(numbers(node instanceof SVGElement ? style.fill : style.color)) / luminance(backgroundOf(node));
    if (Math.max(ratio, 1 / ratio) < 4.5) fault("low contrast");
    if (node.closest("nav, .flame")) continue; // the one scrolls, and the other has a readout
    range.selectNodeContents(text);
    const box = range.getBoundingClientRect();
    const frame = node.closest("svg, td, .tile, section, dialog, main").getBoundingClientRect();
    const end = style.whiteSpace === "pre-wrap" ? innerWidth : frame.right + 1; // spaces may hang
    if (box.left < frame.left - 1 || box.right > Math.min(end, innerWidth)) fault("out of its box");
    const lines = new Set([...range.getClientRects()].map((line) => Math.round(line.top))).size;
    if (lines > 3 && text.data.length / lines < 10) fault("squeezed");
  }
  return [...faults].slice(0, 12);
})();
