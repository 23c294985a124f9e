// The parts that the page is built from. Text only ever goes in as text nodes, never as markup.

/** @typedef {Node | string | null | false | Array<any>} Content */
/** @typedef {Record<string, number | null>} Counts */
/** @typedef {{name: string, title: string, colour: string}} Part */

/** @type {<E extends Element>(node: E, attributes: Record<string, any>, content: Content) => E} */
function fill(node, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...[content].flat(8).filter((item) => item !== null && item !== false));
  return node;
}

/**
 * `kind` is a tag with any classes, such as "td.number".
 * @type {(kind: string, content?: Content, attributes?: Record<string, any>) => HTMLElement}
 */
function html(kind, content = null, attributes = {}) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  return fill(node, attributes, content);
}

/** @type {(tag: string, content: Content, attributes?: Record<string, any>) => Element} */
function svg(tag, content, attributes = {}) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/** @type {(value: number | null | undefined) => string} */
const grouped = (value) => (value == null ? "–" : value.toLocaleString("en-US"));

/** @type {(value: number) => string} */
const brief = (value) =>
  value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** @type {(part: number, whole: number) => string} */
const percent = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "–");

/** @type {(parts: Part[], counts: Counts) => number} */
const sumOf = (parts, counts) => parts.reduce((sum, part) => sum + (counts[part.name] ?? 0), 0);

/** @type {(value: number | null | undefined) => HTMLElement} */
const numberCell = (value) => html("td.number", grouped(value));

/**
 * A heading that starts with > is that of a column of numbers.
 * @type {(headings: string[], rows: Content, kind?: string) => HTMLElement}
 */
function table(headings, rows, kind = "table.ruled") {
  const cells = headings.map((text) =>
    text.startsWith(">") ? html("th.number", text.slice(1)) : html("th", text));
  return html(kind, [html("tr", cells), rows]);
}

/** @type {(parts: Part[]) => HTMLElement} */
function legend(parts) {
  return html("div.legend", parts.map(({ title, colour }) =>
    html("span", [html("i", null, { style: `background: var(--${colour})` }), title])));
}

/** @type {(parts: Part[], counts: Counts, labelled?: boolean) => HTMLElement} */
function stackedBar(parts, counts, labelled = true) {
  const whole = sumOf(parts, counts);
  return html("div.bar", parts.map(({ name, title, colour }) => {
    const count = counts[name] ?? 0;
    const share = percent(count, whole);
    return count > 0 && html("span", labelled && count > 0.07 * whole && share, {
      style: `width: ${(100 * count) / whole}%; background: var(--${colour})`,
      title: `${title}: ${grouped(count)} (${share})`,
    });
  }));
}

/**
 * One stack for each step. The chart's full height stands for `top` per cycle.
 * @type {(parts: Part[], steps: {cycles: number, counts: Counts, title: string}[], top: number)
 *   => Element}
 */
function timeChart(parts, steps, top) {
  const length = steps.reduce((sum, step) => sum + step.cycles, 0);
  let x = 0;
  const stacks = steps.map(({ cycles, counts, title }) => {
    const width = (1000 * cycles) / length;
    let y = 100;
    const boxes = parts.filter((part) => counts[part.name]).map(({ name, colour }) => {
      const height = (100 * Number(counts[name])) / cycles / top;
      return svg("rect", null, { x, y: (y -= height), width, height, fill: `var(--${colour})` });
    });
    const target = svg("rect", null, { x, width, height: 100, fill: "transparent" });
    x += width;
    return svg("g", [svg("title", title), boxes, target]);
  });
  return svg("svg", stacks, {
    viewBox: "0 0 1000 100", preserveAspectRatio: "none", "shape-rendering": "crispEdges",
  });
}

/**
 * Buckets double in width, and each is labelled with its least value.
 * @type {(counts: [number, number][]) => HTMLElement}
 */
function histogram(counts) {
  const buckets = Array(11).fill(0);
  for (const [value, count] of counts) buckets[Math.min(10, 31 - Math.clz32(value || 1))] += count;
  const most = Math.max(...buckets);
  return html("div.histogram", buckets.map((count, index) => html("div", [
    count > 0 && brief(count),
    html("i", null, { style: `height: ${1 + (80 * count) / most}px` }),
    index < 10 ? String(2 ** index) : "1024+",
  ], { title: `${grouped(count)} samples` })));
}
