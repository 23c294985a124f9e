# Sourced by the tests of sweeps, after common.sh.

# walk KIB: a trace that loads each line of that much memory, twice over.
walk() {
    printf 'repeat 2\nrepeat %d stride=64\nload 0x1000000\nend\nend\n' $(($1 * 16))
}

sweep() {
    "$PMUSIM" sweep "$@" >out.txt 2>errors.txt || fail "pmusim sweep $*: $?: $(cat errors.txt)"
}

# sweep_status ARGS...: prints the exit status.
sweep_status() {
    local status=0
    "$PMUSIM" sweep "$@" >out.txt 2>errors.txt || status=$?
    echo "$status"
}

# expect_counts WHAT NOW BEFORE FAILED: the last line of the last sweep.
expect_counts() {
    expect "$1" "$(grep -o '[0-9]* run now.* failed' out.txt)" \
        "$2 run now, $3 finished before, $4 failed"
}

expect_told() {
    grep -qF -- "$1" errors.txt || fail "'$(cat errors.txt)' lacks '$1'"
    echo "ok: told: $1"
}

# all_rows DATABASE: every result of every run, by trace and settings in place of its number.
all_rows() {
    local query=(sqlite3 -batch -bail -init /dev/null -nullvalue NULL "$1")
    "${query[@]}" "CREATE TEMP TABLE place AS SELECT run, row_number() OVER (ORDER BY trace,
            (SELECT group_concat(value) FROM settings s WHERE s.run = runs.run)) AS place FROM runs;
        $("${query[@]}" "SELECT printf('SELECT place.place, %Q, %s FROM %s t JOIN place USING (run)
                                       ORDER BY place.place, t.rowid;', t.name,
                   (SELECT group_concat('t.\"' || name || '\"') FROM pragma_table_info(t.name)
                    WHERE name NOT IN ('run', 'command')), t.name)
               FROM sqlite_master t WHERE type = 'table'
               AND name <> 'notices' AND name NOT GLOB 'point*' AND name NOT GLOB 'sqlite*' ORDER BY name")"
}

# expect_same_rows WHAT DATABASE DATABASE
expect_same_rows() {
    all_rows "$2" >before.txt
    all_rows "$3" >after.txt
    grep -q '|stats|' after.txt || fail "$1: $3 has no statistics"
    diff before.txt after.txt >difference.txt || fail "$1: $(head -20 difference.txt)"
    echo "ok: $1 ($(wc -l <after.txt) rows)"
}

# Text that a shell, Slurm or SQL would act on, if it were not quoted.
awkward=$'it\'s "$(touch ran)" `touch ran` $HOME; %a %j *'
