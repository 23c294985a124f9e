#!/bin/bash
# Times pmusim record against cachegrind on the same commands, and weighs the traces.
set -euo pipefail

: "${PMUSIM:?set PMUSIM to the program to measure}"
PMUSIM=$(realpath "$PMUSIM")
runs=${RUNS:-5}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Text that compresses as source code does, and is the same everywhere.
awk 'BEGIN {
    for (i = 0; i < 500000; i++) {
        seed = (seed * 75 + 74) % 65537
        printf "w%x%s", int(4096 * (seed / 65537) ^ 4) * 2477, i % 9 ? " " : "\n"
        seed += i % 7
    }
}' >input.txt
query="CREATE TABLE t AS SELECT value, value * 7919 % 10007 AS k,
           printf('%08x', value * 2654435761 % 4294967296) AS s FROM generate_series(1, 60000);
       CREATE INDEX i ON t(k);
       SELECT count(*), sum(a.k) FROM t a JOIN t b USING (k);
       SELECT count(DISTINCT s) FROM t"

seconds() {
    local TIMEFORMAT=%R
    { time "$@" >/dev/null 2>log.txt || { cat log.txt >&3 && exit 1; }; } 3>&2 2>&1
}

median() {
    sort -n "$1" | sed -n "$(((runs + 1) / 2))p"
}

measure() {
    rm -f ours.txt theirs.txt
    for _ in $(seq "$runs"); do
        seconds "$PMUSIM" record -o t.trace -- "$@" >>ours.txt
        seconds valgrind --tool=cachegrind --cache-sim=yes --cachegrind-out-file=/dev/null "$@" \
            >>theirs.txt
    done
    "$PMUSIM" trace info t.trace | awk -v name="$1" -v ours="$(median ours.txt)" \
        -v theirs="$(median theirs.txt)" -v bytes="$(wc -c <t.trace)" '$1 == "instructions" {
            printf "%-8s %13d %9.2f %13.2f %6.2f %18.3f\n",
                name, $2, ours, theirs, ours / theirs, bytes / $2
        }'
}

echo "Recording: medians of $runs runs. The aims are a ratio and a size of at most 1."
echo "program   instructions  record s  cachegrind s  ratio  bytes/instruction"
measure gzip -c input.txt
measure sqlite3 -init /dev/null :memory: "$query"
