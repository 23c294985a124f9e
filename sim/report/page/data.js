// The run, as the scripts sql/page*.sql describe it, and what its statistics are called and mean.

const data = JSON.parse(String(document.getElementById("data")?.textContent));
const { run, totals } = data;

/** @type {(packed: Record<string, number>) => Counts} */
const unpack = (packed) =>
  Object.fromEntries(Object.entries(packed).map(([place, value]) => [data.profiled[Number(place) - 1], value]));

/** @type {(name: string) => string} */
function declaredMeaning(name) {
  const meaning = data.meanings[name] ?? "";
  return /\bmodule\b/.test(meaning) ? `${meaning} A module is the cores that share one L2.` : meaning;
}

/** @type {(rows: string[][]) => Part[]} */
const parts = (rows) => rows.map(([name, title, colour, meaning]) =>
  ({ name, title, colour: `var(--${colour})`, meaning: meaning ?? declaredMeaning(name) }));

const WAITS = parts([
  ["cycles_l2", "L2", "yellow"], ["cycles_l3", "L3", "amber"],
  ["cycles_same_cluster", "Nearby cores' caches", "brown"],
  ["cycles_other_module", "Distant cores' caches", "orange"], ["cycles_dram", "DRAM", "red"],
]).filter(({ name }) => name in totals);
const CYCLE_CAUSES = [...parts([
  ["cycles_retiring", "Retiring", "green"], ["cycles_front_end", "Front end", "sky"],
  ["cycles_bad_speculation", "Bad speculation", "violet"], ["cycles_core", "Core", "grey"],
]), ...WAITS];
const MISS_KINDS = parts([
  ["l1d_cold_misses", "Cold", "sky", "The core had never used the line."],
  ["l1d_capacity_misses", "Capacity", "yellow", "A fully associative cache of that size would miss too."],
  ["l1d_conflict_misses", "Conflict", "red", "A fully associative cache of that size would hit."],
  ["l1d_coherence_misses", "Coherence", "violet", "Another core's write took the line away."],
]);

/** The top-down categories in the order of a bar. A category has its colour among the causes of cycles. */
const SLOT_COLOURS = {
  retiring: "green", "front_end.bandwidth": "sky", "front_end.l1i": "blue", "front_end.itlb": "navy",
  bad_speculation: "violet", "back_end.dependences": "grey", "back_end.ports": "slate",
  "back_end.divider": "teal", "back_end.serialising": "plum", "back_end.stores": "pink",
  "back_end.dtlb": "brown", "back_end.l1d": "lime", "back_end.l2": "yellow", "back_end.l3": "amber",
  "back_end.other_cores": "orange", "back_end.dram": "red",
};
const SLOT_CAUSES = parts(data.categories
  .sort((/** @type {string[]} */ [a], /** @type {string[]} */ [b]) =>
    Object.keys(SLOT_COLOURS).indexOf(a) - Object.keys(SLOT_COLOURS).indexOf(b))
  .map((/** @type {string[]} */ [category, name, words]) =>
    [name ?? "retiring", words, Reflect.get(SLOT_COLOURS, category) ?? "grey", category]));

/**
 * Where some code's time went: by dispatch slots, or by cycles for a run from before those were counted.
 * @type {(counts: Counts) => [Part[], Counts]}
 */
function causesOf(counts) {
  if (!SLOT_CAUSES.length) return [CYCLE_CAUSES, counts];
  const slots = data.settings["core.width"] * (counts.cycles ?? 0);
  return [SLOT_CAUSES, { ...counts, retiring: Math.max(0, slots - sumOf(SLOT_CAUSES, counts)) }];
}

/** @type {(counts: Counts, named?: number) => Content} */
const causeBar = (counts, named) => stackedBar(...causesOf(counts), named);

/** @type {(name: string) => string} */
const meaningOf = (name) => MISS_KINDS.find((kind) => kind.name === name)?.meaning ?? declaredMeaning(name);

/** @type {(names: string[]) => string[]} */
const modelled = (names) => names.filter((name) => totals[name] != null);

const COLUMNS = modelled(["cycles", "instructions", "l1d_misses", "l2_misses", "dtlb_misses", "branch_misses"]);

/** @type {(value: number, interval: number[] | null | undefined) => string} */
const margin = (value, interval) =>
  (interval && value
    ? `±${((100 * Math.max(interval[1] - value, value - interval[0])) / value).toFixed(2)}%` : "");

/**
 * A menu of statistics, and beside it the meaning of the one that is chosen. `draw` is called at once.
 * @type {(label: string, names: string[], draw: (name: string) => void) => Content}
 */
function statisticMenu(label, names, draw) {
  const meaning = html("small");
  const change = () => {
    refill(meaning, meaningOf(choice.value));
    draw(choice.value);
  };
  const choice = menu(label, names, data.cost, change);
  change();
  return [choice, " ", meaning];
}
