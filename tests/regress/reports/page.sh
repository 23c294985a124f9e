# The HTML report, as headless Chromium shows it. This makes the pages, and page.py reads them.
. "$(dirname "$0")/../helpers/record.sh"
. "$SOURCE_DIR/tests/regress/helpers/report.sh"
need_program chromium
need_program python3
need_program g++

# keep NAME: the newest run becomes NAME.html, beside its database.
keep() {
    "$PMUSIM" report --html "$1.html"
    mv pmusim.db "$1.db"
    rm -f pmusim.db-*
}

hostile_run 100
sql "INSERT INTO function_costs (run, id, module, function) SELECT run, 0, module, function FROM profile LIMIT 1;
     INSERT INTO own_costs (run, function_id, file, line, cycles)
         SELECT run, 0, file, line, value FROM profile WHERE name = 'cycles';
     INSERT INTO stack_costs (run, stack, function_id, cycles) SELECT run, 0, 0, cycles FROM own_costs;
     INSERT INTO instruction_costs (run, module_offset, function, file, line, text, cycles)
         SELECT run, 0, file, file, line, file, cycles FROM own_costs;
     INSERT INTO allocations (run, allocation, kind, function, file, line, blocks, bytes, name, value)
         SELECT run, 0, 'heap', file, file, line, 1, 8, 'l1d_misses', 100 FROM own_costs;
     INSERT INTO whatif (run, rank, ideal, file, line, saved, sentence)
         SELECT run, 1, file, file, line, -1, file FROM own_costs;
     INSERT INTO reads (run, core, label, value) SELECT run, 0, file, -1 FROM own_costs;
     INSERT INTO sharing_accesses (run, process, address, thread, access, byte, size, variable, function, transfers)
         VALUES (1, 0, 4096, 2, 'read', 8, 8, 'bystander', 'without_lines', 0)"
keep hostile

replay --trace "$SOURCE_DIR/traces/app.trace" --interval 100k
keep app
replay --trace "$SOURCE_DIR/traces/frame.trace" -e ibs_op/period=144/
keep frame
replay --trace hostile.trace --mode functional
keep functional
"$PMUSIM" whatif --trace hostile.trace >/dev/null
keep whatif

g++ -O2 -g -o orders "$programs/orders.cc"
record ./orders
replay --trace t.trace --set profile.miss_kinds=on
keep orders
replay --trace t.trace --layouts 2
keep layouts

xz -dc "$SOURCE_DIR/tests/stored/0.1.0/pmusim.db.xz" >old.db
"$PMUSIM" report --db old.db --run 1 --html old.html

# With true LRU, a second pass over 12 KiB misses every line of an 8K cache, and none of a 16K one.
name='<img src=x>.trace'
grid() { "$PMUSIM" sweep --quiet --jobs 2 --machine textbook --trace "$name" "$@"; }
echo 'load 0' >"$name"
grid --vary l1d.size=32K
printf 'repeat 2\nrepeat 192 stride=64\nload 0x1000000\nend\nend\n' >"$name"
grid --vary l1d.size=64K --limit 5
grid --vary l1d.size=4K --set l2.size=1M
grid --vary l1d.size=16K,8K --vary l1d.ways=2,4 --vary l2.ways=8,16
keep sweep

# Ten lines, whose IPCs differ only from the sixth place on.
grid --vary l1d.size=8K,16K --vary l2.latency=20,21,22,23,24,25,26,27,28,29
sql "UPDATE stats SET value = 100000 + run WHERE unit = 'core0' AND name = 'cycles'"
keep close

PYTHONPATH=$SOURCE_DIR/tests/regress/helpers timeout 280 python3 -B "$SOURCE_DIR/tests/regress/reports/page.py"
