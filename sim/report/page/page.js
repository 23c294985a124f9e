// Puts the sections in order, and ends with every statistic and setting.

/** @type {(title: string, headings: string[], rows: () => HTMLElement[]) => HTMLElement} */
function searchableTable(title, headings, rows) {
  return fold(html("h3", title), () => {
    const all = rows();
    const search = /** @type {HTMLInputElement} */ (html("input", null, {
      type: "search", placeholder: "Search", "aria-label": `Search the ${title.toLowerCase()}`,
      input: () => {
        for (const row of all) row.hidden = !row.textContent?.toLowerCase().includes(search.value.toLowerCase());
      },
    }));
    return [search, table(headings, all)];
  });
}

/** @returns {Content} */
function reference() {
  return [
    html("p", [html("code", run.command), html("br"), `pmusim ${run.version}`,
      run.fingerprint && ` · fingerprint ${run.fingerprint}`]),
    searchableTable("Statistics", ["name", ">total", "meaning"], () => Object.entries(totals).map(([name, value]) =>
      html("tr", [
        html("td.word", name), html("td.number", `${grouped(value)} ${margin(value, data.estimates[name])}`),
        html("td.faint.whole", [meaningOf(name), data.notes[name] && ` Not modelled: ${data.notes[name]}.`]),
      ]))),
    searchableTable("Settings", ["key", "value", "meaning"], () => Object.entries(data.settings).map(([key, value]) =>
      html("tr", [html("td.word", key), html("td.word", html("b", value)), html("td.faint.whole", meaningOf(key))]))),
  ];
}

/** @type {[id: string, title: string, link: string, build: () => Content][]} */
const SECTIONS = [
  ["sweep", "Sweep", "Sweep", sweepSection],
  ["lines", "Your slowest lines", "Your lines", slowLines],
  ["whatif", "What a fix would gain", "What if", whatIf],
  ["breakdown", SLOT_CAUSES.length ? "Top-down" : "Cycle breakdown", "Causes", topDown],
  ["estimates", "How sure the counts are", "Intervals", estimates],
  ["units", "Cores and regions", "Cores", coresAndRegions],
  ["counters", "Counters", "Counters", counters],
  ["reads", "The trace's reads", "Reads", reads],
  ["timelines", "Timelines", "Timelines", timelines],
  ["flame", "Flame graph", "Flame graph", flameGraph],
  ["functions", "Hot functions", "Functions", functions],
  ["instructions", "Instructions", "Instructions", instructions],
  ["allocations", "Allocations", "Allocations", allocations],
  ["variables", "Variables", "Variables", variables],
  ["kinds", "Kinds of miss", "Misses", missKinds],
  ["sharing", "Contended lines", "Sharing", sharing],
  ["ibs", "IBS latencies", "IBS", latencies],
  ["gpu", "GPU stages", "GPU", gpu],
  ["run", "The run", "The run", reference],
];

document.title = `${run.name ?? run.trace} · pmusim`;
document.querySelector("main")?.append(header());
for (const [id, title, link, build] of SECTIONS) {
  const content = build();
  if (!content) continue;
  document.querySelector("main")?.append(html("section", [html("h2", title), content], { id }));
  document.querySelector("nav")?.append(html("a", link, { href: `#${id}` }));
}
