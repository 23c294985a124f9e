"""Runs pmusim, and reads cycles back from its database."""

import sqlite3
import subprocess
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Iterable, Sequence


@dataclass(frozen=True)
class Point:
    """One figure from the reference, beside pmusim's."""

    row: str
    column: str
    reference: float
    simulated: float
    scored: bool = True

    @property
    def error(self) -> float:
        return 100 * (self.simulated / self.reference - 1)


def mean_error(points: Iterable[Point]) -> float:
    return mean(abs(point.error) for point in points if point.scored)


def worst(points: Iterable[Point]) -> Point:
    return max((point for point in points if point.scored), key=lambda point: abs(point.error))


@dataclass(frozen=True)
class Simulator:
    program: Path
    settings: tuple[str, ...] = ()

    def query(self, trace: Path, options: Sequence[str], sql: str) -> dict[str, int]:
        with tempfile.TemporaryDirectory() as folder:
            database = f"{folder}/run.db"
            subprocess.run(
                [str(self.program), "--quiet", "--machine", "kabini", "-e", "none"]
                + ["--db", database, "--trace", str(trace), *options]
                + [f"--set={setting}" for setting in self.settings],
                check=True,
            )
            with closing(sqlite3.connect(database)) as connection:
                return dict(connection.execute(sql))

    def cycles(self, trace: Path, warmup: int, limit: int) -> int:
        """Elapsed cycles for `limit` instructions of each thread, after `warmup` of them."""
        options = [f"--warmup={warmup}", f"--limit={limit}"]
        return self.query(trace, options, "SELECT status, cycles FROM runs")["complete"]

    def region_cycles(self, trace: Path) -> dict[str, int]:
        sql = "SELECT region, value FROM regions WHERE unit = 'core0' AND name = 'cycles'"
        return self.query(trace, [], sql)
