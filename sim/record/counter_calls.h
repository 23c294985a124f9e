/* The directives that stand for a recorded program's calls on its counters. */
#ifndef PMUSIM_RECORD_COUNTER_CALLS_H
#define PMUSIM_RECORD_COUNTER_CALLS_H

#include "op/op.h"

struct counter_call {
    struct op directive; /* with no name yet */
    char label[32];      /* the name that it needs */
    bool reads;
};

/* The words are the bank and its four events, as the tool sends them. */
struct counter_call call_to_configure(const uint64_t *words);

struct counter_call call_to_read(uint32_t index);

#endif
