/* What `run` and `perf` share: running one program on the simulated machine. */
#ifndef PMUSIM_CLI_RUN_H
#define PMUSIM_CLI_RUN_H

#include "cli/pipeline.h"
#include "cli/record.h"
#include "cli/replay.h"
#include "machine/replay.h"
#include "perf/subsystem.h"

struct run_request {
    struct replay_choice choice;
    struct program_choice program;
    struct pipeline_choice pipeline;
    const char *clock;
};

#define CLOCK_OPTION(meaning)                                                                   \
    {                                                                                           \
        "--clock", "host|simulated", OPTION_TEXT, offsetof(struct run_request, clock), meaning, \
            NULL, 0                                                                             \
    }

enum status run_find_mode(const struct run_request *request, enum replay_mode *mode,
                          struct error *error);

/* Without --clock, time is simulated if that is `preferred` and the mode has it. */
enum status run_make_perf(const struct run_request *request, bool is_preferred, struct perf **perf,
                          struct error *error);

/* Stores the run, and sets the invocation's exit status to the program's. */
enum status run_program(const struct run_request *request, struct perf *perf,
                        const struct text_list *words, struct invocation *invocation,
                        struct error *error);

#endif
