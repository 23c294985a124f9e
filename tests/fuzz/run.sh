#!/bin/bash
# run.sh SECONDS TARGET...: what `make fuzz` does in the folder fuzz/, which has a copy of the source.
set -euo pipefail
seconds=$1
shift

flags='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
# Tracing the search for a near name would take most of the time, and guide nothing.
echo 'src:*/nearest.c' >untraced
flags+=" -fsanitize-coverage-ignorelist=$PWD/untraced"
mkdir -p build
if [ ! -e build/Makefile ]; then
    # Not position-independent, since older sanitizers crash under a newer kernel's address layout.
    (cd build && ../source/configure --quiet --disable-lto CC=clang CXX=clang++ CFLAGS="$flags" \
        CXXFLAGS="$flags -fno-sanitize=vptr,function" LDFLAGS=-no-pie)
fi
for target; do
    make -C build "tests/fuzz/$target" FUZZ_ENGINE=-fsanitize=fuzzer
    mkdir -p "corpus/$target" "findings/$target"
    (cd "corpus/$target" && bash "$SOURCE_DIR/tests/fuzz/seeds.sh" "$target")
    UBSAN_OPTIONS=print_stacktrace=1 "build/tests/fuzz/$target" -max_total_time="$seconds" \
        -max_len=8192 -timeout=20 -print_final_stats=1 -artifact_prefix="findings/$target/" \
        "corpus/$target"
done
