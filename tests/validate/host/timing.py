"""From many runs on a noisy host to one figure of cycles."""

import os
import time
from dataclasses import dataclass
from statistics import median
from typing import Iterator, Sequence

FEWEST_ROUNDS = 8


@dataclass(frozen=True)
class Run:
    seconds: float
    hertz_before: float
    hertz_after: float
    user_share: float | None = None  # only a sampled run has one
    faults: int = 0
    gauge: float = 0  # seconds of clock.h's gauge, beside the run
    trip: float = 0  # seconds to a second thread and back


@dataclass(frozen=True)
class Timing:
    cycles: float
    noise: float  # percent between the figures of the even and the odd runs


def cycles_of(runs: Sequence[Run]) -> list[float]:
    """Whatever disturbs the chain of multiplies makes the clock look slow, and so the run short.
    No rate is therefore taken to be under the median."""
    rates = [max(run.hertz_before, run.hertz_after) for run in runs]
    return [run.seconds * max(rate, median(rates)) for run, rate in zip(runs, rates)]


def user_share(runs: Sequence[Run]) -> float:
    """That of the faster half of the sampled runs, which are most like the fastest plain ones."""
    sampled = sorted((run.seconds, run.user_share) for run in runs if run.user_share is not None)
    faster = [share for _, share in sampled[: (len(sampled) + 1) // 2]]
    return min(1, sum(faster) / len(faster)) if faster else 1


def summarise(runs: Sequence[Run]) -> Timing:
    """Neighbours only ever add time, so take the second-fastest run: the fastest may be a fluke."""
    cycles = cycles_of([run for run in runs if run.user_share is None])
    even, odd = (sorted(cycles[first::2])[len(cycles) >= FEWEST_ROUNDS] for first in (0, 1))
    return Timing(sorted(cycles)[1] * user_share(runs), 100 * (max(even, odd) / min(even, odd) - 1))


def rounds(seconds: float) -> Iterator[int]:
    """Each round runs every case once, so a busy spell on the host falls on all of them alike."""
    end, count = time.monotonic() + seconds, 0
    while count < FEWEST_ROUNDS or time.monotonic() < end:
        yield count
        count += 1


def cpus_for(threads: int, turn: int) -> set[int]:
    """They change with the turn, since one CPU may have a busier neighbour than another."""
    allowed = sorted(os.sched_getaffinity(0))
    return {allowed[(turn + thread) % len(allowed)] for thread in range(threads)}
