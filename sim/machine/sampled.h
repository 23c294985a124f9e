/* --mode sampled: short timed windows, with the functional engine between them. */
#ifndef PMUSIM_MACHINE_SAMPLED_H
#define PMUSIM_MACHINE_SAMPLED_H

#include "machine/machine.h"

/* For any mode. A sampled run refuses what it cannot estimate, and drops the default samples. */
enum status sampled_check_options(const struct replay_options *options, struct requests *requests,
                                  struct error *error);

/* In place of the measured phase. */
enum status sampled_run(struct machine *machine, struct error *error);

/* Once the clocks have stopped at `end`: gives the monitors their estimates, and moves `end`. */
enum status sampled_finish(struct machine *machine, uint64_t *end, struct error *error);

/* Takes NULL. */
void sampler_free(struct sampler *sampler);

#endif
