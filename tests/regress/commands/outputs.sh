# Files that the user names are published whole or not at all, and never over a database or a trace.
. "$(dirname "$0")/../helpers/common.sh"
umask 022

printf 'repeat 100 stride=64\nload 0x1000\nend\n' >t.txt
replay --trace t.txt
replay --trace t.txt --db other.db
cp other.db before.db
ln -s other.db link
ln other.db hard

for name in other.db link hard; do
    for form in --baseline --html --callgrind; do
        expect_refusal "$name is a database" report $form $name
    done
    expect_refusal "$name is a database" trace convert t.txt -o $name
done
for name in other.db-wal other.db-shm other.db-journal pmusim.db-wal; do
    expect_refusal "$name is part of a database" report --baseline $name
done
for name in - /dev/stdout; do
    ! "$PMUSIM" report --baseline $name >>other.db 2>/dev/null || fail "$name added to a database"
done
cmp other.db before.db || fail "the database was changed"
expect_refusal "cannot share a file" report --html ./new --baseline new
expect_refusal "would replace the trace" trace convert - -o t.txt <t.txt

"$PMUSIM" trace convert t.txt -o native
cp t.txt text.trace
gzip -k text.trace
ln -s text.trace alias
for name in native text.trace text.trace.gz alias; do
    cp $name before
    expect_refusal "$name is a trace" report --html $name
    expect_refusal "$name is a trace" --trace t.txt --pipeline $name
    cmp $name before || fail "$name was changed"
    "$PMUSIM" trace convert t.txt -o $name
    cmp $name native || fail "a trace did not replace $name"
done

"$PMUSIM" report --baseline base.json
expect "a new file follows the umask" "$(stat -c %a base.json)" 644
for mode in 600 664; do
    echo older | tee kept.json >kept.trace
    chmod $mode kept.json kept.trace
    "$PMUSIM" report --baseline kept.json
    "$PMUSIM" trace convert t.txt -o kept.trace
    expect "replaced files keep their mode" "$(stat -c %a kept.json kept.trace | xargs)" "$mode $mode"
done
cmp kept.json base.json || fail "the file was not replaced"

mkdir folder
ln -s made.json folder/pointer
for state in absent there; do
    "$PMUSIM" report --baseline folder/pointer
    [ -L folder/pointer ] && cmp folder/made.json base.json || fail "a link whose file is $state"
done
long=$(printf 'n%.0s' {1..255})
"$PMUSIM" report --baseline "$long"
cmp "$long" base.json || fail "the longest name"

{ echo first && "$PMUSIM" report --baseline /dev/stdout && echo last; } >log.txt
expect "/dev/stdout is written where it stands" "$(cat log.txt)" "first"$'\n'"$(cat base.json)"$'\n'last
mkfifo pipe
"$PMUSIM" report --baseline pipe &
cmp pipe base.json && wait $! && [ -p pipe ] || fail "a named pipe"

echo older >kept.json
expect_refusal "cannot write absent/b" report --html kept.json --baseline absent/b
expect "one report that fails keeps the others from replacing" "$(cat kept.json)" older

# limited KIB ARGS...: the exit status under a limit on the size of files.
limited() {
    local status=0
    (ulimit -f "$1" && exec "$PMUSIM" "${@:2}" >printed.txt) 2> >(cat >/dev/null) || status=$?
    echo $status
}
"$PMUSIM" report >/dev/null # makes SQLite's files beside the database
ls >names.txt
expect "a baseline over the limit" "$(limited 1 report --baseline kept.json)" 3
expect "a trace over the limit" "$(limited 0 trace convert t.txt -o kept.json)" 3
expect "leave the older file" "$(cat kept.json)" older
expect "and no other" "$(ls | grep -vxFf names.txt)" printed.txt
for command in --help list report "trace dump t.txt" "diff pmusim.db other.db" "--trace t.txt" \
    "merge other.db" "sweep --trace t.txt"; do
    expect_true "$command survives the limit" "$(limited 0 $command) IN (2, 3)"
done
