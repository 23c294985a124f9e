"""Compares pmusim with silicon and with llvm-mca, and rewrites the manual's tables and plot.

Usage: validate.py PMUSIM DOCS_FOLDER. Exits with 1 if an error is over its limit.
"""

import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import bodies
import instructions
import memory
import outliers
import plot
import silicon
import strings
import tables
from silicon import A4_5000, ATHLON_5350, STRIDES, WORKING_SETS_KIB, Part
from simulator import Point, Simulator, mean_error, worst

SILICON_MEAN, SILICON_WORST, LOOPS_MEAN = 10, 30, 5  # the most that passes, in percent
SIZE_TICKS = (32, 128, 512, 2048, 8192, 65536)


@dataclass(frozen=True)
class MemoryResults:
    random: list[Point]
    linear: list[Point]
    panel: list[Point]

    @property
    def points(self) -> list[Point]:
        return self.random + self.linear + self.panel

    @property
    def predicted(self) -> list[Point]:
        return [point for point in self.points if not memory.repeats_a_setting(point)]

    @property
    def from_dram(self) -> list[Point]:
        beyond_l2 = [memory.size_name(kib) for kib in WORKING_SETS_KIB if kib > memory.L2_KIB]
        return (
            [point for point in self.random if point.column in beyond_l2]
            + [point for point in self.linear if point.row.split()[0] in beyond_l2]
            + [point for point in self.panel if point.row.startswith("DRAM")]
        )


@dataclass(frozen=True)
class Results:
    athlon: MemoryResults
    a4: MemoryResults
    timings: list[Point]
    further_timings: list[Point]
    microcoded: list[Point]
    strings: list[Point]
    tuning: list[Point]
    reported: list[Point]
    without_suspects: list[Point]
    outliers: list[outliers.Outlier]


def measure_memory(simulator: Simulator, part: Part) -> MemoryResults:
    simulator = replace(simulator, settings=part.settings)
    return MemoryResults(
        memory.by_working_set(simulator, part),
        memory.by_stride(simulator, part),
        memory.panel(simulator, part),
    )


def measure(simulator: Simulator) -> Results:
    with ProcessPoolExecutor() as pool:
        athlon = pool.submit(measure_memory, simulator, ATHLON_5350)
        a4 = pool.submit(measure_memory, simulator, A4_5000)
        jobs = [
            pool.submit(instructions.timings, simulator, silicon.INSTRUCTIONS),
            pool.submit(instructions.timings, simulator, silicon.FURTHER_INSTRUCTIONS),
            pool.submit(instructions.timings, simulator, silicon.MICROCODED_INSTRUCTIONS),
            pool.submit(strings.timings, simulator),
            pool.submit(bodies.compare, simulator, bodies.TUNING),
            pool.submit(bodies.compare, simulator, bodies.REPORTED),
            pool.submit(outliers.without_suspects, simulator, bodies.REPORTED),
        ]
        *timings, tuning, reported, plain = (job.result() for job in jobs)
    apart = outliers.among(simulator, reported)
    return Results(athlon.result(), a4.result(), *timings, tuning, reported, plain, apart)


def summary(results: Results) -> str:
    athlon, a4 = results.athlon, results.a4
    groups = {
        "**Athlon 5350**, to which `kabini` is tuned": athlon.predicted,
        "- every latency by working set": athlon.random,
        "- every latency by stride": athlon.linear,
        "- every bandwidth, and DRAM latency": athlon.panel,
        "- of those, the points that reach DRAM": athlon.from_dram,
        "**A4-5000**, predicted with no tuning": a4.predicted,
        "- the points that reach DRAM": a4.from_dram,
        "**llvm-mca**, the loops not used for tuning": results.reported,
        "- the loops used for tuning": results.tuning,
        "Instruction timings, which repeat settings": results.timings,
        "Further instructions, chosen for being awkward": results.further_timings,
        "Microcoded instructions, fitted": results.microcoded,
        "String instructions, fitted": results.strings,
    }
    return tables.errors("Against", groups)


def loops_by_kind(results: Results) -> str:
    points = results.reported
    groups = {kind: [point for point in points if point.row == kind] for kind in bodies.FAMILIES}
    for name, wanted in (("All with a load-op", True), ("All without", False)):
        groups[name] = [p for p in points if bodies.has_load_op(int(p.column)) == wanted]
    groups["All, with every suspect below replaced"] = results.without_suspects
    return tables.errors("Kind of body", groups)


def outlier_row(outlier: outliers.Outlier) -> list[str]:
    point, trial = outlier.point, outlier.without_cause
    explained = [trial.column, tables.pair(trial)] if trial else ["None alone", ""]
    return [f"{point.column}: {point.row}", tables.pair(point), *explained]


def all_tables(results: Results) -> dict[str, str]:
    made = {
        "summary": summary(results),
        "instructions": tables.grid("Instruction", results.timings),
        "further instructions": tables.grid("Instruction", results.further_timings),
        "microcoded instructions": tables.grid("Instruction", results.microcoded),
        "strings": tables.grid("Instruction", results.strings),
        "panel": tables.table(
            ["Figure", ATHLON_5350.name, A4_5000.name],
            (
                [f"{athlon.row}, {athlon.column}", tables.pair(athlon), tables.pair(a4)]
                for athlon, a4 in zip(results.athlon.panel, results.a4.panel)
            ),
        ),
        "loops": loops_by_kind(results),
        "outliers": tables.table(
            ["Body", "Cycles an iteration", "Cause", "Without it"],
            map(outlier_row, results.outliers),
        ),
    }
    for name, part in (("athlon", results.athlon), ("a4", results.a4)):
        made[f"{name} random"] = tables.grid("Working set", part.random, transposed=True)
        made[f"{name} linear"] = tables.grid("Stride", part.linear, transposed=True)
    return made


def draw(results: Results) -> str:
    sizes = plot.Axis("Working set", {memory.size_name(kib): kib for kib in SIZE_TICKS})
    strides = plot.Axis("Stride in bytes", {str(stride): stride for stride in STRIDES})
    panels = []
    for name, part in ((ATHLON_5350.name, results.athlon), ("A4-5000, predicted", results.a4)):
        linear = [p for p in part.linear if p.row.startswith("16M") or "ascending" in p.row]
        panels.append(plot.curves(f"{name}: random order", sizes, WORKING_SETS_KIB, part.random))
        panels.append(plot.curves(f"{name}: fixed stride", strides, STRIDES, linear))
    timings = results.timings + results.further_timings
    panels.append(plot.scatter("Instructions", "silicon", (0.5, 1, 2, 5, 10, 20, 50), timings))
    ticks = (5, 10, 20, 50, 100)
    panels.append(plot.scatter("Loops not used for tuning", "llvm-mca", ticks, results.reported))
    return plot.picture(panels)


def broken_limits(results: Results) -> list[str]:
    figures = [("mean error against llvm-mca", mean_error(results.reported), LOOPS_MEAN)]
    for name, points in (
        ("the Athlon 5350", results.athlon.predicted),
        ("the instruction timings", results.timings),
        ("the Athlon 5350's DRAM", results.athlon.from_dram),
        ("the A4-5000", results.a4.predicted),
        ("the A4-5000's DRAM", results.a4.from_dram),
        ("the further instructions", results.further_timings),
        ("the microcoded instructions", results.microcoded),
        ("the string instructions", results.strings),
    ):
        figures.append((f"mean error against {name}", mean_error(points), SILICON_MEAN))
        figures.append((f"worst error against {name}", abs(worst(points).error), SILICON_WORST))
    return [f"The {what} is {got:.1f}%, over {most}%" for what, got, most in figures if got > most]


def main(program: str, docs: str) -> str | None:
    if not shutil.which("llvm-mca"):
        return "validate.py: llvm-mca is not installed"
    results = measure(Simulator(Path(program).resolve()))
    page = Path(docs, "accuracy-jaguar.md")
    page.write_text(tables.fill_in(page.read_text("utf-8"), all_tables(results)), "utf-8")
    Path(docs, "accuracy.svg").write_text(draw(results))
    print(f"{summary(results).replace('**', '')}\nEvery point is in {page}")
    return "\n".join(broken_limits(results)) or None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
