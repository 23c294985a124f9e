# pmusim report: its refusals, its bounds, and that names stay text in every output.
. "$(dirname "$0")/../helpers/common.sh"
. "$SOURCE_DIR/tests/regress/helpers/report.sh"

expect_refusal "pmusim.db: No such file" report
[ ! -e pmusim.db ] || fail "a report created its database"
echo text >other.db
expect_refusal "not a pmusim database" report --db other.db
: >empty.db
expect_refusal "holds no runs" report --db empty.db

hostile_run 100
hostile_run 200
cp pmusim.db before.db
expect_refusal "no run 3; the newest is 2" report --run 3
expect_refusal "overwrite its own database" report --html ./pmusim.db
expect_refusal "cannot share a file" report --html a --baseline a
expect_refusal "cannot write absent/a.html" report --html absent/a.html
expect_refusal "name the database with --db" report pmusim.db

COLUMNS=300 "$PMUSIM" report >terminal.txt
"$PMUSIM" report --run 1 --baseline base.json
"$PMUSIM" report --html page.html --callgrind callgrind.out
"$PMUSIM" diff base.json pmusim.db >diff.txt
"$PMUSIM" diff base.json pmusim.db --markdown >diff.md
"$PMUSIM" diff base.json pmusim.db --json >diff.json
cmp pmusim.db before.db || fail "a report changed its database"

for file in terminal.txt base.json page.html callgrind.out diff.txt diff.md diff.json; do
    ! LC_ALL=C grep -aq $'[\e\xff]' $file || fail "$file has a raw control or stray byte"
    ! grep -Eq '^(=|.x1b|.u001b)' $file || fail "in $file, a name starts a line"
done
shown='=1+1 </script><script>document.title="ran"</script><img src=x> '\''"`|\ (1) *a*\x0a\x1b[2J\xff'
expect_in terminal.txt "function $shown"
expect "a notice" "$(grep -A1 '^ Notices:' terminal.txt | tail -1)" "   $shown"
expect_in diff.txt "cycles in ${shown%\\xff}"
expect_in callgrind.out "fn=(1) $shown"
expect "the page has only its own three scripts" "$(grep -o '</script' page.html | wc -l)" 3
expect "and no other markup from names" "$(grep -c '<img' page.html)" 0
as_json=${hostile/$'\xff'/$'\xc3\xbf'}
expect "the page's data holds the name" "$(page_data page.html '$.functions[0].name')" "$as_json"
expect "a name matches across a baseline, and comes back from JSON" \
    "$(sql "SELECT value ->> 'function' FROM json_each(CAST(readfile('diff.json') AS TEXT), '$.functions')
            WHERE value ->> 'base' > 0")" "$as_json"
! grep -q '[<>`]\|\*a' diff.md || fail "Markdown has live markup: $(cat diff.md)"
expect "Markdown's tables keep their columns" \
    "$(grep '^|' diff.md | tr -cd '|\n' | uniq | tr '\n' ' ')" '|||||||| |||||| '

sql "DELETE FROM profile WHERE run = 1"
! "$PMUSIM" diff pmusim.db:1 pmusim.db:2 | grep 'changed most' || fail "a missing profile was taken as 0"
expect_refusal "run 1 has no profile" report --run 1 --callgrind callgrind.out

# Medians and percentiles, by hand: of 1..200, the 100th and the 198th.
sql "DELETE FROM ibs_fetch;
     INSERT INTO ibs_op (run, ibsldop, ibsdcmiss, ibsdcmisslat) SELECT 2, 1, 1, value FROM generate_series(1, 200)"
"$PMUSIM" report >terminal.txt
expect_match terminal.txt '^ +200 +100.5 +100 +198 +200  Loads that missed'

# However many intervals and functions there are, the page stays small and the timeline whole.
printf 'repeat 3000 stride=64\nload 0x1000\nend\n' >long.trace
replay --trace long.trace --interval 50 -e none
sql "INSERT INTO profile (run, function, file, line, name, value)
         SELECT 3, 'f' || (value % 4000), 'a.c', value, 'cycles', value FROM generate_series(1, 20000);
     INSERT INTO source_lines SELECT 3, 'a.c', value, hex(zeroblob(100)) FROM generate_series(1, 20000)"
"$PMUSIM" report --html page.html
expect_true "intervals are merged" "$(page_data page.html '$.timeline.merged') > 1"
expect_true "the page is bounded" "$(wc -c <page.html) < 400000"
expect "merging loses no cycle" "$(sql "SELECT sum(value) FROM json_tree(CAST(readfile('data.json') AS TEXT),
    '$.timeline.units.core0') WHERE path LIKE '%cycles%' AND path NOT LIKE '%memory%' AND type = 'integer'")" "$(total cycles)"
expect_in data.json '"name":"f0"'
! "$PMUSIM" report | grep Notices || fail "a run has the notices of another"

printf ' L 1000,8\n L 2000,8\nhello\n L 3000,8\n' >chatty.log
replay --trace chatty.log --format lackey 2>said.txt
notice=$(sed -n 's/^pmusim: chatty.log: \(.*skipped.*\)/\1/p' said.txt)
[ -n "$notice" ] || fail "no notice of the skipped line: $(cat said.txt)"
"$PMUSIM" report >terminal.txt
expect_in terminal.txt "   $notice"
replay --trace hostile.trace --trace chatty.log 2>said.txt
"$PMUSIM" report --html page.html
expect "a notice says which trace it is of" "$(page_data page.html '$.notices[0]')" "process 1: $notice"
