# pmusim merge: every row arrives, under a new number, or nothing does.
. "$(dirname "$0")/../helpers/common.sh"
. "$SOURCE_DIR/tests/regress/helpers/sweep.sh"

walk 8 >small.trace
first=(--trace "$SOURCE_DIR/traces/frame.trace" --limit 2k --interval 20k -e ibs_op/period=144/)
replay "${first[@]}" --db "$awkward.db"
replay --trace small.trace --name "$awkward" --db b.db
replay --trace small.trace --set l2.ways=4 --db b.db
replay --trace small.trace --set l2.ways=8
cp b.db direct.db
replay "${first[@]}" --db direct.db
replay --trace small.trace --set l2.ways=8 --db direct.db

cp b.db old.db
sqlite3 old.db "DROP VIEW sampling_error; DROP TABLE samples; ALTER TABLE runs DROP COLUMN part;
                CREATE TABLE mine (a, b); ALTER TABLE stats ADD COLUMN later"
"$PMUSIM" merge old.db --db new.db >/dev/null 2>errors.txt
expect_same_rows "a file with other tables and columns" b.db new.db
expect_told "old.db: the table mine is not one"
expect_told "old.db: the column stats.later is not one"

# Its tables can be named, but the rows in its second half cannot be read.
cp b.db torn.db
sqlite3 torn.db "SELECT rootpage FROM sqlite_master WHERE name = 'stats'" >page.txt
printf 'torn' | dd of=torn.db bs=4096 seek=$(($(cat page.txt) - 1)) conv=notrunc status=none
expect_refusal "torn.db: database disk image is malformed" merge b.db torn.db
expect_refusal "small.trace: not a pmusim database" merge b.db small.trace
expect_refusal "absent.db: No such file" merge b.db absent.db --db never.db
expect_refusal "cannot be merged into itself" merge b.db ./pmusim.db
expect_refusal "b.db and ./b.db are the same file" merge b.db ./b.db
expect_refusal "small.trace: not a pmusim database" merge b.db --db small.trace
expect_refusal "nothing to merge" merge
expect "a refusal adds nothing" "$(sql 'SELECT count(*) FROM runs')" 1
[ ! -e never.db ] || fail "a refusal made a database"

: >empty.db
"$PMUSIM" merge "$awkward.db" empty.db b.db >out.txt
expect "what it says" "$(cat out.txt)" "$awkward.db: added as run 2
empty.db: nothing to add
b.db: added as runs 3 to 4"
expect_same_rows "merged runs equal runs made in one file" direct.db pmusim.db
expect "in the order given" "$(sql 'SELECT name FROM runs WHERE run = 3')" "$awkward"

sweep --trace small.trace --vary l2.ways=4,8 --db ways.db
sweep --trace small.trace --vary l2.size=1M,2M --set l2.ways=8 --db sizes.db
"$PMUSIM" merge ways.db sizes.db >out.txt
expect "a point is kept once" "$(tail -1 out.txt)" \
    "sizes.db: added as run 7; 1 of its points was there already"
expect "the view has the columns of both" "$(sql 'SELECT run, "l2.ways", "l2.size" FROM sweep')" \
    $'5|4|2M\n7|8|1M\n6|8|2M'
sweep --trace small.trace --vary l2.ways=4,8
expect_counts "merged points are finished" 0 2 0

sqlite3 old.db "DROP VIEW prefetching; DROP VIEW totals; ALTER TABLE runs DROP COLUMN pins;
                ALTER TABLE stats DROP COLUMN note"
sqlite3 b.db "UPDATE stats SET note = NULL"
for file in b old; do
    mkdir $file && cp $file.db $file/pmusim.db
    (cd $file && "$PMUSIM" report --html page --baseline json --callgrind out && "$PMUSIM" report >text)
done
diff -r -x 'pmusim.db*' b old || fail "an older file is reported differently"
expect "an older file can be compared" \
    "$("$PMUSIM" diff old.db b.db --json | grep -o '"warnings":.*')" '"warnings":[]}'
