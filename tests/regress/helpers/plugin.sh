# Sourced by the tests of plug-ins, after common.sh.

need_program cc

# build_plugin SOURCE [FLAG...]: makes NAME.so of NAME.c.
build_plugin() {
    cc -std=c11 -O1 -Wall -Wextra -Werror -shared -fPIC -I"$SOURCE_DIR/sim/include" \
        -o "$(basename "$1" .c).so" "$@" || fail "cannot build $1"
}

build_examples() {
    for example; do build_plugin "$SOURCE_DIR/examples/$example.c"; done
}

# seeded_trace SEED: threads, regions, sharing, locks and every kind of access and branch.
seeded_trace() {
    need_program python3
    PYTHONPATH=$SOURCE_DIR/tests/reference python3 -B -c \
        "import inputs, random; print(inputs.seeded_trace(random.Random($1)))"
}

# So that a short trace evicts at every level.
small=(--set l1i.size=128 --set l1i.ways=2 --set l1d.size=1K --set l1d.ways=4 --set l2.size=4K
    --set l2.ways=4 --set l3.size=4K --set l3.ways=4 --set dtlb.entries=2 --set dtlb.l2_entries=0)
