# Runs every command and query of the README, the tutorial and the SQL recipes.
. "$(dirname "$0")/../helpers/record.sh"
. "$SOURCE_DIR/tests/regress/helpers/report.sh"
need_program cc

# Without perf, its commands are left out.
lacking='pmusim perf'
if perf --version >/dev/null 2>&1; then lacking='^$'; else echo "SKIP: perf is not installed"; fi

mkdir traces
ln -s "$PMUSIM" pmusim
ln -s "$SOURCE_DIR"/{sim,examples} .
ln -s "$SOURCE_DIR"/traces/*.trace "$examples"/{chase,matrix,particles,sharing} traces/

# query DATABASE: the query on standard input must give a row.
query() {
    sqlite3 -batch -bail -init /dev/null "$1" >rows.txt
    [ -s rows.txt ] || fail "a query gave no rows"
    cat rows.txt
}
export -f query fail

# follow PAGE DATABASE [blocks]: runs its sh and sql blocks, and its indented commands unless only
# the blocks are asked for. ./bootstrap is left to .ci/run, since it runs this test.
follow() {
    awk -v database="$2" -v only_blocks="${3:-}" -v lacking="$lacking" '
        /^```/ && fence { if (fence == "```sql") print "END_OF_QUERY"; fence = ""; next }
        /^```/ { fence = $0; if (fence == "```sql") print "query " database " <<\\END_OF_QUERY"; next }
        fence == "```sh" || fence == "```sql" { print }
        !fence && !only_blocks && /^    [^ ]/ && !/\.\/bootstrap/ && $0 !~ lacking { print }' "$SOURCE_DIR/$1" >page.sh
    grep -q pmusim page.sh || fail "$1: no commands were found"
    bash -euxo pipefail page.sh >shown.txt 2>commands.txt || fail "$1: $(tail -5 commands.txt)"
    echo "ok: $1: $(grep -c '^+ \(\./pmusim\|query\|sqlite3 [^-]\)' commands.txt) commands and queries"
}

follow README.md pmusim.db
follow docs/sql-recipes.md recipes.db
follow docs/sweeps.md l1.db blocks
follow docs/mixes.md pmusim.db blocks
follow docs/pipeline.md pmusim.db blocks
follow docs/plugin-tutorial.md prefetch.db
expect "its chart has three bars for each point but the baselines" "$(grep -c '^<rect' chart.svg)" 36
follow docs/tutorial.md tutorial.db

# What the tutorial says that the reader will see.
grep -A1 'by l1d_misses' shown.txt >top.txt
expect_in top.txt "transpose.c:9 in transpose:  to[row][column] = from[column][row];"
expect_match shown.txt 'cause: [6-9][0-9]% waits for the L2'
expect "the gain that whatif foretells is within a fifth of the fix's" "$(sqlite3 tutorial.db "
    SELECT abs(1.0 * saved / (SELECT max(cycles) - min(cycles) FROM runs) - 1) < 0.2
    FROM whatif WHERE ideal = 'memory@from'")" 1
expect "15 of every 16 reads are conflict misses" "$(grep -m1 '^l1d_' shown.txt)" \
    "l1d_conflict_misses|$((4 * 256 * 256 * 15 / 16))"
expect_match shown.txt ' -(8|9)[0-9]\.[0-9]+% +l1d_misses$'
expect_in shown.txt "Regression: 2 of 2 limits exceeded."
expect_in shown.txt "exit status 1"
