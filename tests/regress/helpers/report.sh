# Sourced by the tests of reports, after common.sh.

hostile=$'=1+1 </script><script>document.title="ran"</script><img src=x> \'"`|\\ (1) *a*\n\e[2J\xff'

# hostile_run LOADS: a run in which every name, notice and line of source is $hostile.
hostile_run() {
    local text="CAST(readfile('hostile.txt') AS TEXT)"
    printf '%s' "$hostile" >hostile.txt
    printf 'region r\nrepeat %d stride=64\nload 0x1000 pc=0x400000\nend\n' "$1" >hostile.trace
    replay --trace hostile.trace --name "$hostile" --interval 500
    sql "UPDATE regions SET region = $text WHERE run IN last;
         DELETE FROM profile WHERE run IN last;
         INSERT INTO profile (run, module, function, file, line, name, value)
             SELECT run, $text, $text, $text, 7, name, value FROM totals
             WHERE run IN last AND name IN ('cycles', 'instructions', 'l1d_misses');
         INSERT INTO notices (run, process, note) SELECT run, 0, $text FROM last;
         INSERT INTO source_lines SELECT run, $text, 7, $text FROM last;
         INSERT INTO variables (run, variable, name, value) SELECT run, $text, 'l1d_misses', $1 FROM last;
         INSERT INTO sharing (run, process, address, kind, transfers, variable, sources)
             SELECT run, 0, 4096, 'false', 9, $text, $text FROM last;
         INSERT INTO sharing_accesses (run, process, address, thread, access, byte, size, variable,
                                       function, file, line, transfers)
             SELECT run, 0, 4096, 1, 'write', 0, 8, $text, $text, $text, 7, 9 FROM last"
}

# expect_in FILE TEXT, expect_match FILE PATTERN
expect_in() {
    grep -qF -- "$2" "$1" || fail "$1 lacks '$2': $(head -c 3000 "$1")"
    echo "ok: $1 has $2"
}

expect_match() {
    grep -qE -- "$2" "$1" || fail "$1 does not match '$2': $(head -c 3000 "$1")"
    echo "ok: $1 matches $2"
}

# page_data FILE PATH: a part of the data in an HTML report.
page_data() {
    sed -n '/id="data"/{n;p;q}' "$1" >data.json
    sqlite3 -batch -init /dev/null :memory: "SELECT CAST(readfile('data.json') AS TEXT) ->> '$2'"
}
