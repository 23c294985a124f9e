#!/usr/bin/env python3
"""Compares the cycles of --mode sampled, under many seeds, with those of a full timed run.

docs/sampling.md has the figures. No time is measured, so other work may run meanwhile. The
estimator was tuned on other programs than these.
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


@dataclass(frozen=True)
class Estimate:
    value: int
    low: int
    high: int


@dataclass(frozen=True)
class Row:
    program: str
    machine: str
    statistic: str
    instructions: int
    truth: int
    estimates: list[Estimate]

    def errors(self) -> list[float]:
        return [estimate.value / self.truth - 1 for estimate in self.estimates]

    def hits(self) -> list[bool]:
        return [estimate.low <= self.truth <= estimate.high for estimate in self.estimates]

    def margin(self) -> float:
        return statistics.mean(estimate.high / estimate.value - 1 for estimate in self.estimates)


def output_of(command: list[str], folder: Path) -> bytes:
    result = subprocess.run(command, cwd=folder, check=False, capture_output=True)
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr.decode(errors='replace')}")
    return result.stdout


class Comparison:
    def __init__(self, options: argparse.Namespace, cache: Path) -> None:
        self.pmusim = str(options.build.resolve() / "pmusim")
        self.seeds: int = options.seeds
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
        kept = folder / f"{mode}-{seed}.json"
        if not kept.exists():
            kept.write_bytes(output_of(
                [self.pmusim, "--trace", "trace", "--machine", machine, "--mode", mode, "--seed",
                 str(seed), "--set", "profile.enable=off", "--json"], folder))
        return json.loads(kept.read_text(encoding="utf-8"))

    def compare(self, program: Workload, machine: str) -> list[Row]:
        folder = self.record(program, machine)
        truth = self.replay(folder, machine, "timed", 1)["totals"]
        runs = [self.replay(folder, machine, "sampled", seed) for seed in range(1, self.seeds + 1)]
        return [Row(program.name, machine, name, truth["instructions"], truth[name],
                    [Estimate(**run["estimates"][name]) for run in runs])
                for name in ("cycles", "elapsed_cycles")[:1 + (program.threads > 1)]]


def print_rows(rows: list[Row]) -> None:
    print("| Program | Machine | M instructions | Bias | Mean error | Worst | Interval | Held |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for row in rows:
        sizes = [abs(error) for error in row.errors()]
        print(f"| {row.program}{', elapsed' if row.statistic != 'cycles' else ''} | {row.machine} "
              f"| {row.instructions / 1e6:.0f} | {statistics.mean(row.errors()):+.2%} "
              f"| {statistics.mean(sizes):.2%} | {max(sizes):.2%} | ±{row.margin():.2%} "
              f"| {sum(row.hits())} of {len(sizes)} |")


def sum_up(machine: str, rows: list[Row]) -> bool:
    sizes = [abs(error) for row in rows for error in row.errors()]
    hits = [hit for row in rows for hit in row.hits()]
    is_met = (statistics.mean(sizes) <= MOST_MEAN_ERROR and max(sizes) <= MOST_ERROR and
              statistics.mean(hits) >= LEAST_COVERAGE)
    print(f"\n{machine}: mean error {statistics.mean(sizes):.2%}, worst {max(sizes):.2%}; the "
          f"interval held the truth {sum(hits)} times in {len(hits)}{'' if is_met else ': SHORT'}")
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help="the names of some; by default all ten")
    parser.add_argument("--build", type=Path, default=Path.cwd(), help="the folder with pmusim")
    parser.add_argument("--machines", default="jaguar,zen3", help="presets, between commas")
    parser.add_argument("--seeds", type=int, default=10)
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
        rows = [row for each in work for row in each.result()]
    print_rows(rows)
    verdicts = [sum_up(m, [row for row in rows if row.machine == m]) for m in machines]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
