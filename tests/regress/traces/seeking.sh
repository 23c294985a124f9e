# Skipping by a native trace's outlines, excerpts, and basic-block vectors.
. "$SOURCE_DIR/tests/regress/helpers/record.sh"

counts() {
    sql "SELECT group_concat(unit || name || value) FROM stats WHERE run IN last AND name IN
        ('instructions', 'loads', 'stores', 'branches', 'l1d_misses', 'syscalls', 'page_faults')" |
        cksum
}

cat >long.txt <<'T'
thread 0
region all
repeat 40
repeat 10000 stride=72
load 0x100000 8 more
store 0x900000 8
op
end
signal
end
endregion all
thread 1
repeat 500000 stride=8
load 0x2000000
end
wait 0 35
repeat 200000 stride=64
load 0x100000
end
T
"$PMUSIM" trace convert long.txt -o long.trace
for skip in 300001 520000 690000; do
    replay --trace long.txt --skip $skip --limit 20k
    replay --trace long.trace --skip $skip --limit 20k
    expect_same_numbers "a jump of $skip lands where reading each op does"
done

cp long.trace damaged.trace
python3 - <<'P'
import struct
with open("damaged.trace", "r+b") as file:
    file.seek(16)
    while (header := struct.unpack("<4I", file.read(16)))[0] != 2:
        file.seek(header[2], 1)
    file.write(bytes(header[2]))
P
expect_refusal "corrupt" --trace damaged.trace --limit 1
replay --trace long.trace --skip 690000 --limit 20k
replay --trace damaged.trace --skip 690000 --limit 20k
expect_same_numbers "a chunk that is skipped is not unpacked"

for source in long.txt damaged.trace; do
    "$PMUSIM" trace convert $source --skip 490000 --limit 220k -o t.trace 2>/dev/null
    expect "an excerpt of $source" "$(fact instructions) $(fact stores)" "430000 110000"
done
replay --trace t.trace 2>said.txt
expect_said "instructions 490001 to 710000"
expect "a region that was open stays so" "$(sql "SELECT value FROM regions WHERE run IN last
    AND region = 'all' AND unit = 'core0' AND name = 'instructions'")" 220000
expect "a wait counts only the signals that are kept" \
    "$("$PMUSIM" trace dump t.trace 2>/dev/null | grep '^wait')" "wait 0 11"
expect_refusal "the longest thread has 800000" trace convert long.trace --skip 1M -o none.trace
[ ! -e none.trace ] || fail "an empty excerpt was written"
expect_refusal "only convert" trace info long.trace --skip 1

seq 12000 >numbers.txt
record --repeatable -- gzip -c numbers.txt
mv t.trace whole.trace
for range in "--skip 1003 --limit 1" "--skip 3000001 --limit 100003"; do
    replay --trace whole.trace --mode functional $range
    wanted=$(counts)
    "$PMUSIM" trace convert whole.trace $range -o t.trace
    replay --trace t.trace --mode functional 2>/dev/null
    expect "convert $range cuts where a replay does" "$(counts)" "$wanted"
done
record --repeatable $range -- gzip -c numbers.txt
gzip -dc out.txt | cmp - numbers.txt
replay --trace t.trace --mode functional 2>/dev/null
expect "and so does record" "$(counts)" "$wanted"

cat >blocks.txt <<'T'
repeat 3
op pc=0x1000 len=4
branch target=0x1000 taken pc=0x1004 len=2
end
op pc=0x2000 len=4
op pc=0x2004 len=4
T
expect "vectors count instructions by block" \
    "$("$PMUSIM" trace bbv blocks.txt --interval 5 | xargs)" "T:1:5 T:1:1 :2:2"
expect_refusal "pcs and branches" trace bbv long.txt --interval 1k
expect_refusal "--interval" trace bbv blocks.txt
