// Charts. Each gives its values as text, to a mouse, a finger and the keyboard alike.

/** @typedef {{name: string, title: string, colour: string, meaning?: string}} Part */
/** @typedef {{start: number, end: number, cycles: number, counts: Counts}} Step */
/** @typedef {{x: number, y: number, title: string, marked: boolean}} Dot */

/** @type {(parts: Part[], counts: Counts) => number} */
const sumOf = (parts, counts) => parts.reduce((sum, part) => sum + (counts[part.name] ?? 0), 0);

/** @type {(part: Part) => HTMLElement} */
const swatch = ({ colour }) => html("i.swatch", null, { style: `background: ${colour}` });

/** @type {(parts: Part[]) => Content} */
function legend(parts) {
  return [
    html("div.legend", parts.map((part) => html("span", [swatch(part), part.title]))),
    parts.some((part) => part.meaning) && fold(html("small", "What these mean"), () =>
      parts.map((part) => html("div", [swatch(part), html("b", part.title), ": ", part.meaning]))),
  ];
}

/** @type {(parts: Part[], counts: Counts) => HTMLElement} */
function bar(parts, counts, whole = sumOf(parts, counts)) {
  return html("span.bar", parts.filter(({ name }) => counts[name]).map(({ name, colour }) =>
    html("span", null, { style: `width: ${(100 * Number(counts[name])) / whole}%; background: ${colour}` })));
}

/**
 * A bar that names its largest parts, and opens to list them all.
 * @type {(parts: Part[], counts: Counts, named?: number) => Content}
 */
function stackedBar(parts, counts, named = 2) {
  const whole = sumOf(parts, counts);
  const ranked = parts.filter(({ name }) => counts[name])
    .sort((a, b) => Number(counts[b.name]) - Number(counts[a.name]));
  const caption = ranked.slice(0, named).map(({ name, title }) => `${percent(counts[name], whole)} ${title}`);
  return whole > 0 && fold([bar(parts, counts), html("small", caption.join(", "))], () =>
    ranked.map((part) => html("div", [swatch(part),
      `${part.title}: ${grouped(counts[part.name])} (${percent(counts[part.name], whole)})`])),
  false, "details.stacked");
}

/** @type {(hint: string) => HTMLElement} */
const readout = (hint) => html("p.readout", hint, { "aria-live": "polite" });

/**
 * Lets the arrow keys walk a chart's `count` items, and a pointer pick the one that `nearest` gives
 * for a place, as shares of the chart's width and height.
 * @type {(chart: Element, label: string, count: number, nearest: (x: number, y: number) => number,
 *   show: (index: number) => void) => HTMLElement}
 */
function explorable(chart, label, count, nearest, show) {
  let chosen = 0;
  const choose = (/** @type {number} */ index) => show((chosen = Math.max(0, Math.min(count - 1, index))));
  const point = (/** @type {PointerEvent} */ event) => {
    const { left, top, width, height } = chart.getBoundingClientRect();
    choose(nearest((event.clientX - left) / width, (event.clientY - top) / height));
  };
  return html("div.chart", chart, {
    tabindex: 0, role: "application", "aria-label": `${label}. The arrow keys give each value.`,
    pointerdown: point, pointermove: point, focus: () => choose(chosen),
    keydown: (/** @type {KeyboardEvent} */ event) => {
      const next = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: count - 1 }[event.key];
      if (next === undefined) return;
      event.preventDefault();
      choose(next);
    },
  });
}

/**
 * The least of 1, 2, 5, 10 and so on that divides `range` into five parts or fewer.
 * @type {(range: number) => number}
 */
function roundStep(range) {
  const power = 10 ** Math.floor(Math.log10(range / 5));
  return power * ([1, 2, 5].find((times) => 5 * times * power >= range) ?? 10);
}

/** @type {(first: number, last: number) => HTMLElement} */
function timeAxis(first, last) {
  const step = Math.max(1, roundStep(Math.max(last - first, 1) * (last > 100 * (last - first) ? 2 : 1)));
  const ticks = [];
  for (let cycle = Math.ceil(first / step) * step; cycle <= last; cycle += step) {
    const share = (100 * (cycle - first)) / (last - first);
    const shift = share < 6 ? 0 : share > 94 ? 100 : 50;
    ticks.push(html("span.tick", html("span", brief(cycle, 15), { style: `translate: -${shift}%` }),
      { style: `left: ${share}%` }));
  }
  return html("div.axis", ticks);
}

/**
 * One stack for each step, at its own cycles. The chart's full height stands for `top` per cycle.
 * @type {(label: string, parts: Part[], steps: Step[], top: number, show: (step: Step) => void)
 *   => HTMLElement}
 */
function timeChart(label, parts, steps, top, show) {
  const [first, last] = [steps[0].start, steps[steps.length - 1].end];
  const x = (/** @type {number} */ cycle) => (1000 * (cycle - first)) / (last - first || 1);
  const floors = steps.map(() => 100);
  const areas = parts.map(({ name, colour }) => svg("path", null, {
    style: `fill: ${colour}`,
    d: steps.map(({ start, end, cycles, counts }, index) => {
      const height = counts[name] ? (100 * Number(counts[name])) / cycles / top : 0;
      floors[index] -= height;
      return height ? `M${x(start)} ${floors[index]}H${x(end)}v${height}H${x(start)}z` : "";
    }).join(""),
  }));
  const cursor = svg("rect", null, { class: "cursor", height: 100 });
  const chart = svg("svg", [areas, cursor],
    { viewBox: "0 0 1000 100", preserveAspectRatio: "none", "shape-rendering": "crispEdges" });
  return explorable(chart, label, steps.length,
    (share) => steps.findLastIndex(({ start }) => x(start) <= 1000 * share), (index) => {
      const { start, end } = steps[index];
      fill(cursor, { x: x(start), width: x(end) - x(start) }, null);
      show(steps[index]);
    });
}

/**
 * Hues are spread over as many lines as there are, and neighbours also differ in lightness.
 * @type {(index: number, count: number) => string}
 */
const lineColour = (index, count) =>
  `oklch(calc(var(--line-lightness) + ${index % 2 ? 0.1 : 0}) 0.15 ${255 + (360 * index) / count})`;

/**
 * The places on the x axis are evenly spaced. The y axis starts at 0, unless that would hide the
 * differences. Each line has smaller dots than the one beneath it, so that lines which coincide all show.
 * @type {(label: string, labels: string[], lines: Dot[][]) => Content}
 */
function lineChart(label, labels, lines) {
  const dots = lines.flat();
  const most = Math.max(...dots.map((dot) => dot.y), 0) || 1;
  const least = Math.min(...dots.map((dot) => dot.y));
  const base = least < most && least > 0.9 * most ? least : 0;
  const step = Math.max(roundStep(most - base), Number(dots.every((dot) => Number.isInteger(dot.y))));
  const [low, high] = [Math.floor(base / step), Math.ceil(most / step)];
  const levels = Array.from({ length: high - low + 1 }, (_, index) => (low + index) * step);
  const longest = (/** @type {string[]} */ texts) => Math.max(...texts.map((text) => text.length));
  const [width, height, letter] = [400, 220, 8.5];
  const [left, right, top, bottom] = [10 + letter * longest(levels.map((level) => brief(level, 12))), 392, 10, 194];
  const x = (/** @type {number} */ place) => left + ((right - left) * (place + 0.5)) / labels.length;
  const y = (/** @type {number} */ value) => bottom - ((bottom - top) * (value / step - low)) / (high - low);
  const every = Math.ceil((labels.length * letter * (longest(labels) + 1)) / (right - left));
  const radius = (/** @type {number} */ index) =>
    3 + (lines.length - 1 - index) * Math.min(2, 5 / (lines.length - 1));
  const cursor = svg("ellipse", null, { class: "cursor" });
  const chart = svg("svg", [
    levels.map((level) => [
      svg("line", null, { x1: left, x2: right, y1: y(level), y2: y(level) }),
      svg("text", brief(level, 12), { x: left - 6, y: y(level) + 4, "text-anchor": "end" }),
    ]),
    labels.map((text, place) => place % every === 0 &&
      svg("text", text, { x: x(place), y: bottom + 20, "text-anchor": "middle" })),
    lines.map((line, index) => svg("g", [
      svg("polyline", null, { points: line.map((dot) => `${x(dot.x)},${y(dot.y)}`).join(" ") }),
      line.map((dot) => svg("circle", null,
        { cx: x(dot.x), cy: y(dot.y), r: radius(index), class: dot.marked && "marked" })),
    ], { style: `color: ${lineColour(index, lines.length)}` })),
    cursor,
  ], { viewBox: `0 0 ${width} ${height}`, class: "plot" });
  const values = readout("Point at a dot, or use the arrow keys.");
  /** @type {(across: number, down: number) => number} */
  const nearest = (across, down) => {
    const distances = dots.map((dot) => Math.hypot(x(dot.x) - width * across, y(dot.y) - height * down));
    return distances.indexOf(Math.min(...distances));
  };
  return html("div.figure", [
    low > 0 && html("small", "The axis does not start at 0."),
    explorable(chart, label, dots.length, nearest, (index) => {
      const dot = dots[index];
      fill(cursor, { cx: x(dot.x), cy: y(dot.y), rx: 10, ry: 10 }, null);
      refill(values, dots.filter((other) => other.x === dot.x && other.y === dot.y)
        .sort((a, b) => Number(b === dot) - Number(a === dot)).map(({ title }) => html("span", title)));
    }),
    values,
  ]);
}

/**
 * Buckets double in width.
 * @type {(counts: [number, number][]) => HTMLElement}
 */
function histogram(counts) {
  const buckets = Array(11).fill(0);
  for (const [value, count] of counts) buckets[Math.min(10, 31 - Math.clz32(value || 1))] += count;
  const most = Math.max(...buckets);
  const range = (/** @type {number} */ index) =>
    (index === 0 ? "0–1" : index === 10 ? "1024+" : `${2 ** index}–${2 ** (index + 1) - 1}`);
  const part = { name: "samples", title: "samples", colour: "var(--accent)" };
  return html("div.histogram", buckets.map((samples, index) =>
    [html("small", range(index)), bar([part], { samples }, most), html("small", grouped(samples))])
    .slice(buckets.findIndex(Boolean), buckets.findLastIndex(Boolean) + 1));
}
