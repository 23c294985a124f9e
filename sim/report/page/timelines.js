// What each core, each L2 and the GPU did in each interval.

const LOOKUPS = parts([
  ["l2_hits", "Hits", "green"], ["l2_joins", "Joined a fill", "yellow"],
  ["l2_upgrades", "Upgrades", "orange"], ["l2_misses", "Misses", "red"],
]);
const GPU_BUSY = parts([["gpu_cycles", "Busy GPU cycles", "teal"]]);

/** @typedef {{unit: string, steps: Step[]}} Track */

/** @type {(prefix: string) => Track[]} */
function tracksOf(prefix) {
  return Object.entries(data.timeline.units).filter(([unit]) => unit.startsWith(prefix)).map(([unit, series]) => ({
    unit,
    steps: data.timeline.steps.map((/** @type {number[]} */ [start, end, cycles], index = 0) => ({
      start, end, cycles,
      counts: Object.fromEntries(Object.entries(series).map(([name, values]) => [name, values[index] ?? 0])),
    })),
  }));
}

/**
 * A wait gets its source when the data arrives, maybe a step later. Scaling the sources to the
 * step's own waiting keeps a busy core from looking halted.
 * @type {(counts: Counts) => void}
 */
function evenOutWaits(counts) {
  const scale = (counts.cycles_memory ?? 0) / (sumOf(WAITS, counts) || 1);
  for (const { name } of WAITS) counts[name] = Math.round((counts[name] ?? 0) * scale);
}

/**
 * `also` names statistics that are given for a step but not drawn. Without `top`, the peak fills the height.
 * @type {(title: string, tracks: Track[], drawn: Part[], also: string[], top?: number) => Content}
 */
function timeline(title, tracks, drawn, also, top) {
  if (!tracks.length) return null;
  const height = top ?? Math.max(1e-9, ...tracks.map(({ steps }) =>
    Math.max(...steps.map((step) => sumOf(drawn, step.counts) / step.cycles || 0))));
  const values = readout("Point at a step, or use the arrow keys.");
  /** @type {(unit: string, step: Step) => void} */
  const show = (unit, { start, end, counts }) => refill(values, [
    html("b", `${unit}, cycles ${grouped(start)} to ${grouped(end)}`),
    drawn.filter(({ name }) => counts[name]).map((part) =>
      html("span", [swatch(part), `${part.title}: ${grouped(counts[part.name])}`])),
    modelled(also).map((name) => html("span", `${name}: ${grouped(counts[name] ?? 0)}`)),
  ]);
  const { steps } = tracks[0];
  return html("div", [
    html("h3", [title, " ", html("small", top ? "share of cycles; blank while halted"
      : `up to ${brief(1000 * height)} per 1,000 cycles`)]),
    legend(drawn),
    html("div.timeline", [
      tracks.map((track) => [html("span", track.unit),
        timeChart(`Timeline of ${track.unit}`, drawn, track.steps, height, (step) => show(track.unit, step))]),
      html("small", "cycle"), timeAxis(steps[0].start, steps[steps.length - 1].end),
    ]),
    values,
  ]);
}

/** @returns {Content} */
function timelines() {
  if (!data.timeline) {
    return html("p", ["This run has no intervals. For timelines, replay it in timed mode with ",
      html("code", "--interval CYCLES"), "."]);
  }
  const { intervals, merged } = data.timeline;
  const cores = tracksOf("core");
  for (const step of cores.flatMap((core) => core.steps)) evenOutWaits(step.counts);
  return [
    html("p", `${plural(intervals, "interval")}${merged > 1 ? `, merged ${merged} to a step` : ""}.`),
    timeline("Cores", cores, CYCLE_CAUSES, ["instructions", "l1d_misses"], 1),
    timeline("L2 look-ups", tracksOf("l2"), LOOKUPS, []),
    timeline("The GPU", tracksOf("gpu"), GPU_BUSY, ["gpu_vertices", "gpu_pixels", "gpu_blit_bytes"]),
  ];
}
