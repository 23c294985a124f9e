# The report's first screen names the allocation behind the slow line.
. "$(dirname "$0")/../helpers/record.sh"
. "$SOURCE_DIR/tests/regress/helpers/report.sh"
need_program g++

# expect_named SOURCE FUNCTION DETAIL
expect_named() {
    local marked
    marked=$(grep -n 'the allocation\|the slow line' "$programs/$1" | cut -d: -f1 | xargs)
    record ./orders
    replay --trace t.trace
    COLUMNS=100 "$PMUSIM" report >report.txt
    head -7 report.txt >top.txt
    expect_match top.txt "%  $1:${marked#* } in "
    expect_match top.txt "data: [0-9]+% waiting for what $1:${marked% *} allocated in $2"
    expect_match top.txt "$3"
    expect_match report.txt "^ +[0-9,]+ .* $1:${marked% *} in "
}

# The tree is walked by a function of the shared library, which only the call stack ties to the line.
g++ -O2 -g -o orders "$programs/orders.cc"
expect_named orders.cc load '2,000 blocks, 160,000 bytes; .* _M_(left|right|parent) of .*_Rb_tree_node'

need_program rustc
rustc -O -g -o orders "$programs/orders.rs"
expect_named orders.rs orders::load 'mostly byte 112 \+ 128n, price of Order'
