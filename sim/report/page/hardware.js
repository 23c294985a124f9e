// What the hardware itself would show: counters, the trace's reads, IBS and the GPU's stages.

const GPU_STATES = parts([
  ["working", "Working", "green"], ["stalled", "Stalled", "red"], ["starved", "Starved", "grey"],
]);

/** @returns {Content} */
function counters() {
  return data.counters.length > 0 && table(["event", ">value", "by unit"],
    data.counters.map((/** @type {Record<string, any>} */ { event, value, note, counted, units }) => {
      const each = () => units.map((/** @type {[string, number]} */ [unit, count]) => `${unit} ${grouped(count)}`).join(" · ");
      const scaled = counted !== null && counted < 1 && value !== null && `scaled: counted ${percent(counted, 1)} of the time`;
      return html("tr", [
        html("td.name", [event, html("div.faint", [scaled, note].filter(Boolean).join("; "))]), numberCell(value),
        html("td.faint", units.length > 8 ? fold(`${units.length} units`, each) : each()),
      ]);
    }));
}

/** @returns {Content} */
function reads() {
  const { count, first } = data.reads;
  return count > 0 && [
    html("p", ["What the trace's own reads of registers and counters returned.",
      count > first.length && ` These are the first ${first.length} of ${grouped(count)}.`]),
    table(["label", ">core", ">cycle", ">value", ">hex"], first.map((/** @type {Record<string, any>} */ read) => html("tr", [
      html("td.name", [read.label ?? "–", html("div.faint", read.note)]), numberCell(read.core), numberCell(read.cycle),
      html("td.number", read.fault ? `${read.fault} fault` : read.value), html("td.number", read.hex),
    ]))),
  ];
}

/** @returns {Content} */
function latencies() {
  if (!data.latencies.length) {
    return html("p", ["This run has no IBS samples. For them, replay it in timed mode with ",
      html("code", "-e +ibs_op//"), "."]);
  }
  return [
    html("p", "How many samples had each latency, in cycles."),
    html("div.columns", data.latencies.map((/** @type {Record<string, any>} */ set) => html("div", [
      html("h3", set.kind),
      html("p", `${plural(set.samples, "sample")} · median ${set.median} · 99% within ${set.p99}`),
      histogram(set.counts),
    ]))),
  ];
}

/**
 * The stages before the limit stall and those after it starve, so it is the one that works longest.
 * The pipeline's two ends may also wait for what lies outside it.
 * @type {(stages: Record<string, any>[]) => [string, number]}
 */
function gpuLimit(stages) {
  const [streamer, ...drawing] = stages;
  const drawn = drawing.reduce((sum, stage) => sum + stage.working + stage.stalled, 0);
  /** @type {[string, number][]} */
  const limits = [
    ...stages.map(({ title, working }) => /** @type {[string, number]} */ ([`${title}, which works`, working])),
    ["Pixel shading and the depth buffer, which stall the windower", drawing[drawing.length - 1].stalled],
    ["Reading commands, which starves the command streamer", streamer.starved],
    ["Blits and flushes, which stall the command streamer", streamer.stalled - drawn],
  ];
  return limits.sort((a, b) => b[1] - a[1])[0];
}

/** @returns {Content} */
function gpu() {
  if (!data.gpu.length) return null;
  const [limit, cycles] = gpuLimit(data.gpu);
  return [
    html("h3", `The limit: ${limit} for ${percent(cycles, totals.gpu_cycles)} of the GPU's cycles`),
    html("p", `${grouped(totals.gpu_cycles)} GPU cycles, ${plural(totals.gpu_draws, "draw")} and ` +
      `${plural(totals.gpu_pixels, "pixel")}. A stalled stage waits on what follows it; ` +
      "a starved one has no input."),
    legend(GPU_STATES),
    table(["stage", ""], data.gpu.map((/** @type {any} */ stage) =>
      html("tr", [html("td.name", stage.title), html("td.causes.wide", stackedBar(GPU_STATES, stage, 3))]))),
  ];
}
