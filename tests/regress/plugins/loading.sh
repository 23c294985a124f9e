# --plugin: what is refused, listed, stored and swept.
. "$(dirname "$0")/../helpers/common.sh"
. "$SOURCE_DIR/tests/regress/helpers/plugin.sh"
. "$SOURCE_DIR/tests/regress/helpers/sweep.sh"
build_plugin "$SOURCE_DIR/tests/programs/policies.c"
build_examples ip_stride
walk 64 >t.trace

cat >mine.c <<'END'
#include <pmusim/plugin.h>
#include <stdio.h>
static void note(const char *what) { FILE *log = fopen("calls.txt", "a"); fputs(what, log); fclose(log); }
__attribute__((constructor)) static void loaded(void) { note("load "); }
const char *start(void *state, const struct pmusim_place *place) { note("start "); return place->index == 2 ? "three are too many" : NULL; }
void stop(void *state) { note("stop "); }
void observe(void *state, const struct pmusim_access *access, struct pmusim_port *port) {}
void learn(void *state, const struct pmusim_outcome *outcome) {}
const struct pmusim_policy_setting odd[] = { { "size", 3, 1, 8, "", true }, { 0 } };
const struct pmusim_policy_statistic twice[] = { { "a" }, { "a" }, { 0 } };
const struct pmusim_policy mine = { .kind = PMUSIM_PREFETCHER, .name = "mine", .start = start, .stop = stop, HOOKS };
#ifdef OLD
const struct pmusim_plugin pmusim_this_plugin = { 0 };
#elif !defined BARE
PMUSIM_PLUGIN(&mine);
#endif
END
# refuse TEXT HOOKS [FLAG]
refuse() {
    build_plugin mine.c -w -DHOOKS="$2" "${@:3}"
    expect_refusal "--plugin mine.so: $1" --plugin mine.so --trace t.trace
}
good=.observe=observe
refuse "it was built for version 0 of <pmusim/plugin.h>, and this pmusim has version 1" $good -DOLD
refuse "it is no plug-in" $good -DBARE
refuse "mine: a prefetcher needs the hook observe" ""
refuse "mine: the hook learn is a predictor's" $good,.learn=learn
refuse "mine: a predictor needs the hook predict_direction or" .kind=PMUSIM_PREDICTOR,.learn=learn
refuse "mine: the setting size does not allow its own default, 3" $good,.settings=odd
refuse "mine: it has two statistics called a" $good,.statistics=twice
refuse "stride: a built-in policy has that name" $good,.name='"stride"'
refuse "'a.b' cannot name a policy" $good,.name='"a.b"'
expect_refusal "--plugin libc.so.6: No such file" --plugin libc.so.6 --trace t.trace
expect_refusal "a plug-in is built with cc -shared" --plugin mine.c --trace t.trace
cp ip_stride.so copy.so
expect_refusal "ip_stride.so has a policy of that name" --plugin ip_stride.so --plugin copy.so --trace t.trace

way=(--plugin policies.so --trace t.trace --set l1d.replacement=one_way)
for mode in timed functional; do
    expect_refusal "policies.so: l1d.replacement=one_way, in core0: victim() returned way 8 of set 0, but the ways are 0 to 7" \
        "${way[@]}" --set l1d.one_way.way=8 --mode $mode --machine textbook
done
expect_refusal "returned PMUSIM_BYPASS, but this cache must hold" "${way[@]}" --set l1d.one_way.way=0xffffffff
expect_refusal "which is busy" "${way[@]}" --set l1d.size=128 --set l1d.ways=2
expect_refusal "'one_way' is not allowed: use none, or some of page+stream+stride+region+pair, or ahead" \
    "${way[@]}" --set l2.prefetcher=one_way
expect_refusal "l3.prefetcher needs l3.placement=cluster" "${way[@]}" --set l3.size=1M --set l3.prefetcher=ahead
stride=(--plugin ip_stride.so --trace t.trace --set l2.prefetcher=ip_stride)
expect_refusal "l2.ip_stride.entries: '3' is not allowed: use a power of two from 1 to 65536" "${stride[@]}" --set l2.ip_stride.entries=3
expect_refusal "the nearest is 'l2.ip_stride.degree'" "${stride[@]}" --set l2.ip_stride.degre=3

# Only the option loads code.
build_plugin mine.c -w -DHOOKS=$good
rm calls.txt
printf '[l2]\nprefetcher = mine\n' >named.ini
replay --plugin mine.so --plugin ./mine.so --machine named.ini --trace t.trace
expect "each L2 starts and stops one" "$(cat calls.txt)" "load start start stop stop "
rm calls.txt
expect_refusal "l1d.prefetcher=mine, in core2: three are too many" --plugin mine.so --set l1d.prefetcher=mine --trace t.trace
expect "those that started are stopped" "$(cat calls.txt)" "load start start start stop stop "
rm calls.txt
expect_refusal "or load a prefetcher with --plugin" --machine named.ini --trace t.trace
echo 'plugin = mine.so' >loads.ini
expect_refusal "unknown setting 'plugin'" --machine loads.ini --trace t.trace
expect_refusal "is not allowed" --set l2.prefetcher=./mine.so --trace t.trace
"$PMUSIM" report --html page.html
"$PMUSIM" merge --db merged.db pmusim.db >/dev/null
[ ! -e calls.txt ] || fail "code was loaded without --plugin"

"$PMUSIM" list ip_stride --plugin ip_stride.so --set l2.ip_stride.degree=5 | tr -s ' ' >list.txt
for line in ' l2.ip_stride.degree Steps that it asks for ahead of each. [5; 1 to 64]' \
    ' l1d.ip_stride.degree Steps that it asks for ahead of each. [3; 1 to 64]' \
    " l2.ip_stride.triggers Accesses that repeated their instruction's last step. [l2, in accesses]" \
    " l1i.prefetcher Its kind. ip_stride: follows each instruction's stride. [next; next or ip_stride]"; do
    grep -qxF -- "$line" list.txt || fail "the list lacks '$line': $(cat list.txt)"
done

replay "${stride[@]}" --plugin policies.so --set=l{1d,2}.ip_stride.degree=2 --set l2.prefetch_distance=9 2>errors.txt
expect_told "l1d.ip_stride.degree did nothing: l1d.prefetcher is not ip_stride"
expect_told "--plugin policies.so did nothing: no setting chooses it, as l2.replacement=any_way would"
expect_told "l2.prefetch_distance did nothing: that cache's prefetcher is a plug-in"
expect "the run has the policy and its settings" "$(sql "SELECT key, policy, file, length(hash),
    (SELECT value FROM settings WHERE run IN last AND key = 'l2.ip_stride.degree') FROM plugins WHERE run IN last")" \
    "l2.prefetcher|ip_stride|ip_stride.so|32|2"
replay "${stride[@]}" --set l1d.prefetch=off
expect "diff judges its statistic" \
    "$("$PMUSIM" diff pmusim.db:$(($(sql 'SELECT run FROM last') - 1)) pmusim.db --fail-above l2.ip_stride.refused=0% >/dev/null 2>errors.txt; echo $?)" 1

if command -v c++ >/dev/null; then
    cat >first.cc <<'END'
#include <pmusim/plugin.h>
static uint32_t victim(void *, uint64_t, const bool *, const pmusim_access *) { return 0; }
static const pmusim_policy first = { .kind = PMUSIM_REPLACEMENT, .name = "first", .victim = victim };
PMUSIM_PLUGIN(&first);
END
    c++ -std=c++20 -shared -fPIC -fvisibility=hidden -I"$SOURCE_DIR/sim/include" -o first.so first.cc
    # Each of the 64 sets keeps 7 of its 16 lines for the second pass.
    replay --plugin first.so --set l1d.replacement=first --machine textbook --mode functional --trace t.trace
    expect "a plug-in in C++" "$(total l1d_hits)" $((64 * 7))
fi

rm pmusim.db
points=(--plugin ip_stride.so --trace t.trace --machine textbook --mode functional --set l1d.prefetch=on)
sweep "${points[@]}" --vary l1d.prefetcher=none,IP_stride
expect "a point without the policy says nothing of it" "$(cat errors.txt)" ""
build_plugin "$SOURCE_DIR/examples/ip_stride.c" -O0
sweep "${points[@]}" --vary l1d.prefetcher=none,ip_stride
expect_counts "a new build runs only its own points again" 1 1 0
expect "under another hash" "$(sql 'SELECT count(DISTINCT hash) FROM plugins')" 2
rm pmusim.db
# 16 pages, twice. Only at first and after the jump back does it take 3 lines to learn the step.
sweep "${points[@]}" --set=l1d.{prefetcher=ip_stride,prefetch_across_pages=on} --vary l1d.ip_stride.degree=1,4
expect "a sweep of its setting" "$(sql "SELECT \"l1d.ip_stride.degree\", l1d_misses, prefetches - hits
    FROM sweep JOIN prefetching USING (run) WHERE level = 'l1d'" | xargs)" "1|6|2 4|6|8"
