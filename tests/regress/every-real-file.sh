# Every file among the real traces either replays or is refused for its own reason.
. "$(dirname "$0")/gpu_lib.sh"
need_shared_data

# expect_replay FILE FORMAT [LOADS STORES [INSTRUCTIONS]]: as separate scripts counted them.
expect_replay() {
    replay --mode functional --trace "$SHARED_DATA/$1" 2>/dev/null
    expect "$1 replays" "$(sql "SELECT status FROM runs WHERE run IN last")" complete
    "$PMUSIM" trace info "$SHARED_DATA/$1" >info.txt 2>/dev/null
    expect "as $2" "$(field format)" "$2"
    [ $# = 2 ] || expect "its accesses" "$(total loads) $(total stores)" "$3 $4"
    [ $# != 5 ] || expect "its instructions" "$(total instructions)" "$5"
}

field() { awk -v name="$1" '$1 == name { print $2 }' info.txt; }
refused() { expect_refusal "$2" --trace "$SHARED_DATA/$1"; }

threadsig=drmemtrace/threadsig.x86_64/trace
while read -r file; do
    case $file in
    champsim/backward.trace.xz) expect_replay "$file" champsim 301923 119360 1000000 ;;
    champsim/tiny-8-records.trace) expect_replay "$file" champsim ;;
    champsim/nonstandard/fork-72-byte-a.trace.xz) refused "$file" '72-byte records' ;;
    drmemtrace/tests/drmemtrace.simple_app.trace.zip) expect_replay "$file" drmemtrace 31507 12338 136051 ;;
    drmemtrace/tests/drmemtrace.small.x64.trace) expect_replay "$file" drmemtrace 42 14 173 ;;
    drmemtrace/tests/offline-legacy-trace.gz)
        expect_replay "$file" drmemtrace 26381 16308 78753
        expect "with its five threads" "$(field threads)" 5
        ;;
    $threadsig/*_schedule.bin.*) refused "$file" 'a drmemtrace schedule, not a trace' ;;
    # These are read to their ends below, together.
    $threadsig/*.trace.zip) replay --mode functional --limit 1000 --trace "$SHARED_DATA/$file" 2>/dev/null ;;
    din/cc1.din) expect_replay "$file" din 1571 829 6741 ;;
    gpu/gen5-3d.batch)
        replay --trace "$SHARED_DATA/$file"
        expect "$file replays" "$(gpu packets)" 141
        ;;
    gpu/gen7-2d-copy.batch) refused "$file" 'wrong length' ;;
    lackey/*.trace) expect_replay "$file" lackey ;;
    pinatrace/simple_malloc.pinatrace.out) expect_replay "$file" pinatrace 20 3 ;;
    pinatrace/simple_parallel.pinatrace.out) expect_replay "$file" pinatrace 62 1 ;;
    */README.txt) refused "$file" "README.txt:1: unknown instruction or directive 'Sample'" ;;
    lackey/EXPECTED.txt) refused "$file" "EXPECTED.txt:3: '4 2 4 yi.trace 4 5 2' tells Dinero" ;;
    *.txt) refused "$file" 'in no known trace format' ;;
    *) fail "nothing is expected of $file: add it to this test" ;;
    esac
done < <(cd "$SHARED_DATA" && find -L . -type f | cut -c 3- | sort)

replay --mode functional --trace "$SHARED_DATA/$threadsig" 2>/dev/null
expect "threadsig's published totals" "$(total instructions) $(total loads) $(total stores)" \
    "15885247 15219806 17411738"
"$PMUSIM" trace info "$SHARED_DATA/${threadsig%/*}" >info.txt 2>/dev/null
expect "and in trace info" "$(field threads) $(field instructions) $(field loads) $(field stores)" \
    "21 15885247 15219806 17411738"
