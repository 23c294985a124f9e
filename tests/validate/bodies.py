"""Seeded loop bodies, for the comparison with llvm-mca.

The last seed's bodies are only reported; the others are for tuning. `python3 bodies.py N` prints
one. Once a reported body has guided a change, finish tuning, then add a new seed and report what
it first scores. Never change a seed or a form to be rid of a bad fit.
"""

import re
import sys
import tempfile
from pathlib import Path
from random import Random

import loops
from simulator import Point, Simulator

SEEDS = (16, 1225, 5522)
PER_SEED = 280
TUNING = range((len(SEEDS) - 1) * PER_SEED)
REPORTED = range(TUNING.stop, TUNING.stop + PER_SEED)

# Each letter in braces is drawn anew: Q and D are 64- and 32-bit registers, B their low bytes,
# X and Y vector registers, L and S places to load from and store to, and I a small number.
INTEGER = """add {Q}, {Q} | add {D}, {I} | sub {Q}, {Q} | and {D}, {D} | or {Q}, {Q} | xor {D}, {D}
    | mov {Q}, {Q} | mov {D}, {I} | inc {Q} | neg {D} | not {Q} | shl {Q}, {I} | sar {D}, {I}
    | rol {D}, {I} | lea {Q}, [{Q}+{I}] | lea {Q}, [{Q}+{Q}] | lea {Q}, [{Q}+4*{Q}+{I}]
    | movzx {D}, {B} | movsxd {Q}, {D} | cmp {Q}, {Q}; cmovl {Q}, {Q} | test {D}, {D}; setne {B}
    | add {Q}, {Q}; adc {Q}, {Q} | imul {D}, {D} | imul {Q}, {Q} | imul {D}, {D}, {I}"""
BITS = """popcnt {Q}, {Q} | lzcnt {D}, {D} | tzcnt {Q}, {Q} | bswap {D} | andn {Q}, {Q}, {Q}
    | blsr {Q}, {Q} | bsf {D}, {D} | bt {Q}, {I} | shld {Q}, {Q}, {I} | shr {Q}, cl | mul {Q}
    | xchg {Q}, {Q} | crc32 {D}, {D} | xor edx, edx; div r13d"""
MEMORY = """mov {Q}, {L} | mov {D}, {L} | movzx {D}, byte ptr {L} | movsxd {Q}, dword ptr {L}
    | add {Q}, {L} | xor {D}, {L} | cmp {Q}, {L} | imul {D}, {L} | mov {S}, {Q} | mov {S}, {D}
    | mov {S}, {B} | mov dword ptr {S}, {I} | mov rbx, [rbx]"""
SCALAR = """addsd {X}, {X} | subsd {X}, {X} | mulsd {X}, {X} | addss {X}, {X} | mulss {X}, {X}
    | maxsd {X}, {X} | minss {X}, {X} | movapd {X}, {X} | xorpd {X}, {X} | movsd {X}, {L}
    | movss {X}, {L} | addsd {X}, {L} | mulss {X}, {L} | movsd {S}, {X} | movss {S}, {X}
    | ucomisd {X}, {X} | vmulsd {X}, {X}, {X} | vaddss {X}, {X}, {X}"""
PACKED = """addps {X}, {X} | subpd {X}, {X} | mulps {X}, {X} | mulpd {X}, {X} | maxps {X}, {X}
    | cmpltps {X}, {X} | andps {X}, {X} | movaps {X}, {X} | shufps {X}, {X}, {I}
    | unpcklps {X}, {X} | blendps {X}, {X}, 5 | haddps {X}, {X} | rsqrtps {X}, {X}
    | cvtdq2ps {X}, {X} | cvttps2dq {X}, {X} | movaps {X}, {L} | addps {X}, {L} | mulps {X}, {L}
    | movaps {S}, {X} | vaddps {X}, {X}, {X} | vmulps {X}, {X}, {L}"""
VECTOR = """paddd {X}, {X} | psubw {X}, {X} | pand {X}, {X} | pxor {X}, {X} | pcmpeqb {X}, {X}
    | pminub {X}, {X} | pslld {X}, {I} | pshufd {X}, {X}, {I} | punpcklbw {X}, {X}
    | packuswb {X}, {X} | pshufb {X}, {X} | pmullw {X}, {X} | pmaddwd {X}, {X} | pmulld {X}, {X}
    | psadbw {X}, {X} | movdqa {X}, {X} | movdqa {X}, {L} | paddw {X}, {L} | movdqa {S}, {X}
    | vpaddd {X}, {X}, {X}"""
WIDE = """vaddps {Y}, {Y}, {Y} | vsubpd {Y}, {Y}, {Y} | vmulps {Y}, {Y}, {Y} | vmulpd {Y}, {Y}, {Y}
    | vmaxps {Y}, {Y}, {Y} | vandps {Y}, {Y}, {Y} | vshufps {Y}, {Y}, {Y}, {I} | vmovaps {Y}, {Y}
    | vmovaps {Y}, {L} | vaddps {Y}, {Y}, {L} | vmulps {Y}, {Y}, {L} | vmovaps {S}, {Y}
    | vbroadcastss {Y}, dword ptr {L} | vcvtdq2ps {Y}, {Y} | vextractf128 {X}, {Y}, 1"""
CROSSING = """movd {X}, {D} | movq {Q}, {X} | pmovmskb {D}, {X} | cvtsi2sd {X}, {Q}
    | cvttsd2si {Q}, {X} | cvtss2sd {X}, {X} | pextrw {D}, {X}, 1 | divsd {X}, {X}
    | divss {X}, {X} | sqrtps {X}, {X}"""

FAMILIES = {
    "Integer": [INTEGER, INTEGER, INTEGER, BITS],
    "Integer and memory": [INTEGER, MEMORY],
    "Scalar floating point": [SCALAR, SCALAR, SCALAR, INTEGER],
    "Packed floating point": [PACKED],
    "Vector integer": [VECTOR],
    "256-bit AVX": [WIDE],
    "Mixed": [INTEGER, INTEGER, MEMORY, SCALAR, PACKED, VECTOR, BITS, CROSSING],
}

GENERAL = [("rax", "eax", "al"), ("rcx", "ecx", "cl"), ("rdx", "edx", "dl"), ("rbp", "ebp", "bpl")]
GENERAL += [(f"r{n}", f"r{n}d", f"r{n}b") for n in range(8, 13)]


def family(number: int) -> str:
    return list(FAMILIES)[number // 2 % len(FAMILIES)]


def body(number: int) -> list[str]:
    """With few registers a body is bound by latency, and with many by throughput."""
    random = Random(SEEDS[number // PER_SEED] * PER_SEED + number % PER_SEED)
    length, general, vector = random.randint(8, 40), random.randint(3, 9), random.randint(3, 16)

    def operand(match: re.Match[str]) -> str:
        kind = match[1]
        if kind in "QDB":
            return random.choice(GENERAL[:general])["QDB".index(kind)]
        if kind in "XY":
            return f"{kind.lower()}mm{random.randrange(vector)}"
        if kind in "LS":
            base = "rsi" if kind == "L" else "rdi"
            return f"[{base}{random.choice(['', '+8*r14'])}+{32 * random.randrange(32)}]"
        return str(random.randint(2, 15))

    lines: list[str] = []
    while len(lines) < length:
        form = random.choice(random.choice(FAMILIES[family(number)]).split("|"))
        lines += [line.strip() for line in re.sub(r"\{(.)\}", operand, form).split(";")]
    return lines


def is_load_op(line: str) -> bool:
    return "[rsi" in line and not re.match("v?mov|vbroadcast", line)


def has_load_op(number: int) -> bool:
    return any(map(is_load_op, body(number)))


def compare_named(simulator: Simulator, kind: str, named: dict[str, list[str]]) -> list[Point]:
    with tempfile.TemporaryDirectory() as folder:
        trace = loops.record(simulator.program, list(named.values()), Path(folder))
        replayed = loops.replayed_cycles(simulator, trace)
    return [
        Point(kind, name, loops.llvm_mca_cycles(lines), cycles)
        for (name, lines), cycles in zip(named.items(), replayed, strict=True)
    ]


def compare(simulator: Simulator, numbers: range) -> list[Point]:
    return [
        point
        for kind in FAMILIES
        for point in compare_named(
            simulator, kind, {str(n): body(n) for n in numbers if family(n) == kind}
        )
    ]


if __name__ == "__main__":
    print("\n".join(body(int(sys.argv[1]))))
