# pmusim sweep on this host: its view, what counts as finished, failures, and being killed.
. "$(dirname "$0")/../helpers/common.sh"
. "$SOURCE_DIR/tests/regress/helpers/sweep.sh"

# With true LRU, the second pass hits if the walk fits in the cache, and otherwise never does.
walk 12 >"$awkward"
walk 24 >b.trace
grid=(--machine textbook --name "$awkward" --trace b.trace --trace "$awkward")
sweep "${grid[@]}" --vary 'L1D.size = 16384, 8K' --vary l1d.ways=16,2 --jobs 3
expect_counts "eight points" 8 0 0
expect "the view, in order of size" \
    "$(sql 'SELECT trace, "l1d.size", "l1d.ways", l1d_misses FROM sweep')" \
    "b.trace|8K|2|768
b.trace|8K|16|768
b.trace|16K|2|768
b.trace|16K|16|768
$awkward|8K|2|384
$awkward|8K|16|384
$awkward|16K|2|192
$awkward|16K|16|192"
expect "a count is a number, however it is asked for" \
    "$(sql "SELECT count(*) FROM sweep WHERE \"l1d.ways\" > 8 AND \"l1d.ways\" = '16'")" 4
expect "names stay text" "$(sql 'SELECT DISTINCT name FROM sweep')" "$awkward"
sql "SELECT command || ' --quiet --db alone.db' FROM runs" >commands.sh
PATH=$(dirname "$PMUSIM"):$PATH sh -e commands.sh
expect_same_rows "the points' commands repeat them one by one" alone.db pmusim.db
[ ! -e ran ] || fail "a name was run as a command"
[ ! -e pmusim.db-points ] || fail "the points' files were left behind"

mkdir elsewhere && cp b.trace elsewhere/
sweep --machine textbook --name="$awkward" --seed 0x1 --mode TIMED --trace elsewhere/b.trace \
    --set l1d.size=8K --vary l1d.ways=2,4
expect_counts "a point is the same however it is spelt" 1 1 0

rm pmusim.db
echo 'l2.ways = 8' >m.ini
printf 'data' >data.bin
printf 'gpu file 0x1000 data.bin\nload 0x1000\n' >t.trace
again() {
    sweep --trace t.trace --machine m.ini --vary l2.size=1M --mode functional "${@:2}"
    expect_counts "$1" 1 0 0
}
again "the first time"
sed -i s/load/store/ t.trace && again "another trace of the same name"
printf 'more' >data.bin && again "another file for the trace to load"
echo 'l2.ways = 4' >m.ini && again "another machine file of the same name"
again "another seed" --seed 0
again "another event" -e none
again "another core" --pin 0=1
sql 'DELETE FROM runs WHERE run IN last'
again "a run that was deleted" --pin 0=1
walk 64 >long.trace
for chosen in "0 0.5" "1 0.5" "1 0.25"; do
    printf '%s 0\n2 1\n' "${chosen% *}" >long.simpoints
    printf '%s 0\n0.5 1\n' "${chosen#* }" >long.weights
    sweep --trace long.trace --mode sampled --simpoints long.simpoints --weights long.weights --simpoint-length 500
    expect_counts "another simpoint or weight: $chosen" 1 0 0
done
touch t.trace
sweep --trace t.trace --machine m.ini --vary l2.size=1M --mode functional
expect_counts "a newer file with the same content" 0 1 0

# thread NUMBER ADDRESS: a drmemtrace file of one instruction.
thread() {
    entry() { printf "\\x$1\\0\\x$2\\0\\x$3\\0\\0\\0\\0\\0\\0\\0"; }
    entry 19 00 01 && entry 16 04 "$1" && entry 18 04 01 && entry 0a 04 "$2"
    entry 17 04 "$1" && entry 1a 00 00
}
mkdir threads && cd threads
thread 01 10 >drmemtrace.1.trace
thread 02 20 >drmemtrace.2.trace
sweep --trace . --vary l2.ways=4,8 --jobs 2
expect_counts "a folder that also holds the database" 2 0 0
mkdir plots && echo notes >notes.txt
sweep --trace . --vary l2.ways=4,8
expect_counts "is the same trace whatever else is put there" 0 2 0
thread 02 30 >drmemtrace.2.trace
sweep --trace . --vary l2.ways=4,8
expect_counts "but not if a thread changes" 2 0 0
cd ..

rm pmusim.db
echo 'laod 0x1000' >bad.trace
failing=(--trace bad.trace --trace b.trace --vary l1d.size=32K,33K --format text)
expect "failed points" "$(sweep_status "${failing[@]}")" 2
expect_counts "do not stop the others" 1 0 3
expect_told "bad.trace l1d.size=32K failed: bad.trace:1:"
expect_told "b.trace l1d.size=33K failed: "
walk 1 >bad.trace
expect "they are tried again" "$(sweep_status "${failing[@]}")" 2
expect_counts "and may then finish" 1 1 2
expect "they leave no run" "$(sql 'SELECT count(*) FROM runs')" 2
expect "only the last point can start" \
    "$(sweep_status --trace b.trace --pin 0=4 --vary cores=2,4,8 --db pinned.db)" 2
expect_counts "and it does" 1 0 2
expect "no Slurm" "$(PATH=/nowhere sweep_status --trace b.trace --slurm --seed 2)" 3
expect_told "cannot run sbatch"

refused() { expect_refusal "$1" sweep --db never.db --trace b.trace "${@:2}"; }
refused "the nearest is 'l2.size'" --vary l2.sise=1M
refused "is not KEY=VALUE,..." --vary l2.size
refused "--vary: l2.size: '' is not" --vary l2.size=1M,,2M
refused "l2.size=1M is given twice" --vary l2.size=1M,1024K
refused "l2.size is given twice" --vary l2.size=1M --vary L2.SIZE=2M
refused "NO_SUCH_EVENT" -e p6::NO_SUCH_EVENT
refused "unknown trace format 'txt'" --format txt
refused "run a sweep with each --seed" --vary seed=1,2
refused "is not THREAD=CORE" --pin 4
refused "--interval is in cycles, which functional mode" --interval 1k --mode functional
refused "no point can run: l1d.size=33K with" --set l1d.size=33K --vary l2.ways=4,8
refused "no point can run: --pin 0=4: threads are 0 to 0 and cores 0 to 1" --pin 0=4 --vary cores=2,4
refused "pmusim: --pin 1=0" --pin 1=0
refused "no point can run: b.trace" --format lackey --vary l2.ways=4,8
refused "with commas alone" --vary l2.size=1M 2M
refused "10000 points at most" --vary "clock=$(seq -s, -f %gMHz 1001 1200)" \
    --vary "l2.size=$(seq -s, -f %gK 512 600)"
refused "b.trace and elsewhere/b.trace are the same trace" --trace elsewhere/b.trace
refused "cannot be standard input" --trace -
refused "must be an ordinary file" --trace <(walk 1)
refused "must be an ordinary file" --machine <(echo cores=2)
refused "absent.trace: No such file" --trace absent.trace
[ ! -e never.db ] || fail "a refusal made a database"
replay --trace b.trace --db own.db
sqlite3 own.db 'CREATE VIEW sweep AS SELECT 7'
expect "a view of the user's own is kept" \
    "$(sweep_status --trace b.trace --db own.db) $(sqlite3 own.db 'SELECT * FROM sweep')" "3 7"

# The second trace is endless at first, so the kill always comes half way.
rm pmusim.db
printf 'repeat 100000\nrepeat 1000000\nop\nend\nend\n' >endless.trace
cp endless.trace second.trace
halves=(--trace b.trace --trace second.trace --vary l2.ways=2,4,8 --jobs 2)

# start ARGS...: a sweep in the background.
start() {
    : >out.txt
    : >errors.txt
    "$PMUSIM" sweep "$@" >out.txt 2>errors.txt &
    sweeper=$!
}
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$scratch"' EXIT

three_rows() { [ "$(grep -c b.trace out.txt)" = 3 ]; }
start "${halves[@]}"
await "the first half" three_rows
kill -KILL "$sweeper"
wait "$sweeper" || true
expect "killed half way" "$(sql 'SELECT count(*) FROM sweep') $(ls -d ./*-points)" "3 ./pmusim.db-points"
walk 64 >second.trace
"$PMUSIM" sweep "${halves[@]}" --quiet &
sweep "${halves[@]}"
wait $!
expect "two calls at once finish it, with no duplicate" \
    "$(sql 'SELECT count(*), count(DISTINCT trace || "l2.ways"), max(run) FROM sweep;
            SELECT count(*) FROM runs')" $'6|6|6\n6'
sweep "${halves[@]}" --db whole.db
expect_same_rows "as if it had never been killed" whole.db pmusim.db

has_child() { read -r child <"/proc/$sweeper/task/$sweeper/children" || [ -n "$child" ]; }
for signal in TERM KILL; do
    start --trace endless.trace
    await "a replay" has_child
    kill -"$signal" "$sweeper"
    status=0
    wait "$sweeper" || status=$?
    expect "the status after SIG$signal" "$status" $((128 + $(kill -l "$signal")))
    await "the end of the replay" has_ended "$child"
done
expect "an unfinished point leaves no run" "$(sql 'SELECT count(*) FROM runs')" 6

# The signal comes while the sweep is starting replays, and not yet waiting for one.
start --trace endless.trace --vary "l2.ways=2,4,8,16" --vary l1d.ways=2,4,8 --jobs 12
until has_child; do :; done
kill -TERM "$sweeper"
await "a sweep that was told to stop as it began" has_ended "$sweeper"

start --trace endless.trace
await "a replay" has_child
kill -KILL "$child"
status=0
wait "$sweeper" || status=$?
expect "a point that is killed" $status 3
expect_told "endless.trace failed: it was ended by signal 9"

mkdir pmusim.db-points
exec {lock}<pmusim.db-points
flock "$lock"
start --trace b.trace --seed 2
await "the sweep to wait for its turn" grep -q waiting errors.txt
echo '# edited' >>b.trace
flock --unlock "$lock"
! wait "$sweeper" || fail "a trace that changed was not noticed"
expect_told "b.trace changed during the sweep"
