#!/bin/bash
# seeds.sh TARGET: writes a fuzz target's first inputs to the current folder.
# It needs PMUSIM, SOURCE_DIR and BUILD_DIR, as the tests do.
set -euo pipefail

count=0
seed() {
    count=$((count + 1))
    cat >seed$count
}
each_line() { while read -r line; do seed < <(printf %s "$line"); done; }

# bytes WIDTH NUMBER...: each in little-endian order.
bytes() {
    local number byte escape
    for number in "${@:2}"; do
        for ((byte = 0; byte < $1; byte++)); do
            printf -v escape '\\x%02x' $((number >> 8 * byte & 255))
            printf %b "$escape"
        done
    done
}

events() {
    each_line < <(grep -ohP -- "(?<= -e )('[^']+'|[^ \`]+)" "$SOURCE_DIR"/{docs/*.md,tests/regress/*.sh} |
        tr -d "'\"" | sort -u)
    each_line < <("$PMUSIM" list events | grep -oP '^ *\K\w+::\S+' | awk 'NR % 10 == 1')
}

settings() {
    local preset
    for preset in "$SOURCE_DIR"/presets/*.ini; do
        seed < <(sed 's/ *#.*//; /^$/d' "$preset")
    done
    each_line < <(awk -F' *[=#] *' '/^\[/ { section = substr($1, 2, index($1, "]") - 2) "." }
        /^[a-z].*=/ { print section $1 "=" $2 }' "$SOURCE_DIR/presets/jaguar.ini")
    seed < <(printf 'cycles = 2%%\nl2_misses = 0.5%%:100\n[render]\nloads = 1%%:1K\n')
    seed < <(printf 'cycles=2%%,l1d_misses@render=5%%:100')
    "$PMUSIM" --quiet --db run.db --trace "$SOURCE_DIR/traces/frame.trace" --mode functional
    "$PMUSIM" report --db run.db --baseline baseline >/dev/null
    rm run.db*
    seed <<<'{"pmusim_baseline":1,"run":{"mode":"timed","status":"complete"},"settings":{"line":"64"},
"totals":{"cycles":9},"regions":{"r":{"cycles":5}},"functions":{"f":{"cycles":4}}}'
}

# A batch is loaded at $base. The draws find their state 0x100 further on, and vertices at 0x200.
batch() {
    local base=0x12300000 end=0x05000000 topology
    seed < <(bytes 4 0x13000001 0x40000 1 0x02000000 0x11000001 0x2310 7 0x12000001 0x2358 0x5000 \
        0x10000002 0 0x6000 9 0x7a00a002 0x40100 0 0 0x18800000 $((base + 0x50)) 0 $end)
    seed < <(bytes 4 0x54300004 0x03f00040 0 0x00080010 0x200000 0xffffff \
        0x54f00006 0x03cc0040 0 0x00080010 0x300000 0 64 0x200000 $end)
    for topology in 1 3 4 5 15 $((4 | 32)); do
        bytes 4 0x69040000 0x61010006 $((base + 1)) $((base + 1)) 1 1 1 1 1 \
            0x79000002 0 0x001f001f 0 0x79050004 0x2c0803ff 0x200000 0x05f83fc0 0 0 \
            0x78010004 0 0 0 0 0x1c0 0x78000005 0x100 0x120 0x140 0x160 0x180 0x1a0 \
            0x78080003 12 $((base + 0x200)) $((base + 0x223)) 0 0x78090001 0x04400000 0x11130000 \
            0x780a0001 $((base + 0x224)) $((base + 0x227)) \
            $((0x7b000004 | topology << 10)) 3 0 1 0 0 $end >draw
        truncate -s $((0x178)) draw && bytes 4 0x20000000 >>draw
        truncate -s $((0x1a8)) draw && bytes 4 0xa800 0 0 0 0 0 0x1e0 >>draw
        truncate -s $((0x1e0)) draw && bytes 4 0x23000000 0x100000 0x05f83fc0 0x1ffa 0 0 0 0 \
            0x41800000 0x41800000 0x3f000000 0 0x41800000 0x3f000000 0 0 0x3f000000 0x020100 >>draw
        seed <draw
        seed < <(cat draw && bytes 4 0)
    done
    rm draw
}

"$1"
