"""Basic blocks from the loops of the host's own programs, each run as a loop, beside llvm-mca.

A hash of a block's text chooses it. The two halves come from different files.
"""

import json
import re
import shutil
import subprocess
from functools import cache
from itertools import accumulate
from pathlib import Path
from statistics import mean, median
from typing import Iterator, Sequence

import looper
from bench import Bench, Problem, digest
from drawing import scatter
from suite import Case, Result, mean_error
from tables import table

TITLE = "Basic blocks"
MEAN_LIMIT = 5  # percent

# Libraries and then programs, by whether they are untouched.
SOURCES = {
    False: ("c m z bz2 lzma zstd sqlite3 crypto stdc++ gmp pcre2-8 xml2 jpeg blas", "bash perl python3"),
    True: (
        "glib-2.0 icuuc tcl8.6 gcrypt cairo harfbuzz glpk freetype archive mpfr brotlienc tiff onig FLAC",
        "gawk git",
    ),
}
TRIED, KEPT = 160, 80  # of each file
SHORTEST, LONGEST = 4, 48  # instructions in a block
LONGEST_LOOP = 1024  # bytes
SHORTEST_BODY = 16  # instructions; a shorter block is repeated

LINE = re.compile(r" *([0-9a-f]+):\t([^#<\n]*)(?:# (?:0x)?([0-9a-f]+))?")
BRANCH = re.compile(r"(?:(?:bnd|notrack|repz) +)?(j\w+|call|ret|loop\w*)\b *(?:([0-9a-f]+)$)?")
# Strings and system instructions have no steady loop, and Valgrind cannot run the newest vectors.
UNFIT = re.compile(
    r"^(rep|\(bad|\.byte|ud|hlt|int|sys|cpuid|rd|wr|x[gsr]|xa[bd]|xbegin|xend|xtest|xlat|f|sha|gf|"
    r"in |out|k|[ls]t?d?mxcsr|v[ls]t?d?mxcsr|std|pushf|popf|enter|vaes|vpclmul)|"
    r"%[c-gs]s|zmm|mm(1[6-9]|[23]\d)|\{"
)


def binaries(untouched: bool) -> list[Path]:
    libraries, programs = SOURCES[untouched]
    folder = Path("/usr/lib/x86_64-linux-gnu")
    paths = [min(folder.glob(f"lib{name}.so.*"), default=None) for name in libraries.split()]
    paths += [Path("/usr/bin", name) for name in programs.split()]
    return [path for path in paths if path and path.exists()]


def instructions_of(path: Path) -> list[tuple[int, str]]:
    """What was relative to the pc is moved to the looper's page of statics."""
    command = ["objdump", "-d", "-j", ".text", "--no-show-raw-insn", path]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = []
    for address, text, target in LINE.findall(listing):
        if target:
            text = re.sub(r"-?0x\w+\(%rip\)", f"statics+{int(target, 16) % 4032}(%rip)", text)
        found.append((int(address, 16), " ".join(text.split())))
    return found


def blocks_in_loops(code: Sequence[tuple[int, str]]) -> Iterator[list[str]]:
    """Without their branches. A loop is whatever a short backward jump spans."""
    places = {address: place for place, (address, _) in enumerate(code)}
    starts, branches, nesting = set(), set(), [0] * (len(code) + 1)
    for place, (address, text) in enumerate(code):
        if branch := BRANCH.match(text):
            branches.add(place)
            starts.add(target := places.get(int(branch[2] or "0", 16)))
            if target and branch[1] != "call" and 0 < address - code[target][0] <= LONGEST_LOOP:
                nesting[target] += 1
                nesting[place + 1] -= 1
    block: list[str] = []
    for place, depth in enumerate(accumulate(nesting[:-1])):
        if place in starts or place in branches:
            yield block
            block = []
        if depth and place not in branches:
            block.append(code[place][1])


def is_fit(block: Sequence[str]) -> bool:
    is_plain = SHORTEST <= len(block) <= LONGEST and not any(map(UNFIT.search, block))
    return is_plain and looper.counter_for(block) is not None


def candidates(bench: Bench, path: Path) -> list[list[str]]:
    kept = bench.folder("blocks") / f"{digest(path.read_bytes(), UNFIT.pattern)}.json"
    if not kept.exists():
        every = {digest(*b): b for b in blocks_in_loops(instructions_of(path)) if is_fit(b)}
        first = [every[key] for key in sorted(every)[:TRIED]]
        kept.write_text(json.dumps([b for b, fits in zip(first, looper.assembles(first)) if fits]))
    blocks: list[list[str]] = json.loads(kept.read_text())
    return blocks


def blocks_of(bench: Bench, untouched: bool) -> dict[str, tuple[str, list[str]]]:
    """Each has its file's name. One that both halves have is for tuning."""
    seen = blocks_of(bench, False) if untouched else {}
    every = ((path.name, block) for path in binaries(untouched) for block in candidates(bench, path))
    return {digest(*block): (name, block) for name, block in every if digest(*block) not in seen}


@cache
def listing(bench: Bench, untouched: bool) -> tuple[looper.Loops, dict[Case, int]]:
    """A half's loops, and the place among them of each case."""
    every = blocks_of(bench, untouched)
    loops = looper.Loops(bench, [b * -(-SHORTEST_BODY // len(b)) for _, b in every.values()])
    by_file: dict[str, list[tuple[Case, int]]] = {}
    for place, (key, (name, _)) in enumerate(every.items()):
        if place in loops.found:
            case = Case(f"block-{key}", name.split(".so")[0], untouched)
            by_file.setdefault(name, []).append((case, place))
    return loops, dict(entry for entries in by_file.values() for entry in entries[:KEPT])


def cases(bench: Bench) -> list[Case]:
    if not shutil.which("objdump"):
        print("Skipped the basic blocks: they need objdump")
        return []
    return [case for untouched in SOURCES for case in listing(bench, untouched)[1]]


def time_host(bench: Bench, seconds: float) -> None:
    for loops, places in (listing(bench, untouched) for untouched in SOURCES):
        if places:
            loops.time_host(list(places.values()), seconds / len(SOURCES))


def mca_cycles(bench: Bench, bodies: Sequence[looper.Body]) -> list[float]:
    """With its model of this host. It is given the counter and the branch, as pmusim is."""
    passes, lines = 100, []
    for number, body in enumerate(bodies):
        lines += ["# LLVM-MCA-BEGIN", *looper.as_loop(body, f"top{number}"), "# LLVM-MCA-END"]
    text = "\n".join([*lines, ""])
    kept = bench.timings_file(f"mca-{digest(text)}")
    if not kept.exists():
        figures = []
        for count in (passes, 2 * passes):
            command = ["llvm-mca", "-mcpu=native", f"-iterations={count}", "-all-views=false"]
            command.append("-summary-view")
            done = subprocess.run(command, input=text, capture_output=True, text=True)
            figures.append([int(found) for found in re.findall(r"Total Cycles: +(\d+)", done.stdout)])
            if len(figures[-1]) != len(bodies):
                raise Problem(f"llvm-mca could not read the blocks:\n{done.stderr}")
        kept.write_text(json.dumps([(many - few) / passes for few, many in zip(*figures)]))
    cycles: list[float] = json.loads(kept.read_text())
    return cycles


def compare_half(bench: Bench, chosen: Sequence[Case]) -> list[Result]:
    """A result's one detail, if llvm-mca is there, is its error."""
    loops, every = listing(bench, chosen[0].untouched)
    places = [every[case] for case in chosen]
    real, simulated = loops.host_cycles(), loops.simulated_cycles(places)
    details: list[tuple[str, ...]] = [()] * len(places)
    if shutil.which("llvm-mca"):
        theirs = mca_cycles(bench, [loops.bodies[place] for place in places])
        details = [(str(100 * (mca / real[n].cycles - 1)),) for n, mca in zip(places, theirs)]
    return [
        Result(case, real[place].cycles, simulated[place], real[place].noise, detail)
        for case, place, detail in zip(chosen, places, details)
    ]


def compare(bench: Bench, chosen: Sequence[Case]) -> list[Result]:
    halves = ([case for case in chosen if case.untouched == untouched] for untouched in SOURCES)
    results = [result for half in halves if half for result in compare_half(bench, half)]
    tuning = [result for result in results if not result.case.untouched]
    write_listing(bench.cache / "blocks.txt", tuning, bench)
    return results


def write_listing(path: Path, results: Sequence[Result], bench: Bench) -> None:
    """The loops, worst first, for whoever looks for the cause."""
    loops, places = listing(bench, False)
    with path.open("w") as file:
        for result in sorted(results, key=lambda result: -abs(result.error)):
            figures = f"{result.simulated:.2f} / {result.real:.2f} ({result.error:+.0f}%)"
            print(result.case.name, figures, "; ".join(loops.bodies[places[result.case]]), file=file)


def mca_errors(results: Sequence[Result]) -> list[float]:
    return [abs(float(detail)) for result in results for detail in result.details]


def error_cells(errors: Sequence[float]) -> list[str]:
    if not errors:
        return ["", "", ""]
    near = 100 * mean(error <= MEAN_LIMIT for error in errors)
    return [f"{mean(errors):.1f}%", f"{median(errors):.1f}%", f"{near:.0f}%"]


def tables(results: Sequence[Result]) -> dict[str, str]:
    header = ["Half", "Blocks", "pmusim: mean error", "Median", f"Within {MEAN_LIMIT}%"]
    header += ["llvm-mca: mean error", "Median", f"Within {MEAN_LIMIT}%"]
    rows = [
        [name, str(len(half)), *error_cells([abs(result.error) for result in half])]
        + error_cells(mca_errors(half))
        for name, untouched in (("**Untouched**", True), ("Tuning", False))
        if (half := [result for result in results if result.case.untouched == untouched])
    ]
    return {"host blocks": table(header, rows)}


def panel(results: Sequence[Result]) -> list[str]:
    return scatter(TITLE, "Cycles a pass", (2, 5, 10, 20, 50, 100, 200), results)


def broken_limits(results: Sequence[Result]) -> list[str]:
    error, theirs, broken = mean_error(results), mca_errors(results), []
    if error > MEAN_LIMIT:
        broken.append(f"The blocks' mean error is {error:.1f}%, over {MEAN_LIMIT}%")
    if theirs and error >= mean(theirs):
        broken.append(f"The blocks' mean error is no better than llvm-mca's {mean(theirs):.1f}%")
    return broken
