#!/usr/bin/env python3
"""Compares --mode sampled with a full timed run, under many seeds.

docs/sampling.md has the figures. No time is measured, so other work may run meanwhile. The
estimator was tuned on other programs than these. A seed also places the pages, so each has a
timed run of its own.
"""

from __future__ import annotations

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

sys.path.append(str(Path(__file__).parent.parent / "validate" / "host"))
import inputs  # noqa: E402
from workloads import TUNING, Workload  # noqa: E402

MOST_MEAN_ERROR, MOST_ERROR, LEAST_COVERAGE = 0.02, 0.05, 0.9
KNOWN = {workload.name: workload for kind in TUNING.values() for workload in kind}
PROGRAMS = (
    replace(KNOWN["bzip2"], size=5600),
    replace(KNOWN["brotli"], size=8800),
    replace(KNOWN["perl"], size=1550),
    replace(KNOWN["awk"], size=6900),
    replace(KNOWN["g++"], size=5),
    replace(KNOWN["xpath"], size=4100),
    replace(KNOWN["oggenc"], size=0.66),
    replace(KNOWN["tsort"], size=46000),
    replace(KNOWN["xz"], size=4900, command="xz -1c -T4 --block-size=64K input", threads=4),
    replace(KNOWN["sort"], make_input=inputs.numbers, size=132000,
            command="sort --parallel=2 -S64M input", threads=2),
)
HEADLINES = ("cycles", "elapsed_cycles", "lost_speculation", "lost_dram", "l1d_misses", "l1i_misses",
             "l2_misses", "dtlb_misses", "dram_reads", "l1d_from_dram")


@dataclass(frozen=True)
class Result:
    """One statistic of one sampled run. One that is given as exact has no width."""

    program: Workload
    machine: str
    name: str
    truth: int
    value: int
    low: int
    high: int

    def error(self) -> float:
        return (self.value - self.truth) / max(self.truth, 1)

    def holds(self) -> bool:
        return self.low <= self.truth <= self.high

    def margin(self) -> float:
        return max(self.high - self.value, self.value - self.low) / max(self.value, 1)


def output_of(command: list[str], folder: Path) -> bytes:
    result = subprocess.run(command, cwd=folder, check=False, capture_output=True)
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr.decode(errors='replace')}")
    return result.stdout


class Comparison:
    def __init__(self, options: argparse.Namespace, cache: Path) -> None:
        self.pmusim = str(options.build.resolve() / "pmusim")
        self.seeds: int = options.seeds
        self.cut = ["--jobs", "1"] if options.cut else []
        self.cache = cache

    def record(self, program: Workload, machine: str) -> Path:
        folder = self.cache / f"{program.name}-{machine}"
        if not (folder / "trace").exists():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "input").write_bytes(program.make_input(Random(program.name), program.size))
            words = [program.script if word == "$" else word for word in program.command.split()]
            output_of([self.pmusim, "record", "--repeatable", "--machine", machine, "-o", "trace",
                       "--", *words], folder)
        return folder

    def replay(self, folder: Path, machine: str, mode: str, seed: int) -> dict:
        more = self.cut if mode == "sampled" else []
        kept = folder / f"{'cut' if more else mode}-{seed}.json"
        if not kept.exists():
            kept.write_bytes(output_of(
                [self.pmusim, "--trace", "trace", "--machine", machine, "--mode", mode, "--seed",
                 str(seed), "--set", "profile.enable=off", "--json", *more], folder))
        return json.loads(kept.read_text(encoding="utf-8"))

    def compare(self, program: Workload, machine: str) -> list[Result]:
        """Leaves out what is 0 in both runs, which any interval would hold."""
        folder = self.record(program, machine)
        results = []
        for seed in range(1, self.seeds + 1):
            truths = self.replay(folder, machine, "timed", seed)["totals"]
            run = self.replay(folder, machine, "sampled", seed)
            for name, value in run["totals"].items():
                estimate = run["estimates"].get(name, {"value": value, "low": value, "high": value})
                if value or truths[name]:
                    results.append(Result(program, machine, name, truths[name], **estimate))
        return results


def held(results: list[Result]) -> str:
    return f"{sum(result.holds() for result in results):,} of {len(results):,}"


def coverage(results: list[Result]) -> float:
    return statistics.mean(result.holds() for result in results)


def estimated(results: list[Result]) -> list[Result]:
    return [result for result in results if result.low < result.high]


def named(results: list[Result], name: str) -> list[Result]:
    """One thread's elapsed cycles only repeat its cycles."""
    return [result for result in results
            if result.name == name and (name != "elapsed_cycles" or result.program.threads > 1)]


def print_programs(runs: list[list[Result]]) -> None:
    print("| Program | Machine | M instructions | Bias | Mean error | Worst | Interval | Held "
          "| All intervals that held |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for results in runs:
        first = named(results, "instructions")[0]
        for name, label, share in (("cycles", "", f"{coverage(estimated(results)):.0%}"),
                                   ("elapsed_cycles", ", elapsed", "")):
            if own := named(results, name):
                sizes = [abs(result.error()) for result in own]
                print(f"| {first.program.name}{label} | {first.machine} | {first.truth / 1e6:.0f} "
                      f"| {statistics.mean(result.error() for result in own):+.2%} "
                      f"| {statistics.mean(sizes):.2%} | {max(sizes):.2%} "
                      f"| ±{statistics.mean(result.margin() for result in own):.1%} "
                      f"| {held(own)} | {share} |")


def print_statistics(results: list[Result]) -> None:
    print("\n| Statistic | Median error | Median interval | Held |\n|---|--:|--:|--:|")
    for name in HEADLINES:
        if own := named(results, name):
            print(f"| `{name}` | {statistics.median(abs(result.error()) for result in own):.1%} "
                  f"| ±{statistics.median(result.margin() for result in own):.1%} | {held(own)} |")


def sum_up(machine: str, results: list[Result]) -> bool:
    cycles = named(results, "cycles") + named(results, "elapsed_cycles")
    sizes = [abs(result.error()) for result in cycles]
    exact = [result for result in results if result.low == result.high]
    is_met = (statistics.mean(sizes) <= MOST_MEAN_ERROR and max(sizes) <= MOST_ERROR and
              min(coverage(cycles), coverage(estimated(results))) >= LEAST_COVERAGE and
              coverage(exact) == 1)
    print(f"\n{machine}: cycles had a mean error of {statistics.mean(sizes):.2%} and a worst of "
          f"{max(sizes):.2%}, and their interval held the truth in {held(cycles)}.\n"
          f"All intervals held it in {held(estimated(results))} ({coverage(estimated(results)):.1%}), "
          f"and exact counts were right in {held(exact)}{'' if is_met else ': SHORT'}")
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help="the names of some; by default all ten")
    parser.add_argument("--build", type=Path, default=Path.cwd(), help="the folder with pmusim")
    parser.add_argument("--machines", default="jaguar,zen3", help="presets, between commas")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cut", action="store_true", help="cuts the sampled runs, as --jobs does")
    parser.add_argument("--jobs", type=int, default=1, help="programs at once")
    parser.add_argument("--cache", type=Path, help="keeps recordings and results for another time")
    options = parser.parse_args()
    machines = options.machines.split(",")
    programs = [program for program in PROGRAMS if program.name in (options.programs or KNOWN)]
    for program in [p for p in programs if not shutil.which(p.command.split()[0])]:
        print(f"{program.name} is left out: it needs Debian's package {program.package}")
        programs.remove(program)
    if not programs:
        sys.exit("no program is left to compare")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        comparison = Comparison(options, options.cache or Path(scratch))
        work = [pool.submit(comparison.compare, p, machine) for machine in machines for p in programs]
        runs = [each.result() for each in work]
    results = [result for run in runs for result in run]
    print_programs(runs)
    print_statistics(results)
    verdicts = [sum_up(m, [result for result in results if result.machine == m]) for m in machines]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
