"""Finds why a loop differs from llvm-mca, by taking a suspect out and timing both models again."""

import re
from dataclasses import dataclass
from typing import Callable

import bodies
from simulator import Point, Simulator

APART = 15  # percent


@dataclass(frozen=True)
class Outlier:
    point: Point
    without_cause: Point | None  # its column names the cause


def without_load_op(line: str) -> str:
    if not bodies.is_load_op(line):
        return line
    target = line.split()[1].rstrip(",")
    is_wide = any(target == names[0] for names in bodies.GENERAL)
    register = f"{target[:3]}15" if "mm" in target else "r13" if is_wide else "r13d"
    return re.sub(r"\[.*\]", register, line)


def without_long_instruction(line: str) -> str:
    return re.sub(r"^(?:bsf|crc32|shld) (\w+, \w+).*", r"add \1", line)


def without_divss(line: str) -> str:
    return line.replace("divss", "divsd")


def without_disputed_latency(line: str) -> str:
    if not re.match("v?shufps|pshuf|p?unpck|pack|pslld|v?cvtdq2ps|cvttps2dq", line):
        return line
    registers = re.findall(r"[xy]mm\d+", line)
    return f"vorps {registers[0]}, {registers[-2:][0]}, {registers[-1]}"


def without_broadcast(line: str) -> str:
    return re.sub(r"^vbroadcastss (\w+), dword ptr", r"vmovaps \1,", line)


CAUSES: dict[str, Callable[[str], str]] = {
    "Load-ops": without_load_op,
    "Long instructions": without_long_instruction,
    "DIVSS": without_divss,
    "Vector latencies": without_disputed_latency,
    "Broadcasts": without_broadcast,
}


def explain(simulator: Simulator, point: Point) -> Outlier:
    """Names the suspect whose removal brings the two closest, if that at least halves the gap."""
    body = bodies.body(int(point.column))
    changed = {cause: list(map(change, body)) for cause, change in CAUSES.items()}
    trials = bodies.compare_named(simulator, point.row, changed)
    best = min(trials, key=lambda trial: abs(trial.error))
    return Outlier(point, best if abs(best.error) <= abs(point.error) / 2 else None)


def without_suspects(simulator: Simulator, numbers: range) -> list[Point]:
    """What is left of the error once every suspect is taken out of every body."""
    named = {str(number): bodies.body(number) for number in numbers}
    for change in CAUSES.values():
        named = {name: list(map(change, body)) for name, body in named.items()}
    return bodies.compare_named(simulator, "", named)


def among(simulator: Simulator, points: list[Point]) -> list[Outlier]:
    return [explain(simulator, point) for point in points if abs(point.error) > APART]
