# installed_perf.sh LIBEXECDIR: the system's own perf and PAPI on an installed $PMUSIM, without privilege.
parts=$1 source=$(cd "$(dirname "$0")/../../.." && pwd)
. "$(dirname "$0")/../helpers/common.sh"

if [ ! -x "$parts/pmusim-amd64-linux" ] || ! perf --version >/dev/null 2>&1 || ! command -v papi_avail >/dev/null; then
    echo "SKIP: this needs the recorder, and Debian's linux-perf, papi-tools and libpapi-dev"
    exit
fi

# An installed tree may be moved, and here another user can reach it.
mkdir -p "a prefix"/{bin,libexec}
cp "$PMUSIM" "a prefix/bin"
cp -r "$parts" "a prefix/libexec/pmusim"
${CC:-cc} -O1 -g -fomit-frame-pointer -o shares "$source/tests/programs/shares.c"
${CC:-cc} -O1 -g -no-pie -pthread -I"$source/sim/include" -o sharing "$source/traces/sharing.c"
${CC:-cc} -O1 -pthread -o papi_threads "$source/tests/programs/papi_threads.c" -lpapi
${CC:-cc} -O1 -w -D_GNU_SOURCE -static -pthread -o perf_events "$source/tests/programs/perf_events.c" -lm
chmod -R a+rwX .
export HOME=$PWD PATH="$PWD/a prefix/bin:$PATH" LC_ALL=C TMPDIR=$PWD
user=(env)
[ "$(id -u)" != 0 ] || user=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# simulate ARGS...: pmusim, which must succeed. Output goes to out.txt, and messages to said.txt.
simulate() {
    "${user[@]}" pmusim "$@" >out.txt 2>said.txt || fail "pmusim $* exited with $?: $(cat said.txt)"
}

reader() { "${user[@]}" perf "$@" </dev/null 2>/dev/null; }
counted() { awk -F, -v event="$1" '$3 == event { print $1 }' said.txt | xargs; }

expect_stored_counts() {
    expect "$1: perf stat gives the database's counts" \
        "$(counted cycles) $(counted instructions) $(counted branches) $(counted branch-misses) $(counted page-faults)" \
        "$(total cycles) $(total instructions) $(total branches) $(total branch_misses) $(total page_faults)"
}

simulate perf stat -x, ./sharing padded
expect "the program's output" "$(cat out.txt)" 800000
expect_stored_counts "eight threads"
printf '#!/bin/sh\n./shares 1000 | cat\nexec ./shares 2000\n' >script.sh
chmod a+rx script.sh
simulate perf --machine zen3 stat -x, ./script.sh
expect_stored_counts "a script"

simulate perf --machine skylake stat -x, -r 2 -e br_inst_retired.conditional,cpu/event=0xc0/,r00fe ./shares
expect "-r makes a run each" "$(sql 'SELECT count(*) FROM runs')" 4
expect_true "the machine's own names and codes" "abs($(counted br_inst_retired.conditional) - $(total conditional_branches)) < 50
    AND abs($(counted cpu/event=0xc0/) - $(total instructions)) < 200"
expect "what is not modelled" "$(counted r00fe)" "<not supported>"

simulate perf --set clock=1GHz stat -x, -I 1 -e cycles ./shares 70000
expect "-I is in simulated milliseconds" "$(head -3 said.txt | cut -d, -f1,2 | xargs)" \
    "0.001000000,1000000 0.002000000,1000000 0.003000000,1000000"
expect "and adds up" "$(awk -F, '{ sum += $2 } END { print sum }' said.txt)" "$(total cycles)"
simulate perf --set pmu.mux_interval=20us stat -x, -d ./shares 20000
expect_true "-d multiplexes, and scales" "abs($(counted instructions) * 1.0 / $(total instructions) - 1) < 0.05"

status=0
"${user[@]}" pmusim perf stat -x, sh -c 'exit 3' 2>said.txt || status=$?
expect "the workload's status" $status 3
simulate perf list
expect "perf list has the machine's events" "$(grep -c 'cpu/retired_instructions/\|cpu/ls_dispatch.loads/' out.txt)" 2

simulate perf record -g -F 100000 sh -c './shares 100000; true'
share() { reader report --stdio --children -g none --sort symbol | awk -v name="$1" '$4 == name { print $1 + 0 }'; }
read -r major minor <<<"$(share major) $(share minor)"
expect_true "perf report gives 75:25" "abs($major * 100 / ($major + $minor) - 75) < 2 AND $major + $minor > 75"

simulate perf record -e ibs_op// -c 2000 -R ./shares 10000
expect "raw IBS records" "$(reader report -D | grep -c ^ibs_op_ctl)" "$(sql 'SELECT count(*) FROM ibs_op WHERE run IN last')"

simulate perf c2c record -c 500 ./sharing packed
expect "perf c2c finds the line that is falsely shared" \
    "$(reader c2c report --stdio | awk '/Shared Data Cache Line Table/ { table = 1 } table && $1 == "0" { print $2; exit }')" \
    "$(printf 0x%x "0x$(nm sharing | awk '$3 == "packed_counters" { print $1 }')")"
expect_true "in many samples" "$(reader c2c report --stats | awk -F: '/Load Local HITM/ { print $2 }') > 500"
reader mem report --stdio --sort symbol_daddr >out.txt
grep -q packed_counters out.txt || fail "perf mem report: $(cat out.txt)"

simulate run --quiet --mode functional -- papi_avail -a
grep -q 'PAPI_TOT_INS' out.txt && grep -q 'PAPI_L1_DCM' out.txt && grep -q 'Counters *: 4' out.txt ||
    fail "papi_avail: $(cat out.txt)"
# It counts 200 million instructions of a loop that has ten, of which this measures a part.
simulate run --quiet --machine zen3 --mode functional --skip 350M --limit 10M -- papi_command_line PAPI_TOT_INS PAPI_BR_INS
expect "papi_command_line" "$(awk '/^PAPI_/ { print $3 }' out.txt | xargs)" "10000000 1000000"
grep -qF "perf events count only what is measured" said.txt || fail "no notice of the rest: $(cat said.txt)"
simulate run --quiet -- ./papi_threads
expect "threads that use PAPI" "$(xargs <out.txt)" "30000 10000 60000 20000 90000 30000"

simulate run --quiet -- ./perf_events
expect "a static program reads an exact count with rdpmc" "$(awk '$1 == "rdpmc" { print $2 }' out.txt)" 10003
expect "no temporary folder is left" "$(find . -name 'pmusim-??????' -type d)" ""
