# libpmusim as its users get it: installed, and found through pkg-config.
. "$(dirname "$0")/../helpers/common.sh"

prefix=$PWD/prefix
MAKEFLAGS= make -s -C "$BUILD_DIR" install-library install-pkgincludeHEADERS DESTDIR= \
    prefix="$prefix" libdir="$prefix/lib" includedir="$prefix/include" >/dev/null
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig

# build PROGRAM SOURCE...: the build's own flags are there for its sanitizers.
build() {
    eval "${COMPILE:-cc} -Wall -Wextra -Werror -o \"\$@\" $(pkg-config --cflags --libs pmusim)" ||
        fail "cannot build $1"
}

expect "pkg-config has the version" "pmusim $(pkg-config --modversion pmusim)" "$("$PMUSIM" --version)"
expect "the library exports the header's functions, a weak sc_main and nothing else" \
    "$(nm -D --defined-only prefix/lib/libpmusim.so | cut -d' ' -f2- | sort)" \
    "$({ sed -n 's/^[ceiv][a-z_ ]*[ *]\(pmusim_[a-z0-9_]*\)(.*/T \1/p
                 s/^struct pmusim \*\(pmusim_[a-z]*\)(.*/T \1/p' prefix/include/pmusim/pmusim.h
        echo W sc_main; } | sort)"
expect "it calls nothing that prints or exits" \
    "$(nm -D --undefined-only prefix/lib/libpmusim.so |
        grep -E ' (_?exit|stdout|stderr|(__)?printf(_chk)?|puts|perror|_ZSt4c(out|err))(@|$)' || true)" ""

build user "$SOURCE_DIR/tests/programs/library_user.c"
cat >small.trace <<'T'
repeat 300 stride=64
  core 0
  load 0x10000 dst=r1 src=r1
  core 4
  store 0x10008
end
T
./user often small.trace >often.txt 2>said.txt || fail "$(cat said.txt)"
expect "a hundred simulations, and nothing else printed" "$(wc -l <often.txt) $(wc -c <said.txt)" "100 0"
for latency in $(seq 20 29); do
    replay --trace small.trace --set l2.latency="$latency"
    echo "l2.latency=$latency $(elapsed)|$(total instructions)|$(total l2_misses)"
done >wanted.txt
expect "each has the command line's numbers" "$(cut -d' ' -f1,2 often.txt | sort -u)" "$(cat wanted.txt)"
expect "which are not all alike" "$(cut -d' ' -f2 wanted.txt | sort -u | wc -l)" 10
# malloc's own caches make its count wander a little. Under AddressSanitizer, that finds the leaks.
read -r _ _ early_bytes early_files < <(sed -n 20p often.txt)
read -r _ _ late_bytes late_files < <(sed -n 100p often.txt)
expect_true "80 more simulations hold no more memory" "$late_bytes - $early_bytes < 16384"
expect "nor more files" "$late_files" "$early_files"

watching=(--event 'cycles,cycles/period=997/,p6::L2_LINES_IN,p6::INST_RETIRED:c=2,l2i::L2MissAll'
    --event 'nb::NBAllReadWrites,ibs_op/period=256/' --set pmu.mux_interval=1us)

# expect_whole_run_agrees feed|steps TRACE OPTION...
expect_whole_run_agrees() {
    expect_true "$1: it stopped on the way" "$(./user "$@" --db pmusim.db) > 0"
    replay --trace "${@:2}"
    expect_same_numbers "$1 gives the numbers of one whole run: ${2##*/} $3 $4"
}

for mode in timed lockstep functional; do
    options=(--mode "$mode")
    [ "$mode" = functional ] || options+=("${watching[@]}" --interval 10000)
    expect_whole_run_agrees feed fed.trace "${options[@]}"
    [ "$mode" != lockstep ] || continue
    expect_whole_run_agrees steps "$SOURCE_DIR/traces/app.trace" "${options[@]}" --warmup 100 --limit 2000
    expect_whole_run_agrees steps "$SOURCE_DIR/traces/frame.trace" "${options[@]}"
done

cc -shared -fPIC -Iprefix/include -o policies.so "$SOURCE_DIR/tests/programs/policies.c"
expect_whole_run_agrees steps small.trace --plugin policies.so --set l1d.prefetcher=ahead --set l1d.ahead.bytes=128
expect "with a plug-in's statistics" "$(total l1d.ahead.calls)" "$(total l1d_lookups)"

./user both small.trace --db both.db
expect "a run says that it was fed as well" "$(sqlite3 both.db 'select trace, instructions from runs')" \
    "small.trace, (fed)|602"

build example "$SOURCE_DIR"/examples/ibs_profiler{,_test}.c
./example || fail "the example failed"

sed -n '/^```c$/,/^```$/{/^```/!p;/^}$/q}' "$SOURCE_DIR/docs/library.md" >first.c
build first first.c
expect "the manual's first program" "$(./first)" "1000 fills"
