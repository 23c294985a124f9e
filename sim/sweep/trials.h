/* Replays that differ in one --ideal each, run side by side for their cycles alone. */
#ifndef PMUSIM_SWEEP_TRIALS_H
#define PMUSIM_SWEEP_TRIALS_H

#include "base/error.h"
#include "base/pool.h"
#include "base/text_list.h"

#include <signal.h>
#include <stdint.h>
#include <sys/types.h>

struct trial {
    const char *ideal;
    int64_t cycles;
    pid_t child; /* 0 unless it is running */
};

struct trials {
    struct text_list options; /* that all have */
    struct trial *items;
    size_t count;
    uint64_t jobs;
    const volatile sig_atomic_t *stop;
    struct pool *pool;
};

/* The scripts that choose the trials before, and rank them after. */
extern const char whatif_choose_sql[], whatif_rank_sql[];

/* Returns early once `stop` is set. One that fails makes it fail. */
enum status trials_run(struct trials *trials, struct error *error);

#endif
