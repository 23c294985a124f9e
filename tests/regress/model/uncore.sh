# Clusters with an L3, page walkers, nested paging, today's prefetchers and 64 cores, by hand.
. "$SOURCE_DIR/tests/regress/helpers/common.sh"

totals() { for name; do total "$name"; done | xargs; }
chase() { printf 'repeat %d\nrepeat %d stride=%d\nload 0x1000000 dst=r1 src=r1 pc=0x1000\nend\nend\n' "$@"; }

# The L2 holds 1024 lines, and the L3 4096.
cat >clusters.ini <<'T'
base = textbook
cores_per_l2 = 1
cores_per_l3 = 4
l2.size = 64K
l2.ways = 8
l3.placement = cluster
l3.size = 256K
l3.hit_latency = 50
T
clusters() { replay --machine clusters.ini "$@"; }
data() { grep -v '^$' | sed 's/ pc=0x1000//'; }

chase 2 2048 64 | data >twice.trace
chase 3 2048 64 | data >thrice.trace
chase 2 4864 64 | data >more.trace
for mode in timed functional; do
    clusters --mode $mode --trace twice.trace
    expect "$mode: victims fill the L3, and hits leave it" \
        "$(totals l3_lookups l3_misses l3_hits l3_fills l3_removals l1d_from_l3 l1d_from_dram dram_reads)" \
        "4096 2048 2048 3072 2048 2048 2048 2048"
    clusters --mode $mode --trace twice.trace --set l3.inclusion=inclusive
    expect "$mode: misses fill an inclusive L3" "$(totals l3_hits l3_fills l3_removals)" "2048 2048 0"
    clusters --mode $mode --trace more.trace
    expect "$mode: a victim L3 adds to its L2" "$(totals l3_hits l3_misses)" "4864 4864"
    clusters --mode $mode --trace more.trace --set l3.inclusion=inclusive
    expect "$mode: an inclusive one does not" "$(totals l3_hits l3_misses)" "0 9728"
done
expect "only the clusters count the L3" \
    "$(sql "SELECT group_concat(unit) FROM stats WHERE run IN last AND name = 'l3_misses'")" "l3.0,l3.1"

clusters --trace twice.trace
two_passes=$(elapsed)
clusters --trace thrice.trace
expect "a hit takes l3.hit_latency" "$(($(elapsed) - two_passes))" "$((2048 * 50))"
expect_true "which is put down to the L3" "$(total cycles_l3) BETWEEN 4096 * 45 AND 4096 * 50"
expect "the breakdown has it" \
    "$(sql "SELECT l3 FROM breakdown WHERE run IN last AND scope = 'core'")" "$(total cycles_l3)"
"$PMUSIM" report >report.txt
expect "and so has the report" "$(awk '$2 == "back_end.l3" { print $1 }' report.txt)" \
    "$(sql "SELECT printf('%.1f%%', 100.0 * $(total cycles_l3) / $(total cycles))")"

printf 'repeat 8192 stride=64\nstore 0\nend\n' >dirty.trace
clusters --trace dirty.trace
expect "dirty lines reach DRAM by way of the L3" "$(totals l2_writebacks l3_writebacks dram_writes)" \
    "7168 3072 3072"

# Core 0 keeps one line in its L1 while core 1 floods the L3.
printf 'load 0\nbarrier a\ncore 1\nbarrier a\nrepeat 4096 stride=64\nload 0x100000\nend\n' >flood.trace
clusters --trace flood.trace --set l3.inclusion=inclusive
expect "an inclusive L3 takes its victim back" "$(total l3_back_invalidations) $(stat_of core0 l1d_invalidations)" "1 1"

hand_over() { printf 'store 0\nop class=fence\nbarrier a\ncore %d\nbarrier a\nload 0\n' "$1"; }
hand_over 1 >near.trace
hand_over 4 >far.trace
clusters --trace near.trace
expect "a neighbour supplies its dirty line" "$(totals l3_forwards l1d_from_same_cluster nb_reads)" "1 1 0"
near=$(total cycles_same_cluster)
expect_true "in two trips to the L3, and one to its L1" "$near BETWEEN 2 * 50 - 8 AND 2 * 50"
clusters --trace near.trace --set l3.forward_latency=30
expect "and l3.forward_latency" "$(total cycles_same_cluster)" "$((near + 30))"
clusters --trace far.trace
expect "another cluster is asked through the northbridge" \
    "$(totals l3_forwards l1d_from_other_module nb_dirty_probes)" "0 1 1"
expect_true "which is four crossings of 13 ns slower" "$(total cycles_other_module) >= $near + 4 * 13 * 1.75"

expect_refusal "must be a multiple of cores_per_l2=3" --machine clusters.ini --set cores_per_l2=3 --trace near.trace
expect_refusal "at least 2 more than l2.latency=26" --machine clusters.ini --set l3.hit_latency=27 --trace near.trace

# Every core reads one line, and then the last writes it.
for core in {0..63}; do printf 'core %d\nload 0\nbarrier a\n' "$core"; done >all.trace
echo 'store 0' >>all.trace
for shape in cores_per_l3=8 cores_per_l3=1 l3.size=0 "cores_per_l2=12 --set cores_per_l3=24"; do
    expect_lockstep_agrees --machine clusters.ini --set cores=64 --set $shape --trace all.trace
    expect "64 cores, $shape" "$(totals l1d_misses l1d_upgrades l1d_invalidations)" "64 1 63"
done

# A first walk reads 4 entries. Under nested paging each of those and the page needs 4 or 3 more.
walks() { replay --machine textbook --set page.translation=on --set dtlb.walk_cache=64 "$@"; }
echo 'load 0x1000000' >one.trace
printf 'load 0x1000000\nop class=fence\nload 0x1001000\n' >two.trace
while IFS='|' read -r settings one two; do
    walks --trace one.trace $settings
    expect "one page $settings" "$(totals dtlb_host_reads l2_lookups)" "$one"
    walks --trace two.trace $settings
    expect "and the next $settings" "$(totals dtlb_misses dtlb_host_reads l2_lookups)" "$two"
done <<'T'
|5|2 7
--set page.nested=on --set page.host_size=4K|20 25|2 22 29
--set page.nested=on|15 20|2 15 22
--set page.nested=on --set page.size=2M|12 16|1 12 17
--set page.nested=on --set page.size=2M --set page.host_size=4K|16 20|2 18 24
T

# Four loads whose walks have one entry each to read, at 200 cycles apiece.
printf 'load 0x1000000\nop class=fence\nrepeat 4 stride=4160\nload 0x1001000\nend\n' >four.trace
walks --trace four.trace --set dtlb.walk_step=200 --set dtlb.walkers=4
together=$(elapsed)
walks --trace four.trace --set dtlb.walk_step=200
expect_true "walkers overlap" "$(elapsed) - $together BETWEEN 3 * 200 AND 3 * 226"

# A stream or a stride takes three lines to see, and again in each page unless it crosses them.
prefetching() {
    replay --machine textbook --mode functional --set page.translation=on --set l1d.prefetch=on "$@"
}
chase 1 256 64 >up.trace
chase 1 80 512 >stride.trace
while read -r trace kind across misses; do
    prefetching --trace "$trace" --set l1d.prefetcher="$kind" --set l1d.prefetch_across_pages="$across"
    expect "$kind on $trace, across pages $across" "$(total l1d_misses)" "$misses"
done <<'T'
up.trace stream on 3
up.trace stream off 12
up.trace pair off 128
stride.trace stream on 80
stride.trace stride on 3
stride.trace stride off 30
T
prefetching --trace stride.trace --set l1d.prefetcher=stride --set l1d.prefetch_across_pages=on
expect "the prefetcher walks ahead" "$(totals dtlb_misses dtlb_prefetch_walks dtlb_l2_hits)" "1 10 9"

# A region is learnt when the eighth after it opens, and must be seen twice.
for page in {1..100}; do
    printf 'load %d pc=0x1000\nload %d pc=0x1004\n' $((page * page * 4096)) $((page * page * 4096 + 192))
done >fields.trace
prefetching --trace fields.trace --set l1d.prefetcher=region
expect "a region's second line is fetched" "$(totals l1d_misses l1d_prefetch_hits)" "109 91"
