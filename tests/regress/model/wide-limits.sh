# What holds zen3 back, against loops that were timed on a Zen 3.
. "$SOURCE_DIR/tests/regress/helpers/common.sh"

# per_pass N ARGS...: the cycles of one of the N passes that lie in region r of loop.trace.
per_pass() {
    replay --machine zen3 --trace loop.trace --region r --set page.translation=off "${@:2}"
    echo "$(stat_of core0 cycles) * 1.0 / $1"
}
twice() { printf 'thread 0\n%s\nregion r\n%s\nendregion r\n' "$1" "$1"; }

# Chains of 130 cycles overlap only while the ops behind one leave room for the next.
behind_a_chain() {
    twice "repeat 20
op class=fdiv dst=r1
repeat 9
op class=fdiv dst=r1 src=r1
end
repeat $1
$2
end
end" >loop.trace
}
behind_a_chain 44 'load 0 addr=r1'
expect_true "44 loads may wait" "$(per_pass 20) < 100"
behind_a_chain 46 'load 0 addr=r1'
expect_true "46 may not" "$(per_pass 20) > 130"
behind_a_chain 44 'branch kind=jump'
expect_true "44 taken branches may be in flight" "$(per_pass 20) < 100"
behind_a_chain 52 'branch kind=jump'
expect_true "52 may not" "$(per_pass 20) > 130"

twice "repeat 500
rmw 0 8 lock
signal
op
end" >loop.trace
expect_true "a signal adds nothing to a locked add's 6 to 9 cycles" "$(per_pass 500) BETWEEN 6 AND 9"
printf 'thread 1\nwait 0 1000\nop\n' >>loop.trace
expect_lockstep_agrees --machine zen3 --trace loop.trace
expect "every signal arrives" "$(total instructions)" 2001

twice "repeat 500
load 0 8 dst=r1
op src=r1 dst=r1
rmw 0 8 lock data=r1
end" >loop.trace
expect_true "a load and a locked add of it take 8 cycles" "$(per_pass 500) BETWEEN 7 AND 9"

# Four pointers are loaded in turn, stored through, and stored at $1. On the Zen 3 a pointer takes 9
# or 10 cycles if it goes back where it came from, and at most 4 if it goes elsewhere.
pointers() {
    twice "repeat 200
$(for at in 0 8 16 24; do
        echo "load $at 8 dst=r1 pc=0x1000"
        echo "op src=r1 dst=r1 pc=0x1004"
        echo "store $((512 + at)) 8 addr=r1 pc=0x1008"
        echo "store $(($1 + at)) 8 data=r1 pc=0x100c"
    done)
end" >loop.trace
}
pointers 0
expect_true "a load that meets a store awaits all addresses" "$(per_pass 800) BETWEEN 9 AND 10.5"
expect_lockstep_agrees --machine zen3 --trace loop.trace
pointers 256
expect_true "one that meets none does not" "$(per_pass 800) < 4"

twice "repeat 20
repeat 48 stride=4096
load 0
end
end" >loop.trace
expect_true "lines for one set of the L1D come 10 cycles apart" "$(per_pass 960) BETWEEN 9 AND 11"

# The counter changes every 100 passes. Each change is a flush, and 30 passes then go unrenamed.
cat >loop.trace <<'T'
repeat 10 stride=64
repeat 100 stride=0
rmw 0 4 addr=r1,r2 pc=0x1000
end
end
T
replay --machine zen3 --trace loop.trace --set page.translation=off
expect "a renamed load that needs another store is run again" "$(total order_flushes)" 9
expect "and its pair must be learnt afresh" "$(total renamed_loads)" 690

for spacing_and_cycles in "256 2" "512 4"; do
    read -r spacing cycles <<<"$spacing_and_cycles"
    twice "repeat 8
repeat $((131072 / spacing)) stride=$spacing
load 0x100000
end
end" >loop.trace
    expect_true "lines $spacing bytes apart come from the L2 every $cycles cycles" \
        "abs($(per_pass $((8 * 131072 / spacing))) - $cycles) < 0.2"
done

# Chains of loads overlap only as far as 44 entries allow, each held long after its load issues.
for length_and_cycles in "2 0.79" "4 1.93" "8 5.03"; do
    read -r length cycles <<<"$length_and_cycles"
    twice "repeat 500
load 0 dst=r1
repeat $((length - 1))
load 0 dst=r1 src=r1
end
end" >loop.trace
    expect_true "a chain of $length loads starts every $cycles cycles" \
        "abs($(per_pass 500) / $cycles - 1) < 0.1"
done
expect_lockstep_agrees --machine zen3 --trace loop.trace

twice "repeat 1000
store 0 8 addr=r2
load 0 8 src=r2 dst=r1
end" >loop.trace
expect_true "a store and a load of it take a cycle" "$(per_pass 1000) BETWEEN 0.95 AND 1.1"

# ALUs are dealt out in turn, so the tests that follow the shifts crowd the shifters' too.
twice "repeat 300
repeat 16
op class=lea
end
repeat 16
op
end
end" >loop.trace
shifts=(--set op.lea.pipes=alu1+alu2 --set op.lea.latency=1)
expect_true "16 shifts and 16 tests take 12 cycles" "abs($(per_pass 300 "${shifts[@]}") / 12 - 1) < 0.1"
expect_lockstep_agrees --machine zen3 --trace loop.trace "${shifts[@]}"

behind_a_chain 21 'op class=mul src=r1'
expect_true "21 multiplies may wait" "$(per_pass 20) < 100"
behind_a_chain 24 'op class=mul src=r1'
expect_true "24 may not" "$(per_pass 20) > 130"

twice "repeat 400
op class=to_int
op class=lea
op class=lea
end" >loop.trace
expect_true "a move from a vector and two shifts take 2 cycles" \
    "abs($(per_pass 400 "${shifts[@]}") - 2) < 0.1"

twice "repeat 400
op class=fdiv
end" >loop.trace
expect_true "a divide starts every 4.5 cycles" "abs($(per_pass 400) - 4.5) < 0.1"

for spacing_and_cycles in "64 2" "512 4"; do
    read -r spacing cycles <<<"$spacing_and_cycles"
    twice "repeat 8
repeat $((131072 / spacing)) stride=$spacing
store 0x100000
end
end" >loop.trace
    expect_true "stores $spacing bytes apart take $cycles cycles, as loads do" \
        "abs($(per_pass $((8 * 131072 / spacing))) - $cycles) < 0.3"
done

printf 'repeat 256 stride=2048\nstore 0x100000\nend\n' >loop.trace
replay --machine zen3 --trace loop.trace --set l1d.prefetch=off
expect "stores that wait for two sets do not push out each other's lines" "$(total l1d_misses)" 256

paged=(--set page.translation=on)
twice "repeat 8
repeat 256 stride=4160
load 0x100000
end
end" >loop.trace
expect_true "loads that miss the first TLB take 1.4 to 1.7 cycles" \
    "$(per_pass 2048 "${paged[@]}") BETWEEN 1.4 AND 1.75"
twice "repeat 8
repeat 256 stride=4160
load 0x100008 src=r1
load 0x100000 src=r1 dst=r1
end
end" >loop.trace
expect_true "the second load of a page also waits for its entry: 4 + 7 cycles" \
    "abs($(per_pass 2048 "${paged[@]}") - 11) < 0.2"
expect_lockstep_agrees --machine zen3 --trace loop.trace

for passes_and_cycles in "9 9" "32 35"; do
    read -r passes cycles <<<"$passes_and_cycles"
    twice "repeat 200
repeat $((passes - 1))
branch pc=0x1000 len=2 target=0x1000 taken
end
branch pc=0x1000 len=2 not-taken
branch pc=0x1002 len=2 target=0x1000 taken
end" >loop.trace
    expect_true "a loop of $passes passes takes $cycles cycles" "abs($(per_pass 200) - $cycles) < 1.5"
done

[ -x "$BUILD_DIR/pmusim-amd64-linux" ] || skip "the recorder was not built"

# expect_loop WHAT CYCLES BODY: the body is followed by add, cmp and jne.
expect_loop() {
    cat >app.s <<END
.globl _start
_start: .p2align 6
again: $3
    add \$1, %r15
    cmp \$20000, %r15
    jne again
out: mov \$60, %eax
    xor %edi, %edi
    syscall
END
    cc -nostdlib -static -o app app.s
    "$PMUSIM" record --machine zen3 -o app.trace -- ./app
    replay --machine zen3 --trace app.trace --set cores=1
    expect_true "$1" "abs($(total cycles) / 20000.0 / $2 - 1) < 0.12"
}
expect_loop "a fused pair takes one place in the op cache" 1.35 '.rept 6; nop; .endr'
expect_loop "two fused pairs with results run in a cycle" 4.5 \
    '.irp r,ax,bx,cx,dx,si,di,bp,sp; or $0, %r\r; js out; .endr'
tests='test %eax, %eax; test %eax, %eax; test %eax, %eax; test %eax, %eax'
expect_loop "a store takes no ALU" 3.27 ".rept 3; mov %eax, (%rsp); $tests; .endr"
expect_loop "one with an index does" 4.03 ".rept 3; mov %eax, (%rsp,%r8,4); $tests; .endr"
expect_loop "a maximum takes an adder's pipe" 4 \
    '.rept 4; vmaxss %xmm0, %xmm0, %xmm1; vaddss %xmm0, %xmm0, %xmm2; .endr'
