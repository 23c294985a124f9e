# perf_event_open and simulated clocks inside a program. installed_perf.sh has perf itself and PAPI.
. "$(dirname "$0")/../helpers/record.sh"

cc -O1 -w -D_GNU_SOURCE -static -pthread -o events "$programs/perf_events.c" -lm || skip "there is no static C library"
cc -O1 -w -D_GNU_SOURCE -pthread -o timekeeper "$programs/timekeeper.c"

run() { "$PMUSIM" run --quiet "$@" >out.txt 2>said.txt || fail "pmusim run $*: $(cat out.txt said.txt)"; }
found() { sed -n "s/^$1 //p" out.txt; }

# expect_counts WHERE COUNTERS: what holds on every machine and in every mode.
expect_counts() {
    expect "$1: a group of two sees 1,000 more turns of a loop" "$(found group)" "2 2000 1000 1 1"
    expect "$1: a buffer that is too small" "$(found short_read)" ENOSPC
    expect "$1: rdpmc needs a mapped event" "$(found unmapped_rdpmc)" SIGSEGV
    expect "$1: rdpmc counts 5,000 turns and three instructions" "$(found rdpmc)" "10003 1 48 1"
    expect "$1: three threads and a child inherit" "$(found inherit)" 4
    expect "$1: each sleep is a context switch" "$(found naps)" 3
    expect "$1: fifty new pages" "$(found faults)" 50
    expect "$1: only what follows an exec" "$(found on_exec)" 1
    expect "$1: a group has only the bank's counters" "$(found full_group)" "$2 EINVAL"
    expect "$1: a pinned event with no room, and with" "$(found second_pinned) $(found after_close)" "0 8"
    expect "$1: 20 samples in the loop wake poll once" "$(found samples)" "20 0 1 0"
    expect "$1: a ring of 127 samples loses the rest of 220" "$(found lost)" "1 93"
    expect "$1: each of ten overflows is signalled in time to be refreshed" "$(found signals)" "10 10"
    expect "$1: counts follow a thread over three cores" "$(found moves)" "3 1 3"
    expect "$1: refusals" "$(found refusals)" \
        "ENOENT ENOENT EINVAL EOPNOTSUPP EOPNOTSUPP EINVAL ESRCH EBADF EFAULT E2BIG"
}

run --set pmu.mux_interval=5us -- ./events
expect_counts jaguar 4
read -r error share <<<"$(found multiplexing)"
expect_true "eight events share four counters, and scale" "$error < 3 AND $share = 50"
expect "cycles can be counted" "$(found cycles)" ok
run --machine zen3 -- ./events
expect_counts zen3 6
run --machine skylake --mode functional -- ./events
expect_counts "skylake, functional" 4
expect "which has no cycles" "$(found cycles)" ENOENT

run --clock simulated --set clock=1GHz -- ./timekeeper
for clock in ticks wall own; do
    expect_true "800,000 cycles at 1 GHz by the clock '$clock'" "$(found $clock) BETWEEN 800000 AND 840000"
done
expect_true "and by gettimeofday" "$(found microseconds) BETWEEN 800 AND 840"
expect "sleeps and timeouts last as long as was asked" "$(found waits)" "3 4 5 6 7 8"
expect_true "another thread's naps do not move the clock" "$(found beside_napper) BETWEEN 800000 AND 840000"
expect_true "getrusage" "abs($(found used) * 1000 - $(total cycles)) < 100000"
run --clock simulated --set clock=1GHz -- ./timekeeper children
expect "children's times, in 100 us: 2 and 3 loops of 800" "$(found children)" "16 24 0"

if ulimit -Sn 2048; then
    run --mode functional -- ./events large_group
    expect "a read of 3 words and 2 a member fills 16 KB" "$(found large_group)" "1022 E2BIG 16376"
else
    echo "SKIP: a large group needs more descriptors"
fi

expect "a clock needs cycles" "$("$PMUSIM" run --clock simulated --mode functional -- true 2>&1 || true)" \
    "pmusim: --clock simulated needs every cycle, which functional mode does not have"
PATH=/nowhere "$PMUSIM" perf stat true 2>said.txt || true
expect_said "Debian has it in the package linux-perf"
