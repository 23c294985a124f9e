# Inclusive instruction counts of real programs, against callgrind's.
. "$(dirname "$0")/../helpers/record.sh"
need_program valgrind

# Each tool shows another processor. This makes the C library choose the same code under both.
tunables=glibc.cpu.hwcaps=-AVX,-AVX2,-AVX512F,-AVX512VL,-AVX_Fast_Unaligned_Load,-BMI2,-ERMS,-FSRM,-SSSE3,-SSE4_1,-SSE4_2
tunables+=,-Fast_Unaligned_Load,-Fast_Unaligned_Copy,-Fast_Copy_Backward,-Fast_Rep_String
tunables+=:glibc.cpu.x86_rep_movsb_threshold=1000000000:glibc.cpu.x86_rep_stosb_threshold=1000000000
same() { env -i LC_ALL=C LD_BIND_NOW=1 PERL_HASH_SEED=1 "GLIBC_TUNABLES=$tunables" "$@"; }

# compare PROGRAM ARGS...: each function that both tools name, and that has over 10% of the run.
# Callgrind adds to the environment, which changes some smaller ones.
compare() {
    local program
    program=$(command -v "$1") || { echo "SKIP: $1 is not installed" && return; }
    same "$(command -v valgrind)" -q --tool=callgrind --compress-strings=no --callgrind-out-file=theirs \
        "$program" "${@:2}" >/dev/null
    same "$PMUSIM" run --quiet --mode functional -- "$program" "${@:2}" >/dev/null
    # A deeper level of recursion is another function to callgrind, so the first has the whole count.
    awk '/^fn=/ { name = substr($0, 4); sub(/@.*[^2]$/, "", name) } /^[-+*0-9]/ { sums[name] += $2 }
         END { for (name in sums) printf "%s|%d\n", name, sums[name] }' theirs >theirs.txt
    sqlite3 -batch -init /dev/null pmusim.db 'CREATE TEMP TABLE theirs (function, count INTEGER)' \
        '.import --schema temp theirs.txt theirs' "
        SELECT function, value, count, abs(value - count) <= 0.01 * count FROM inclusive JOIN theirs USING (function)
        WHERE run = (SELECT max(run) FROM runs) AND name = 'instructions' AND module NOT GLOB '*/ld-linux*'
          AND 10 * value > (SELECT instructions FROM runs WHERE run = inclusive.run)" | tee both.txt
    expect_true "$1: there are functions to compare" "$(wc -l <both.txt) >= 3"
    expect "$1: inclusive counts are within 1% of callgrind's" "$(grep -v '|1$' both.txt || true)" ""
}

compare sqlite3 -init /dev/null :memory: 'CREATE TABLE t (a, b); CREATE INDEX i ON t (b);
    INSERT INTO t SELECT value, value * 7919 % 1000 FROM generate_series(1, 600);
    SELECT b % 10, sum(a) FROM t GROUP BY 1'
compare perl -e 'my $n = 2000; my %h = map { $_ * 7919 % 1000, $_ } 1 .. $n; s/(\d)0/$1/ for sort keys %h'
compare bash --norc -c 'f() { (($1)) && f $(($1 - 1)); }; for i in {1..15}; do f 15; done; :'
