# Sourced by each regression test. The test runs in a scratch folder, where pmusim.db collects its
# runs, and stops at the first check that fails.
set -euo pipefail

: "${PMUSIM:?run this through make check}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

skip() {
    echo "SKIP: $*"
    exit 77
}

need_shared_data() {
    [ -d "$SHARED_DATA" ] || skip "no real traces in $SHARED_DATA"
}

need_program() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# replay ARGS...: a run that must succeed.
replay() {
    "$PMUSIM" --quiet "$@" || fail "pmusim $* exited with $?"
}

# sql QUERY: `last` in the query is a table that holds the newest run's number.
sql() {
    sqlite3 -batch -init /dev/null -nullvalue NULL pmusim.db \
        "CREATE TEMP VIEW last AS SELECT max(run) AS run FROM runs; $1"
}

# total NAME, stat_of UNIT NAME, counter UNIT EVENT, reading LABEL, elapsed: from the newest run.
total() { sql "SELECT value FROM totals WHERE run IN last AND name = '$1'"; }
stat_of() { sql "SELECT value FROM stats WHERE run IN last AND unit = '$1' AND name = '$2'"; }
counter() { sql "SELECT value FROM counters WHERE run IN last AND unit = '$1' AND event = '$2'"; }
reading() { sql "SELECT coalesce(fault, value) FROM reads WHERE run IN last AND label = '$1'"; }
elapsed() { sql "SELECT cycles FROM runs WHERE run IN last"; }

# expect WHAT GOT WANT
expect() {
    [ "$2" = "$3" ] || fail "$1: got '$2', want '$3'"
    echo "ok: $1"
}

# expect_true WHAT CONDITION: the condition is an SQL expression, so it may use fractions.
expect_true() {
    [ "$(sqlite3 -batch -init /dev/null :memory: "SELECT $2")" = 1 ] || fail "$1: not true: $2"
    echo "ok: $1 ($2)"
}

# expect_refusal TEXT ARGS...: pmusim exits with 2 and says TEXT.
expect_refusal() {
    local text=$1 status=0
    shift
    "$PMUSIM" "$@" >/dev/null 2>refusal.txt || status=$?
    [ "$status" = 2 ] || fail "pmusim $*: exit status $status, want 2: $(cat refusal.txt)"
    grep -qF -- "$text" refusal.txt || fail "pmusim $*: '$(cat refusal.txt)' lacks '$text'"
    echo "ok: refused: $text"
}

# await WHAT COMMAND...: waits for the command to succeed.
await() {
    local deadline=$((SECONDS + 60))
    until "${@:2}"; do
        [ $SECONDS -lt $deadline ] || fail "gave up waiting: $1"
        sleep 0.02
    done
}

# cpu_ticks PID: the hundredths of a second that it has run for, however busy the host is.
cpu_ticks() { sed 's/.*) //' "/proc/$1/stat" | awk '{ print $12 }'; }
has_run_for() { [ "$(cpu_ticks "$1")" -ge "$2" ]; }
catches_sigint() { [ "/proc/$1/exe" -ef "$PMUSIM" ] && grep -q '^SigCgt:.*[2367abef]$' "/proc/$1/status"; }
has_ended() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }

# expect_ctrl_c_stops WHAT ARGS...: a replay that would take very long is interrupted and stored.
expect_ctrl_c_stops() (
    "$PMUSIM" --quiet "${@:2}" 2>/dev/null &
    trap 'kill -KILL $(jobs -p) 2>/dev/null || true' EXIT
    await "$1: the start" catches_sigint $!
    await "$1: some work" has_run_for $! $(($(cpu_ticks $!) + 20))
    kill -INT $!
    await "$1: the end" has_ended $!
    status=0
    wait $! || status=$?
    expect "Ctrl-C stops $1" "$status $(sql 'SELECT status FROM runs WHERE run IN last')" "130 interrupted"
)

# numbers_of RUN: every result of a run, in stored order, without what names the run.
numbers_of() {
    sql "SELECT status, cycles, instructions FROM runs WHERE run = $1;
        $(sql "SELECT printf('SELECT %Q, %s FROM %s WHERE run = $1;', t.name,
                   (SELECT group_concat('\"' || name || '\"') FROM pragma_table_info(t.name)
                    WHERE name <> 'run'), t.name)
               FROM sqlite_master t WHERE type = 'table'
               AND name NOT IN ('runs', 'settings', 'notices', 'processes', 'threads', 'modules', 'plugins')
               AND name NOT LIKE 'sqlite%'")"
}

# expect_same_numbers WHAT: the two newest runs stored the same results.
expect_same_numbers() {
    local run
    run=$(sql "SELECT run FROM last")
    numbers_of $((run - 1)) >before.txt
    numbers_of "$run" >after.txt
    grep -q '^stats|' after.txt || fail "$1: the run stored no statistics"
    diff before.txt after.txt >difference.txt || fail "$1: $(head -20 difference.txt)"
    echo "ok: $1"
}

# expect_lockstep_agrees ARGS...: replays in both timed modes and compares.
expect_lockstep_agrees() {
    replay --mode lockstep "$@"
    replay --mode timed "$@"
    expect_same_numbers "lockstep equals timed: $*"
}
