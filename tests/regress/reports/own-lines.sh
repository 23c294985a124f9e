# The report leads with the user's slow line, in programs that spend their time in a library.
. "$(dirname "$0")/../helpers/record.sh"
. "$SOURCE_DIR/tests/regress/helpers/report.sh"
need_program g++

# expect_slow_line SOURCE FUNCTION LIBRARY
expect_slow_line() {
    record ./lookups
    replay --trace t.trace --mode functional
    COLUMNS=100 "$PMUSIM" report >report.txt
    head -8 report.txt >top.txt
    expect "$1: the first line that is named" "$(sed -nE '3s/^ *[5-9][0-9]\.[0-9]%  //p' top.txt)" \
        "$1:$(grep -n 'the slow line' "$programs/$1" | cut -d: -f1) in $2"
    expect_in top.txt "sum += entries"
    expect_match top.txt "% in $3"
    for width in 80 100 120; do
        expect "$1: all but the summary fits in $width columns" \
            "$(COLUMNS=$width "$PMUSIM" report | grep -v '#' | awk -v width=$width 'length > width')" ""
    done
}

g++ -O2 -g -o lookups "$programs/lookups.cc"
expect_slow_line lookups.cc 'costly(std::map<...> const&)' 'std::map<.*>::find\('
expect "an exception leaves the frames that it unwinds" \
    "$(sql "SELECT DISTINCT caller FROM calls WHERE run IN last AND callee GLOB 'costly*';
            SELECT DISTINCT caller FROM calls WHERE run IN last AND callee = '__cxa_begin_catch'")" $'main\nmain'

# With no code of the user's, the library's own functions and callers take its place.
strip lookups
"$PMUSIM" run --quiet --mode functional --limit 3M -- ./lookups >/dev/null
"$PMUSIM" report >report.txt
expect_in report.txt "Functions with all that they call"
expect_match report.txt '^ +[0-9.]+% +[0-9,]+  _dl_relocate_object$'
"$PMUSIM" run --quiet --mode functional -- sort /dev/null
expect "what the C library allocates goes by the installed program that called it" \
    "$(sql "SELECT count(*) > 0, count(*) FILTER (WHERE module GLOB '*/libc.so*' OR function = 'mmap')
            FROM allocations WHERE run IN last AND blocks")" "1|0"

need_program rustc
rustc -O -g -o lookups "$programs/lookups.rs"
expect_slow_line lookups.rs lookups::costly '.*HashMap.*index'
expect "no notice says that the standard library's text is missing" \
    "$(sql "SELECT note FROM notices WHERE run IN last AND note GLOB '/rust*'")" ""
