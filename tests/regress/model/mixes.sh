# Traces that share a machine: --loop, the table `passes`, and pmusim mix.
. "$SOURCE_DIR/tests/regress/helpers/common.sh"

pass() { sql "SELECT $2 FROM passes WHERE run IN last AND trace = $1"; }

# The victim's 32K fit the shared L2 alone. The hog sweeps 256K through it, and is soon done.
printf 'repeat 30\nrepeat 512 stride=64\nload 0x100000 dst=r1 src=r1\nend\nend\n' >victim.trace
printf 'region sweep\nrepeat 4096 stride=64\nload 0x100000\nend\nendregion sweep\nrdmsr 0x10 t\n' >=hog.trace
small=(--set l2.size=64K --set l1d.size=8K --set l1d.prefetch=off --set l2.prefetch=off)
both=("${small[@]}" --trace victim.trace --trace =hog.trace)

replay "${both[@]}" 2>said.txt
grep -q '=hog.trace: it ended [0-9]*% of the way' said.txt || fail "no notice: $(cat said.txt)"
once=$(pass 0 cycles)
expect_lockstep_agrees "${both[@]}" --loop 2>said.txt
expect "a loop needs no notice" "$(cat said.txt)" ""
expect_true "the pressure lasts" "$(pass 0 cycles) > 2 * $once AND $(pass 1 restarts) > 3"
expect "each is measured for its first pass" \
    "$(stat_of core0 loads) $(stat_of core1 loads) $(pass 1 instructions) $(pass 0 restarts)" "15360 4096 4096 0"
expect "and so are its regions and reads" "$(sql "SELECT count(*) FROM reads WHERE run IN last;
    SELECT value FROM regions WHERE run IN last AND region = 'sweep' AND unit = 'core1' AND name = 'loads'" |
    xargs)" "1 4096"
expect_true "the run ends with the last first pass" "abs($(elapsed) - $(pass 0 cycles)) < 50"
together=$(pass 0 cycles)

replay "${both[@]}" --loop --mode functional
expect "functional mode loops too" "$(total loads) $(pass 1 'restarts, cycles')" "19456 3|NULL"
replay "${both[@]}" --loop --limit 2000 --warmup 100 --pin 0=0,1=0 --set sched.slice=2us
expect "a limit ends a pass, on a shared core too" "$(total loads) $(pass 1 instructions)" "4000 2000"

printf 'origin 0x401005\nheap 0 allocate 0x10000 4096 0\nrepeat 1500\nload 0x10040 pc=0x401005\nend\nheap 1400 allocate 0x20000 64 0\n' >heap.trace
for how in "2|4160 --mode timed" "2|4160 --mode functional" "1|4096 --limit 1000"; do
    replay "${small[@]}" --trace victim.trace --trace heap.trace --loop ${how#* }
    expect "later passes allocate nothing: ${how#* }" "$(sql "SELECT sum(blocks), sum(bytes) FROM allocations
        WHERE run IN last AND name = 'l1d_misses'") $(pass 1 'restarts > 0')" "${how%% *} 1"
done

cat >pair.trace <<'T'
thread 0
repeat 200
op
end
signal
barrier meet
thread 1
wait 0 1
op
barrier meet
T
expect_lockstep_agrees "${small[@]}" --trace victim.trace --trace pair.trace --loop --limit 1000
expect_true "threads wait for each other in every pass" \
    "$(pass 1 restarts) BETWEEN 2 AND $(pass 0 cycles) / 100 AND $(pass 1 instructions) = 201"

replay "${small[@]}" --trace victim.trace --loop
alone=$(pass 0 cycles)
"$PMUSIM" mix "${both[@]}" --csv >mix.csv
python3 - "$alone" "$together" <<'P' || fail "$(cat mix.csv)"
import csv, sys
victim, hog = csv.DictReader(open("mix.csv"))
assert [victim["cycles_alone"], victim["cycles_together"]] == sys.argv[1:]
assert hog["trace"] == "'=hog.trace"
rates = [int(row["cycles_alone"]) / int(row["cycles_together"]) for row in (victim, hog)]
assert abs(float(hog["weighted_speedup"]) - sum(rates)) < 1e-9
assert abs(float(hog["fairness"]) - min(rates) / max(rates)) < 1e-9
P
expect_refusal "two traces" mix --trace victim.trace
expect_refusal "must be a file" --loop --trace victim.trace --trace - <victim.trace
