# systemc.sh DOCDIR: <pmusim/tlm.h> and its example, against the pmusim that pkg-config finds.
example=$1/examples/tlm_memory.cpp
target=$(cd "$(dirname "$0")/../../programs" && pwd)/tlm_target.cpp
. "$(dirname "$0")/../helpers/common.sh"

build() {
    eval "${CXX:-c++} -std=c++17 -Wall -Wextra -Werror -o \"\$@\" $(pkg-config --cflags --libs pmusim systemc)"
}

build example "$example"
build target "$target"
export SC_COPYRIGHT_MESSAGE=DISABLE

# At 1750 MHz, 100 ns is 175 cycles.
printf 'repeat 1000 stride=64\nload 0x100000 dst=r1 src=r1\nend\n' >chase.trace
plain=(--machine textbook --set clock=1750MHz)
for style in blocking non-blocking; do
    expect "the example sees each line" "$(./example chase.trace 50 $style "${plain[@]}")" \
        "1000 reads and 0 writes"
    near=$(elapsed)
    ./example chase.trace 150 $style "${plain[@]}" >/dev/null
    expect "100 ns more, $style, is 100 ns a step" $(($(elapsed) - near)) 175000
done
./target chase.trace 150 150 completing "${plain[@]}"
expect_same_numbers "a target may complete at once"
expect "rows are the other model's business" "$(total dram_reads) $(total dram_row_hits)" "1000 NULL"

cat >busy.trace <<'T'
repeat 1500 stride=4160
core 0
store 0x100000
op
core 4
load 0x100000
load 0x9000000
end
T
small=(--set l2.size=64K)
./target busy.trace 80 80 waiting "${small[@]}"
expect_true "dirty lines go out too" "$(total dram_writes) > 100"
for how in "80 phases" "20 phases" "0.001 waiting" "30 waiting --mode lockstep"; do
    ./target busy.trace 80 $how "${small[@]}"
    expect_same_numbers "the protocol and the declared latency change nothing: $how"
done

refused() {
    ! ./target "${@:2}" >said.txt 2>&1 && grep -qF -- "$1" said.txt || fail "$(cat said.txt)"
    echo "ok: refused: $1"
}
refused "answered in 40000 ps, but its least latency was declared as 50000" chase.trace 40 50 waiting
refused TLM_ADDRESS_ERROR_RESPONSE chase.trace 50 50 refusing
refused "needs --mode timed" chase.trace 50 50 waiting --mode functional
