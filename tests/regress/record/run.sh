# pmusim run, and programs that read their own counters.
. "$(dirname "$0")/../helpers/record.sh"

cc -O1 -g -pthread -I"$SOURCE_DIR/sim/include" -o app "$programs/own_counters.c"

# run ARGS...: prints what the program did, on one line. Messages go to said.txt.
run() {
    "$PMUSIM" run --quiet "$@" 2>said.txt | xargs || fail "pmusim run $*: $(cat said.txt)"
}

run_status() {
    local status=0
    "$PMUSIM" run "$@" >out.txt 2>said.txt || status=$?
    echo "$status"
}

# rise LABEL CORE: between the first read and the last.
rise() {
    sql "SELECT max(value) - min(value) FROM reads WHERE run IN last AND label = '$1' AND core = $2"
}

fills=$(run -- ./app walk)
expect_true "a walk of 16 MiB sees its 262,144 lines filled" "abs($fills - 262144) < 262144 * 0.02"
expect "and nothing is said" "$(cat said.txt)" ""
expect "the reads are stored too" "$(rise 'GetPMCValue(13)' 0)" "$fills"
expect "no file is left but the database" "$(ls | xargs)" "app pmusim.db said.txt"
expect "outside pmusim the program gets 0" "$(./app walk)" 0

run --pin 3=5 -- true >/dev/null
grep -qF -- "--pin 3=5 did nothing: the threads were 0 to 0" said.txt || fail "an unused pin: $(cat said.txt)"

for mode in timed functional; do
    read -r instructions northbridge <<<"$(run --mode $mode -- ./app banks)"
    expect "$mode: 2,000 more passes of two instructions" "$instructions" 4000
    expect "$mode: the northbridge's counter" "$northbridge" "$(reading 'GetPMCValue(6)')"
    expect_true "which has counted" "$northbridge > 0"
done

expect "a counter that does not exist" "$(run -- ./app configure) $(reading GetPMCValue)" "0 0 GP"
expect_said "GetPMCValue gave the program 0 in 1 call: the counter does not exist"
expect "the model's refusal reaches the program" \
    "$(run --set pmu.access=off -- ./app configure)" "80070005 0"

# This program does the same whatever it reads.
for options in "--interval 50000" "--mode functional" "--skip 1000 --warmup 20000 --limit 30000"; do
    run $options -- ./app 20000 >/dev/null
    [ -e t.trace ] || record -- ./app 20000
    replay --trace t.trace $options
    expect_same_numbers "run equals record and replay: $options"
done
expect "and has the fingerprint" "$(sql "SELECT count(DISTINCT fingerprint), count(*) - count(fingerprint) FROM runs")" "1|0"

cat >strings.s <<'S'
.globl _start
_start: mov $3000, %ebx
pass:   lea buffer(%rip), %rsi
        lea 4096(%rsi,%rbx,8), %rdi
        mov $37, %ecx
        rep movsb
        mov $20, %ecx
inner:  add (%rdi,%rcx,8), %rax
        dec %ecx
        jnz inner
        dec %ebx
        jnz pass
        mov $60, %eax
        xor %edi, %edi
        syscall
.lcomm buffer, 65536
S
cc -nostdlib -static -o strings strings.s
"$PMUSIM" record -o strings.trace -- ./strings
# A pass has 67 instructions. These end before its rep, just after that, and inside a block.
for options in "$((1 + 2000 * 67 + 3))" "$((1 + 2000 * 67 + 4)) --mode functional" "$((1 + 2500 * 67 + 37))"; do
    run --skip $options --limit 5000 -- ./strings
    replay --trace strings.trace --skip $options --limit 5000
    expect_same_numbers "run drops what replay does: --skip $options"
done

expect "under record the program gets 0" "$(record_status -o t.trace -- ./app banks) $(xargs <out.txt)" "0 0 0"
expect_said "gave the program 0 in 5 calls: only \`pmusim run\` can answer it"
replay --trace t.trace 2>said.txt
expect_true "but replay has the values" "$(rise 'GetPMCValue(0)' 0) > 8000"
expect "and is marked" "$(sql "SELECT gap FROM notices WHERE run IN last AND gap IS NOT NULL")" counters

read -r alone threaded <<<"$(run --pin 1=5 -- ./app threads)"
expect_true "reads are answered before and after a second thread starts" \
    "abs($alone - 16384) < 500 AND abs($threaded - 16384) < 500"
expect "with the value in the thread's own L2" "$(rise 'GetPMCValue(13)' 5)" "$threaded"
read -r first second <<<"$(run --pin 0=3 --pin 1=4 -- ./app together)"
expect_true "two threads at once each read their own L2" \
    "abs($first - 16384) < 500 AND abs($second - 32768) < 500"
record ./app uneven 2>said.txt
replay --trace t.trace 2>said.txt
replayed=$(elapsed)
run -- ./app uneven
expect_true "a slow thread's reads do not hold a fast one back" "abs(1.0 * $(elapsed) / $replayed - 1) < 0.02"
run --limit 5000 -- ./app threads >/dev/null
expect "a thread that starts after the first has reached --limit" "$(total instructions)" 10000

read -r child parent <<<"$(run --mode functional -- ./app fork)"
expect_true "a forked child is answered too" "$child > 16000 AND $parent > 16000"

# No file may be much larger than the recorder's ring, while the trace would have no end.
(ulimit -f 4200 && exec "$PMUSIM" run --quiet --mode functional --db small.db -- ./app endless) >out.txt &
await "a read beside a sleeping thread" test -s out.txt
kill -TERM $!
await "the end after SIGTERM" has_ended $!
status=0
wait $! || status=$?
expect_true "it is answered after a long run" "abs($(cat out.txt) - 16384) < 500"
expect "one SIGTERM ends the run, which is stored" \
    "$status $(sqlite3 small.db 'SELECT status, instructions > 1e7 FROM runs')" "143 complete|1"

expect "the program's status is passed on" "$(echo hello | run_status -- sh -c 'read x; echo $x; exit 7')" 7
expect "it has standard input and output to itself" "$(cat out.txt)" hello
expect_said "Performance counter stats"
expect "a fatal signal" "$(run_status --mode functional -- sh -c 'kill -TERM $$')" 143
expect "is stored" "$(sql "SELECT status, exit_status FROM runs WHERE run IN last")" "complete|143"
expect "no such program" "$(run_status -- ./missing)" 125
expect_said "cannot run ./missing"
expect "a bad event" "$(run_status -e nonsense -- sh -c 'echo ran')$(cat out.txt)" 125
expect_said nonsense

read -r instructions northbridge <<<"$(run --machine xboxseries -- ./app banks)"
expect_true "the calls work on the Series X too" "$instructions = 4000 AND $northbridge > 0"
