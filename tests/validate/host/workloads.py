"""Real programs, as Debian builds them. No model may be tuned on those of UNTOUCHED."""

from dataclasses import dataclass
from random import Random
from typing import Any, Callable

import inputs

PYTHON = """
import sys
counts = {}
for line in open(sys.argv[1]):
    for word in line.lower().split():
        counts[word] = counts.get(word, 0) + 1
def distance(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a):
        last, row[0] = row[0], i + 1
        for j, y in enumerate(b):
            last, row[j + 1] = row[j + 1], min(row[j] + 1, row[j + 1] + 1, last + (x != y))
    return row[-1]
common = sorted(counts, key=counts.get)[-20:]
print(sum(distance(a, b) for a in common for b in common))
"""

PERL = r"""
while (<>) { s/(\w+)a\b/\u$1/g; $seen{lc $_}++ for /\w+/g; }
print "$_ $seen{$_}\n" for sort { $seen{$b} <=> $seen{$a} or $a cmp $b } keys %seen;
"""

LUA = """
local function tree(depth)
  if depth == 0 then return {} end
  return {tree(depth - 1), tree(depth - 1)}
end
local function size(t) return t[1] and 1 + size(t[1]) + size(t[2]) or 1 end
local total, said = 0, {}
for _ = 1, 8 do total = total + size(tree(10)) end
for line in io.lines('input') do
  for word in line:gmatch('%a+') do said[#said + 1] = word:upper() end
end
for i = 2, #said do total = (total * 31 + #said[i] + said[i]:byte(1)) % 1000003 end
print(total)
"""

AWK = """
{ for (i = 1; i < NF; i++) { pairs[$i " " $(i + 1)]++; letters += length($i) } }
END { for (pair in pairs) if (pairs[pair] > 3) common++; print common, letters / NR }
"""

SQL = """
CREATE TABLE item AS SELECT value ->> 'id' AS id, value ->> 'name' AS name,
  value ->> 'price' AS price FROM json_each(CAST(readfile('input') AS TEXT));
CREATE INDEX by_name ON item (name, price);
CREATE INDEX by_price ON item (price);
UPDATE item SET price = price + 1 WHERE id % 5 = 0;
SELECT a.name, count(*), avg(b.price) FROM item a JOIN item b ON b.price BETWEEN a.price AND a.price + 5
GROUP BY a.name ORDER BY 2 DESC, 1 LIMIT 20;
"""

SED = r"s/([a-z]+)a ([a-z]+)/\2 \1/g; y/aeiou/eioua/"
XPATH = "sum(//item[tag = preceding-sibling::item[1]/tag or starts-with(@name, 'st')]/price)"
PATTERN = r"\b([a-z]+) [a-z]+ \1\b|(st|th)[aeiou]+r[a-z]*\.$"


@dataclass(frozen=True)
class Workload:
    name: str
    package: str
    make_input: Callable[[Random, Any], bytes]
    size: float
    command: str  # run in a folder that has the file `input`. $ stands for the script
    script: str = ""
    threads: int = 1
    statuses: tuple[int, ...] = (0,)
    prints_times: bool = False  # so its output differs from run to run


# fmt: off
TUNING = {
    "Compressor": (
        Workload("gzip", "gzip", inputs.prose, 5000, "gzip -6nc input"),
        Workload("bzip2", "bzip2", inputs.prose, 3500, "bzip2 -c input"),
        Workload("zstd", "zstd", inputs.prose, 30000, "zstd -3c --single-thread --no-asyncio input"),
        Workload("brotli", "brotli", inputs.prose, 6000, "brotli -c -q 5 input"),
    ),
    "Interpreter": (
        Workload("python", "python3", inputs.prose, 1500, "python3 -BS -c $ input", PYTHON),
        Workload("perl", "perl", inputs.prose, 1000, "perl -e $ input", PERL),
        Workload("lua", "lua5.4", inputs.prose, 1200, "lua5.4 -e $", LUA),
        Workload("awk", "mawk", inputs.prose, 4500, "mawk $ input", AWK),
    ),
    "Compiler": (
        Workload("gcc", "gcc", inputs.c_source, 2, "gcc -O2 -S -xc -o - input"),
        Workload("g++", "g++", inputs.cpp_source, 4, "g++ -O0 -S -xc++ -o - input"),
    ),
    "Database": (
        Workload("sqlite", "sqlite3", inputs.records, 2500, "sqlite3 -init /dev/null :memory: $", SQL),
        Workload("xpath", "libxml2-utils", inputs.catalogue, 2500, "xmllint --xpath $ input", XPATH),
    ),
    "Floating point": (
        Workload("lame", "lame", inputs.sound, 0.4, "lame --quiet input -"),
        Workload("oggenc", "vorbis-tools", inputs.sound, 0.5, "oggenc -Q -s 1 -o - input"),
        Workload("glpsol", "glpk-utils", inputs.linear_program, 170, "glpsol --lp input", prints_times=True),
        Workload("sox", "sox", inputs.sound, 0.7, "sox -R -t wav ./input -t raw - rate -v 48k reverb"),
    ),
    "Memory-bound": (
        Workload("shuf", "coreutils", inputs.numbers, 200000, "shuf --random-source=input input"),
        Workload("tsort", "coreutils", inputs.edges, 30000, "tsort input"),
    ),
    "Two threads": (
        Workload("pigz", "pigz", inputs.prose, 5500, "pigz -nc -p2 -b32 input", threads=2),
        Workload("xz", "xz-utils", inputs.prose, 3500, "xz -1c -T2 --block-size=64K input", threads=2),
    ),
    "Other": (
        Workload("sort", "coreutils", inputs.prose, 40000, "sort --parallel=1 -S32M -k2 input"),
        Workload("grep", "grep", inputs.prose, 3000, "grep -cE $ input", PATTERN),
        Workload("cjpeg", "libjpeg-turbo-progs", inputs.picture, 750, "cjpeg -progressive input"),
        Workload("minisat", "minisat", inputs.clauses, 150, "minisat -verb=0 input", statuses=(10, 20)),
    ),
}
UNTOUCHED = {
    "Compressor": (
        Workload("lz4", "lz4", inputs.prose, 2500, "lz4 -9c input"),
        Workload("lzip", "lzip", inputs.prose, 600, "lzip -c input"),
    ),
    "Interpreter": (
        Workload("tcl", "tcl", inputs.tcl_script, 500, "tclsh input"),
        Workload("bc", "bc", inputs.digits_of_pi, 230, "bc -lq input"),
    ),
    "Compiler": (
        Workload("tcc", "tcc", inputs.c_program, 700, "tcc -run input"),
    ),
    "Floating point": (
        Workload("opusenc", "opus-tools", inputs.sound, 0.6, "opusenc --quiet --serial 1 input -"),
        Workload("qhull", "qhull-bin", inputs.points, 700, "qdelaunay i TI input"),
    ),
    "Memory-bound": (
        Workload("gawk", "gawk", inputs.numbers, 18000, "gawk $ input", "{ seen[$1]++ } END { print length(seen) }"),
    ),
    "Two threads": (
        Workload("pbzip2", "pbzip2", inputs.prose, 2500, "pbzip2 -c -p2 -b1 input", threads=2),
    ),
    "Other": (
        Workload("cwebp", "webp", inputs.picture, 250, "cwebp -quiet input -o -"),
        Workload("sed", "sed", inputs.prose, 2000, "sed -E $ input", SED),
        Workload("ptx", "coreutils", inputs.prose, 1200, "ptx input"),
    ),
}
# fmt: on
