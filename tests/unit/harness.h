/* Builds a machine around a text trace, for tests that look inside it. */
#ifndef PMUSIM_TESTS_HARNESS_H
#define PMUSIM_TESTS_HARNESS_H

#include "machine/machine.h"

#include <stdio.h>

struct harness {
    struct settings settings;
    struct replay_options options;
    FILE *text; /* the test writes its trace here */
    char path[32];
    struct trace *trace;
    struct machine *machine;
    struct replay_outcome outcome;
    struct sink sink;
    uint64_t row_count, row_digest; /* of every result row, whatever their order */
};

void harness_open(struct harness *harness, const char *preset);

/* Takes "KEY=VALUE"s separated by spaces. */
void harness_set(struct harness *harness, const char *assignments);

/* May be called again after a run, for another on the same trace. */
void harness_build(struct harness *harness, enum replay_mode mode);
void harness_run(struct harness *harness);
void harness_close(struct harness *harness);

#endif
