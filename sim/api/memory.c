/* Runs a machine in step with a memory that its caller simulates. */
#include "api/simulation.h"

#include <inttypes.h>

/* Picoseconds. A machine that asks for nothing still lets its caller's time pass. */
enum { LONGEST_STEP = 100000000 };

enum pmusim_status pmusim_memory_attach(struct pmusim *self, uint64_t least_latency)
{
    if (self->state != RUN_IS_UNBUILT)
        return public_status(bad_input(&self->error, "a memory must come before the run"));
    if (!least_latency || least_latency > PICOSECONDS_PER_SECOND)
        return public_status(
            bad_input(&self->error, "a memory's least latency is from 1 ps to 1 s"));
    self->options.outside_latency = least_latency;
    self->awaits_memory = true;
    return PMUSIM_OK;
}

static enum status check_time(struct pmusim *self, uint64_t time)
{
    if (!self->options.outside_latency)
        return bad_input(&self->error, "call pmusim_memory_attach() first");
    if (time < self->memory_now || time >= NEVER / 2)
        return bad_input(&self->error, "%" PRIu64 " ps is before the last step, or too late", time);
    return STATUS_OK;
}

enum pmusim_status pmusim_memory_step(struct pmusim *self, uint64_t now, uint64_t *next)
{
    struct machine *machine;
    uint64_t work;

    PUBLIC_TRY(check_time(self, now));
    PUBLIC_TRY(simulation_may_run(self));
    machine = self->machine;
    self->memory_now = now;
    machine->fabric.until = min_u64(outside_horizon(&machine->outside, now), now + LONGEST_STEP);
    if (!machine->has_begun || fabric_next_work(&machine->fabric) < machine->fabric.until)
        PUBLIC_TRY(simulation_run(self, EMPTY_HALTS));
    work = fabric_next_work(&machine->fabric);
    self->awaits_memory = work < NEVER || machine->outside.unanswered.count;
    *next = work < NEVER ? max_u64(work, now) : UINT64_MAX;
    return PMUSIM_OK;
}

int pmusim_memory_take(struct pmusim *self, struct pmusim_memory_request *request)
{
    const struct outside_request *taken =
        self->machine ? outside_take(&self->machine->outside) : NULL;

    if (taken)
        *request = (struct pmusim_memory_request){ taken->id, taken->time, taken->address,
                                                   (uint32_t)self->settings.machine.line,
                                                   taken->is_write };
    return taken != NULL;
}

enum pmusim_status pmusim_memory_answer(struct pmusim *self, uint64_t id, uint64_t time)
{
    PUBLIC_TRY(check_time(self, time));
    PUBLIC_TRY(simulation_may_run(self));
    return public_status(outside_answer(&self->machine->outside, id, time, &self->error));
}
