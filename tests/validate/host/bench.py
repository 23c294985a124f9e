"""The simulator, the machine under test, and the cache of all that need not be made again."""

import functools
import hashlib
import json
import os
import re
import shlex
import sqlite3
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Callable, Iterable, Sequence, TypeVar

from timing import Run

HERE = Path(__file__).resolve().parent
Item = TypeVar("Item")
Made = TypeVar("Made")

# The same on the host and under the recorder. glibc is kept from what Valgrind cannot run, and from
# choosing a way to copy by the sizes of the caches.
ENVIRONMENT = {
    "PATH": "/usr/bin:/bin",
    "LC_ALL": "C",
    "PYTHONHASHSEED": "0",
    "PERL_HASH_SEED": "0",
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW,-AVX512DQ,-RTM,-ERMS,-FSRM"
    ":glibc.cpu.x86_non_temporal_threshold=0x1000000",
}


class Problem(Exception):
    """The user can mend it, so it is shown without a traceback."""


def digest(*parts: bytes | str) -> str:
    joined = b"\0".join(part.encode() if isinstance(part, str) else part for part in parts)
    return hashlib.sha256(joined).hexdigest()[:12]


def host_name() -> str:
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    return f"{fields['model name']}, family {fields['cpu family']}, model {fields['model']}"


def output_of(command: Sequence[str | Path], folder: Path, cpus: set[int] | None = None) -> str:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cpus or allowed)
    try:
        done = subprocess.run(
            command, cwd=folder, env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True
        )
    finally:
        os.sched_setaffinity(0, allowed)
    if done.returncode:
        raise Problem(f"{shlex.join(map(str, command))} failed:\n{done.stderr.decode()}")
    return done.stdout.decode()


@dataclass(frozen=True)
class Replay:
    elapsed: int
    cycles: int  # of all cores together
    instructions: int


@dataclass(frozen=True)
class Bench:
    pmusim: Path
    cache: Path
    machine: str
    settings: tuple[str, ...] = ()
    jobs: int = 1
    database: Path | None = None  # keeps every replay, with its profile

    def folder(self, name: str) -> Path:
        (self.cache / name).mkdir(parents=True, exist_ok=True)
        return self.cache / name

    def each(self, work: Callable[[Item], Made], items: Iterable[Item]) -> list[Made]:
        with ThreadPoolExecutor(self.jobs) as pool:
            return list(pool.map(work, items))

    def build(self, name: str, sources: Sequence[Path], options: Sequence[str] = ()) -> Path:
        """Headers beside the sources count as sources too."""
        compiler = [*shlex.split(os.environ.get("CC", "cc")), "-O2", "-D_GNU_SOURCE", *options]
        headers = {path for at in {HERE, *(s.parent for s in sources)} for path in at.glob("*.h")}
        key = digest(*options, *(path.read_bytes() for path in sorted({*sources, *headers})))
        program = self.folder(f"built/{key}") / name
        if not program.exists():
            draft = program.with_suffix(f".{threading.get_native_id()}")
            include = f"-I{HERE.parents[2]}/sim/include"
            subprocess.run([*compiler, include, "-pthread", "-o", draft, *sources], check=True)
            draft.rename(program)
        return program

    def recorder(self, trace: Path, options: Sequence[str] = ()) -> list[str | Path]:
        shown = ["--machine", self.machine, "--repeatable", "--inherit-env"]
        return [self.pmusim, "record", *shown, *options, "-o", trace, "--"]

    @functools.cache
    def check_same_code(self) -> None:
        program = self.build("routines", [HERE / "routines.c"])
        with tempfile.TemporaryDirectory() as folder:
            native = output_of([program], self.cache).split()
            shown = output_of([*self.recorder(Path(folder, "trace")), program], self.cache).split()
        if differing := [line.split("=")[0] for line in native if line not in shown]:
            raise Problem(
                f"programs would run other code on {self.machine} than on this host:"
                f" they differ in {', '.join(differing)}"
            )

    def record(
        self, key: str, command: Sequence[str | Path], folder: Path, options: Sequence[str] = ()
    ) -> Path:
        """What the program printed is kept beside its trace, with the suffix .out."""
        trace = self.folder("traces") / f"{key}.trace"
        if not trace.exists():
            self.check_same_code()
            draft = trace.with_suffix(f".{os.getpid()}")  # an interrupted recording is whole too
            with trace.with_suffix(".out").open("wb") as output:
                done = subprocess.run(
                    [*self.recorder(draft, options), *command],
                    cwd=folder,
                    env=ENVIRONMENT,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.PIPE,
                )
            if not draft.exists():
                raise Problem(f"cannot record {key}:\n{done.stderr.decode()}")
            draft.rename(trace)
        return trace

    def replay(self, name: str, trace: Path, options: Sequence[str] = ()) -> Replay:
        settings = (*(() if self.database else ("profile.enable=off",)), *self.settings)
        with tempfile.TemporaryDirectory() as folder:
            database = self.database or Path(folder, "run.db")
            command = [
                str(self.pmusim),
                "--quiet",
                "--machine",
                self.machine,
                "-e",
                "none",
                *options,
            ]
            command += [f"--set={setting}" for setting in settings]
            output_of([*command, "--name", name, "--db", database, "--trace", trace], self.cache)
            with closing(sqlite3.connect(database)) as connection:
                run, elapsed = connection.execute(
                    "SELECT max(run), cycles FROM runs WHERE name = ?", [name]
                ).fetchone()
                sql = "SELECT name, sum(value) FROM stats WHERE run = ? AND unit GLOB 'core*'"
                totals = dict(connection.execute(f"{sql} GROUP BY name", [run]))
        return Replay(elapsed, totals["cycles"], totals["instructions"])

    def timings_file(self, key: str) -> Path:
        return self.folder(f"timings/{digest(host_name())}") / f"{key}.jsonl"

    def add_timing(self, key: str, run: Run) -> None:
        with self.timings_file(key).open("a") as file:
            print(json.dumps(astuple(run)), file=file)

    def timings(self, key: str) -> list[Run]:
        if not self.timings_file(key).exists():
            raise Problem(f"{key} has not been timed on this host: run the `time` command first")
        return [Run(*json.loads(line)) for line in self.timings_file(key).read_text().splitlines()]
