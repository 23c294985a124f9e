#!/usr/bin/env python3
"""Measures pmusim's speed and memory against ChampSim and cachegrind, in one run.

docs/speed.md explains the method. Each comparison runs its commands in turn, several times over,
and reports medians, so that a change in the host's speed falls on all of them alike.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import text_lines

Command = list[str]

SHARED_INSTRUCTIONS = 10_000_000  # of each program, as ChampSim records
PEER_INSTRUCTIONS = 500_000  # ChampSim runs the first of them only, for it is slow
START_UP_INSTRUCTIONS = 5_000_000  # left out of those records
TIMED_INSTRUCTIONS = 60_000_000  # of each thread, in the timed replay of a recording
LONG_RUN_INSTRUCTIONS = 50_000_000_000
CLOSE_REPEATS = 3  # times as many runs, where a difference is no larger than the host's noise
CACHEGRIND = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--cachegrind-out-file=/dev/null"]
LOOKUP_SOURCE = """#include <map>
#include <string>
int look_up(std::map<std::string, int> &numbers) { return numbers["one"]; }
"""


@dataclass
class Cost:
    seconds: float
    mebibytes: float


def query(rows: int) -> str:
    return f"""CREATE TABLE t AS SELECT value, value * 7919 % 10007 AS k,
        printf('%08x', value * 2654435761 % 4294967296) AS s FROM generate_series(1, {rows});
        CREATE INDEX i ON t(k); SELECT count(*), sum(a.k) FROM t a JOIN t b USING (k);
        SELECT count(DISTINCT s) FROM t"""


def write_words(path: str, count: int) -> None:
    """Text that compresses about as source code does."""
    generator = random.Random(1)
    with open(path, "w", encoding="ascii") as file:
        for i in range(count):
            word = int(4096 * generator.random() ** 4) * 2477
            file.write(f"w{word:x}" + (" " if i % 9 else "\n"))


def run_once(command: Command) -> Cost:
    """Peak memory comes from GNU time: a child of this script would inherit the script's."""
    started = time.perf_counter()
    result = subprocess.run(["time", "-f", "%M", "-o", "peak.txt", *command], check=False,
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - started
    if result.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    return Cost(seconds, int(Path("peak.txt").read_text(encoding="ascii")) / 1024)


def compare_runs(commands: list[Command], runs: int) -> list[Cost]:
    os.sync()  # or earlier work's files would be written back on these commands' time
    rounds = [[run_once(command) for command in commands] for _ in range(runs)]
    return [Cost(statistics.median(cost.seconds for cost in costs),
                 statistics.median(cost.mebibytes for cost in costs)) for costs in zip(*rounds)]


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def heading(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.runs: int = options.runs
        self.pmusim = str(options.build / "pmusim")
        self.converter = str(options.build / "tests/bench/to_champsim")
        self.real_traces: Path = options.real_traces
        self.champsim: str = options.champsim
        self.champsim8: str = options.champsim8
        self.workload = str(options.build / "tests/bench/workload")
        self.programs: dict[str, Command] = {
            "gzip": ["gzip", "-c", "words.txt"],
            "sqlite3": ["sqlite3", "-init", "/dev/null", ":memory:", query(36_000)],
            "table": [self.workload, "table"],
            "threads": [self.workload, "threads"],
        }
        self.instructions: dict[str, int] = {}
        self.machines = ("jaguar", options.wide)

    def compare(self, *commands: Command, repeats: int = 1) -> list[Cost]:
        return compare_runs(list(commands), self.runs * repeats)

    def replay(self, *traces: str, options: str = "") -> Command:
        named = [word for trace in traces for word in ("--trace", trace)]
        return [self.pmusim, "--quiet", *named, *options.split()]

    def record(self, name: str) -> Command:
        return [self.pmusim, "record", "--repeatable", "-o", f"{name}.trace", "--",
                *self.programs[name]]

    def prepare(self) -> None:
        write_words("words.txt", 300_000)
        for name in self.programs:
            run_once(self.record(name))
            replay = self.replay(f"{name}.trace", options="--mode functional")
            self.instructions[name] = self.summary(replay)["instructions"]

    def summary(self, command: Command) -> dict[str, int]:
        output = subprocess.run([*command, "--json"], check=True, capture_output=True).stdout
        return dict(json.loads(output)["run"])

    def on_machines(self, command: Command) -> list[Command]:
        return [[*command, "--machine", machine] for machine in self.machines]

    def live(self, program: Command, mode: str) -> list[Command]:
        return [[self.pmusim, "run", "--quiet", "--repeatable", "--mode", mode, "--machine", machine,
                 "--", *program] for machine in self.machines]

    def champsim_row(self, name: str, traces: list[str], ours: int, theirs: int) -> None:
        """Both counts are for each core. Unless they are equal, ChampSim's start-up is taken off."""
        cores = len(traces)
        peer = self.champsim if cores == 1 else self.champsim8
        # Reading the trace first keeps the disk out of it: pmusim reads twenty times as much.
        commands = [["cat", traces[0]],
                    *self.on_machines(self.replay(*traces, options=f"--limit {ours}"))]
        if peer:
            commands += [[peer, "--warmup-instructions", "0", "--simulation-instructions",
                          str(count), *traces] for count in (theirs, 1)]
        _, *costs = self.compare(*commands)
        speeds = [cores * ours / cost.seconds / 1e6 for cost in costs[:2]]
        ratios = [f"not run: give its path as CHAMPSIM{cores if cores > 1 else ''}", "", ""]
        if peer:
            seconds = costs[2].seconds - (costs[3].seconds if theirs != ours else 0)
            peer_speed = cores * theirs / seconds / 1e6
            ratios = [f"{peer_speed:.3f}", *(f"{speed / peer_speed:.0f}" for speed in speeds)]
        row(name, str(cores), *(f"{speed:.1f}" for speed in speeds), *ratios)

    def against_champsim(self) -> None:
        heading("Trace", "Cores", *(f"{machine} M/s" for machine in self.machines), "ChampSim M/s",
                *(f"{machine} ratio" for machine in self.machines))
        for name in ("gzip", "sqlite3", "table"):
            with open(f"{name}.champsim", "wb") as file:
                subprocess.run([self.converter, f"{name}.trace", str(START_UP_INSTRUCTIONS),
                                str(SHARED_INSTRUCTIONS)], stdout=file, check=True)
            self.champsim_row(name, [f"{name}.champsim"], SHARED_INSTRUCTIONS, PEER_INSTRUCTIONS)
        self.champsim_row("gzip", ["gzip.champsim"] * 8, SHARED_INSTRUCTIONS // 4,
                          PEER_INSTRUCTIONS // 8)
        real = sorted((self.real_traces / "champsim").glob("*.xz"))
        for path in real:
            count = self.summary(self.replay(str(path), options="--mode functional"))["instructions"]
            self.champsim_row(path.name, [str(path)], count, count)
        if not real:
            print(f"not run: there are no real traces in {self.real_traces}/champsim")

    def against_cachegrind(self) -> None:
        heading("Program", "M instructions", "cachegrind s", "Record", "Bytes an instruction",
                *(f"{work} {machine}" for work in ("Replay", "Run") for machine in self.machines))
        for name, program in self.programs.items():
            trace = f"{name}.trace"
            peer, *costs = self.compare(
                CACHEGRIND + program, self.record(name),
                *self.on_machines(self.replay(trace, options="--mode functional")),
                *self.live(program, "functional"))
            record, *ratios = (f"{cost.seconds / peer.seconds:.2f}" for cost in costs)
            row(name, f"{self.instructions[name] / 1e6:.0f}", f"{peer.seconds:.2f}", record,
                f"{os.path.getsize(trace) / self.instructions[name]:.2f}", *ratios)

    def timed(self) -> None:
        heading("Program", *(f"{machine} {unit}" for unit in ("M/s", "MiB")
                             for machine in self.machines), "Wide over jaguar")
        for name in self.programs:
            replay = self.replay(f"{name}.trace", options=f"--limit {TIMED_INSTRUCTIONS}")
            millions = self.summary([*replay, "--mode=functional"])["instructions"] / 1e6
            costs = self.compare(*self.on_machines(replay))
            row(name, *(f"{millions / cost.seconds:.1f}" for cost in costs),
                *(f"{cost.mebibytes:.0f}" for cost in costs),
                f"{costs[0].seconds / costs[1].seconds:.2f}")

    def sampled_heading(self) -> None:
        heading("Program", "G instructions", "cachegrind s",
                *(f"Sampled run {machine}" for machine in self.machines))

    def sampled_row(self, name: str, program: Command, runs: int) -> None:
        peer, *costs = compare_runs([CACHEGRIND + program, *self.live(program, "sampled")], runs)
        with contextlib.closing(sqlite3.connect("pmusim.db")) as db:
            count, = db.execute("SELECT instructions FROM runs ORDER BY run DESC").fetchone()
        row(name, f"{count / 1e9:.1f}", f"{peer.seconds:.1f}",
            *(f"{cost.seconds / peer.seconds:.2f}" for cost in costs))

    def sampled(self) -> None:
        self.sampled_heading()
        self.sampled_row("gzip", self.programs["gzip"] + ["words.txt"] * 2, self.runs)
        self.sampled_row("sqlite3", [*self.programs["sqlite3"][:-1], query(90_000)], self.runs)
        self.sampled_row("xz", ["xz", "-c", "words.txt"], self.runs)

    def long(self) -> None:
        copies = -(-LONG_RUN_INSTRUCTIONS // self.instructions["gzip"])
        self.sampled_heading()
        self.sampled_row("gzip", ["gzip", "-c", *["words.txt"] * copies], 1)

    def read_drmemtrace(self) -> None:
        folder = self.real_traces / "drmemtrace/threadsig.x86_64/trace"
        result = f"not run: there is no {folder}"
        if folder.is_dir():
            command = self.replay(str(folder), options="--mode functional")
            cost, = self.compare(command)
            speed = self.summary(command)["instructions"] / cost.seconds / 1e6
            result = f"{speed:.1f} M/s, {cost.mebibytes:.0f} MiB"
        print(f"| A functional replay of DynamoRIO's threadsig sample | {result} |")

    def read_text(self) -> None:
        path = Path("lines.txt")
        heading("Format", "Bytes a line", "M lines a second")

        def measure(name: str) -> None:
            cost, = self.compare([self.pmusim, "trace", "info", str(path)])
            print(f"| {name} | {path.stat().st_size / text_lines.LINES:.0f}"
                  f" | {text_lines.LINES / cost.seconds / 1e6:.0f} |")

        ops = text_lines.write_dump(self.pmusim, "sqlite3.trace", path)
        measure("text, as `trace dump` writes it")
        for name in text_lines.FORMATS:
            text_lines.write_format(name, ops, path)
            measure(name)
        path.unlink()

    def sweep_in_parallel(self) -> None:
        """Each sweep starts without its database, or it would find every point finished."""
        sweep = [self.pmusim, "sweep", "--quiet", "--db", "sweep.db", "--trace", "gzip.trace",
                 "--limit", "10M", "--vary", "l2.size=512K,1M,2M", "--vary", "l2.ways=8,16"]
        afresh = ["sh", "-c", 'rm -f sweep.db && exec "$@"', "sh"]
        one, two = self.compare(*([*afresh, *sweep, "--jobs", jobs] for jobs in ("1", "2")))
        print(f"| Speed of a sweep with two jobs, over one | {one.seconds / two.seconds:.2f} |")

    def profile(self) -> None:
        ways = [*(f"--limit {TIMED_INSTRUCTIONS // 2} --machine {name}" for name in self.machines),
                "--mode functional"]
        run_once([self.pmusim, "record", "-o", "tree.trace", "--", self.workload, "tree"])
        Path("lookup.cpp").write_text(LOOKUP_SOURCE, encoding="ascii")
        run_once([self.pmusim, "record", "-o", "g++.trace", "--limit", "500M", "--",
                  "g++", "-O2", "-S", "lookup.cpp"])
        heading("Program", *(f"Timed {machine}" for machine in self.machines), "Functional")
        for name in ("gzip", "sqlite3", "tree", "g++"):
            replays = [self.replay(f"{name}.trace", options=way) for way in ways]
            costs = [self.compare(replay, [*replay, "--set", "profile.enable=off"],
                                  repeats=CLOSE_REPEATS) for replay in replays]
            row(name, *(f"{profiled.seconds / plain.seconds:.2f}" for profiled, plain in costs))

    def against_itself(self) -> None:
        heading("Measure", "Result")
        Path("tiny.trace").write_text("load 0x1000\n", encoding="ascii")
        watched, unwatched, long = self.compare(
            self.replay("gzip.trace", options="--limit 10M"),
            self.replay("gzip.trace", options="--limit 10M -e none"),
            self.replay("gzip.trace", options="--limit 100M"))
        tiny, appended = self.compare(self.replay("tiny.trace", options="--db tiny.db"),
                                      self.replay("tiny.trace"), repeats=CLOSE_REPEATS)
        print(f"| Time with the default counters and IBS, over `-e none`"
              f" | {watched.seconds / unwatched.seconds:.2f} |")
        eight = self.compare(*self.on_machines(self.replay(*["sqlite3.trace"] * 8,
                                                           options="--limit 5M")))
        row(f"Eight sqlite3 processes, on {' and '.join(self.machines)}",
            " and ".join(f"{cost.mebibytes:.0f}" for cost in eight) + " MiB")
        print(f"| Time for ten times the instructions | {long.seconds / watched.seconds:.1f} times |")
        print(f"| Memory for ten times the instructions"
              f" | {watched.mebibytes:.1f} to {long.mebibytes:.1f} MiB |")
        print(f"| A one-line trace | {1000 * tiny.seconds:.0f} ms |")
        print(f"| The same, added to the database of all the runs above"
              f" | {1000 * appended.seconds:.0f} ms |")
        self.sweep_in_parallel()
        self.read_drmemtrace()


PARTS = {"champsim": Bench.against_champsim, "cachegrind": Bench.against_cachegrind,
         "timed": Bench.timed, "sampled": Bench.sampled, "long": Bench.long,
         "profile": Bench.profile, "text": Bench.read_text, "itself": Bench.against_itself}


def main() -> None:
    def program(path: str) -> str:
        if path and not os.access(path, os.X_OK):
            raise argparse.ArgumentTypeError(f"{path} is not a program")
        return os.path.abspath(path) if path else ""

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=lambda path: Path(path).resolve(), default=Path.cwd())
    parser.add_argument("--champsim", type=program, default="")
    parser.add_argument("--champsim8", type=program, default="")
    parser.add_argument("--real-traces", type=lambda path: Path(path).resolve(), default=Path.cwd())
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--wide", default="host", help="the machine to set beside jaguar")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}; there are {', '.join(PARTS)}")
    bench = Bench(options)
    for needed in ("time", "valgrind", "gzip", "xz", "sqlite3", "g++"):
        if not shutil.which(needed):
            sys.exit(f"the benchmark needs the program {needed}")

    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        bench.prepare()
        print(f"Medians of {bench.runs} runs. M/s is millions of instructions a second.")
        for part in options.parts or PARTS:
            PARTS[part](bench)


if __name__ == "__main__":
    main()
