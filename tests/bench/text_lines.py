"""Writes a recording's instructions in each text format, for the benchmark to read."""

from __future__ import annotations

import itertools
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

LINES = 10_000_000
DISTINCT_OPS = 1_000_000  # the files other than the dump repeat these, since Python is slow


class Op(NamedTuple):
    pc: int  # 0 if it goes on with the instruction before
    length: int
    address: int
    size: int  # 0 if it makes no access
    stores: bool


def parse(line: str) -> Op:
    words = line.split()
    options = dict(word.split("=") for word in words if "=" in word)
    address, size = words[1:3] if words[0] in ("load", "store", "rmw") else ("0", "0")
    return Op(int(options.get("pc", "0"), 0), int(options.get("len", "0")), int(address, 0),
              int(size), words[0] != "load")


def pinatrace(op: Op) -> str:
    return f"{op.pc:#x}: {'RW'[op.stores]} {op.address:#x}"


Spelling = Callable[[Op], str]

# The line for an instruction, if there is one, and the line for an access.
FORMATS: dict[str, tuple[Spelling | None, Spelling]] = {
    "text, accesses alone": (None, lambda op: f"{('load', 'store')[op.stores]} {op.address:#x} {op.size}"),
    "lackey": (lambda op: f"I  {op.pc:08x},{op.length}",
               lambda op: f" {'LS'[op.stores]} {op.address:08x},{op.size}"),
    "din": (lambda op: f"2 {op.pc:x}", lambda op: f"{op.stores:d} {op.address:x}"),
    "xdin": (lambda op: f"i {op.pc:x} {op.length:x}",
             lambda op: f"{'rw'[op.stores]} {op.address:x} {op.size:x}"),
    "pinatrace": (None, pinatrace),
    "pinatrace with thread ids": (None, lambda op: f"{pinatrace(op)}; TID: {9118 + op.pc % 4}"),
}


def write_dump(pmusim: str, recording: str, path: Path) -> list[Op]:
    """Writes about LINES lines, ending with a whole instruction. Returns the last of their ops."""
    with subprocess.Popen([pmusim, "trace", "dump", recording], stdout=subprocess.PIPE,
                          text=True) as dump, path.open("w", encoding="ascii") as file:
        assert dump.stdout
        file.writelines(itertools.islice(dump.stdout, LINES - DISTINCT_OPS))
        last = list(itertools.islice(dump.stdout, DISTINCT_OPS))
        while last[-1].endswith(" more\n"):
            last.append(dump.stdout.readline())
        file.writelines(last)
        dump.kill()
    return [parse(line) for line in last]


def write_format(name: str, ops: list[Op], path: Path) -> None:
    """Writes LINES lines."""
    instruction, access = FORMATS[name]
    lines = []
    for op in ops:
        if instruction and op.pc:
            lines.append(instruction(op) + "\n")
        if op.size:
            lines.append(access(op) + "\n")
    with path.open("w", encoding="ascii") as file:
        file.writelines(itertools.islice(itertools.cycle(lines), LINES))
