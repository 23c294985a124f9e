// The section that plots a sweep, from the data that sql/page_sweep.sql describes.

/** @typedef {{key: string, values: string[]}} Axis */
/** @typedef {{run: number, trace: string, settings: Record<string, string>}} Point */
/** @typedef {{x: number, y: number, title: string, marked: boolean}} Dot */
/** @typedef {{whole: number, axes: Axis[], points: Point[], totals: Record<string, Counts>}} Sweep */

const LINE_COLOURS = ["accent", "orange", "green", "red", "violet", "yellow", "sky", "grey"];

/** @type {(index: number) => string} */
const lineColour = (index) => LINE_COLOURS[index % LINE_COLOURS.length];

/**
 * The places on the x axis are evenly spaced, and the y axis starts at 0. Each line has smaller
 * dots than the one beneath it, so that lines which coincide all show.
 * @type {(labels: string[], lines: Dot[][]) => Element}
 */
function lineChart(labels, lines) {
  const [left, right, top, bottom] = [48, 472, 10, 214];
  const most = Math.max(...lines.flat().map((dot) => dot.y), 0) || 1;
  const power = 10 ** Math.floor(Math.log10(most / 5));
  const step = power * ([1, 2, 5].find((times) => 5 * times * power >= most) ?? 10);
  const steps = Math.ceil(most / step);
  const x = (/** @type {number} */ place) => left + ((right - left) * (place + 0.5)) / labels.length;
  const y = (/** @type {number} */ value) => bottom - ((bottom - top) * value) / (steps * step);
  const radius = (/** @type {number} */ index) =>
    3 + (lines.length - 1 - index) * Math.min(2, 5 / (lines.length - 1));
  return svg("svg", [
    Array.from({ length: steps + 1 }, (_, index) => [
      svg("line", null, { x1: left, x2: right, y1: y(index * step), y2: y(index * step) }),
      svg("text", brief(index * step), { x: left - 6, y: y(index * step) + 4, "text-anchor": "end" }),
    ]),
    labels.map((label, place) => place % Math.ceil(labels.length / 7) === 0 &&
      svg("text", label, { x: x(place), y: bottom + 18, "text-anchor": "middle" })),
    lines.map((dots, index) => svg("g", [
      svg("polyline", null, {
        points: dots.map((dot) => `${x(dot.x)},${y(dot.y)}`).join(" "),
        "stroke-dasharray": index < LINE_COLOURS.length ? "none" : "5 4",
      }),
      dots.map((dot) => svg("circle", svg("title", dot.title),
        { cx: x(dot.x), cy: y(dot.y), r: radius(index), class: dot.marked ? "marked" : "" })),
    ], { style: `color: var(--${lineColour(index)})` })),
  ], { viewBox: "0 0 480 240", class: "plot" });
}

/** @type {(names: string[], chosen: string, name: string) => HTMLSelectElement} */
function menu(names, chosen, name) {
  const options = names.map((text) => html("option", text, text === chosen ? { selected: "" } : {}));
  return /** @type {HTMLSelectElement} */ (html("select", options, { name, "aria-label": name }));
}

/** @type {(sweep: Sweep, point: Point, statistic: string) => number | null} */
function valueAt({ totals }, { run }, statistic) {
  if (statistic !== "ipc") return totals[statistic][run] ?? null;
  const [instructions, cycles] = [totals.instructions[run], totals.cycles[run]];
  return cycles && instructions !== null ? instructions / cycles : null;
}

/**
 * One chart for each trace. Any axis but `across` and `apart` is held at its value in `held`.
 * @type {(sweep: Sweep, statistic: string, across: Axis, apart: Axis | undefined,
 *   held: Record<string, string>, marked: number) => Content}
 */
function sweepCharts(sweep, statistic, across, apart, held, marked) {
  const shown = sweep.points.filter((point) => valueAt(sweep, point, statistic) !== null &&
    Object.entries(held).every(([key, value]) =>
      key === across.key || key === apart?.key || point.settings[key] === value));
  /** @type {(point: Point) => Dot} */
  const dot = (point) => {
    const y = Number(valueAt(sweep, point, statistic));
    const place = [across, apart].flatMap((axis) => (axis ? `${axis.key}=${point.settings[axis.key]}` : []));
    return {
      x: across.values.indexOf(point.settings[across.key]), y, marked: point.run === marked,
      title: `Run ${point.run}, ${place.join(" ")}: ${grouped(y)}`,
    };
  };
  if (!shown.length) return html("p", "No point has those settings.");
  return [
    apart ? legend(apart.values.map((value, index) =>
      ({ name: value, title: `${apart.key}=${value}`, colour: lineColour(index) }))) : null,
    html("div.plots", [...new Set(shown.map((point) => point.trace))].sort().map((trace) => html("div", [
      html("h3", [trace, " ", html("small", `${statistic} against ${across.key}`)]),
      lineChart(across.values, (apart?.values ?? [""]).map((value) => shown
        .filter((point) => point.trace === trace && (!apart || point.settings[apart.key] === value))
        .map(dot).sort((a, b) => a.x - b.x))),
    ]))),
  ];
}

/** @type {(sweep: Sweep, axes: Axis[], own: Point) => HTMLElement} */
function sweepPlots(sweep, axes, own) {
  const statistics = ["ipc", ...Object.keys(sweep.totals)]
    .filter((name) => sweep.points.some((point) => valueAt(sweep, point, name) !== null));
  const held = Object.fromEntries(axes.map(({ key }) => [key, own.settings[key]]));
  const keys = (/** @type {Axis[]} */ some) => some.map(({ key }) => key);
  const view = { statistic: statistics.includes("ipc") ? "ipc" : "l2_misses", across: "", apart: "" };
  const whole = html("div");
  const draw = () => {
    const across = axes.find(({ key }) => key === view.across) ?? axes[0];
    const others = axes.filter((axis) => axis !== across);
    const apart = others.find(({ key }) => key === view.apart) ?? others.at(0);
    whole.replaceChildren(html("p", [
      "Plot ", menu(statistics, view.statistic, "statistic"),
      " against ", menu(keys(axes), across.key, "across"),
      apart ? [" with a line for each ", menu(keys(others), apart.key, "apart")] : null,
      others.filter((axis) => axis !== apart)
        .map(({ key, values }) => [` at ${key} `, menu(values, held[key], key)]),
    ]), html("div", sweepCharts(sweep, view.statistic, across, apart, held, own.run)));
  };
  whole.onchange = ({ target }) => {
    const { name, value } = /** @type {HTMLSelectElement} */ (target);
    Object.assign(name in view ? view : held, { [name]: value });
    draw();
    [...whole.querySelectorAll("select")].find((select) => select.name === name)?.focus();
  };
  draw();
  return whole;
}

/** @type {(run: number) => Content} */
function sweepSection(run) {
  /** @type {Sweep | null} */
  const sweep = JSON.parse(String(document.getElementById("points")?.textContent));
  const own = sweep?.points.find((point) => point.run === run);
  if (!sweep || !own) return null;
  const axes = sweep.axes.filter(({ values }) => values.length > 1);
  const columns = ["elapsed_cycles", "ipc", "l1d_misses", "l2_misses", "branch_misses"]
    .filter((name) => name === "ipc" || name in sweep.totals);
  /** @type {(a: Point, b: Point) => number} */
  const inOrder = (a, b) => axes.reduce((order, { key, values }) =>
    order || values.indexOf(a.settings[key]) - values.indexOf(b.settings[key]),
  a.trace.localeCompare(b.trace));
  const count = sweep.points.length;
  return [
    html("p", `${grouped(count)}${count < sweep.whole ? ` of ${grouped(sweep.whole)}` : ""} points. ` +
      `The rest of this page is about run ${run}${axes.length ? ", the outlined dot" : ""}.`),
    axes.length > 0 && sweepPlots(sweep, axes, own),
    html("details", [
      html("summary", html("h3", "Points")),
      table([">run", "trace", ...axes.map(({ key }) => key), ...columns.map((name) => `>${name}`)],
        sweep.points.sort(inOrder).map((point) => html("tr", [
          numberCell(point.run), html("td", point.trace),
          axes.map(({ key }) => html("td", point.settings[key])),
          columns.map((name) => numberCell(valueAt(sweep, point, name))),
        ]))),
    ], axes.length ? {} : { open: "" }),
  ];
}
