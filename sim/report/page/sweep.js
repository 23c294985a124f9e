// The section that plots a sweep, from the data that sql/page_sweep.sql describes.

/** @typedef {{key: string, values: string[]}} Axis */
/** @typedef {{run: number, trace: string, settings: Record<string, string>}} Point */
/** @typedef {{whole: number, axes: Axis[], points: Point[], totals: Record<string, Counts>}} Sweep */

/** @type {(sweep: Sweep, point: Point, statistic: string) => number | null} */
function valueAt({ totals }, { run }, statistic) {
  if (statistic !== "ipc") return totals[statistic][run] ?? null;
  const [instructions, cycles] = [totals.instructions[run], totals.cycles[run]];
  return cycles && instructions !== null ? instructions / cycles : null;
}

/** @type {(sweep: Sweep, statistic: string) => (value: number | null) => string} */
const sweepFormat = (sweep, statistic) =>
  formatFor(sweep.points.flatMap((point) => valueAt(sweep, point, statistic) ?? []));

/**
 * One chart for each trace, of the points that have the settings in `held`.
 * @type {(sweep: Sweep, statistic: string, across: Axis, apart: Axis | undefined, held: string[][]) => Content}
 */
function sweepCharts(sweep, statistic, across, apart, held) {
  const shown = sweep.points.filter((point) => valueAt(sweep, point, statistic) !== null &&
    held.every(([key, value]) => point.settings[key] === value));
  const format = sweepFormat(sweep, statistic);
  /** @type {(point: Point) => Dot} */
  const dot = (point) => {
    const y = Number(valueAt(sweep, point, statistic));
    const place = [across, apart].flatMap((axis) => (axis ? `${axis.key}=${point.settings[axis.key]}` : []));
    return {
      x: across.values.indexOf(point.settings[across.key]), y, marked: point.run === run.number,
      title: `Run ${point.run}, ${place.join(" ")}: ${format(y)}`,
    };
  };
  if (!shown.length) return html("p", "No point has those settings.");
  return [
    html("p", html("small", statistic === "ipc" ? "Instructions for each cycle of a busy core." : meaningOf(statistic))),
    apart && legend(apart.values.map((value, index) =>
      ({ name: value, title: `${apart.key}=${value}`, colour: lineColour(index, apart.values.length) }))),
    html("div.columns", [...new Set(shown.map((point) => point.trace))].sort().map((trace) => html("div", [
      html("h3", [trace, " ", html("small", `${statistic} against ${across.key}`)]),
      lineChart(`${statistic} of ${trace}`, across.values, (apart?.values ?? [""]).map((value) => shown
        .filter((point) => point.trace === trace && (!apart || point.settings[apart.key] === value))
        .map(dot).sort((a, b) => a.x - b.x))),
    ]))),
  ];
}

/** @type {(sweep: Sweep, axes: Axis[], own: Point) => Content} */
function sweepPlots(sweep, axes, own) {
  const statistics = ["ipc", ...Object.keys(sweep.totals)]
    .filter((name) => sweep.points.some((point) => valueAt(sweep, point, name) !== null));
  const keys = axes.map(({ key }) => key);
  const charts = html("div");
  const draw = () => {
    if (apart.value === across.value) apart.value = keys.find((key) => key !== across.value) ?? "";
    for (const option of apart.options) option.disabled = option.value === across.value;
    for (const { key, label } of fixed) label.hidden = key === across.value || key === apart.value;
    refill(charts, sweepCharts(sweep, statistic.value, axes[across.selectedIndex], axes[apart.selectedIndex],
      fixed.filter(({ label }) => !label.hidden).map(({ key, choice }) => [key, choice.value])));
  };
  const statistic = menu("statistic", statistics, statistics.includes("ipc") ? "ipc" : "l2_misses", draw);
  const across = menu("across", keys, keys[0], draw);
  const apart = menu("apart", keys, keys[1], draw);
  const fixed = axes.map(({ key, values }) => {
    const choice = menu(key, values, own.settings[key], draw);
    return { key, choice, label: html("span", [` at ${key} `, choice]) };
  });
  draw();
  return [html("p", ["Plot ", statistic, " against ", across, keys.length > 1 && [" with a line for each ", apart],
    fixed.map(({ label }) => label)]), charts];
}

/** @returns {Content} */
function sweepSection() {
  /** @type {Sweep | null} */
  const sweep = JSON.parse(String(document.getElementById("points")?.textContent));
  const own = sweep?.points.find((point) => point.run === run.number);
  if (!sweep || !own) return null;
  const axes = sweep.axes.filter(({ values }) => values.length > 1);
  const columns = ["elapsed_cycles", "ipc", "l1d_misses", "l2_misses", "branch_misses"]
    .filter((name) => name === "ipc" || name in sweep.totals);
  /** @type {(a: Point, b: Point) => number} */
  const inOrder = (a, b) => axes.reduce((order, { key, values }) =>
    order || values.indexOf(a.settings[key]) - values.indexOf(b.settings[key]),
  a.trace.localeCompare(b.trace));
  const formats = columns.map((name) => sweepFormat(sweep, name));
  const count = sweep.points.length;
  return [
    html("p", `${grouped(count)}${count < sweep.whole ? ` of ${grouped(sweep.whole)}` : ""} points. ` +
      `The rest of this page is about run ${run.number}${axes.length ? ", the outlined dot" : ""}.`),
    axes.length > 0 && sweepPlots(sweep, axes, own),
    fold(html("h3", "Points"), () =>
      table(["trace", ">run", ...[...axes.map(({ key }) => key), ...columns].map((name) => `>${name}`)],
        sweep.points.sort(inOrder).map((point) => html("tr", [
          html("td.name", point.trace), numberCell(point.run),
          axes.map(({ key }) => html("td.number", point.settings[key])),
          columns.map((name, index) => html("td.number", formats[index](valueAt(sweep, point, name)))),
        ]))), !axes.length),
  ];
}
