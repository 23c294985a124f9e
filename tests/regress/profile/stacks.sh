# Call stacks, on a program whose spin(n) runs 2n + 1 instructions.
. "$(dirname "$0")/../helpers/record.sh"
. "$SOURCE_DIR/tests/regress/helpers/report.sh"
need_program gcc

gcc -O2 -g -pthread -o stacks "$programs/stacks.c"
record ./stacks

inclusive() { sql "SELECT sum(value) FROM inclusive WHERE run IN last AND function = '$1' AND name = '$2'"; }
calls() { sql "SELECT sum(calls) FROM calls WHERE run IN last AND name = 'instructions' AND caller = '$1' AND callee = '$2'"; }

# The stacks that end in spin(), with the program's own frames alone.
spins() {
    "$PMUSIM" report --by instructions --folded all.folded
    sql "SELECT function FROM inclusive WHERE run IN last AND module GLOB '*/stacks'" >own.txt
    awk -F'[; ]' 'NR == FNR { own[$0]; next } $(NF - 1) == "spin" {
        path = ""
        for (i = 1; i < NF; i++) if ($i in own && $i != "_start") path = path $i " "
        sums[path] += $NF
    } END { for (path in sums) print path sums[path] }' own.txt all.folded | LC_ALL=C sort
}

check() {
    expect "$1: each stack of spin()" "$(spins | grep -v ' even ')" "coroutine spin 483
in_thread spin 121
main by_tail spin 41
main forks in_child spin 141
main forks_again forks in_other_child spin 143
main jumps after_longjmp spin 61
main outer inner spin 21
main signals after_signal spin 202
main signals handler spin 162
main switches spin 543"
    expect "$1: calls in recursion" "$(calls even odd) $(calls odd even) $(calls dive dive)" "1000 1000 5"
    expect "$1: recursion counts once" "$(inclusive even instructions)" "$(sql "
        SELECT 2001 + 3 * 1000 + sum(value) FROM profile
        WHERE run IN last AND function IN ('even', 'odd') AND name = 'instructions'")"
    expect "$1: an inlined function, with its call" "$(inclusive outer instructions)" 23
    expect "$1: calls go through their stubs" "$(calls signals kill)" 2
    expect "$1: the kernel's work goes to the caller that made it" \
        "$(sql "SELECT caller, value FROM calls WHERE run IN last AND callee = 'touch' AND name = 'page_faults'")" \
        "touch_new|$(inclusive touch page_faults)"
    for name in l1d_misses l2_misses dtlb_misses; do
        expect_true "$1: and so do $name" "$(inclusive touch_new "$name") >= max(200, $(inclusive touch "$name") - 8)"
    done
    expect "$1: stacks and the user's lines each sum to the profile" "$(sql "
        SELECT name, sum(value) FROM stacks WHERE run IN last AND parent IS NULL GROUP BY 1;
        SELECT name, sum(value) FROM own_profile WHERE run IN last GROUP BY 1")" "$(sql "
        SELECT name, sum(value) FROM profile WHERE run IN last GROUP BY 1;
        SELECT name, sum(value) FROM profile WHERE run IN last GROUP BY 1")"
}

replay --trace t.trace --mode functional
check functional
for machine in zen3 jaguar; do
    expect_lockstep_agrees --trace t.trace --machine "$machine"
    check "$machine"
done
expect "the line of an inlined call" \
    "$(sql "SELECT line FROM calls WHERE run IN last AND caller = 'inner' AND name = 'instructions'")" \
    "$(grep -n 'the inlined call' "$programs/stacks.c" | cut -d: -f1)"
expect "folded stacks sum to the total" "$(awk '{ sum += $NF } END { print sum }' all.folded)" "$(total instructions)"

# Instructions
replay --trace t.trace --mode functional --set profile.offsets=1M
start=$((16#$(nm stacks | awk '$3 == "spin" { print $1 }')))
rounds=$((3 * 80 + 60 + 20 + 70 + 71 + 30 + 10 + 2 * 50 + 2 * 40 + 3 * 90 + 1000 + 1000))
expect "each instruction of spin()" "$(sql "SELECT module_offset - $start, text, value FROM instruction_profile
    WHERE run IN last AND function = 'spin' AND name = 'instructions' ORDER BY 1")" "0|dec %rdi|$rounds
3|jnz $(printf '0x%x' "$start")|$rounds
5|ret|1017"
"$PMUSIM" report --annotate touch >listing.txt
expect_match listing.txt ' 1,024 .* movzx.* stacks\.c:[0-9]+  \*place = \(char\)'
expect_refusal "lists no function called 'absent'" report --annotate absent
expect_refusal "counts no 'l1_misses'; the nearest is" report --by l1_misses

if command -v callgrind_annotate >/dev/null; then
    "$PMUSIM" report --callgrind callgrind.out
    callgrind_annotate --inclusive=yes --threshold=100 --auto=no --show=instructions callgrind.out >annotated.txt 2>&1
    expect "callgrind_annotate adds the calls up" \
        "$(awk '/stacks.c:(touches|outer) / { gsub(",", ""); print $1 }' annotated.txt | xargs)" \
        "$(inclusive touches instructions) 23"
fi

# With room for few contexts, the counts still add up.
"$PMUSIM" --trace t.trace --mode functional --set profile.sites=256 >said.txt 2>&1
expect_said "some lack their middle frames"
expect "a full tree loses no count" \
    "$(sql "SELECT sum(value) FROM stacks WHERE run IN last AND parent IS NULL AND name = 'instructions'")" \
    "$(total instructions)"

# Callers that were skipped are found as they are returned to.
record ./stacks long
replay --trace t.trace --mode functional --skip 600000
expect "after --skip" "$(spins)" "main long_phase spin $(inclusive spin instructions)"

# A sample in spin() returns to long_phase(), and its callers go on to _start.
in_phase=$(objdump -d --disassemble=long_phase stacks | grep -A1 'call .*<spin>' | awk 'NR == 2 { print $1 }' | tr -d :)
for machine in jaguar zen3; do
    replay --trace t.trace --machine $machine -e 'instructions/period=10007/,ibs_op/period=4096/'
    for table in samples ibs_op; do
        expect "$machine: the callers of $table" "$(sql "
            SELECT (callers ->> 0) % 4096, json_array_length(callers) >= 4 FROM $table
            WHERE run IN last GROUP BY callers ORDER BY count(*) DESC LIMIT 1")" "$((16#$in_phase % 4096))|1"
    done
done

# Two processes of one recording share their sites.
replay --trace t.trace --trace t.trace
expect "two processes" "$(spins)" "main long_phase spin $((2 * 100 * 10001))"

# After exec, the stack starts again.
record sh -c './stacks long; exec ./stacks long'
replay --trace t.trace --mode functional
expect "exec" "$(spins) $(grep -c '^_start;[^ ]*;main;long_phase;spin ' all.folded)" \
    "main long_phase spin $((2 * 100 * 10001)) 1"

"$PMUSIM" report --by instructions --html page.html --callgrind calls.out --folded beside.folded
cmp beside.folded all.folded || fail "the stacks differ when other reports are written with them"

replay --trace "$SOURCE_DIR/traces/app.trace"
expect_refusal "has no call stacks" report --folded -
