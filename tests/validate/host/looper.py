"""Makes loops of lines of assembly, and finds the cycles of a pass on the host and in pmusim."""

import os
import re
import sqlite3
import subprocess
import tempfile
from collections import ChainMap
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median, quantiles
from typing import Iterable, Sequence

import timing
from bench import ENVIRONMENT, HERE, Bench, Problem, digest, output_of

Body = Sequence[str]  # in AT&T syntax, unless its first line says otherwise

POINTER = 0x64537000  # what each word of memory holds. The registers start near it
SAVED = ("rbx", "rbp", "r12", "r13", "r14", "r15")
SPELLINGS = {
    **{f"r{n}": rf"r{n}[bwd]?" for n in range(15, 7, -1)},
    **{f"r{x}": rf"[re]?{x}l?" for x in ("bp", "si", "di", "sp")},
    **{f"r{x}x": rf"[re]?{x}x|{x}[lh]" for x in "bcda"},
}
COUNTERS = ("r15", "r14", "r13", "r12", "r11", "r10", "r9", "r8", "rbx")  # no instruction implies these
# A busy sibling thread slows it, and so does the throttle on issue that an EPYC often has.
PROBE = ["lea -3(%r11), %rdx", "mov %r14w, 4(%rax)", "mov %r9d, (%rax)", "cmp $0xffff, %rdx"] * 4
BATCH = 500  # loops in a recording, whose regions must all be stored
CALM = 1.03  # a timing counts if the probes beside it were within this of their best
FEWEST_TIMINGS, ENOUGH_TIMINGS = 2, 7  # of a loop: in any case, and calm ones


def counter_for(body: Body) -> str | None:
    text = " ".join(body)
    return next((name for name in COUNTERS if not re.search(rf"\b({SPELLINGS[name]})\b", text)), None)


def as_loop(body: Body, label: str) -> list[str]:
    return [f"{label}:", *body, ".att_syntax", f"dec %{counter_for(body)}", f"jnz {label}"]


def start_of(register: str) -> int:
    return POINTER + 0x5100 * (list(SPELLINGS).index(register) + 1)


def first_values(body: Body) -> Iterable[str]:
    """An index is small. Each other register points to a page and a cache set of its own."""
    for position, (name, spelling) in enumerate(SPELLINGS.items()):
        is_index = re.search(rf"\((%\w+)?,%({spelling}),", " ".join(body))
        if name != counter_for(body):
            yield f"mov ${32 * position if is_index else start_of(name)}, %{name}"


def as_function(body: Body, name: str) -> list[str]:
    lines = [f"{name}:", "call enter", f"mov %rdi, %{counter_for(body)}", *first_values(body)]
    return [*lines, ".p2align 6", *as_loop(body, f"{name}_top"), "jmp finish"]


def as_program(bodies: Sequence[Body], few: int, many: int) -> str:
    """Tiny numbers count as zero, since the pointers in memory would be such numbers."""
    lines = ["enter: pop %rax", *(f"push %{name}" for name in SAVED), "mov %rsp, stack(%rip)"]
    lines += ["vzeroall", "ldmxcsr fast_math(%rip)", "push %rax", "ret"]
    lines += ["finish: mov stack(%rip), %rsp", "vzeroupper", "emms", "cld", "ldmxcsr exact(%rip)"]
    lines += [*(f"pop %{name}" for name in reversed(SAVED)), "ret"]
    for number, body in enumerate([PROBE, *bodies]):
        lines += as_function(body, f"loop{number}")
    values = {"loop_count": len(bodies) + 1, "few_passes": few, "many_passes": many}
    values |= {"pointer": POINTER, "stack": 0, "fast_math": 0x9FC0, "exact": 0x1F80}
    lines += [".data", *(f".globl {name}\n{name}: .quad {value}" for name, value in values.items())]
    lines += [".globl loops, statics", "loops:", *(f".quad loop{n}" for n in range(len(bodies) + 1))]
    lines += [".bss", ".p2align 12", "statics: .zero 8192", '.section .note.GNU-stack, "", @progbits']
    return "\n".join([*lines, ""])


def assembles(bodies: Sequence[Body]) -> list[bool]:
    owners = [number for number, body in enumerate(bodies) for _ in (*body, "")]
    text = "".join(f"{line}\n" for body in bodies for line in (*body, ".att_syntax"))
    done = subprocess.run(["as", "-o", "/dev/null"], input=text, capture_output=True, text=True)
    refused = {owners[int(line) - 1] for line in re.findall(r":(\d+): (?:Error|Warning)", done.stderr)}
    return [number not in refused for number in range(len(bodies))]


class Visits:
    """The host's timings so far. A disturbed chain of multiplies makes the clock look slow, so no
    rate is taken to be under the usual one."""

    def __init__(self, path: Path) -> None:
        rows = [tuple(map(float, line.split())) for line in path.read_text().splitlines()]
        self.rate = median(hertz for *_, hertz in rows)
        self.made: dict[int, list[tuple[float, float]]] = {}  # cycles of the probe, and of the loop
        for number, seconds, probe, hertz in rows:
            rate = max(hertz, self.rate)
            self.made.setdefault(int(number) - 1, []).append((probe * rate, seconds * rate))
        probes = (probe for made in self.made.values() for probe, _ in made)
        self.limit = CALM * quantiles(probes, n=100, method="inclusive")[0]

    def calm_count(self, place: int) -> int:
        return sum(probe <= self.limit for probe, _ in self.made[place])

    def timing_of(self, place: int) -> timing.Timing:
        """The median of the calm timings, or of those that come nearest."""
        limit = max(self.limit, sorted(self.made[place])[FEWEST_TIMINGS - 1][0])
        calm = [cycles for probe, cycles in self.made[place] if probe <= limit]
        return timing.Timing(median(calm), 100 * abs(median(calm[::2]) / median(calm[1::2]) - 1))


@dataclass(frozen=True)
class Loops:
    """A pass takes the difference between many passes and few, over that in their number."""

    bench: Bench
    bodies: Sequence[Body]
    few: int = 200
    many: int = 500

    @cached_property
    def source(self) -> Path:
        text = as_program(self.bodies, self.few, self.many)
        path = self.bench.folder("loops") / f"{digest(text, (HERE / 'looper.c').read_bytes())}.s"
        path.write_text(text)
        return path

    @cached_property
    def program(self) -> Path:
        return self.bench.build("looper", [HERE / "looper.c", self.source], ["-no-pie"])

    @cached_property
    def found(self) -> dict[int, str]:
        """The line that the program wants for each body that can run, by the body's place."""
        lines = output_of([self.program, "find"], self.bench.cache).splitlines(keepends=True)
        return {int(line.split()[0]) - 1: line for line in lines}

    def run(self, command: Sequence[str | Path], places: Iterable[int]) -> str:
        """The probe's page is always mapped. So is the stack's, which Valgrind uses for `bt`."""
        always = [str(start_of(name) & -4096) for name in ("rax", "rsp")]
        lines = (dict.fromkeys([*self.found[place].split(), *always]) for place in places)
        given = "".join(" ".join(words) + "\n" for words in lines)
        done = subprocess.run(command, input=given, env=ENVIRONMENT, capture_output=True, text=True)
        if done.returncode:
            raise Problem(f"the loops of {self.source} failed:\n{done.stderr}")
        return done.stdout

    def time_host(self, places: Sequence[int], seconds: float) -> None:
        """The loops with the fewest calm timings go first, since calm spells may be rare."""
        allowed, path = os.sched_getaffinity(0), self.bench.timings_file(self.source.stem)
        if not path.exists():
            path.write_text(self.run([self.program, "time"], [*places] * FEWEST_TIMINGS))
        for turn in timing.rounds(seconds):
            visits = Visits(path)
            wanted = [place for place in places if visits.calm_count(place) < ENOUGH_TIMINGS]
            if not wanted:
                return
            command: list[str | Path] = [self.program, "time", str(visits.limit / visits.rate)]
            os.sched_setaffinity(0, timing.cpus_for(1, turn))
            with path.open("a") as file:
                file.write(self.run(command, sorted(wanted, key=visits.calm_count)))
            os.sched_setaffinity(0, allowed)

    def host_cycles(self) -> dict[int, timing.Timing]:
        path = self.bench.timings_file(self.source.stem)
        if not path.exists():
            raise Problem("the loops have not been timed on this host: run the `time` command first")
        visits = Visits(path)
        return {place: visits.timing_of(place) for place in visits.made}

    def simulated_cycles(self, places: Sequence[int], machine: str | None = None) -> dict[int, float]:
        batches = [places[first : first + BATCH] for first in range(0, len(places), BATCH)]
        return dict(ChainMap(*self.bench.each(lambda batch: self.replay(batch, machine), batches)))

    def replay(self, places: Sequence[int], machine: str | None) -> dict[int, float]:
        bench = self.bench
        trace = bench.folder("traces") / f"loops-{digest(self.source.stem, str(list(places)))}.trace"
        if not trace.exists():
            draft = trace.with_suffix(".draft")  # a program that fails leaves a trace too
            record = [bench.pmusim, "record", "--paused", "--repeatable", "-o", draft, "--"]
            self.run([*record, self.program, "record"], places)
            draft.rename(trace)
        with tempfile.TemporaryDirectory() as folder:
            command = [bench.pmusim, "--quiet", "--machine", machine or bench.machine, "-e", "none"]
            settings = ("profile.enable=off", "cores=1", *bench.settings)
            command += [f"--set={setting}" for setting in settings]
            output_of([*command, "--db", Path(folder, "run.db"), "--trace", trace], bench.cache)
            with closing(sqlite3.connect(Path(folder, "run.db"))) as connection:
                sql = "SELECT region, value FROM regions WHERE unit = 'core0' AND name = 'cycles'"
                cycles = dict(connection.execute(sql))
        passes = self.many - self.few
        return {n: (cycles[f"{n + 1}.2"] - cycles[f"{n + 1}.3"]) / passes for n in places}
