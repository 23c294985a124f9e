// The data behind the misses: allocations, variables, kinds of miss and contended lines.

const DATA_MISSES = modelled(["l1d_misses", "l2_misses", "dtlb_misses"]);

/** @type {(counts: Counts) => number} */
const weightOf = (counts) => (totals.cycles ? sumOf(WAITS, counts) : counts.l1d_misses ?? 0);

/** @type {(use: Record<string, any>) => string} */
function offsetOf({ offset, stride, field, type }) {
  const member = [field, type].filter(Boolean).join(" of ");
  return [offset !== null && `byte ${offset}${stride ? ` + ${stride}n` : ""}`, member].filter(Boolean).join(", ");
}

/** @type {(allocation: Place & Record<string, any>, index: number) => HTMLElement} */
function allocationFinding(allocation, index) {
  const { counts, size, uses } = allocation;
  const columns = [...DATA_MISSES, ...(counts.transfers ? ["transfers"] : [])];
  const waits = totals.cycles > 0;
  return html("div.finding", [
    html("b.share", percent(weightOf(counts), waits ? totals.cycles : totals.l1d_misses)),
    html("div", [
      html("h3", [placeLink(allocation), " ", html("small", size)]), quotedLine(allocation),
      stackedBar(WAITS, counts),
      html("div.faint", columns.map((name) => `${grouped(counts[name] ?? 0)} ${name}`).join(", ")),
      uses.length > 0 && fold("Its offsets and fields", () => table(
        ["used by", "within the block", ...(waits ? [">cycles waited"] : []), ...columns.map((name) => `>${name}`)],
        uses.map((/** @type {Place & Record<string, any>} */ use) => html("tr", [
          html("td.name", placeLink(use)), html("td.name", offsetOf(use)),
          waits && numberCell(weightOf(use.counts)), columns.map((name) => numberCell(use.counts[name] ?? 0)),
        ]))), index === 0),
    ]),
  ]);
}

/** @returns {Content} */
function allocations() {
  return data.allocations.length > 0 && [
    html("p", `By the line that allocated, with the share of all ${totals.cycles
      ? "cycles that were spent waiting for its memory" : "L1D misses that were in its memory"}.`),
    data.allocations.map(allocationFinding),
  ];
}

/** @returns {Content} */
function variables() {
  /** @type {{name: string | null, size: number | null, counts: Counts}[]} */
  const all = data.variables;
  const divided = all.some(({ counts }) => sumOf(MISS_KINDS, counts));
  return all.some(({ name }) => name !== null) && [
    html("p", "Misses by global variable."),
    table(["variable", ...(divided ? ["kinds of L1D miss"] : []), ">bytes", ...DATA_MISSES.map((name) => `>${name}`)], all
      .filter(({ counts }) => 2000 * Number(counts.l1d_misses) >= totals.l1d_misses)
      .map(({ name, size, counts }) => html("tr", [
        html("td.name", name ?? html("small", "heap, stacks and the rest")),
        divided && html("td.causes", stackedBar(MISS_KINDS, counts, 1)), numberCell(size),
        DATA_MISSES.map((column) => numberCell(counts[column] ?? 0)),
      ]))),
  ];
}

/** @returns {Content} */
function missKinds() {
  const whole = sumOf(MISS_KINDS, totals);
  if (!whole) {
    return totals.l1d_misses > 0 && html("p", ["To see why the L1D missed, replay with ",
      html("code", "--set profile.miss_kinds=on"), "."]);
  }
  return [bar(MISS_KINDS, totals), table(["kind", ">share", ">L1D misses", "meaning"], MISS_KINDS.map((kind) => html("tr", [
    html("td.name", [swatch(kind), kind.title]), html("td.number", html("b", percent(totals[kind.name], whole))),
    numberCell(totals[kind.name] ?? 0), html("td", html("small", kind.meaning)),
  ])))];
}

/** @type {(line: Record<string, any>, index: number) => HTMLElement} */
function contendedLine(line, index) {
  const lineSize = parseInt(data.settings.line) * (data.settings.line.endsWith("K") ? 1024 : 1);
  /** @type {(Place & Record<string, any>)[]} */
  const accesses = line.accesses;
  const minor = (/** @type {any} */ use) => Number(100 * use.transfers < line.transfers);
  const rows = () => accesses.sort((a, b) => minor(a) - minor(b) || a.thread - b.thread).map((use) => html("tr", [
    html("td.name", [placeLink(use), quotedLine(use)]), numberCell(use.thread),
    html("td.word", [use.access, use.data && [" of ", html("code", use.data)]]),
    html("td.number", `${use.byte}–${use.byte + use.size - 1}`), numberCell(use.transfers),
    html("td.causes", html("span.bar", html("span", null, {
      style: `margin-left: ${(100 * use.byte) / lineSize}%; width: ${(100 * use.size) / lineSize}%;` +
        `background: var(--${use.access === "write" ? "red" : "accent"})`,
    }))),
  ]));
  return fold(html("h3", [
    html(`span.kind.${line.kind === "false" ? "false" : "true"}`, `${line.kind} sharing`),
    line.holds.join(", ") || line.address, " ",
    html("small", `${grouped(line.transfers)} transfers of the line at ${line.address}`),
  ]), () => table(["where", ">thread", "access", ">bytes", ">transfers", "within the line"], rows()), index === 0);
}

/** @returns {Content} */
function sharing() {
  if (!data.functions.length) return null;
  if (!data.sharing.length) {
    return html("p", run.mode === "functional"
      ? "Finding contended lines takes a timed run." : "No cache line was contended.");
  }
  return [
    html("p", "Lines that moved between cores. In false sharing the cores used different bytes, " +
      "so padding would end it."),
    data.sharing.map(contendedLine),
  ];
}
