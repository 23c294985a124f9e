"""Sets pmusim's cycles beside those of this host. docs/accuracy.md gives the method.

`time` runs every case on the host, and adds the runs to the cache. `compare` records what the cache
lacks, replays it and prints the errors. It exits with 1 if the untouched half breaks a limit.
"""

import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path
from statistics import mean
from typing import cast

sys.path.append(str(Path(__file__).resolve().parents[1]))

import plot
from bench import Bench, Problem, host_name
from suite import Case, Result, Suite, mean_error, worst
from tables import fill_in, table

SUITES = ("programs", "pairs", "blocks")
HALVES = {"tuning": (False,), "untouched": (True,), "both": (True, False)}


def parse_arguments() -> Namespace:
    parser = ArgumentParser(
        "host", description=__doc__, formatter_class=RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("command", choices=("time", "compare"))
    add("names", nargs="*", metavar="NAME", help="a suite, or a glob of cases (default: all)")
    add("--cache", type=Path, default="host-cache", help="the folder of timings and recordings")
    add("--seconds", type=float, default=90, help="how long `time` spends on each suite")
    add("--pmusim", type=Path, default="pmusim", help="the program (default: ./pmusim)")
    add("--machine", help="a preset or a file (default: host.ini in the cache)")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting")
    add("--half", choices=HALVES, default="tuning", help="which cases (default: tuning)")
    add("--jobs", type=int, default=1, help="replays side by side")
    add("--db", type=Path, help="keep the replays in this database, with their profiles")
    add("--docs", type=Path, help="rewrite the tables and the plot in this folder")
    arguments = parser.parse_intermixed_args()
    if arguments.docs and (arguments.names or arguments.half != "both"):
        parser.error("--docs needs --half both, and no names")
    return arguments


def bench_for(arguments: Namespace) -> Bench:
    cache = arguments.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    machine = arguments.machine or str(cache / "host.ini")
    return Bench(
        arguments.pmusim.resolve(),
        cache,
        str(Path(machine).resolve()) if Path(machine).is_file() else machine,
        tuple(arguments.set),
        arguments.jobs,
        arguments.db and arguments.db.resolve(),
    )


def choose(bench: Bench, names: list[str], half: str) -> dict[Suite, list[Case]]:
    chosen: dict[Suite, list[Case]] = {}
    unused = set(names)
    for title in names if names and set(names) <= set(SUITES) else SUITES:
        suite = cast(Suite, import_module(title))
        for case in suite.cases(bench):
            matching = {name for name in names if name == title or fnmatch(case.name, name)}
            if case.untouched in HALVES[half] and (matching or not names):
                chosen.setdefault(suite, []).append(case)
                unused -= matching
        if names and set(names) <= {case.name for found in chosen.values() for case in found}:
            break  # the blocks take a minute to list
    if unused:
        raise Problem(f"with --half {half}, no case is called {' or '.join(sorted(unused))}")
    return chosen


def summary(results: dict[Suite, list[Result]]) -> str:
    rows = []
    for suite, every in results.items():
        for untouched in (True, False):
            if half := [result for result in every if result.case.untouched == untouched]:
                rows.append(
                    [
                        f"**{suite.TITLE}**, untouched" if untouched else f"{suite.TITLE}, tuning",
                        str(len(half)),
                        f"{mean_error(half):.1f}%",
                        f"{worst(half).error:+.0f}%",
                        f"{mean(result.noise for result in half):.1f}%",
                    ]
                )
    return table([host_name(), "Cases", "Mean error", "Worst", "Host's noise"], rows)


def compare(bench: Bench, chosen: dict[Suite, list[Case]], docs: Path | None) -> list[str]:
    results: dict[Suite, list[Result]] = {}
    tables: dict[str, str] = {}
    broken: list[str] = []
    for suite, cases in chosen.items():
        results[suite] = suite.compare(bench, cases)
        made = suite.tables(results[suite])
        print(*made.values(), sep="\n", flush=True)
        tables |= made
        if untouched := [result for result in results[suite] if result.case.untouched]:
            broken += suite.broken_limits(untouched)
    tables["host summary"] = summary(results)
    print(tables["host summary"])
    panels = [suite.panel(every) for suite, every in results.items()]
    drawn = (docs or bench.cache) / "accuracy-host.svg"
    drawn.write_text(plot.picture([panel for panel in panels if panel]))
    if docs:
        page = docs / "accuracy.md"
        page.write_text(fill_in(page.read_text("utf-8"), tables), "utf-8")
    print(f"Cells are pmusim / host. The plot is {drawn}")
    return broken


def main() -> str | None:
    arguments = parse_arguments()
    bench = bench_for(arguments)
    try:
        if arguments.command == "compare":
            chosen = choose(bench, arguments.names, arguments.half)
            return "\n".join(compare(bench, chosen, arguments.docs)) or None
        for suite in choose(bench, arguments.names, "both"):
            print(f"Timing: {suite.TITLE.lower()}", flush=True)
            suite.time_host(bench, arguments.seconds)
    except Problem as problem:
        return f"validate-host: {problem}"
    return None


if __name__ == "__main__":
    sys.exit(main())
