# A run with more call stacks than there is room for keeps its inclusive counts.
. "$(dirname "$0")/../helpers/record.sh"

cc -O1 -g -static -o many "$programs/many_stacks.c"
record ./many

# The two runs must have the same rows, by these columns of a view.
expect_same_rows() {
    local rows="SELECT $2 FROM $1 WHERE name IN ('instructions', 'l1d_misses', 'cycles') AND run"
    expect "$mode: $1" "$(sql "$rows IN last ORDER BY $2")" "$(sql "$rows + 1 IN last ORDER BY $2")"
}

for mode in functional timed; do
    replay --trace t.trace --mode $mode
    "$PMUSIM" --trace t.trace --mode $mode --set profile.sites=16k >said.txt 2>&1
    expect_said "rare ones were merged, and the counts of stacks and of recursions are estimates"
    expect "$mode: calls" "$(sql "SELECT calls FROM function_costs WHERE run IN last AND function = 'level0'")" \
        $((2 ** 13 + 5000 * 2 ** 2))
    expect_same_rows inclusive "function, calls, name, value"
    expect_same_rows calls "caller, callee, line, calls, name, value"
    expect_same_rows allocations "function, line, name, value"
    expect "$mode: no stack lacks a frame" "$(sql "
        SELECT DISTINCT p.function FROM stacks s JOIN stacks p ON p.run = s.run AND p.stack = s.parent
        WHERE s.run IN last AND s.function = 'level1' AND s.name = 'instructions' AND p.name = s.name
        ORDER BY 1" | xargs)" "level2 level2_detour"
    expect "$mode: the stacks add up" \
        "$(sql "SELECT sum(value) FROM stacks WHERE run IN last AND parent IS NULL AND name = 'instructions'")" \
        "$(total instructions)"
done

# Here that frees too little, so calls from different places merge too. So do neighbouring addresses.
cc -O1 -g -static -falign-functions=64 -o random "$programs/random_stacks.c"
record ./random
mode=functional
replay --trace t.trace --mode $mode
"$PMUSIM" --trace t.trace --mode $mode --set profile.sites=2k >said.txt 2>&1
expect_said "the counts of stacks, of calls, of inlined callers and of recursions are estimates"
expect_same_rows "(SELECT * FROM inclusive WHERE function GLOB '[abc][0-9]*')" "function, calls, name, value"
