# Results for spreadsheets and plots: --csv, the settings' numbers, and the recipe for pandas.
. "$SOURCE_DIR/tests/regress/helpers/common.sh"

cat >'@a,"b".trace' <<'T'
region =1+1
repeat 300 stride=1
load 0x7fffffffff1001 1
op
op
end
endregion =1+1
rdmsr 0x10 +cmd
T
run=(--trace '@a,"b".trace' -e instructions,ibs_op/period=160/)
"$PMUSIM" "${run[@]}" --csv >run.csv
replay "${run[@]}" --set l1d.prefetch=off --set l2.size=1M --set clock=2GHz
"$PMUSIM" diff pmusim.db:1 pmusim.db:2 --csv --fail-above 'loads@*=1%' >diff.csv 2>/dev/null
python3 - <<'P' || fail "$(head -5 run.csv diff.csv)"
import csv
rows = list(csv.DictReader(open("run.csv")))
assert {row["trace"] for row in rows} == {"'@a,\"b\".trace"}
values = {(row["kind"], row["name"]): row["value"] for row in rows}
assert values["total", "loads"] == "300" and values["total", "l1i_misses"] == ""
assert ("read", "'+cmd") in values
assert sum(int(row["value"]) for row in rows if row["kind"] == "counter") == 900
changes = {(row["name"], row["region"]): row for row in csv.DictReader(open("diff.csv"))}
assert changes["loads", "'=1+1"]["new"] == "300"
P
expect_refusal "choose one" "${run[@]}" --csv --json
expect "settings as numbers" "$(sql "SELECT number FROM settings WHERE run IN last
    AND key IN ('clock', 'l1d.prefetch', 'l2.replacement', 'l2.size') ORDER BY key" | xargs)" \
    "2000000000 0 NULL 1048576"

/usr/bin/python3 -c 'import pandas' 2>/dev/null || skip "pandas is not installed"
mv pmusim.db recipes.db
sed -n '/^```python/,/^```$/{/^```/!p}' "$SOURCE_DIR/docs/sql-recipes.md" >recipe.py
cat >>recipe.py <<'P'
stored = [row[0] for row in db.execute("SELECT linear FROM ibs_op WHERE run = 1")]
assert None in stored and any(address and int(float(address)) != address for address in stored)
assert [None if pandas.isna(value) else int(value) for value in samples["linear"]] == stored
P
/usr/bin/python3 recipe.py
