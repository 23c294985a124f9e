"""Finds a CPU that has its core to itself, and warms it until it runs at its full rate."""

import ctypes
import math
import os
import time

from bench import HERE, Bench

CALM = 1.07  # the most that a reading may exceed the best by
HEAT = 0.0005  # seconds between two looks
SURVEY = 0.3  # seconds in which the best readings are first found


class Usher:
    def __init__(self, bench: Bench) -> None:
        self.loops = ctypes.CDLL(str(bench.build("gauges.so", [HERE / "gauges.c"], ["-shared", "-fPIC"])))
        self.loops.gauge.restype = self.loops.nops.restype = ctypes.c_double
        self.cpus = sorted(os.sched_getaffinity(0))
        self.best_gauge = self.best_nops = math.inf
        end = time.monotonic() + SURVEY
        while time.monotonic() < end:
            self.calm_cpus(1, 0)

    def is_calm(self) -> bool:
        """Of the first CPU. If its core is shared, it goes to the back."""
        os.sched_setaffinity(0, self.cpus[:1])
        self.loops.heat(ctypes.c_double(HEAT))
        gauge, nops = (min(loop(), loop()) for loop in (self.loops.gauge, self.loops.nops))
        self.best_gauge, self.best_nops = min(self.best_gauge, gauge), min(self.best_nops, nops)
        if nops > CALM * self.best_nops:
            self.cpus.append(self.cpus.pop(0))
            return False
        return gauge <= CALM * self.best_gauge

    def calm_cpus(self, count: int, patience: float) -> set[int]:
        """One that is calm, or any after so many seconds, and its neighbours."""
        end, in_a_row = time.monotonic() + patience, 0
        while (in_a_row := (in_a_row + 1) * self.is_calm()) < 2 and time.monotonic() < end:
            continue
        os.sched_setaffinity(0, self.cpus)
        return set(self.cpus[:count])
