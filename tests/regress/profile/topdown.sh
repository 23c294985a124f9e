# Top-down by slots, on both engines: each function of limits.c is named for what holds it up.
. "$(dirname "$0")/../helpers/record.sh"
. "$SOURCE_DIR/tests/regress/helpers/report.sh"
need_program cc

expect_every_slot() {
    expect "$1: cores, regions and functions have core.width slots for each cycle" \
        "$(sql "SELECT count(DISTINCT scope), sum(slots IS NOT cycles * $2) FROM breakdown LEFT JOIN (
                    SELECT scope AS s, subject AS j, module AS m, sum(slots) AS slots FROM topdown
                    WHERE run IN last GROUP BY 1, 2, 3) ON s = scope AND j IS subject AND m IS module
                WHERE run IN last")" "3|0"
    expect "$1: so has the run" \
        "$(sql "SELECT sum(slots) FROM topdown WHERE run IN last AND scope = 'run'")" $(($2 * $(total cycles)))
}

# largest_loss SCOPE SUBJECT
largest_loss() {
    sql "SELECT category FROM topdown WHERE run IN last AND scope = '$1' AND subject = '$2'
         AND category <> 'retiring' ORDER BY slots DESC LIMIT 1"
}

cc -O1 -g -o limits "$programs/limits.c"
record --function divider ./limits
for machine in jaguar:2 zen3:6; do
    options=(--trace t.trace --machine "${machine%:*}" --set l1d.prefetcher=none --set l2.prefetcher=none)
    expect_lockstep_agrees "${options[@]}" 2>/dev/null
    expect_every_slot "${machine%:*}" "${machine#*:}"
    for category in bad_speculation front_end.{bandwidth,l1i} \
        back_end.{dependences,ports,divider,serialising,stores,dtlb,l1d,l2,dram}; do
        expect "${machine%:*}: $category" "$(largest_loss function "${category#*.}")" "$category"
    done
    expect "a region" "$(largest_loss region divider)" back_end.divider
    expect "a line" "$(largest_loss line dram)" back_end.dram
    expect "the functions add up to the run in each category" \
        "$(sql "SELECT count(*) FROM (SELECT 1 FROM topdown WHERE run IN last AND scope IN ('run', 'function')
                GROUP BY category HAVING abs(sum(iif(scope = 'run', slots, -slots))) > 50)")" 0
done

# Zen 3's chain takes 32 cycles for the 33 slots of 32 adds and a fused branch, and so loses 159 of 192.
expect_true "a chain of adds" "$(sql "SELECT slots FROM topdown WHERE run IN last AND scope = 'function'
    AND subject = 'dependences' AND category = 'back_end.dependences'") BETWEEN 0.95 * 500 * 159 AND 500 * 159"
expect "the back end's leaves add up to its slots" \
    "$(sql "SELECT sum(slots) FROM topdown WHERE run IN last AND scope = 'run' AND category GLOB 'back_end.*'")" \
    "$(total slots_back_end)"

COLUMNS=100 "$PMUSIM" report >report.txt
expect_match report.txt 'cause: 9[0-9]% waits for DRAM$'
expect_match report.txt '% +back_end.dram +waits for DRAM$'

replay --trace t.trace --mode sampled --machine zen3 2>/dev/null
expect_every_slot sampled 6
replay --trace t.trace --mode functional
expect "functional mode has no slots" "$(sql "SELECT count(*) FROM topdown WHERE run IN last")" 0

# expect_cause SLOTS WORDS
expect_cause() {
    cc -O1 -g -DSLOTS="$1" -o search "$programs/search.c"
    record ./search
    replay --trace t.trace
    COLUMNS=100 "$PMUSIM" report >report.txt
    grep -A1 -m1 'key <= wanted' report.txt >cause.txt
    expect_match cause.txt "cause: [0-9]+% $2"
}

expect_cause 16 'mispredicted branches and flushes'
expect_cause 65536 'cache misses with mispredictions'
