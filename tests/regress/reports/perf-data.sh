# report --perf-data, read by the system's own perf.
. "$(dirname "$0")/../helpers/record.sh"
perf --version >/dev/null 2>&1 || skip "perf is not installed"
need_program cc
export HOME=$PWD PERF_CONFIG=/dev/null

cat >work.c <<'END'
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
_Alignas(64) long contended[8];
__attribute__((noinline)) void spin(long n) { for (volatile long i = 0; i < n; i++) {} }
__attribute__((noinline)) void most(void) { spin(30000); __asm__(""); }
__attribute__((noinline)) void least(void) { spin(10000); __asm__(""); }
void *bump(void *own) { for (int i = 0; i < 3000; i++) __sync_fetch_and_add((long *)own, 1); return 0; }
int main(void)
{
    pthread_t other;

    if (fork() == 0) {
        pthread_create(&other, 0, bump, &contended[1]);
        bump(&contended[0]);
        return pthread_join(other, 0);
    }
    most();
    least();
    return wait(0) < 0;
}
END
cc -O1 -g -no-pie -pthread -Wl,--build-id -o work work.c
record -- ./work
replay --trace t.trace -e +instructions/period=1009/,ibs_op/period=256/
"$PMUSIM" report --perf-data perf.data
# perf would read a pipe in place of the file, and make gives parallel jobs one.
read_with() { perf "$@" </dev/null 2>said.txt || fail "perf $*: $(cat said.txt)"; }

read_with script -G -F pid,tid,event,period,ip,sym >script.txt
expect "every sample is there" "$(wc -l <script.txt)" "$(sql 'SELECT (SELECT count(*) FROM samples)
    + (SELECT count(*) FROM ibs_op) + (SELECT count(*) FROM ibs_fetch)')"
expect "with its process and thread" "$(awk '$NF == "bump" || $NF == "spin" { print $1, $NF }' script.txt |
    sort -u | xargs)" "1000/1000 spin 1001/1001 bump 1001/1002 bump"
exact=$(sql "SELECT sum(value) FROM profile WHERE function = 'spin' AND name = 'instructions'")
expect_true "and its period" \
    "abs($(awk '/instructions.* spin$/ { sum += $2 } END { print sum }' script.txt) - $exact) < 2018"

read_with report --stdio --children -g none --sort symbol >report.txt
share() { awk -v name="$1" '$4 == name { print $1 + 0; exit }' report.txt; }
expect_true "call chains give 75:25" "abs($(share most) / $(share least) - 3) < 0.2"
read_with annotate --stdio -s spin | grep cmp >/dev/null || fail "perf annotate shows no code"
read_with report -D >raw.txt
expect "perf decodes raw IBS" "$(grep -c '^ibs_op_ctl:' raw.txt) $(grep -c '^ibs_fetch_ctl:' raw.txt)" \
    "$(sql 'SELECT count(*) FROM ibs_op; SELECT count(*) FROM ibs_fetch' | xargs)"
grep -q "<$(sql "SELECT build_id FROM modules WHERE module GLOB '*/work'")>" raw.txt || fail "no build id"
read_with c2c report --stdio >c2c.txt
hottest_line() { awk '/Shared Data Cache Line Table/ { table = 1 } table && $1 == "0" && !found++ { print $2 }'; }
expect "perf c2c finds the contended line" "$(hottest_line <c2c.txt)" \
    "$(printf 0x%x "$(sql 'SELECT linear / 64 * 64 FROM ibs_op WHERE ibsdclockedop GROUP BY 1 ORDER BY count(*) DESC LIMIT 1')")"
read_with mem report --stdio --sort mem,symbol | grep 'L3.* bump' >/dev/null || fail "perf mem report lacks the source"

# A plain ++ takes its data from the store before it, which waits for the line.
cat >plain.c <<'END'
#include <pthread.h>
_Alignas(64) volatile long counts[24];
void *bump(void *own) { for (int i = 0; i < 8000; i++) counts[(long)own]++; return 0; }
int main(void)
{
    pthread_t others[3];

    for (long i = 0; i < 3; i++)
        pthread_create(&others[i], 0, bump, (void *)(i == 2 ? 8 : i));
    for (int i = 0; i < 3; i++)
        pthread_join(others[i], 0);
}
END
cc -O1 -no-pie -pthread -o plain plain.c
line=$((0x$(nm plain | awk '$3 == "counts" { print $1 }')))
record -- ./plain
for machine in jaguar zen3; do
    replay --trace t.trace --machine $machine -e +ibs_op/period=144,cnt_ctl=1/
    marked() { sql "SELECT total(modified) FROM ibs_op WHERE run IN last AND ibsdcsttoldfwd AND linear / 64 * 64 = $1"; }
    expect_true "$machine: forwarded loads show the shared line alone" "$(marked $line) > 10 AND $(marked $((line + 64))) = 0"
    "$PMUSIM" report --perf-data $machine.data
    expect "$machine: and so does perf c2c" "$(read_with c2c report --stdio -i $machine.data | hottest_line)" "$(printf 0x%x $line)"
done

replay --trace t.trace --limit 1k -e none
expect_refusal "has no samples" report --perf-data none.data
