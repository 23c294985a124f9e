"""Whole programs. What is compared is the user-mode cycles of all their threads and processes."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Sequence

import timing
from bench import ENVIRONMENT, HERE, Bench, Problem, digest, output_of
from calm import Usher
from drawing import scatter
from suite import Case, Result, marked_name, mean_error
from tables import table
from workloads import TUNING, UNTOUCHED, Workload

TITLE = "Whole programs"
MEAN_LIMIT, WORST_LIMIT = 10, 25  # percent
SAMPLED_EVERY = 5  # rounds
CONTROL = "faults"

WORKLOADS = {
    Case(workload.name, kind, kinds is UNTOUCHED): workload
    for kinds in (UNTOUCHED, TUNING)
    for kind, workloads in kinds.items()
    for workload in workloads
}


@dataclass(frozen=True)
class Prepared:
    command: list[str]
    folder: Path
    key: str


def prepare(bench: Bench, workload: Workload) -> Prepared:
    name, *arguments = (workload.script if w == "$" else w for w in workload.command.split())
    program = shutil.which(name, path=ENVIRONMENT["PATH"])
    if not program:
        raise Problem(f"{name} is not installed: it is in Debian's package {workload.package}")
    recipe = digest((HERE / "inputs.py").read_bytes(), workload.make_input.__name__)
    source = bench.folder(f"inputs/{workload.name}-{workload.size}-{recipe}") / "input"
    if not source.exists():
        draft = source.with_suffix(f".{os.getpid()}")
        draft.write_bytes(workload.make_input(Random(workload.name), workload.size))
        draft.rename(source)
    version = digest(Path(program).read_bytes(), source.read_bytes(), *arguments, repr(ENVIRONMENT))
    return Prepared([program, *arguments], source.parent, f"{workload.name}-{version}")


def cases(bench: Bench) -> list[Case]:
    return list(WORKLOADS)


def native_output(bench: Bench, prepared: Prepared) -> Path:
    return bench.timings_file(prepared.key).with_suffix(".out")


def time_once(bench: Bench, prepared: Prepared, cpus: set[int], is_sampled: bool) -> int:
    """Returns its exit status."""
    stopwatch = bench.build("stopwatch", [HERE / "stopwatch.c"])
    options = ["sampled" if is_sampled else "plain", str(native_output(bench, prepared))]
    printed = output_of([stopwatch, *options, *prepared.command], prepared.folder, cpus)
    status, spent, before, after, share, faults = map(float, printed.split())
    run = timing.Run(spent, before, after, share if is_sampled else None, round(faults))
    bench.add_timing(prepared.key, run)
    return round(status)


def time_host(bench: Bench, seconds: float) -> None:
    ready = {workload: prepare(bench, workload) for workload in WORKLOADS.values()}
    control = Prepared([str(bench.build(CONTROL, [HERE / "faults.c"]))], bench.cache, CONTROL)
    usher, patience = Usher(bench), seconds / timing.FEWEST_ROUNDS / len(ready) / 2
    for turn in timing.rounds(seconds):
        time_once(bench, control, usher.calm_cpus(1, patience), turn % 2 == 0)
        for workload, prepared in ready.items():
            cpus = usher.calm_cpus(workload.threads, patience)
            status = time_once(bench, prepared, cpus, turn % SAMPLED_EVERY == 0)
            if status not in workload.statuses:
                raise Problem(f"{workload.name} exited with {status}, in {prepared.folder}")


def cycles_of_faults(bench: Bench, runs: Sequence[timing.Run]) -> float:
    """The kernel returns from a fault with interrupts off, so a sample that falls due then is taken
    in user mode. The control, which only faults, shows how much of each is miscounted so."""
    control = bench.timings(CONTROL)
    return timing.summarise(control).cycles * runs[-1].faults / control[-1].faults


def compare(bench: Bench, chosen: Sequence[Case]) -> list[Result]:
    def one(case: Case) -> Result:
        prepared = prepare(bench, WORKLOADS[case])
        runs = bench.timings(prepared.key)
        trace = bench.record(prepared.key, prepared.command, prepared.folder)
        printed = (
            trace.with_suffix(".out").read_bytes(),
            native_output(bench, prepared).read_bytes(),
        )
        if not printed[0] or (printed[0] != printed[1] and not WORKLOADS[case].prints_times):
            raise Problem(f"{case.name} printed nothing, or not what it printed on the host")
        real, replay = timing.summarise(runs), bench.replay(case.name, trace)
        user = real.cycles - cycles_of_faults(bench, runs)
        kernel_share = 1 - timing.user_share(runs) * user / real.cycles
        details = f"{replay.instructions / 1e6:.0f}", f"{100 * kernel_share:.0f}%"
        return Result(case, user / 1e6, replay.cycles / 1e6, real.noise, details)

    return bench.each(one, chosen)


def tables(results: Sequence[Result]) -> dict[str, str]:
    header = ["Program", "Kind", "M instructions", "Kernel, left out", "M cycles", "Error", "Noise"]
    rows = (
        [
            marked_name(result.case),
            result.case.kind,
            *result.details,
            f"{result.simulated:.1f} / {result.real:.1f}",
            f"{result.error:+.1f}%",
            f"{result.noise:.1f}%",
        ]
        for result in results
    )
    return {"host programs": table(header, rows)}


def panel(results: Sequence[Result]) -> list[str]:
    return scatter(TITLE, "M cycles", (20, 30, 50, 70, 100), results)


def broken_limits(results: Sequence[Result]) -> list[str]:
    broken = [
        f"{result.case.name} is {result.error:+.0f}% out, over {WORST_LIMIT}%"
        for result in results
        if abs(result.error) > WORST_LIMIT
    ]
    if mean_error(results) > MEAN_LIMIT:
        broken.append(f"The programs' mean error is {mean_error(results):.1f}%, over {MEAN_LIMIT}%")
    return broken
