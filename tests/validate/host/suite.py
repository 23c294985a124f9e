"""What the driver knows of a suite of cases."""

from dataclasses import dataclass
from statistics import mean
from typing import Protocol, Sequence

from bench import Bench
from simulator import Point


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    untouched: bool  # no setting or mechanism may be chosen by looking at its error


@dataclass(frozen=True)
class Result:
    case: Case
    real: float
    simulated: float
    noise: float = 0  # percent by which two halves of the host's own runs disagree
    details: tuple[str, ...] = ()  # further cells of its row

    @property
    def point(self) -> Point:
        return Point(self.case.name, self.case.kind, self.real, self.simulated)

    @property
    def error(self) -> float:
        return self.point.error


def mean_error(results: Sequence[Result]) -> float:
    return mean(abs(result.error) for result in results)


def worst(results: Sequence[Result]) -> Result:
    return max(results, key=lambda result: abs(result.error))


def marked_name(case: Case) -> str:
    return f"**{case.name}**" if case.untouched else case.name


class Suite(Protocol):
    """A module with these functions."""

    TITLE: str

    def cases(self, bench: Bench) -> list[Case]:
        ...

    def time_host(self, bench: Bench, seconds: float) -> None:
        """Adds about so many seconds of runs of every case to the cache."""

    def compare(self, bench: Bench, chosen: Sequence[Case]) -> list[Result]:
        """Simulates them, and takes the host's side from the cache."""

    def tables(self, results: Sequence[Result]) -> dict[str, str]:
        """Markdown, by the name of its place in the manual."""

    def panel(self, results: Sequence[Result]) -> list[str]:
        """Its part of the plot."""

    def broken_limits(self, results: Sequence[Result]) -> list[str]:
        """Given untouched cases only."""
