/* What the fuzz targets share. docs/development.md says how to run them. */
#ifndef PMUSIM_TESTS_FUZZ_H
#define PMUSIM_TESTS_FUZZ_H

#include "machine/replay.h"

/* Each target defines this, under the name that libFuzzer calls. It returns 0 or aborts. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct fuzz_file {
    int fd;
    char path[32];
};

/* A file in memory with just these bytes. `file` starts zeroed, and may be used again. */
const char *fuzz_write(struct fuzz_file *file, const void *data, size_t size);

/* Input may be refused, with a message, but any other failure is a finding. True for success. */
bool fuzz_accepted(enum status status, const struct error *error);

/* Two cores with small caches, since a machine is built for each input. */
const struct settings *fuzz_machine(void);

/* A few bytes can ask for days of work, so this stops the run after a moment. */
void fuzz_replay(const struct settings *settings, struct replay_options options, const char *path,
                 const char *format);

/* Replays a little of everything that a core can do. */
void fuzz_replay_sample(const struct settings *settings, struct replay_options options);

/* Checks each op against what op.h promises, and then replays the trace. */
void fuzz_trace(const uint8_t *data, size_t size, const char *format);

#endif
