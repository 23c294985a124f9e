# whatif ranks a planted fault first, and its gain is within a fifth of the mended program's.
. "$(dirname "$0")/../helpers/record.sh"
. "$SOURCE_DIR/tests/regress/helpers/report.sh"
need_program cc

line_of() { echo "faults.c:$(grep -n "$1" "$programs/faults.c" | cut -d: -f1)"; }

# cycles_of CASE MENDED OPTION...
cycles_of() {
    record ./faults "$1" "$2"
    replay --trace t.trace --set profile.enable=off "${@:3}"
    elapsed
}

# expect_first CASE MENDED PATTERN OPTION...: leaves the faulty program's run as the newest.
expect_first() {
    local mended saved
    mended=$(cycles_of "$1" "$2" "${@:4}")
    record ./faults "$1" 0
    "$PMUSIM" whatif --trace t.trace --tries 3 "${@:4}" >ranking.txt
    sql "SELECT ideal FROM whatif WHERE run IN last AND rank = 1" >first.txt
    expect_match first.txt "^$3\$"
    saved=$(sql "SELECT saved FROM whatif WHERE run IN last AND rank = 1")
    expect_true "$1: the gain" "abs(1.0 * $saved / ($(elapsed) - $mended) - 1) < 0.2"
}

# A static program starts in few instructions.
cc -O1 -g -static -pthread -o faults "$programs/faults.c" 2>/dev/null ||
    cc -O1 -g -pthread -o faults "$programs/faults.c"

expect_first sharing 1 "sharing@($(line_of 'fault of sharing')|counters)" --pin 0=0,1=4
expect_first branch 1 "branches@$(line_of 'fault of branch')"
expect_match ranking.txt "^ +[0-9.]+%  If no branch at faults.c:[0-9]+ in branch were mispredicted, that would save [0-9,]+ cycles\.$"
expect_in ranking.txt "if (next_random(&state) & mask)"
replay --trace t.trace --mode functional --ideal branches --ideal memory
expect "everywhere, and without time" "$(total branch_misses) $(total l1d_misses)" "0 0"
expect "the run has its ideals" "$(sql "SELECT ideals FROM runs WHERE run IN last")" "branches; memory"
expect_first pages 1 "tlb@($(line_of 'fault of pages')|nodes\.[0-9]+)"
expect_first code 1 fetch@code

record ./faults search 0
COLUMNS=80 "$PMUSIM" whatif --trace t.trace --warmup 300k --limit 100k --tries 4 >ranking.txt
expect "a miss behind a mispredicted branch is tried" "$(sql "SELECT count(*) FROM whatif
    WHERE run IN last AND ideal = 'memory@$(line_of 'fault of search')' AND 10 * saved > cycles")" 1
expect "the ranking fits the terminal" "$(awk 'length > 80' ranking.txt)" ""

half_mended=$(cycles_of hidden 1)
expect_first hidden 2 memory@hidden
faulty=$(elapsed)
replay --trace t.trace --ideal "memory@$(line_of 'first of hidden')"
expect_true "one list alone gains as little as mending it does" \
    "$(elapsed) > 0.8 * $faulty AND abs($(elapsed) - $half_mended) < 0.1 * $faulty"

heap=memory@heap:$(line_of 'keys = malloc')
expect_first layout 1 "(memory@$(line_of 'fault of layout')|$heap)"
expect "the allocation is tried too" "$(sql "SELECT count(*) FROM whatif WHERE run IN last AND ideal = '$heap'
    AND saved > 0.9 * (SELECT saved FROM whatif WHERE run IN last AND rank = 1)")" 1
"$PMUSIM" whatif --trace t.trace --limit 30k --tries 1 --json >ranking.json
expect "JSON" "$(sql "SELECT CAST(readfile('ranking.json') AS TEXT) ->> '\$.ranking[0].saved'")" \
    "$(sql "SELECT saved FROM whatif WHERE run IN last")"
"$PMUSIM" whatif --trace t.trace --limit 30k --tries 1 --csv >ranking.csv
expect_match ranking.csv "^1,\"$(sql "SELECT ideal FROM whatif WHERE run IN last")\","

everything=(--ideal "$heap" --ideal tlb@layout --ideal branches@rivals --ideal fetch@main --ideal sharing)
expect_lockstep_agrees --trace t.trace --limit 60k --machine zen3 "${everything[@]}" 2>/dev/null

expect_refusal "'cache' is no kind of cost" --trace t.trace --ideal cache
expect_refusal "the nearest is 'rivals'" --trace t.trace --ideal branches@rivalz
expect_refusal "the nearest is 'counters'" --trace t.trace --ideal memory@countres
expect_refusal "the nearest is 'faults.c'" --trace t.trace --ideal memory@fault.c:40
expect_refusal "the nearest that did is ${heap#*heap:}" --trace t.trace --ideal memory@heap:faults.c:1
expect_refusal "needs a trace file from" --trace "$SOURCE_DIR/traces/app.trace" --ideal tlb@main
expect_refusal "must be a file" whatif --trace -
expect_refusal "functional mode does not have" whatif --trace t.trace --mode functional
