# --pipeline and --timeline, against times that are worked out by hand.
. "$SOURCE_DIR/tests/regress/helpers/common.sh"

# rows: a line for each row of k.log, with each stage's cycle from the first fetch. It fails on a
# log that breaks the format's rules.
rows() {
    awk -F'\t' '
        function refuse(why) { print "line " NR ": " why >"/dev/stderr"; broken = 1; exit 1 }
        BEGIN { now = count = retired = 0 }
        NR == 1 { if ($0 != "Kanata\t0004") refuse("header"); next }
        NR == 2 { if ($1 != "C=") refuse("no first cycle"); next }
        $1 == "C" { if ($2 <= 0) refuse("time does not go on"); now += $2; next }
        $1 == "I" { if ($2 != count++) refuse("rows out of order"); alive[$2] = "t" $4; next }
        !($2 in alive) { refuse("no such row") }
        $1 == "L" { if ($3 == 0) name[$2] = $4; next }
        $1 == "S" { text[$2] = text[$2] " " $4 now; next }
        $1 == "W" { if ($3 >= $2) refuse("a younger producer"); needs[$2] = needs[$2] " <" $3; next }
        $1 != "R" { refuse("unknown command") }
        !$4 && $3 != retired++ { refuse("retirements out of order") }
        { text[$2] = alive[$2] text[$2] ($4 ? " flush" : " R") now needs[$2]; delete alive[$2] }
        END {
            if (!broken) for (row in alive) refuse("row " row " never ends")
            for (row = 0; row < count && !broken; row++) print text[row] " | " name[row]
        }' k.log
}

# show TRACE ARGS...: replays the text, and keeps the log's rows in rows.txt.
show() {
    printf "$1\n" >t.trace
    replay --trace t.trace --set page.translation=off --pipeline k.log "${@:2}"
    rows >rows.txt
}
row() { sed -n "$(($1 + 1))p" rows.txt; }
at() { row "$1" | sed "s/.* $2\([0-9][0-9]*\) .*|.*/\1/"; }

# The front end is two cycles shorter than the penalty of 14 or 16. A multiply takes 3.
chain='repeat 3\nop class=mul dst=r1 src=r1\nend\nop dst=r2'
show "$chain"
expect "jaguar: a chain, two ops a cycle" "$(cat rows.txt)" "\
t0 F0 D12 X13 R16 | mul
t0 F0 D12 X16 R19 <0 | mul
t0 F0 D13 X19 R22 <1 | mul
t0 F0 D13 X14 C15 R22 | alu"
show "$chain" --machine zen3
expect "zen3: the same, all in one cycle" "$(cat rows.txt)" "\
t0 F0 D14 X15 R18 | mul
t0 F0 D14 X18 R21 <0 | mul
t0 F0 D14 X21 R24 <1 | mul
t0 F0 D14 X15 C16 R24 | alu"
expect "and as a timeline" "$("$PMUSIM" --quiet --machine zen3 --trace t.trace --timeline | grep '^\[' | tr . ' ')" "\
[0,0]     DeeeR         mul
[0,1]     D===eeeR      mul
[0,2]     D======eeeR   mul
[0,3]     DeE-------R   alu"

# Sixteen lines of one set push the first out to the L2. The last is still in the L1D.
miss='repeat 16 stride=4096\nload 0x100000\nend\nload 0x100000 dst=r1\nload 0x10f000 src=r1 dst=r1\nop src=r1'
show "$miss" --warmup 16
expect "jaguar: 26 cycles from the L2, and then 3 from the L1D" "$(cat rows.txt)" "\
t0 F0 D12 Xmiss13 R39 | load 0x100000 8
t0 F0 D12 Xm39 R42 <0 | load 0x10f000 8
t0 F0 D13 X42 R43 <1 | alu"
"$PMUSIM" --json --trace t.trace --set page.translation=off --warmup 16 --timeline >out.json 2>said.txt
expect "a timeline leaves out a long wait, and keeps out of the JSON" \
    "$(grep -F '[0,0]' said.txt | tr -d '. ') $(wc -l <out.json)" "[0,0]DM~Rload0x1000008 1"
show "$miss" --warmup 16 --machine zen3
expect "zen3: 12, and then 4" "$(cat rows.txt)" "\
t0 F0 D14 Xmiss15 R27 | load 0x100000 8
t0 F0 D14 Xm27 R31 <0 | load 0x10f000 8
t0 F0 D14 X31 R32 <1 | alu"

for machine in jaguar zen3; do
    show 'op class=mul dst=r1\nstore 0x1000 data=r1\nload 0x1004 4' --machine $machine
    expect "$machine: a load depends on the store that it overlaps" "$(grep -o '<[0-9]*' rows.txt | xargs)" "<0 <1"

    show 'branch pc=0x400000 target=0x400010 kind=indirect\nbranch pc=0x400010 target=0x400000 kind=jump
branch pc=0x400000 target=0x400020 kind=indirect\nop pc=0x400020' --warmup 2 --machine $machine
    expect "$machine: a branch goes somewhere new" "$(row 0 | cut -d'|' -f2)" " 400000: indirect taken (mispredicted)"
    resolved=$(($(at 0 D) + 2))
    expect "the wrong path lasts until it is done" "$(row 1)" \
        "t0 F1 flush$resolved | wrong path: $(total wrong_path_fetches) fetches"
    expect "and then the right one is fetched" "$(at 2 F)" $resolved
    [ $machine != jaguar ] || expect "which costs the penalty" $(($(at 2 D) - $(at 0 D))) 14
done

show 'op class=div dst=r1\nstore 0x1000 addr=r1\nload 0x1000' --machine zen3
expect "a load that passes its store is a flush" "$(grep -c 'flush.*| order flush' rows.txt) $(total order_flushes)" "1 1"

show 'repeat 5\nop\nend\nregion inner\nrepeat 7\nop class=lea\nend\nendregion inner\nop' --region inner
expect "only what is measured is shown" "$(grep -c lea rows.txt) $(wc -l <rows.txt)" "7 7"

# Threads that share lines, mispredict, wait for each other and outnumber the cores.
for core in 0 1 2; do
    echo "core $core
repeat 150 stride=64
load 0x100000 dst=r1 pc=0x400000
op class=mul src=r1 dst=r2 pc=0x400004
branch pc=0x400008 target=0x400010 kind=indirect
rmw 0x200000 data=r2 pc=0x400010
branch pc=0x400008 target=0x400000 kind=indirect
end
barrier all
op"
done >threads.trace
for machine in jaguar zen3; do
    options=(--machine $machine --trace threads.trace --trace threads.trace --pin 3=0 -e +ibs_op --interval 1000)
    replay "${options[@]}"
    replay "${options[@]}" --pipeline k.log
    expect_same_numbers "$machine: watching changes no number"
    rows >rows.txt
    expect "each thread's ops are in the one log" "$(grep ' R[0-9]' rows.txt | cut -c1-2 | sort | uniq -c | xargs)" \
        "751 t0 751 t1 751 t2 751 t3 751 t4 751 t5"
    expect "with a flush for each misprediction" "$(grep -c 'wrong path' rows.txt)" "$(total branch_misses)"
    expect "and all that was fetched in vain" "$(awk '/wrong path/ { n += $(NF - 1) } END { print n }' rows.txt)" \
        "$(total wrong_path_fetches)"
done
replay "${options[@]}" --mode lockstep --pipeline lockstep.log
cmp k.log lockstep.log || fail "lockstep's log differs"

echo old >k.log
expect_refusal "which functional mode does not have" --trace t.trace --pipeline k.log --mode functional
expect_refusal "--timeline needs every cycle" --trace t.trace --timeline --mode sampled
expect_refusal "--layouts makes several" --trace t.trace --pipeline k.log --layouts 2
expect_refusal "would replace the trace" --trace t.trace --pipeline ./t.trace
expect_refusal "would replace the run's database" --trace t.trace --pipeline new.db --db new.db
expect_refusal "is a database" --trace t.trace --pipeline pmusim.db --db new.db
expect_refusal "no thread entered that region" --trace t.trace --pipeline k.log --region absent
expect "a run that fails leaves the older log" "$(cat k.log)" old

printf 'repeat 1000000000\nop\nend\n' >long.trace
status=0
"$PMUSIM" --trace long.trace --pipeline /dev/stdout 2>said.txt | head -1 >out.txt || status=$?
expect "a log is written as the run goes, which ends with its reader" "$status $(cat out.txt)" "3 Kanata	0004"

[ -x "$BUILD_DIR/pmusim-amd64-linux" ] || skip "the recorder was not built"
cat >app.s <<'END'
.globl _start
_start: mov $3, %ecx
again: imul %rcx, %rbx
    dec %ecx
    jnz again
    mov $60, %eax
    xor %edi, %edi
    syscall
END
cc -nostdlib -static -o app app.s
"$PMUSIM" run --quiet --machine zen3 --pipeline k.log -- ./app
expect "run disassembles" "$(rows | grep -c ': imul %rcx, %rbx')" 3
"$PMUSIM" record -o app.trace -- ./app
replay --trace app.trace --pipeline k.log
expect "and so does a replay" "$(rows | grep -c ': imul %rcx, %rbx')" 3
status=0
"$PMUSIM" run --pipeline app -- ./app 2>said.txt || status=$?
expect "the program is not replaced" "$status $(grep -c 'would replace the program' said.txt)" "125 1"
