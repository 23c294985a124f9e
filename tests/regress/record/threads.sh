# Recorded threads run side by side in replay, and wait for each other only where they must.
. "$(dirname "$0")/../helpers/record.sh"

cc -O2 -pthread -static -s -I"$SOURCE_DIR/sim/include" -o threads "$programs/threads.c"
c++ -O1 -std=c++20 -fopenmp -I"$SOURCE_DIR/sim/include" -o barriers "$programs/barriers.cc"

cycles() {
    record "$@"
    replay --trace t.trace
    elapsed
}

alone=$(cycles ./threads independent 1)
expect_true "independent threads" "$alone >= 6 * $(cycles ./threads independent 8)"
expect_true "a lock that is held for a moment" "$alone >= 5 * $(cycles ./threads brief-locks 8)"
expect_true "a thread that the host holds up" "$alone >= 5 * $(cycles ./threads late-to-locks 8)"
expect_true "a queue of tasks" "$alone >= 5 * $(cycles ./threads queue 8)"
expect_true "whose recordings repeat" \
    "abs(1.0 * $(cycles --repeatable ./threads queue 8) / $(cycles --repeatable ./threads queue 8) - 1) < 0.01"
expect_true "readers share their lock" "$alone >= 5 * $(cycles ./threads read-locks 8)"
expect_true "work that is all under one lock" "$alone <= 1.05 * $(cycles ./threads long-locks 8)"
expect_true "more threads than cores" \
    "1.0 * $alone / $(cycles ./threads independent 40) BETWEEN 4 AND 8"

counting() {
    record "$examples/sharing" "$1"
    replay --trace t.trace --region count --limit 30k
    elapsed
}
expect_true "false sharing" "$(counting packed) >= 2 * $(counting padded)"

cat >zeros.c <<'END'
#include <pthread.h>
static long total = 1;
static void *add(void *unused)
{
    for (long i = 0; i < 5000; i++)
        __atomic_fetch_add(&total, i % 2, __ATOMIC_RELAXED);
    return unused;
}
int main(void)
{
    pthread_t other;
    return pthread_create(&other, 0, add, 0) || add(0) || pthread_join(other, 0);
}
END
cc -O2 -pthread -static -s -o zeros zeros.c
record ./zeros
expect_true "adding zero to a counter waits for no other addition" \
    "$("$PMUSIM" trace dump t.trace | grep -c '^wait') <= 3"

schedule() {
    "$PMUSIM" trace dump t.trace 2>/dev/null | grep -E "^($1)" | awk -f "$programs/schedule.awk"
}

# in_order ENTRIES ARGS...: none of so many entries to a phase can come early, and replay ends.
in_order() {
    local entries=$1
    shift
    record --paused "$@"
    expect "phases of $*" "$(schedule 'thread|signal|wait|region|endregion')" "0 $entries"
    replay --trace t.trace
}
in_order 16 ./threads barrier 8
expect "without its waits the check fails" "$(schedule 'thread|region|endregion')" "16 16"
in_order 8 ./threads condition 8
in_order 8 ./threads spin 8
in_order 1 ./threads semaphore 8
in_order 1 ./threads join 8
in_order 9 ./barriers openmp
in_order 9 --env OMP_WAIT_POLICY=active ./barriers openmp
in_order 16 ./barriers standard

record ./threads in-turn 4200 2>said.txt
expect_said "made 4200 threads"
replay --mode functional --trace t.trace
