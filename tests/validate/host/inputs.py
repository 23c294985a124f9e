"""The programs' inputs, each made from a seed."""

import json
import math
import struct
from itertools import accumulate
from random import Random


def words(random: Random, count: int) -> list[str]:
    """Made-up words, of which a few are common and most are rare, as in a language."""
    syllables = [c + v for c in ("", *"bcdfghklmnprstvw", "th", "st") for v in "aeiou"]
    known = ["".join(random.choices(syllables, k=random.randint(1, 4))) for _ in range(8000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(known) + 1)))
    return random.choices(known, cum_weights=weights, k=count)


def prose(random: Random, lines: int, length: int = 9) -> bytes:
    said = words(random, lines * length)
    return "".join(
        " ".join(said[at : at + length]).capitalize() + ".\n" for at in range(0, len(said), length)
    ).encode()


def tcl_script(random: Random, lines: int) -> bytes:
    counting = b"""
foreach line [split $text \\n] {
  foreach word [split [string tolower $line]] { dict incr counts [string range $word 0 3] }
}
puts [lrange [lsort -stride 2 -index 1 -integer -decreasing $counts] 0 19]
"""
    return b"set text {" + prose(random, lines) + b"}" + counting


def digits_of_pi(random: Random, digits: int) -> bytes:
    return f"scale = {digits}; 4 * a(1); sqrt({random.randrange(2, 99)}.5)\n".encode()


def points(random: Random, count: int) -> bytes:
    """In a cube, as Qhull reads them."""
    rows = (" ".join(f"{random.random():.6f}" for _ in range(3)) for _ in range(count))
    return "\n".join(["3", str(count), *rows, ""]).encode()


def numbers(random: Random, lines: int) -> bytes:
    return "".join(f"{random.getrandbits(48):x}\n" for _ in range(lines)).encode()


def records(random: Random, count: int) -> bytes:
    names = words(random, count)
    return json.dumps(
        [
            {
                "id": n,
                "name": name,
                "price": random.randrange(9999),
                "tags": random.sample(names, 3),
            }
            for n, name in enumerate(names)
        ]
    ).encode()


def catalogue(random: Random, count: int) -> bytes:
    """The same records as XML."""
    items = (
        f"<item name='{item['name']}'><price>{item['price']}</price>"
        + "".join(f"<tag>{tag}</tag>" for tag in item["tags"])
        + "</item>\n"
        for item in json.loads(records(random, count))
    )
    return f"<items>\n{''.join(items)}</items>\n".encode()


def edges(random: Random, count: int) -> bytes:
    """Of a graph with no cycle."""
    names = [f"{random.getrandbits(40):x}" for _ in range(count // 2)]
    ends = (sorted(random.sample(range(len(names)), 2)) for _ in range(count))
    return "".join(f"{names[first]} {names[second]}\n" for first, second in ends).encode()


def sound(random: Random, seconds: float) -> bytes:
    """A stereo WAV file of fading notes over a little hiss."""
    rate, samples = 44100, bytearray()
    for _ in range(round(seconds * 10)):
        steps = [2 * math.pi * random.uniform(100, 3000) / rate for _ in range(4)]
        for at in range(rate // 10):
            tones = [5000 * math.exp(-at / 3000) * math.sin(step * at) for step in steps]
            both = (round(sum(part) + random.gauss(0, 200)) for part in (tones[:3], tones[1:]))
            samples += struct.pack("<2h", *both)
    layout = struct.pack("<4sI2H2I2H", b"fmt ", 16, 1, 2, rate, 4 * rate, 4, 16)
    body = b"WAVE" + layout + b"data" + struct.pack("<I", len(samples)) + samples
    return b"RIFF" + struct.pack("<I", len(body)) + body


def picture(random: Random, side: int) -> bytes:
    """A PPM file of grainy waves."""
    wave = bytes(round(110 + 90 * math.sin(at / 97) * math.cos(at / 411)) for at in range(5 * side))
    rows = (
        bytes(level + grain % 24 for level, grain in zip(wave[y:], random.randbytes(3 * side)))
        for y in range(side)
    )
    return f"P6\n{side} {side}\n255\n".encode() + b"".join(rows)


def clauses(random: Random, variables: int) -> bytes:
    """Three literals each, and as many as make the problem hardest."""
    count = round(4.26 * variables)
    chosen = (random.sample(range(1, variables + 1), 3) for _ in range(count))
    lines = (" ".join(str(random.choice((-v, v))) for v in three) + " 0\n" for three in chosen)
    return f"p cnf {variables} {count}\n{''.join(lines)}".encode()


def linear_program(random: Random, size: int) -> bytes:
    def terms(columns: list[int]) -> str:
        return "\n".join(f" + {random.uniform(1, 9):.3f} x{column}" for column in columns)

    every = list(range(2 * size))
    rows = (f"{terms(random.sample(every, 16))} <= {random.randint(50, 99)}\n" for _ in range(size))
    bounds = "".join(f" x{column} <= 10\n" for column in every)
    return f"Maximize\n{terms(every)}\nSubject To\n{''.join(rows)}Bounds\n{bounds}End\n".encode()


def c_source(random: Random, functions: int) -> bytes:
    def value(depth: int) -> str:
        if not depth:
            return random.choice(("a", "b", "i", "p[i]", "p[a & 7]", str(random.randrange(1, 99))))
        return f"({value(depth - 1)} {random.choice('+-*&|^')} {value(depth - 1)})"

    return "".join(
        f"int f{n}(int *p, int a, int b) {{\n int i;\n for (i = 0; i < b; i++) {{\n"
        f"  if ({value(1)} > {value(1)}) a += {value(2)}; else p[i] = {value(2)};\n }}\n"
        f" return {value(2)};\n}}\n"
        for n in range(functions)
    ).encode()


def c_program(random: Random, functions: int) -> bytes:
    main = b'int printf(); int p[8]; int main(void) { printf("%d", f0(p, 1, 8)); return 0; }\n'
    return c_source(random, functions) + main


def cpp_source(random: Random, classes: int) -> bytes:
    common = """
template <class T, int N> struct Row {
  T items[N];
  T sum() const { T s{}; for (const T &item : items) s = s + item; return s; }
  template <class F> void each(F f) { for (T &item : items) f(item); }
};
"""
    return (
        common
        + "".join(
            f"struct S{n} {{ long v; S{n} operator+(S{n} o) const {{ return {{v + o.v}}; }} }};\n"
            f"long f{n}(Row<S{n}, {random.randint(2, 40)}> &r) {{"
            f" r.each([](auto &s) {{ s.v *= {random.randint(2, 99)}; }}); return r.sum().v; }}\n"
            for n in range(classes)
        )
    ).encode()
