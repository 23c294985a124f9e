// Hot functions with their source, and hot routines with their instructions.

/** @typedef {{name: string, short: string, module: string | null, counts: Counts,
 *    files: [string | null, [number | string, Record<string, number>][]][]}} Code */
/** @typedef {[number, string, string | null, number | null, number | null, Record<string, number>]} Instruction */
/** @typedef {{short: string, module: string | null, holds: string[], instructions: Instruction[]}} Routine */

const RANKINGS = data.profiled.filter((/** @type {string} */ name) => totals[name]);

/** @type {(metric: string) => string[]} */
const columnsFor = (metric) => [metric, ...COLUMNS.filter((name) => name !== metric)];

/**
 * A row of a listing, shaded by its part of `whole`. A narrow screen keeps only the first count.
 * @type {(cells: Content, counts: Counts, columns: string[], whole: number) => HTMLElement}
 */
function heatedRow(cells, counts, columns, whole) {
  return html("tr", [cells, columns.map((name, index) =>
    html(index ? "td.number.extra" : "td.number.ranked", counts[name] ? grouped(counts[name]) : ""))],
  { style: `background: rgb(var(--heat) / ${(0.28 * (counts[columns[0]] ?? 0)) / (whole || 1)})` });
}

/** @type {(headings: string[], columns: string[], rows: Content, kind: string) => HTMLElement} */
function listingTable(headings, columns, rows, kind) {
  const listed = table([...headings, ...columns.map((name) => `>${name}`)], rows, kind);
  [...listed.querySelectorAll("th")].forEach((cell, index) =>
    cell.classList.add(index === headings.length ? "ranked" : "extra"));
  return html("div.listing", listed);
}

/**
 * A function's lines in order, with the two lines either side of each. Without lines, its costliest addresses.
 * @type {(code: Code, metric: string) => HTMLElement}
 */
function listing(code, metric) {
  const columns = columnsFor(metric);
  /** @type {(label: string, text: string, packed?: Record<string, number>) => HTMLElement} */
  const row = (label, text, packed = {}) => heatedRow([html("td.number.line", label), html("td.text", text)],
    unpack(packed), columns, Number(code.counts[metric]));
  const cost = (/** @type {[any, Record<string, number>]} */ [, packed]) => unpack(packed)[metric] ?? 0;
  return listingTable([">", ""], columns, code.files.map(([file, places]) => {
    const counted = new Map(places);
    const near = places.flatMap(([line]) => (typeof line === "number" ? [-2, -1, 0, 1, 2].map((by) => line + by) : []));
    const lines = [...new Set(near)].sort((a, b) => a - b)
      .filter((line) => counted.has(line) || textAt(file, line) !== undefined);
    return [
      file !== null && html("tr", html("td.text.line", file, { colspan: columns.length + 2 })),
      lines.map((line, index) => [index > 0 && line > lines[index - 1] + 1 && row("…", ""),
        row(String(line), textAt(file, line) ?? "", counted.get(line))]),
      places.filter((place) => typeof place[0] === "string" && cost(place)).sort((a, b) => cost(b) - cost(a))
        .slice(0, 30).map(([address, packed]) => row("", String(address), packed)),
    ];
  }), "table.code");
}

/** @type {(code: Code, metric: string, open: boolean) => HTMLElement[]} */
function functionRows(code, metric, open) {
  const columns = columnsFor(metric);
  const cell = html("td.whole", null, { colspan: columns.length + (totals.cycles ? 3 : 2) });
  const details = html("tr", cell);
  const button = html("button.link.opens", code.short, { click: () => show(details.hidden) });
  const show = (/** @type {boolean} */ shown) => {
    details.hidden = !shown;
    button.setAttribute("aria-expanded", String(shown));
    refill(cell, shown && [code.short !== code.name && html("code.quote", code.name),
      code.files.length > 0 && listing(code, metric), instructionsLink(code.short)]);
  };
  const opens = code.files.length > 0 || code.short !== code.name || routineOf(code.short) >= 0;
  show(open);
  return [html("tr", [
    html("td.name", [opens ? button : code.short, " ", html("small", code.module)]),
    totals.cycles > 0 && html("td.causes", causeBar(code.counts, 1)),
    html("td.number", html("b", percent(code.counts[metric], totals[metric]))),
    columns.map((name) => numberCell(code.counts[name] ?? 0)),
  ]), details];
}

/** @returns {Content} */
function functions() {
  /** @type {Code[]} */
  const all = data.functions;
  if (!all.length) {
    return html("p", ["This run has no profile. For one, replay it with ",
      html("code", "--set profile.enable=on"), "."]);
  }
  const list = html("div");
  /** @type {(metric: string) => void} */
  const draw = (metric) => {
    const ranked = all.filter((code) => 2000 * Number(code.counts[metric]) >= totals[metric])
      .sort((a, b) => Number(b.counts[metric]) - Number(a.counts[metric])).slice(0, 25);
    const first = ranked.find((code) => code.files.length);
    const headings = ["function", ...(totals.cycles ? ["causes"] : []), ">share", ...columnsFor(metric).map((name) => `>${name}`)];
    /** @type {(some: Code[]) => HTMLElement} */
    const rows = (some) => table(headings, some.map((code) => functionRows(code, metric, code === first)));
    refill(list, [rows(ranked.slice(0, 10)),
      ranked.length > 10 && fold(`${ranked.length - 10} more`, () => rows(ranked.slice(10)))]);
  };
  return [html("p", ["By their own code alone, ranked by ", statisticMenu("Rank functions by", RANKINGS, draw)]), list];
}

/** @type {(routine: Routine, metric: string) => number} */
const routineCost = (routine, metric) =>
  routine.instructions.reduce((sum, instruction) => sum + (instruction[5][data.profiled.indexOf(metric) + 1] ?? 0), 0);

/** @type {Routine[]} */
const ROUTINES = data.disassembly.routines
  .sort((/** @type {Routine} */ a, /** @type {Routine} */ b) => routineCost(b, data.cost) - routineCost(a, data.cost));

/** @type {(short: string) => number} */
const routineOf = (short) => ROUTINES.findIndex((routine) => routine.short === short || routine.holds.includes(short));

/** @type {(short: string) => Content} */
function instructionsLink(short) {
  return routineOf(short) >= 0 && html("a", "Its instructions", {
    href: "#instructions",
    click: () => {
      const choice = /** @type {HTMLSelectElement} */ (document.querySelector("#instructions select"));
      choice.selectedIndex = routineOf(short);
      choice.dispatchEvent(new Event("change"));
    },
  });
}

/**
 * Each instruction is beside its source line, which is given where it changes.
 * @type {(routine: Routine, metric: string) => HTMLElement}
 */
function disassembly({ instructions: all }, metric) {
  const columns = columnsFor(metric).filter((name, index) => !index || !/^(l2|dtlb)_/.test(name));
  const most = Math.max(...all.map((instruction) => unpack(instruction[5])[metric] ?? 0));
  const sourced = all.some((instruction) => instruction[4]);
  const headings = [...(sourced ? ["source"] : []), ">offset", "instruction"];
  return listingTable(headings, columns, all.map((instruction, index) => {
    const [place, offset, text, fileNumber, line, packed] = instruction;
    const before = all[index - 1];
    const gap = place > (before?.[0] ?? 0) + 1;
    const file = data.disassembly.files[fileNumber ?? -1] ?? null;
    const starts = Boolean(line) && (gap || before?.[3] !== fileNumber || before?.[4] !== line);
    return [
      gap && html("tr", html("td.text.line", "…", { colspan: columns.length + headings.length })),
      heatedRow([
        sourced && html("td.source", starts && [html("span.line", shortPlace(file, line)), " ", textAt(file, line)?.trim()]),
        html("td.number.line", offset), html("td.text", text ?? "?"),
      ], unpack(packed), columns, most),
    ];
  }), "table.code.disassembly");
}

/** @returns {Content} */
function instructions() {
  if (!ROUTINES.length) return null;
  const list = html("div.scrolls", null, { tabindex: 0, role: "group", "aria-label": "Disassembly" });
  let metric = "";
  const draw = () => {
    refill(list, disassembly(ROUTINES[routine.selectedIndex], metric));
    requestAnimationFrame(() => {
      const count = (/** @type {Element} */ cell) => Number(cell.textContent?.replaceAll(",", ""));
      const [hottest] = [...list.querySelectorAll("td.ranked")].sort((a, b) => count(b) - count(a));
      list.scrollTop += hottest.getBoundingClientRect().top - list.getBoundingClientRect().top - list.clientHeight / 2;
    });
  };
  const routine = menu("Compiled function", ROUTINES.map(({ short }) => short), undefined, draw);
  return [html("p", ["Those that ran in ", routine, " shaded by ", statisticMenu("Shade instructions by", RANKINGS, (name) => {
    metric = name;
    draw();
  })]), list];
}
