# Misses, stalls and transfers go to the line that allocated the memory.
. "$(dirname "$0")/../helpers/record.sh"
. "$SOURCE_DIR/tests/regress/helpers/report.sh"

# of COLUMNS CONDITION [STATISTIC]: from the newest run's allocations.
of() { sql "SELECT $1 FROM allocations WHERE run IN last AND $2 AND name = '${3:-l1d_misses}'"; }

# With no prefetcher, each first touch of a line is one miss.
cat >made.txt <<'END'
origin 0x401005
origin 0x402005
heap 0 stack 0x70000 4096
heap 0 map 0x100000 65536 1 1
load 0x70000
load 0x10000
op class=cpuid
heap 3 allocate 0x10040 8192 0
heap 3 allocate 0x100040 64 0
load 0x10040
load 0x11040
load 0x12038
load 0x12040
load 0x100000
load 0x100040
op class=cpuid
heap 10 free 0x10040
heap 10 allocate 0x11000 256 1
heap 10 unmap 0x100000 4096 0 1
load 0x10080
load 0x11080
load 0x100080
load 0x101000
END
for mode in functional timed; do
    replay --trace made.txt --mode $mode --set l1d.prefetcher=none
    expect "$mode: blocks come and go" "$(of "kind, printf('%x', module_offset), blocks, bytes, value" 1 | xargs)" \
        "other|0|NULL|NULL|4 heap|401004|2|8256|4 heap|402004|1|256|1 mapping|402004|1|65536|2 stack|0|NULL|NULL|1"
done
expect "offsets in the block" \
    "$(sql "SELECT block_offset, stride FROM allocation_accesses WHERE run IN last AND name = 'l1d_misses' AND allocation = 2")" "128|0"
printf 'heap 2 free 0\nheap 1 free 0\n' >bad.txt
expect_refusal "'heap' lines must be in order" --trace bad.txt --format text

need_program g++
source=$programs/heap.cc
line_of() { grep -n "/\* $1 \*/" "$source" | cut -d: -f1; }
at() { echo "file GLOB '*heap.cc' AND line = $(line_of "$1")"; }
g++ -O2 -g -I"$SOURCE_DIR/sim/include" -c -o heap.o "$source"
g++ -pthread -static -o heap heap.o
options=(--set l1d.prefetcher=none)

# fill() writes to all but the first of a block's 4,096 lines, and the L1D keeps at most 512 of them.
expect_families() {
    for family in malloc calloc realloc aligned_alloc posix_memalign new mmap; do
        expect_true "$1: $family" "$(of "bytes || ' / 2 = 131072 AND ' || value" "$(at $family)") BETWEEN 4095 - 40 AND 4095"
    done
}
record ./heap families
replay --trace t.trace "${options[@]}"
expect_families "static, timed"
expect_sums() {
    for name in l1d_misses l2_misses dtlb_misses; do
        expect "$1: they sum to the $name that no variable has" "$(of 'sum(value)' 1 $name)" \
            "$(sql "SELECT value FROM variables WHERE run IN last AND variable IS NULL AND name = '$name'")"
    done
}
expect_sums timed
"$PMUSIM" run --quiet --mode functional "${options[@]}" -- ./heap families
expect_families "under run"

"$PMUSIM" run --quiet --mode sampled -- sqlite3 :memory: "CREATE TABLE t AS WITH RECURSIVE c (x) AS
    (SELECT 1 UNION ALL SELECT x + 1 FROM c WHERE x < 1500) SELECT x FROM c"
expect_sums sampled

record ./heap fields
expect_lockstep_agrees --trace t.trace --machine zen3
replay --trace t.trace "${options[@]}"
cycles=$(total cycles)
expect "a container's site is the user's line" "$(of 'function, blocks, bytes' "$(at 'second list')")" "fields|4000|576000"
field_of() {
    sql "SELECT a.line, block_offset, stride, type, field FROM allocation_accesses u
         JOIN allocations a USING (run, allocation, name)
         WHERE run IN last AND name = 'l1d_misses' AND u.line = $(line_of "$1") AND u.value > 3000"
}
expect "a field of an array" "$(field_of 'read the vector')" "$(line_of vector)|72|128|node|range.high"
expect "a field of a node, at an address that another list had" "$(field_of 'read the list')" \
    "$(line_of 'second list')|80|0|_List_node<node>|_M_storage.range.low"
replay --trace t.trace "${options[@]}" --set profile.enable=off
expect "watching changes no number" "$(total cycles)" "$cycles"

# The last pass over the list is some 20,000 instructions long, and freeing it takes 700,000.
replay --trace t.trace --mode functional
whole=$(of 'sum(blocks), sum(bytes)' "kind = 'heap'")
skip=$(($(total instructions) - 500000))
replay --trace t.trace --skip $skip "${options[@]}"
misses=$(of value "$(at 'second list')")
expect_true "blocks from a stretch that is skipped" "$misses > 1000"
"$PMUSIM" trace convert t.trace --skip $skip -o part.trace 2>/dev/null
replay --trace part.trace "${options[@]}" 2>/dev/null
expect "and from one that an excerpt left out" "$(of value "$(at 'second list')")" "$misses"
expect "trace info adds them up" "$(fact allocated)" "${whole#*|} bytes in ${whole%|*} blocks"

record ./heap threads
expect_lockstep_agrees --trace t.trace "${options[@]}"
expect_true "a thread's stack" "$(of value "kind = 'stack' AND thread = 1") BETWEEN 4095 AND 4200"
expect "a contended block and its fields" \
    "$(sql "SELECT DISTINCT a.line, s.kind, block_offset, field FROM sharing s JOIN sharing_accesses USING (run, address)
            JOIN allocations a ON (a.run, a.allocation) = (s.run, s.allocation)
            WHERE s.run IN last AND s.transfers > 100 ORDER BY 3" | xargs)" \
    "$(line_of counters)|false|0|made $(line_of counters)|false|8|used"
expect "its transfers" "$(of value "$(at counters)" transfers)" "$(sql 'SELECT max(transfers) FROM sharing WHERE run IN last')"
"$PMUSIM" report >report.txt
expect_match report.txt "false .*heap.cc:$(line_of counters).*made, used"

record ./heap child
replay --trace t.trace --mode functional "${options[@]}"
expect "a child's copy of a block" "$(of 'blocks, value' "$(at inherited)")" "1|4095"

record --paused ./heap late
replay --trace t.trace --mode functional "${options[@]}"
expect "a block from while recording was paused" "$(of value "$(at early)")" 4095
expect "those that were freed again are left out" "$(of 'sum(blocks) < 20' "kind = 'heap'")" 1
"$PMUSIM" trace dump t.trace | replay --trace - --mode functional "${options[@]}"
expect "a dump keeps it" "$(of value 'bytes = 262144')" 4095

g++ -pthread -o heap heap.o
valgrind --tool=dhat --dhat-out-file=/dev/null ./heap fields 2>dhat.txt || skip "DHAT does not run"
record ./heap fields
replay --trace t.trace --mode functional
expect "blocks and bytes are DHAT's" "$(of "printf('%,d bytes in %,d blocks', sum(bytes), sum(blocks))" "kind = 'heap'")" \
    "$(sed -n 's/.*Total: *//p' dhat.txt)"
