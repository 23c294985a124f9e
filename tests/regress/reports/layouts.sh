# With --layouts, harmless relinks pass a gate that a small regression fails.
# RELINKS=20 LAYOUTS=8 PASSES=2500 MACHINE=zen3 gives the figures in docs/layouts.md.
. "$(dirname "$0")/../helpers/record.sh"
. "$SOURCE_DIR/tests/regress/helpers/report.sh"
need_program gcc

passes=${PASSES:-500}
options=(--layouts "${LAYOUTS:-3}" --machine "${MACHINE:-jaguar}")
orders=("0 1 2 3" "3 2 1 0" "2 0 3 1" "1 3 0 2" "0 2 1 3")

compile() { gcc -O2 -g -DPART="$1" -DPASSES="$passes" "${@:3}" -c -o "$2" "$programs/relinked.c"; }
for part in 0 1 2 3; do compile $part $part.o; done

# measure NAME OBJECT...: replays it as it was linked into NAME.plain, and with layouts into NAME.db.
measure() {
    gcc -o app "${@:2}"
    record --repeatable ./app
    replay --trace t.trace "${options[@]:2}" --db "$1.plain"
    replay --trace t.trace "${options[@]}" --db "$1.db"
}
change() { "$PMUSIM" diff "$1" "$2" --json >diff.json; sqlite3 :memory: "SELECT value ->> 'percent' FROM json_each(readfile('diff.json'), '$.statistics') WHERE value ->> 'name' = 'cycles'"; }
gate() { "$PMUSIM" diff "$1" "$2" --fail-above cycles=1% >diff.txt && echo 0 || echo $?; }

compile 1 unused.o -DUNUSED=40
measure base 0.o unused.o 2.o 3.o
"$PMUSIM" report --db base.db --baseline base.json
for ((n = 1; n <= ${RELINKS:-2}; n++)); do
    # Each lacks the base's unused function, and is in another order. Every second one has padding.
    objects=()
    for part in ${orders[n % 5]}; do
        objects+=("$part.o")
        if [ $((n % 2)) = 0 ] && [ "$part" = $((n / 2 % 4)) ]; then
            printf '.fill %d\n.data\n.fill %d\n.section .note.GNU-stack\n' $((n * 24)) $((n * 100)) | gcc -x assembler -c -o padding.o -
            objects+=(padding.o)
        fi
    done
    measure $n "${objects[@]}"
    echo "relink $n: $(change base.plain $n.plain)% as linked, $(change base.db $n.db)% with layouts"
    expect "relink $n passes a 1% gate" "$(gate base.json $n.db)" 0
    expect_true "and hardly moves" "abs($(change base.db $n.db)) < 0.3"
done
"$PMUSIM" diff base.plain 1.plain >diff.txt
expect_in diff.txt "the change is probably only layout"

cp base.db pmusim.db
expect "the run is the mean of its layouts" "$(total cycles)" \
    "$(sql "SELECT CAST(round(avg(value)) AS INTEGER) FROM layouts WHERE name = 'cycles'")"
expect "which differ, and lie about the estimate" \
    "$(sql "SELECT count(DISTINCT l.value) > 1, low < e.value, e.value < high, e.value FROM layouts l JOIN estimates e USING (name) WHERE name = 'cycles'")" \
    "1|1|1|$(total cycles)"
expect "the profile still sums to the totals" \
    "$(sql "SELECT name FROM totals t WHERE value <> (SELECT sum(value) FROM profile p WHERE p.name = t.name)")" ""
same="SELECT function, line, value FROM profile WHERE name = 'instructions' AND file GLOB '*relinked.c' ORDER BY 1, 2;
      SELECT function, calls, value FROM inclusive WHERE name = 'instructions' AND function IN ('main', 'mix', 'rand') ORDER BY 1;
      SELECT module_offset, text FROM instruction_profile WHERE name = 'instructions' AND function = 'mix' ORDER BY 1;
      SELECT DISTINCT variable, address FROM variables WHERE variable IN ('bytes', 'table') ORDER BY 1"
expect "names, calls and addresses are the program's own" "$(sql "$same")" "$(sqlite3 -nullvalue NULL base.plain "$same")"
"$PMUSIM" report >report.txt
expect_in report.txt "the mean of ${LAYOUTS:-3} layouts"

# More passes, to the tune of 3% of the whole run.
own=$(sql "SELECT value FROM inclusive WHERE function = 'main' AND name = 'cycles'")
passes=$((passes + passes * 3 * $(total cycles) / (100 * own))) compile 0 slower.o
measure slower 3.o 2.o 1.o slower.o
echo "the regression: $(change base.plain slower.plain)% as linked, $(change base.db slower.db)% with layouts"
expect "a 3% regression fails it" "$(gate base.json slower.db)" 1
gate base.plain slower.plain >/dev/null
! grep -q "only layout" diff.txt || fail "more work was put down to layout"
gate base.plain slower.db >/dev/null
expect_in diff.txt "the number of layouts differs"

# A sample shows where an instruction was in layout 0. About a hundred fall in look_up().
compile 3 aligned.o -DALIGNED=4096
gcc -o app 0.o 1.o 2.o aligned.o
record ./app
replay --trace t.trace --layouts 2 -e ibs_op/period=144/
size=$((16#$(nm -S app | awk '$4 == "look_up" { print $2 }')))
expect "a function keeps the alignment that it asked for" "$(sql "SELECT count(*) FROM (
    SELECT 1 FROM ibs_op WHERE run IN last AND pc % 4096 < $size GROUP BY pc / 4096 HAVING count(*) > 50)")" 1

expect_refusal "from 2 to 1000" --trace t.trace --layouts 1
expect_refusal "it must be a file" --trace - --layouts 2 <t.trace
expect_refusal "--interval follows one replay" --trace t.trace --layouts 2 --interval 1k
expect_refusal "needs a trace from \`pmusim record\`" --trace "$SOURCE_DIR/traces/app.trace" --layouts 2
rm app
expect_refusal "which is missing" --trace t.trace --layouts 2

# Sampled layouts may all be off in the same way, which their spread cannot show.
rm -f pmusim.db*
record --limit 4300k seq 1000000 >/dev/null
for mode in timed sampled; do replay --trace t.trace --layouts 2 --mode $mode --set profile.enable=off; done
expect "the mean of sampled layouts keeps sampling's intervals" \
    "$(sql "SELECT count(*) FROM totals t JOIN estimates e USING (name) WHERE t.run = 1 AND e.run = 2 AND t.value BETWEEN low AND high
            AND name IN ('cycles', 'l1d_lookups', 'fetches', 'l2_upgrades')")" 4
