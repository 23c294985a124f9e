# Plug-ins hear of just what the caches and cores count, on every kind of machine and in every mode.
. "$(dirname "$0")/../helpers/common.sh"
. "$SOURCE_DIR/tests/regress/helpers/plugin.sh"
build_plugin "$SOURCE_DIR/tests/programs/policies.c"
build_examples lru

# agree RULE...: each is an SQL condition in which {name} is a statistic's total in the newest run.
agree() {
    local rule queries=
    for rule; do
        queries+="SELECT '$rule' WHERE ($(sed "s/{\([^}]*\)}/(SELECT value FROM t WHERE name = '\1')/g" <<<"$rule")) IS NOT 1;"
    done
    expect "$# rules" "$(sql "CREATE TEMP TABLE t AS SELECT * FROM totals WHERE run IN last; $queries")" ""
}

lru=(--plugin lru.so --set={l1i,l1d,l2,l3}.replacement=plain_lru)
random=(--plugin policies.so --set={l1i,l1d,l2,l3}.replacement=any_way
    --set={l1i,l1d,l2}.{prefetch=on,prefetcher=ahead} --set branch.predictor=any_path)
seeded_trace 5 >threads.trace
seeded_trace 2 >alone.trace

for row in "jaguar threads" "zen3 threads" "skylake alone"; do
    set -- $row
    run=(--machine "$1" "${small[@]}" --trace "$2.trace" --warmup 500 --limit 3k)
    for mode in timed functional; do
        replay "${run[@]}" --mode $mode
        replay "${run[@]}" --mode $mode "${lru[@]}"
        expect_same_numbers "LRU as a plug-in equals the built-in one: $row, $mode"
    done

    rules=("{branch.any_path.calls} = {branches}" "{branch.any_path.hits} = {taken_branches}"
        "{l1i.any_way.fetches} > 0" "{l1d.any_way.stores} > 0" "{l2.any_way.walks} > 0"
        "{l2.ahead.used} BETWEEN 1 AND {l2_prefetch_hits}" "{l3.any_way.bypasses} = {l3_bypasses}"
        "{l2.any_way.fills} BETWEEN 1 AND {l2_fills}")
    for level in l1i l1d; do
        rules+=("{$level.ahead.calls} = {${level}_lookups}" "{$level.any_way.fills} <= {${level}_fills}"
            "{$level.ahead.calls} - {$level.ahead.hits} = {${level}_misses}" "{$level.ahead.used} = {${level}_prefetch_hits}"
            "{$level.ahead.evictions} = {${level}_evictions} + {${level}_invalidations}")
    done
    levels="l1i l1d l2"
    if [ "$1" != jaguar ]; then
        levels+=" l3"
        run+=(--set l3.prefetcher=ahead)
        rules+=("{l3.ahead.calls} = {l3_lookups}" "{l3.ahead.evictions} = {l3_evictions} + {l3_removals}"
            "{l3.ahead.own_arrivals} = {l3_prefetches}" "{l3_prefetch_hits} > 0")
    fi
    [ "$1" = skylake ] || rules+=("{l3_bypasses} > 0" "{l3.any_way.victims} > 0")
    for level in l1i l1d l2; do
        rules+=("{$level.ahead.fills} = {${level}_fills}" "{$level.ahead.own_arrivals} > 0"
            "{$level.ahead.unused} = {${level}_prefetch_unused}")
    done
    for level in $levels; do rules+=("{$level.ahead.faults} + {$level.any_way.faults} = 0"); done
    rules+=("{branch.any_path.faults} = 0")

    replay "${run[@]}" "${random[@]}" --mode functional
    agree "${rules[@]}"
    expect_lockstep_agrees "${run[@]}" "${random[@]}" --interval 20k
    agree "${rules[@]}"
    expect "intervals and regions have a plug-in's statistics" "$(sql "SELECT
        (SELECT sum(value) FROM interval_values WHERE run IN last AND name = 'l2.ahead.fills'),
        (SELECT sum(value) FROM regions WHERE run IN last AND name = 'branch.any_path.calls')")" \
        "$(total l2_fills)|$(sql "SELECT sum(value) FROM regions WHERE run IN last AND name = 'branches'")"
done

printf 'repeat 2500000\nop pc=0x1000\nbranch pc=0x1004 target=0x1000 taken\nend\n' >long.trace
replay --plugin policies.so --set branch.predictor=onward --mode sampled --trace long.trace
expect "a sampled run counts for a plug-in between its windows too" \
    "$(total branch.onward.calls) $(sql "SELECT high > low FROM estimates WHERE run IN last AND name = 'cycles'")" "2500000 1"

# 8 pages of 64 lines, read once. Asking 2 lines ahead misses the first 2 of each page, or of all.
printf 'repeat 512 stride=64\nload 0x100000 pc=0x400000\nend\n' >walk.trace
quiet=(--plugin policies.so --trace walk.trace --mode functional --set={l1d,l2}.prefetch=off)
figures() { sql "SELECT prefetches, hits, round(accuracy, 3) FROM prefetching WHERE run IN last AND level = '$1'"; }
for level in l1d l2; do
    ahead=("${quiet[@]}" --set=$level.{prefetch=on,prefetcher=ahead,ahead.bytes=128})
    replay "${ahead[@]}"
    expect "$level: physical addresses keep to their page" "$(total l1d_misses) $(figures $level)" \
        "$([ $level = l2 ] && echo 512 || echo 16) 496|496|1.0"
    replay "${ahead[@]}" --set $level.prefetch_across_pages=on
    expect "$level: virtual ones go on" "$(sql "SELECT hits >= 503, prefetches - hits <= 2 FROM prefetching WHERE run IN last AND level = '$level'")" "1|1"
done
replay "${quiet[@]}" --machine zen3 --set page.translation=off --set l1i.prefetch=off --set=l3.{prefetcher=ahead,ahead.bytes=128}
expect "the L3's" "$(total l3_misses) $(figures l3)" "17 497|496|0.998"
expect "coverage" "$(sql "SELECT round(coverage * 513) FROM prefetching WHERE run IN last AND level = 'l3'")" 496.0
seq -f 'op pc=%.0f len=8' $((0x400000)) 64 $((0x400000 + 127 * 64)) >code.trace
replay --plugin policies.so --trace code.trace --mode functional --set=l1i.{prefetcher=ahead,ahead.bytes=128}
expect "the L1I's crosses pages" "$(total l1i_misses) $(figures l1i)" "2 128|126|0.984"

# Each load waits for the last, so a prefetch one line ahead is late, but two misses then overlap.
printf 'repeat 512 stride=64\nload 0x100000 dst=r1 src=r1\nend\n' >chain.trace
chain=(--plugin policies.so --trace chain.trace --machine zen3 --set={l1d,l2}.prefetch=off --set l3.ahead.bytes=64)
replay "${chain[@]}" 2>/dev/null
without=$(elapsed)
replay "${chain[@]}" --set l3.prefetcher=ahead
expect_true "a late prefetch of the L3's saves a part of the wait" \
    "$(total l3_prefetch_late) > 200 AND $(elapsed) BETWEEN 0.45 * $without AND 0.75 * $without"

# Of two indirect jumps, one goes where `onward` says. The built-in predictor has the direction.
cat >branches.trace <<'END'
repeat 200
  branch pc=0x1000 target=0x1100 kind=indirect
  branch pc=0x1100 target=0x2000 taken
  branch pc=0x2000 target=0x1100 kind=indirect
  branch pc=0x1100 not-taken
  branch pc=0x1104 target=0x1000 kind=jump
end
END
for predictor in onward tage+onward; do
    replay --plugin policies.so --trace branches.trace --set branch.predictor=$predictor
    expect "$predictor is stored" "$(sql "SELECT value FROM settings WHERE run IN last AND key = 'branch.predictor'")" $predictor
    expect_true "and gets one target in two wrong" "$(total branch_misses) BETWEEN 201 AND 210"
done
