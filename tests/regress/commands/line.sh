# Usage, output and signals, as a user meets them.
. "$SOURCE_DIR/tests/regress/helpers/common.sh"

printf 'repeat 2000 stride=64\nload 0x1000\nend\nrdmsr 0xc1 first\n' >small.trace
printf 'repeat 100000\nrepeat 1000000\nop\nend\nend\n' >endless.trace

# expect_in FILE TEXT
expect_in() {
    grep -qF -- "$2" "$1" || fail "$1 lacks '$2': $(cat "$1")"
    echo "ok: $1 has '$2'"
}

"$PMUSIM" --help >help.txt
for option in $(grep -o -- '--[a-z]\+' help.txt | sort -u); do
    expect_in "$SOURCE_DIR/docs/command-line.md" "$option"
done
expect_in help.txt '--warmup N'
"$PMUSIM" --version | grep -qx 'pmusim [0-9.]*' || fail "--version"

expect_refusal 'use --trace FILE'
expect_refusal 'use --trace small.trace' small.trace
expect_refusal 'use --trace other.trace' --trace small.trace other.trace
expect_refusal 'the nearest is --warmup' --trace small.trace --wamrup=5
expect_refusal 'the nearest is list' lsit
expect_refusal '--name needs a value' --trace small.trace --name --quiet
expect_refusal '--quiet takes no value' --trace small.trace --quiet=no
expect_refusal "--skip: '-1' is not a whole number" --trace small.trace --skip -1
expect_refusal '--limit must be at least 1' --trace small.trace --limit 0
expect_refusal 'use timed, lockstep, functional or sampled' --trace small.trace --mode fast
expect_refusal 'is not THREAD=CORE' --trace small.trace --pin 0=1,2
expect_refusal 'thread 0 is placed twice' --trace small.trace --pin 0=1 --pin 0=2
expect_refusal 'read only once' --trace - --trace - </dev/null
expect_refusal 'both text and lackey' --format text --trace small.trace --format lackey
expect_refusal 'l2.size' --trace small.trace --set l2.sise=1M
expect_refusal 'NO_SUCH_EVENT' --trace small.trace -e p6::NO_SUCH_EVENT
expect_refusal 'red\x1b[31m' --trace $'red\e[31m'
[ ! -e pmusim.db ] || fail "a refused run made a database"

"$PMUSIM" list settings 'L2.S*' --set l2.size=1M >list.txt
expect_in list.txt '[1M'
grep -qv '^  l2\.s' list.txt && fail "the glob matched too much: $(cat list.txt)"
"$PMUSIM" list L1D_MISS >list.txt
expect_in list.txt l1d_misses
expect_refusal 'did you mean pmusim list events?' list evnets
expect_refusal 'use events, stats, settings or machines' list things l2

"$PMUSIM" --trace small.trace >summary.txt 2>errors.txt
expect_in summary.txt ' 2,000  instructions'
expect_in summary.txt 'Stored as run 1 in pmusim.db'
expect "no progress off a terminal" "$(cat errors.txt)" ""
expect "--quiet" "$("$PMUSIM" --trace - --limit=1k --quiet <small.trace)" ""
expect "--limit 1k" "$(total instructions)" 1000

name="it's \"\$HOME\"; --"
"$PMUSIM" --trace small.trace --name "$name" --json >run.json
json() { sql "SELECT json_extract(CAST(readfile('run.json') AS TEXT), '$1')"; }
expect "JSON: name" "$(json '$.run.name')" "$name"
expect "JSON: totals" "$(json '$.totals.loads')" 2000
expect "JSON: reads" "$(json '$.reads[0].label')" first
expect "JSON: counters" "$(json '$.counters[0].pmu')" "$(sql 'SELECT pmu FROM counters LIMIT 1')"
eval "$(sql 'SELECT command FROM runs WHERE run IN last')" >/dev/null
expect "the stored command repeats the run" "$(sql 'SELECT name FROM runs WHERE run = 4')" "$name"

status=0
"$PMUSIM" --trace small.trace >/dev/full 2>errors.txt || status=$?
expect "a full standard output" $status 3
expect_in errors.txt 'cannot write to standard output'

# The signal is sent once the progress bar, drawn on a terminal, shows that something has been counted.
need_program python3
cat >interrupt.py <<'END'
import os, pty, re, signal, subprocess, sys
master, terminal = pty.openpty()
child = subprocess.Popen(sys.argv[2:], stderr=terminal, stdout=subprocess.DEVNULL,
                         preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
os.close(terminal)
shown = b""
while not re.search(rb"[1-9][0-9.]*M instructions", shown):
    shown += os.read(master, 4096)
child.send_signal(getattr(signal, sys.argv[1]))
print(child.wait())
END
for signal in SIGINT:130 SIGTERM:143 SIGHUP:129; do
    status=$(timeout 60 python3 interrupt.py "${signal%:*}" "$PMUSIM" --trace endless.trace -e none)
    expect "${signal%:*}: exit status" "$status" "${signal#*:}"
    expect "${signal%:*}: the run" "$(sql 'SELECT status FROM runs WHERE run IN last')" interrupted
    expect_true "${signal%:*}: its counts are kept" "$(total instructions) > 0"
done
