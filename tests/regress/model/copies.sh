# Traces that name one file share its cracked blocks. That must change no result.
. "$(dirname "$0")/../helpers/record.sh"

record seq 100
cp t.trace copy.trace
replay --trace t.trace --trace t.trace --warmup 50k 2>/dev/null
replay --trace t.trace --trace copy.trace --warmup 50k 2>/dev/null
expect_same_numbers "a file twice gives the numbers of two files, through both engines"

# Each op is a block of about 70 bytes, so the 16 MiB fill up while both readers hold the store's.
seq 240000 | awk '{ print "load 0 pc=" $1 * 4 } NR > 100 && NR % 10 == 0 { print "store 64 pc=2" }' >t.txt
"$PMUSIM" trace convert t.txt -o long.trace
replay --trace long.trace --trace long.trace --set profile.enable=off 2>/dev/null
for core in core0 core1; do
    expect "more code than is kept: $core" "$(stat_of $core loads) $(stat_of $core stores)" "240000 23990"
done
