"""Pairs of ways to do one job. What is compared is the speed-up of the second over the first."""

import re
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import median_low
from typing import Sequence

import timing
from bench import HERE, Bench, Problem, digest, output_of
from calm import Usher
from drawing import scatter
from suite import Case, Result, marked_name, mean_error
from tables import table

TITLE = "Speed-ups of pairs"
MEAN_LIMIT = 15  # percent
CLEAR_CHANGE = 1.1  # a real speed-up or slow-down beyond this must have the right sign
OPTIONS = ("-fno-tree-vectorize", "-fno-tree-loop-distribute-patterns", "-ffp-contract=fast")
TWO_THREADS = ("false-sharing", "shared-total", "shared-bins", "queue")
LAPS_SECONDS = 0.006  # for which one process runs a way again and again
FEWEST_RUNS = 4
NEARLY_CALM = 1.35  # times the best gauge. A slow way itself tightens the limit on issue that far
APART = 900  # cycles to another thread and back, which none in the same cluster takes
SAME_PLACING = 1.4  # the most that two such trips differ by


@dataclass(frozen=True)
class Way:
    program: Path
    pair: str
    name: str
    key: str

    @property
    def command(self) -> list[str | Path]:
        return [self.program, self.pair, self.name]


@cache
def listing(bench: Bench) -> dict[Case, list[Way]]:
    program = bench.build("pairs", sorted((HERE / "pairs").glob("*.c")), OPTIONS)
    version = digest(program.read_bytes())
    rows = (line.split() for line in output_of([program], bench.cache).splitlines())
    return {
        Case(pair, kind, half == "untouched"): [
            Way(program, pair, name, f"{pair}-{name}-{version}") for name in names
        ]
        for kind, half, pair, *names in rows
    }


def cases(bench: Bench) -> list[Case]:
    return list(listing(bench))


def time_once(bench: Bench, way: Way, cpus: set[int]) -> tuple[str, timing.Run]:
    answer, *figures = output_of([*way.command, str(LAPS_SECONDS)], bench.cache, cpus).split()
    before, after, lap, gauge, trip = map(float, figures)
    return answer, timing.Run(lap, before, after, gauge=gauge, trip=trip)


def time_host(bench: Bench, seconds: float) -> None:
    """The way with the fewest calm runs goes next."""
    ways = [way for both in listing(bench).values() for way in both]
    runs = {w: bench.timings(w.key) if bench.timings_file(w.key).exists() else [] for w in ways}
    usher, patience = Usher(bench), seconds / timing.FEWEST_ROUNDS / len(ways)
    answers: dict[str, str] = {}

    def progress(way: Way) -> float:
        calm = sum(run.gauge <= NEARLY_CALM * usher.best_gauge for run in runs[way])
        return calm + len(runs[way]) / 4

    end = time.monotonic() + seconds
    while time.monotonic() < end or min(map(len, runs.values())) < FEWEST_RUNS:
        way = min(ways, key=progress if time.monotonic() < end else lambda way: len(runs[way]))
        answer, run = time_once(bench, way, usher.calm_cpus(1 + (way.pair in TWO_THREADS), patience))
        if answers.setdefault(way.pair, answer) != answer:
            raise Problem(f"the two ways of {way.pair} give different answers")
        runs[way].append(run)
        bench.add_timing(way.key, run)


def without_neighbours(bench: Bench) -> Bench:
    """A way's fastest lap is one in which other tenants left the L3 alone."""
    if not Path(bench.machine).is_file():
        return bench
    text = Path(bench.machine).read_text("utf-8")
    alone = bench.cache / "alone.ini"
    alone.write_text(re.sub(r"(?m)^l3\.(size|ways|lifetime) *=.*\n", "", text), "utf-8")
    return replace(bench, machine=str(alone))


def compare(bench: Bench, chosen: Sequence[Case]) -> list[Result]:
    ways, alone = listing(bench), without_neighbours(bench)
    timings = {way: bench.timings(way.key) for both in ways.values() for way in both}

    # A hypervisor moves its CPUs between cores and clusters. Both sides take the usual placing.
    paired = [run for runs in timings.values() for run in runs if run.trip]
    usual = median_low(run.trip for run in paired)
    apart = usual * paired[0].hertz_before > APART

    def on_host(way: Way) -> timing.Timing:
        alike = [run for run in timings[way] if 1 / SAME_PLACING < run.trip / usual < SAME_PLACING]
        return timing.summarise(alike if len(alike) > 1 else timings[way])

    def simulate(way: Way) -> int:
        trace = alone.record(way.key, way.command, bench.cache, ["--paused"])
        options = ["--region", "timed"]
        if way.pair in TWO_THREADS:
            options += ["--set=cores=2", f"--set=cores_per_l3={1 if apart else 2}"]
        return alone.replay(f"{way.pair} {way.name}", trace, options).elapsed

    def one(case: Case) -> Result:
        real = [on_host(way) for way in ways[case]]
        simulated = [simulate(way) for way in ways[case]]
        details = tuple(
            f"{way.name.replace('_', ' ')}: {ours / 1e3:.0f} / {theirs.cycles / 1e3:.0f}"
            for way, ours, theirs in zip(ways[case], simulated, real)
        )
        noise = max(figure.noise for figure in real)
        speed_ups = real[0].cycles / real[1].cycles, simulated[0] / simulated[1]
        return Result(case, *speed_ups, noise, details)

    return bench.each(one, chosen)


def has_wrong_sign(result: Result) -> bool:
    is_clear = max(result.real, 1 / result.real) > CLEAR_CHANGE
    return is_clear and (result.real - 1) * (result.simulated - 1) <= 0


def tables(results: Sequence[Result]) -> dict[str, str]:
    header = ["Pair", "First way, k cycles", "Second way", "Speed-up", "Error", "Noise"]
    rows = (
        [
            marked_name(result.case),
            *result.details,
            f"{result.simulated:.2f} / {result.real:.2f}",
            f"{result.error:+.0f}%{', wrong sign' if has_wrong_sign(result) else ''}",
            f"{result.noise:.1f}%",
        ]
        for result in results
    )
    return {"host pairs": table(header, rows)}


def panel(results: Sequence[Result]) -> list[str]:
    return scatter(TITLE, "Speed-up", (0.3, 1, 3, 10, 30), results)


def broken_limits(results: Sequence[Result]) -> list[str]:
    broken = [
        f"{result.case.name} has the wrong sign" for result in results if has_wrong_sign(result)
    ]
    if mean_error(results) > MEAN_LIMIT:
        broken.append(f"The pairs' mean error is {mean_error(results):.1f}%, over {MEAN_LIMIT}%")
    return broken
