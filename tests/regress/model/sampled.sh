# --mode sampled as users see it. A chain of additions takes a cycle for each, and one of these multiplies three.
. "$SOURCE_DIR/tests/regress/helpers/common.sh"

region() { sql "SELECT sum(value) FROM regions WHERE run IN last AND region = '$1' AND name = '$2'"; }
bounds() { sql "SELECT low || ' AND ' || high FROM estimates WHERE run IN last AND name = '$1'"; }
sampled() { replay --mode sampled --set op.mul.latency=3 "$@"; }

cat >short.trace <<'T'
repeat 3000 stride=64
load 0x100000 pc=0x1000 dst=r1 src=r1
op pc=0x1004 class=mul src=r2 dst=r2
end
T
replay --trace short.trace -e cycles,instructions --interval 10k
replay --trace short.trace -e cycles,instructions --interval 10k --mode sampled
expect "a short program has no error" "$(bounds cycles)" "$(total cycles) AND $(total cycles)"
sql "DELETE FROM estimates"
expect_same_numbers "a short program is timed whole"

cat >long.trace <<'T'
wrmsr 0x186 0x4300c0
wrmsr 0x187 0x30079
repeat 6000000
op pc=0x1000 src=r1 dst=r1
end
region brief
repeat 1000
op pc=0x3000 class=mul src=r1 dst=r1
end
endregion brief
region slow
repeat 6000000
op pc=0x2000 class=mul src=r1 dst=r1
end
endregion slow
rdmsr 0xc1 instructions
rdmsr 0xc2 cycles
T
"$PMUSIM" --mode sampled --set op.mul.latency=3 --trace long.trace --interval 1M >summary.txt
expect "instructions are exact" "$(total instructions) $(reading instructions)" "12001000 12001000"
expect_true "the interval holds the truth" "24003000 BETWEEN $(bounds cycles)"
expect_true "and is narrow" "$(sql "SELECT high - low < 0.06 * value FROM estimates WHERE run IN last AND name = 'cycles'")"
expect_true "so does that of the elapsed cycles" "24003000 BETWEEN $(bounds elapsed_cycles)"
expect "the usual tables have the estimate" "$(sql "SELECT value FROM estimates WHERE run IN last AND name = 'cycles'")" "$(total cycles)"
grep -q 'cycles +-[0-9.]*%' summary.txt || fail "the summary has no interval: $(cat summary.txt)"
expect_true "a counter agrees" "abs($(sql "SELECT value FROM counters WHERE run IN last AND unit = 'core0' AND event NOT LIKE 'INST%' AND pmu = 'p6'") - $(total cycles)) < 100"
expect "a read of cycles is unknown" "$(reading cycles) $(sql "SELECT note FROM reads WHERE run IN last AND label = 'cycles'")" \
    "NULL not counted: sampled mode estimates this only when the run is over"
expect_true "a short region is timed whole" "$(region brief cycles) - $(region brief cycles_front_end) BETWEEN 3000 AND 3030"
expect "but its misses depend on what warming left" \
    "$(sql "SELECT name FROM region_estimates WHERE run IN last AND region = 'brief' AND low < high AND name IN ('cycles', 'uops', 'l2_misses') ORDER BY 1" | xargs)" \
    "cycles l2_misses"
brief=$(region brief cycles)
expect_true "a long one is estimated" "abs($(region slow cycles) / 18e6 - 1) < 0.002"
expect "the profile adds up" "$(sql "SELECT sum(value) FROM profile WHERE run IN last AND name = 'cycles'")" "$(total cycles)"
expect_true "and knows the slow loop" "$(sql "SELECT max(value) / 18e6 FROM profile WHERE run IN last AND name = 'cycles'") BETWEEN 0.97 AND 1.03"
expect "the intervals add up" \
    "$(sql "SELECT sum(value) FROM intervals WHERE run IN last AND name IN ('instructions', 'cycles') AND pmu IS NULL GROUP BY name ORDER BY name" | xargs)" \
    "$(total cycles) 12001000"
expect_true "a late one has the slow loop's rate" \
    "$(sql "SELECT sum(value) FROM intervals WHERE run IN last AND name = 'instructions' AND interval = 15") BETWEEN 325000 AND 342000"

# No window meets the stalls of the first lines, so scaling must leave them as they were timed.
cat >early.trace <<'T'
repeat 1000
op class=cpuid
end
repeat 50
repeat 50000
op src=r1 dst=r1
end
repeat 3000 stride=4160
load 0x100000 src=r1 dst=r1
end
repeat 50000
op
end
end
T
replay --mode sampled --trace early.trace --interval 1M --seed 1
expect "no interval is negative" "$(sql "SELECT name FROM intervals WHERE run IN last AND value < 0")" ""

# Timing makes this stream outrun its prefetches, which warming never does.
cat >stream.trace <<'T'
repeat 4100000
op pc=0x1000
end
repeat 3000 stride=64
load 0x1000000 pc=0x2004
repeat 6
op pc=0x2008
end
end
T
replay --trace stream.trace
"$PMUSIM" report --baseline timed.json
sampled --trace stream.trace
"$PMUSIM" diff timed.json pmusim.db --fail-above l1d_from_dram=0%:1M,l2_misses=0%:1M,loads=0% --json >diff.json
changes() { sql "SELECT count(*) FROM json_each(readfile('diff.json') || '', '$.statistics') WHERE value ->> 'base' <> value ->> 'new' AND $1"; }
expect "warming's count differs from a timed one" "$(changes "value ->> 'name' = 'l1d_from_dram'")" 1
expect "but diff sees no change" "$(changes "value ->> 'significant' IS NOT 0")" 0

cat >mixed.trace <<'T'
repeat 90
repeat 30000
op src=r1 dst=r1
end
repeat 30000
op class=mul src=r1 dst=r1
end
end
T
sampled --trace mixed.trace --seed 5
sampled --trace mixed.trace --seed 5
expect_same_numbers "the same seed gives the same result"
"$PMUSIM" report --baseline base.json
sampled --trace mixed.trace --seed 6
"$PMUSIM" diff base.json pmusim.db --fail-above cycles=20%,instructions=0% >diff.txt
grep -q ' cycles (within the interval of +-' diff.txt || fail "another seed: $(cat diff.txt)"
expect_refusal "finer than the estimates" diff base.json pmusim.db --fail-above cycles=0.1%
sampled --trace mixed.trace --seed 5 --set op.mul.latency=5
"$PMUSIM" diff base.json pmusim.db --fail-above cycles=20% --json >diff.json && fail "half as many cycles again passed"
expect "a real change is larger than the interval" \
    "$(sql "SELECT value ->> 'significant' FROM json_each(readfile('diff.json') || '', '$.statistics') WHERE value ->> 'name' = 'cycles'")" 1

sampled --trace mixed.trace --skip 100k --limit 4500k
expect "--skip and --limit hold" "$(total instructions)" 4500000
sampled --trace long.trace --skip 5M --region brief
expect "--region measures only that" "$(total instructions) $(total cycles)" "1000 $brief"

# Of ten intervals, seven are like the third and three like the ninth.
printf 'repeat 70000\nop pc=0x1000 src=r1 dst=r1\nend\nrepeat 30000\nload 0x100 pc=0x2000 class=mul data=r1 dst=r1\nend\n' >two.trace
printf '8 0\n2 1\n' >two.simpoints
printf '0.7 1\n0.3 0\n' >two.weights
points=(--trace two.trace --simpoints two.simpoints --weights two.weights --simpoint-length 10k)
sampled "${points[@]}"
expect "SimPoint's weights scale the counts" "$(total instructions) $(total loads)" "100000 30000"
expect_true "and the cycles" "$(total cycles) BETWEEN 160000 AND 161600"
expect_true "and the profile" "$(sql "SELECT max(value) FROM profile WHERE run IN last AND name = 'cycles'") BETWEEN 89000 AND 92000"
expect_refusal "before interval 8" --mode sampled "${points[@]}" --simpoint-length 20k
{ cat two.trace && echo 'gpu wait'; } >gpu.trace
expect_refusal "uses the GPU" --mode sampled --trace gpu.trace "${points[@]:2}"
expect_refusal "needs --mode sampled" "${points[@]}"
expect_refusal "go together" --mode sampled --trace two.trace --simpoints two.simpoints
printf '0.7 1\n\n0,3 0\n' >two.weights
expect_refusal "two.weights:3: '0,3' is not a weight" --mode sampled "${points[@]}"
echo '1 1' >two.weights
expect_refusal "cluster 0 has no weight" --mode sampled "${points[@]}"

sampled --trace short.trace --jobs 2 2>notice.txt
grep -q -- '--jobs did nothing' notice.txt || fail "no notice that a text trace cannot be cut"
"$PMUSIM" trace convert -o native.trace short.trace >/dev/null
sampled --trace native.trace
sampled --trace native.trace --jobs 2
expect_same_numbers "a short trace is not cut"

expect_refusal "takes samples" --trace short.trace --mode sampled -e ibs_op
expect_refusal "not both" --trace short.trace --mode sampled --region a --interval 1k
