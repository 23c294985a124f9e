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
