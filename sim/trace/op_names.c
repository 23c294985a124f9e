#include "trace/op_names.h"

#define X(id, name, meaning) #name,
const char *const op_class_names[] = { OP_CLASSES(X) };
#undef X

const char *const branch_kind_names[] = { "conditional", "jump",          "indirect",
                                          "call",        "indirect-call", "return" };

const struct feature_name feature_names[] = {
    { "pcs", "nothing is fetched, so the instruction cache and its TLB are not modelled" },
    { "branches", "branches and mispredictions are not modelled" },
    { "classes", "every operation is a simple one; locks, fences and prefetches are unknown" },
    { "sizes", "the size of an access is assumed, so none is known to cross a line" },
    { "registers", "nothing waits for a result, so cycles are too few" },
    { "instructions", "those that touch no memory are missing, so cycles are too few" },
};
