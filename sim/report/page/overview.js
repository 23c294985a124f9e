// What the page leads with: the totals, the user's slowest lines, what a fix would gain, and top-down.

/** @type {(label: string, value: number | null, remark: string, name?: string) => HTMLElement} */
function tile(label, value, remark, name = "") {
  return html("div.tile", [
    html("small", label),
    html("b", value === null ? "–" : [brief(value), " ", html("small", margin(value, data.estimates[name]))]),
    html("small", value === null ? "not modelled" : remark),
  ]);
}

/** @returns {HTMLElement} */
function header() {
  const { instructions, cycles, loads, stores, branches } = totals;
  const facts = [`Run ${run.number}`, run.name && run.trace, run.machine, run.mode];
  /** @type {(label: string, name: string, whole: number, of: string) => HTMLElement} */
  const misses = (label, name, whole, of) =>
    tile(label, totals[name], `${percent(totals[name], whole)} of ${of}`, name);
  return html("header", [
    html("h1", run.name ?? run.trace),
    html("p", facts.filter(Boolean).join(" · ")),
    run.status !== "complete" && html("p.warning", `This run was ${run.status}: its counts are partial.`),
    Boolean(run.ideals) && html("p.notice", `Some costs were removed from this run: --ideal ${run.ideals}`),
    data.notices.map((/** @type {string} */ text) => html("p.notice", `Notice: ${text}`)),
    html("div.tiles", [
      tile("Instructions", instructions, "on all cores", "instructions"),
      tile("Cycles elapsed", run.cycles, run.duration, "elapsed_cycles"),
      tile("IPC", cycles && instructions !== null ? instructions / cycles : null, "on a busy core"),
      misses("L1D misses", "l1d_misses", loads + stores, "accesses"),
      misses("L2 misses", "l2_misses", totals.l2_lookups, "look-ups"),
      misses("Branch misses", "branch_misses", branches, "branches"),
      totals.kernel_cycles > 0 && tile("Kernel cycles", totals.kernel_cycles, "estimated; not in cycles"),
    ]),
  ]);
}

/** @type {(line: Place & Record<string, any>, index: number) => HTMLElement} */
function slowLine(line, index) {
  const { counts, libraries } = line;
  const use = data.awaited[index];
  const allocation = data.allocations.find((/** @type {any} */ { number }) => number === use?.allocation);
  const whole = Math.max(weightOf(counts), use?.weight);
  return html("div.finding", [
    html("b.share", percent(counts[data.cost], totals[data.cost])),
    html("div", [
      html("h3", placeLink(line)), quotedLine(line), causeBar(counts),
      allocation && 10 * use.weight >= whole && html("div", [
        `${percent(use.weight, whole)} of its ${totals.cycles ? "waits for data" : "L1D misses"} are for `,
        allocation.size ? ["what ", placeLink(allocation), ` allocated: ${allocation.size}`] : allocation.place,
        (Boolean(use.field) || !use.stride) && use.offset !== null && `; most often ${offsetOf(use)}`, ".",
      ]),
      libraries.map((/** @type {[string, number]} */ [name, value]) =>
        html("div.faint", `${percent(value, totals[data.cost])} in ${name}`)),
      instructionsLink(line.short),
    ]),
  ]);
}

/** @returns {Content} */
function slowLines() {
  return data.lines.length > 0 && [
    html("p", `By their share of ${data.cost}, with the library code that they call.`),
    data.lines.map(slowLine),
  ];
}

/**
 * @param {string} text
 * @returns {string} the same, as a shell must be given it
 */
function shellWord(text) {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`;
}

/** @returns {Content} */
function whatIf() {
  /** @type {(Place & {ideal: string, saved: number, sentence: string})[]} */
  const tries = data.whatif;
  const part = { name: "saved", title: "saved", colour: "var(--green)" };
  return tries.length > 0 && [
    html("p", "Each was replayed with one cost removed. The gains overlap, so do not add them up."),
    tries.map((tried) => html("div.finding", [
      html("b.share", percent(Math.max(0, tried.saved), run.cycles)),
      html("div", [
        html("h3", `${tried.sentence}, that would save ${tried.saved > 0 ? plural(tried.saved, "cycle") : "nothing"}.`),
        Boolean(tried.line) && html("div", placeLink(tried)), quotedLine(tried),
        bar([part], { saved: Math.max(0, tried.saved) }, run.cycles),
        html("code.faint", `--ideal ${shellWord(tried.ideal)}`),
      ]),
    ])),
  ];
}

/** @returns {Content} */
function topDown() {
  if (!totals.cycles) return html("p", `There are no cycles: ${data.notes.cycles ?? "nothing ran"}.`);
  const [causes, counts] = causesOf(totals);
  const whole = sumOf(causes, counts);
  const slots = SLOT_CAUSES.length > 0;
  return [
    html("p", slots
      ? `A busy core has ${data.settings["core.width"]} dispatch slots in each cycle. Each does work, or is lost to one cause.`
      : "Each cycle of a busy core has one cause."),
    bar(causes, counts),
    table(["cause", ">share", slots ? ">slots" : ">cycles", slots ? "category" : "meaning"],
      causes.filter(({ name }) => counts[name]).sort((a, b) => Number(counts[b.name]) - Number(counts[a.name]))
        .map((part) => html("tr", [
          html("td.name", [swatch(part), part.title]),
          html("td.number", html("b", percent(counts[part.name], whole))), numberCell(counts[part.name]),
          html("td", html("small", part.meaning)),
        ]))),
  ];
}

/** @returns {Content} */
function coresAndRegions() {
  /** @type {(title: string, subjects: Record<string, any>[], columns: string[]) => Content} */
  const list = (title, subjects, columns) => subjects.length > 0 && [html("h3", title), table(
    ["", ...(totals.cycles ? ["causes", ">IPC"] : []), ...columns.map((name) => `>${name}`)],
    subjects.map(({ name, counts, interval }) => html("tr", [
      html("td.name", [name, interval && html("small", ` cycles ${margin(counts.cycles, interval)}`)]),
      totals.cycles > 0 && [
        html("td.causes", causeBar(counts, 1)),
        html("td.number", counts.cycles && counts.instructions ? brief(counts.instructions / counts.cycles) : "–"),
      ],
      columns.map((column) => numberCell(counts[column] ?? 0)),
    ])))];
  return (data.cores.length > 1 || data.regions.length > 0) && [
    list("Cores", data.cores, COLUMNS.filter((name) => name !== "l2_misses")),
    list("Regions", data.regions, COLUMNS),
  ];
}

/** @returns {Content} */
function estimates() {
  const names = ["elapsed_cycles", "l1i_misses", ...COLUMNS].filter((name) => name in data.estimates);
  /** @type {[string, number[]][]} */
  const layouts = Object.entries(data.layouts);
  const varied = layouts.filter(([, values]) => new Set(values).size > 1)
    .sort(([a], [b]) => Number(b === "cycles") - Number(a === "cycles")).slice(0, 2);
  return (names.length > 0 || layouts.length > 0) && [
    html("p", layouts.length
      ? `Each count is the mean of ${layouts[0][1].length} layouts. Their spread is how much of one link's result is luck.`
      : "Only parts of this run were timed, so these are estimates. The counts of a line or a function are less sure."),
    names.length > 0 && table(["statistic", ">estimate", ">95% from", ">to", ">margin"], names.map((name) => html("tr", [
      html("td.name", name), numberCell(totals[name]), data.estimates[name].map(numberCell),
      html("td.number", margin(totals[name], data.estimates[name])),
    ]))),
    html("div.columns", varied.map(([name, values]) => html("div", [
      html("h3", [name, " ", html("small", "in each layout")]),
      lineChart(`${name} in each layout`, values.map((_, layout) => String(layout)),
        [values.map((y, x) => ({ x, y, marked: false, title: `Layout ${x}: ${grouped(y)}` }))]),
    ]))),
  ];
}
