# The example policies against models of their papers, hand arithmetic, and ChampSim's own.
. "$(dirname "$0")/../helpers/common.sh"
. "$SOURCE_DIR/tests/regress/helpers/plugin.sh"
need_program python3
build_examples rrip ship gshare best_offset
plugins=(--plugin={rrip,ship,gshare,best_offset}.so --machine textbook --mode functional)
run() { replay "${plugins[@]}" "$@" 2>/dev/null; }

read -r srrip drrip ship gshare short_gshare < <(python3 "$SOURCE_DIR/tests/regress/plugins/models.py")
expect "the trace tells the policies apart" "$(printf '%s\n' "$srrip" "$drrip" "$ship" | sort -u | wc -l)" 3
for policy in srrip drrip ship; do
    run --trace model.trace --set=l1d.{size=2K,ways=4,replacement=$policy,drrip.leaders=2} --set branch.predictor=gshare
    expect "$policy's misses" "$(total l1d_misses)" "${!policy}"
done
expect "gshare's" "$(total branch.gshare.wrong)" "$gshare"
run --trace model.trace --set=branch.{predictor=gshare,gshare.history=6}
expect "and with a short history" "$(total branch.gshare.wrong)" "$short_gshare"
expect_refusal "it needs twice as many sets" "${plugins[@]}" --trace model.trace --set=l1d.{size=2K,replacement=drrip}

# One line of code, and every third of data. The first phase is 31 rounds of the 26 offsets below 64, and then it asks for X + 3.
printf 'repeat 4096 stride=192\nload 0x100000 pc=0x400000\nend\n' >third.trace
run --trace third.trace --set=l2.{prefetch=on,prefetcher=best_offset,prefetch_across_pages=on}
expect "best_offset finds the stride" "$(total l2_misses) $(total l2.best_offset.phases_off)" "$((1 + 31 * 26)) 0"

# A recording is played by blocks, which take short cuts of their own.
if [ -x "$BUILD_DIR/pmusim-amd64-linux" ]; then
    "$PMUSIM" record -o true.trace -- true
    sed '/ignores_repeats/d' "$SOURCE_DIR/examples/rrip.c" >every_hit.c
    build_plugin every_hit.c
    for file in rrip.so every_hit.so; do
        replay --plugin $file --trace true.trace --mode functional --set=l1{i,d}.{size=4K,replacement=srrip}
    done
    expect_same_numbers "leaving repeated hits out changes nothing"
    build_examples lru
    for policy in lru plain_lru; do
        replay --plugin lru.so --trace true.trace --mode functional --set=l1{i,d}.{size=4K,replacement=$policy} 2>/dev/null
    done
    expect_same_numbers "nor for LRU"
fi

# What the srrip.cc and gshare.cc of ChampSim 2023-08 count when they are given this trace's
# accesses and branches in order. That gshare learns from every branch, and predicts taken from 1.
need_shared_data
run --trace "$SHARED_DATA/champsim/backward.trace.xz" --set=l1d.{size=8K,ways=8,replacement=srrip} \
    --set=branch.{predictor=gshare,gshare.all_branches=1,gshare.threshold=1}
expect "ChampSim's misses" "$(total l1d_misses) $(total branch.gshare.wrong)" "5579 2837"
