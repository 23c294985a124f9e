#include "mem/outside.h"

#include "mem/controller.h"

#include <inttypes.h>
#include <stdlib.h>

void outside_free(struct outside_memory *memory)
{
    free(memory->untaken.items);
    free(memory->unanswered.items);
}

void outside_ask(struct outside_memory *memory, struct unit *home, uint64_t address, bool is_write,
                 uint16_t tag)
{
    const struct outside_request request = {
        memory->asked++, time_of_cycle(&home->clock, home->now), address, home, tag, is_write
    };
    struct fabric *fabric = home->fabric;

    if (!LIST_ADD(memory->untaken, request) ||
        (tag != NO_TRANSACTION && !LIST_ADD(memory->unanswered, request)))
        fabric_fail_for_memory(fabric);
    fabric->until = min_u64(fabric->until, request.time + memory->least_latency);
    fabric_disturb(fabric);
}

const struct outside_request *outside_take(struct outside_memory *memory)
{
    if (memory->taken < memory->untaken.count)
        return &memory->untaken.items[memory->taken++];
    memory->taken = memory->untaken.count = 0;
    return NULL;
}

/* Strictly after, so that it does not matter who runs first at one instant. */
static uint64_t cycle_after(const struct unit *home, uint64_t time)
{
    return cycle_at_time(&home->clock, time + 1);
}

enum status outside_answer(struct outside_memory *memory, uint64_t id, uint64_t time,
                           struct error *error)
{
    struct outside_request *request = memory->unanswered.items;
    size_t left = memory->unanswered.count;

    for (; left && request->id != id; left--)
        request++;
    if (!left) /* no one waits for a write-back */
        return id < memory->asked ? STATUS_OK : bad_input(error, "no request is %" PRIu64, id);
    if (time < request->time + memory->least_latency)
        return bad_input(error,
                         "the memory answered in %" PRId64 " ps, but its least latency was "
                         "declared as %" PRIu64 " ps",
                         (int64_t)(time - request->time), memory->least_latency);
    unit_post_from_outside(
        request->home,
        &(struct message){
            .kind = MESSAGE_TIMER, .cause = TIMER_MEMORY_DONE, .tag = request->tag, .value = id },
        cycle_after(request->home, time));
    *request = memory->unanswered.items[--memory->unanswered.count];
    return STATUS_OK;
}

uint64_t outside_horizon(const struct outside_memory *memory, uint64_t now)
{
    uint64_t horizon = NEVER;

    for (size_t i = 0; i < memory->unanswered.count; i++) {
        const struct outside_request *request = &memory->unanswered.items[i];
        uint64_t soonest = max_u64(now, request->time + memory->least_latency);

        horizon = min_u64(
            horizon, time_of_cycle(&request->home->clock, cycle_after(request->home, soonest)));
    }
    return horizon;
}
