#include "kernel/fabric.h"

#include "base/fast_paths.h"

#include <assert.h>
#include <string.h>

void fabric_add(struct fabric *fabric, struct unit *unit, uint64_t hertz)
{
    assert(fabric->unit_count < KERNEL_MAX_UNITS);
    fabric->until = NEVER;
    unit->fabric = fabric;
    unit->clock = clock_at(hertz);
    unit->next_work = unit->next_mail = unit->next_wake = unit->told_time = NEVER;
    unit->group = unit;
    unit->id = (uint8_t)fabric->unit_count++;
    fabric->units[unit->id] = unit;
}

void fabric_link(struct unit *from, struct unit *to, uint64_t cycles)
{
    assert(cycles > 0);
    from->links[to->id].latency = (uint32_t)cycles;
    from->links[to->id].crosses_clocks = memcmp(&from->clock, &to->clock, sizeof to->clock) != 0;
}

void fabric_free(struct fabric *fabric)
{
    for (unsigned id = 0; id < fabric->unit_count; id++)
        queue_free(&fabric->units[id]->inbox);
    queue_free(&fabric->instant);
}

void fabric_fail(struct fabric *fabric, const struct error *error)
{
    if (!atomic_exchange(&fabric->failed, true))
        fabric->error = *error;
}

NEVER_INLINE void fabric_fail_for_memory(struct fabric *fabric)
{
    struct error error;

    (void)out_of_memory(&error);
    fabric_fail(fabric, &error);
}

void unit_enqueue(struct unit *unit, struct queue *queue, const struct message *message)
{
    if (UNLIKELY(!queue_push(queue, message)))
        fabric_fail_for_memory(unit->fabric);
}

static void set_wake(struct unit *unit, uint64_t cycle)
{
    struct fabric *fabric = unit->fabric;
    bool was_awake = unit->next_wake < NEVER;

    unit->next_wake = cycle;
    if (cycle >= NEVER) {
        if (was_awake) {
            struct wake last = fabric->awake[--fabric->awake_count];

            fabric->awake[unit->awake_place] = last;
            fabric->units[last.id]->awake_place = unit->awake_place;
        }
        return;
    }
    if (!was_awake)
        unit->awake_place = (uint8_t)fabric->awake_count++;
    fabric->awake[unit->awake_place] =
        (struct wake){ time_of_cycle(&unit->clock, cycle), unit->id };
    if (!unit->is_woken)
        fabric->woken[fabric->woken_count++] = unit;
    unit->is_woken = true;
}

static uint64_t wake_time(const struct unit *unit)
{
    return unit->next_wake < NEVER ? unit->fabric->awake[unit->awake_place].time : NEVER;
}

static void rest(struct unit *unit)
{
    set_wake(unit, min_u64(unit->next_work, unit->next_mail));
}

static struct message *no_place(struct fabric *fabric)
{
    fabric_fail_for_memory(fabric);
    return &fabric->lost;
}

static inline struct message *place_in_inbox(struct unit *to, uint8_t sender, uint64_t cycle)
{
    struct queue *inbox = &to->inbox;
    struct message *place;

    if (UNLIKELY(inbox->tail == inbox->capacity) && !queue_make_room(inbox))
        return no_place(to->fabric);
    for (place = inbox->items + inbox->tail++; place > inbox->items + inbox->head; place--) {
        if (place[-1].cycle < cycle || (place[-1].cycle == cycle && place[-1].sender <= sender))
            break;
        place[0] = place[-1];
    }
    place->cycle = cycle;
    to->next_mail = min_u64(to->next_mail, cycle);
    if (cycle < to->next_wake)
        set_wake(to, cycle);
    return place;
}

static inline struct message *instant_place(struct unit *to)
{
    struct queue *queue = &to->fabric->instant;

    if (UNLIKELY(queue->tail == queue->capacity) && !queue_make_room(queue))
        return no_place(to->fabric);
    queue->items[queue->tail].cycle = to->id;
    return &queue->items[queue->tail++];
}

void unit_post(struct unit *to, const struct message *message, uint64_t cycle)
{
    struct message *place =
        to->fabric->pace == PACE_INSTANT ? instant_place(to) : place_in_inbox(to, to->id, cycle);

    message_write(place, message, to->id);
}

void unit_post_from_outside(struct unit *to, const struct message *message, uint64_t cycle)
{
    enum { OUTSIDE = KERNEL_MAX_UNITS };
    struct message *place = place_in_inbox(to, OUTSIDE, cycle);

    for (; place != &to->fabric->lost && place > to->inbox.items + to->inbox.head &&
           place[-1].cycle == cycle && place[-1].sender == OUTSIDE &&
           place[-1].value > message->value;
         place--)
        place[0] = place[-1];
    message_write(place, message, OUTSIDE);
}

struct message *unit_make_place(struct unit *from, struct unit *to, uint64_t delay)
{
    const struct link *link = &from->links[to->id];
    uint64_t cycle = from->now + delay + link->latency;

    if (from->fabric->pace == PACE_INSTANT)
        return instant_place(to);
    from->horizon = min_u64(from->horizon, cycle + link->way_back);
    if (UNLIKELY(link->crosses_clocks))
        cycle = cycle_at_time(&to->clock, time_of_cycle(&from->clock, cycle));
    assert(link->latency && cycle > to->now); /* or the receiver ran too far ahead */
    return place_in_inbox(to, from->id, cycle);
}

void unit_take_mail(struct unit *unit)
{
    struct queue *inbox = &unit->inbox;

    while (unit->next_mail <= unit->now) {
        struct message message = queue_pop(inbox);

        unit->next_mail = queue_length(inbox) ? inbox->items[inbox->head].cycle : NEVER;
        unit->receive(unit, &message);
    }
}

void fabric_settle(struct fabric *fabric)
{
    while (queue_length(&fabric->instant)) {
        struct message message = queue_pop(&fabric->instant);
        struct unit *unit = fabric->units[message.cycle];

        unit->receive(unit, &message);
    }
}

static void advance(struct unit *unit)
{
    unit->fabric->active = unit;
    if (unit->advance) {
        unit->advance(unit);
        return;
    }
    while (unit->next_mail < unit->horizon) {
        unit->now = unit->next_mail;
        unit_take_mail(unit);
    }
}

static uint64_t horizon_of(const struct unit *unit)
{
    const struct fabric *fabric = unit->fabric;
    uint64_t time = fabric->until;

    for (const struct wake *other = fabric->awake; other < fabric->awake + fabric->awake_count;
         other++)
        time = min_u64(time, other->time + fabric->distance[unit->id][other->id]);
    return time >= NEVER ? NEVER : cycle_at_time(&unit->clock, time);
}

/* A wake-up cannot be put off. One that comes too early asks for the right one. */
static void tell_kernel(struct unit *unit)
{
    if (wake_time(unit) < unit->told_time) {
        unit->told_time = wake_time(unit);
        kernel_wake(unit->id, unit->told_time);
    }
}

static void wake_the_woken(struct fabric *fabric)
{
    while (fabric->woken_count) {
        struct unit *unit = fabric->woken[--fabric->woken_count];

        unit->is_woken = false;
        tell_kernel(unit);
    }
}

/* Of the group's units that this turn has given work, the one whose work is soonest, or NULL. */
static struct unit *next_in_group(const struct fabric *fabric, const struct unit *group)
{
    struct unit *next = NULL;
    uint64_t soonest = NEVER;

    for (unsigned i = 0; FAST_PATHS && i < fabric->woken_count; i++) {
        struct unit *unit = fabric->woken[i];

        if (unit->next_wake < soonest && unit->group == group) {
            soonest = unit->next_wake;
            next = unit;
        }
    }
    return next;
}

/* Any unit may run whose next work is within its horizon, so a group goes on while one can. */
static void run_ahead(void *context, unsigned id, uint64_t time)
{
    struct fabric *fabric = context;
    struct unit *unit = fabric->units[id];

    unit->told_time = NEVER;
    if (time >= fabric->until || fabric_has_failed(fabric))
        return;
    if (time != wake_time(unit)) {
        tell_kernel(unit);
        return;
    }
    for (; unit && !fabric_has_failed(fabric); unit = next_in_group(fabric, unit->group)) {
        uint64_t horizon = horizon_of(unit);

        if (unit->next_wake >= horizon)
            break;
        unit->now = unit->next_wake;
        unit->horizon = horizon;
        advance(unit);
        rest(unit);
    }
    wake_the_woken(fabric);
}

static void run_one_cycle(void *context, unsigned id, uint64_t time)
{
    struct fabric *fabric = context;
    struct unit *unit = fabric->units[id];
    uint64_t cycle = cycle_at_time(&unit->clock, time);

    if (!fabric->awake_count || time >= fabric->until || fabric_has_failed(fabric))
        return;
    unit->now = cycle;
    unit->horizon = cycle + 1;
    advance(unit);
    rest(unit);
    kernel_wake(id, time_of_cycle(&unit->clock, cycle + 1));
}

static void start_ahead(void *context)
{
    wake_the_woken(context);
}

uint64_t fabric_next_work(const struct fabric *fabric)
{
    uint64_t time = NEVER;

    for (unsigned i = 0; i < fabric->awake_count; i++)
        if (fabric->units[fabric->awake[i].id] != fabric->active)
            time = min_u64(time, fabric->awake[i].time);
    return time;
}

static void start_lockstep(void *context)
{
    const struct fabric *fabric = context;

    for (unsigned id = 0; id < fabric->unit_count; id++) {
        const struct clock *clock = &fabric->units[id]->clock;

        kernel_wake(id, time_of_cycle(clock, cycle_at_time(clock, fabric_next_work(fabric))));
    }
}

/* All-pairs shortest paths, since a message can set off others. */
static void measure_distances(struct fabric *fabric)
{
    unsigned count = fabric->unit_count;

    for (unsigned to = 0; to < count; to++) {
        for (unsigned from = 0; from < count; from++) {
            const struct unit *sender = fabric->units[from];
            uint32_t latency = sender->links[to].latency;

            /* A picosecond less, for the rounding of clock edges. */
            fabric->distance[to][from] =
                latency ? time_of_cycle(&sender->clock, latency) - 1 : NEVER;
        }
    }
    for (unsigned via = 0; via < count; via++)
        for (unsigned to = 0; to < count; to++)
            for (unsigned from = 0; from < count; from++)
                fabric->distance[to][from] =
                    min_u64(fabric->distance[to][from],
                            fabric->distance[to][via] + fabric->distance[via][from]);
    for (unsigned id = 0; id < count; id++)
        fabric->distance[id][id] = NEVER; /* what a unit sends moves its horizon by itself */
}

static void measure_ways_back(struct fabric *fabric)
{
    for (unsigned from = 0; from < fabric->unit_count; from++) {
        struct unit *unit = fabric->units[from];

        /* The last whole cycle within the distance, since a message may leave on any edge. */
        for (unsigned to = 0; to < fabric->unit_count; to++)
            unit->links[to].way_back =
                cycle_at_time(&unit->clock, fabric->distance[from][to] + 1) - 1;
    }
}

enum status fabric_run(struct fabric *fabric, struct error *error)
{
    struct kernel_client client = { fabric, fabric->unit_count, 0, start_ahead, run_ahead };
    bool succeeded;

    if (fabric->pace == PACE_LOCKSTEP)
        client =
            (struct kernel_client){ fabric, fabric->unit_count, 0, start_lockstep, run_one_cycle };
    if (!fabric->measured) {
        measure_distances(fabric);
        measure_ways_back(fabric);
        fabric->measured = true;
    }
    for (unsigned id = 0; id < fabric->unit_count; id++)
        rest(fabric->units[id]);
    client.start_time = fabric_next_work(fabric);
    succeeded = client.start_time >= fabric->until || kernel_run(&client);
    fabric->active = NULL;
    if (!succeeded)
        return failure(error, "SystemC failed");
    *error = fabric->error;
    return error->status;
}

uint64_t fabric_front(const struct fabric *fabric)
{
    uint64_t time = 0;

    for (unsigned id = 0; id < fabric->unit_count; id++)
        time = max_u64(time, time_of_cycle(&fabric->units[id]->clock, fabric->units[id]->now));
    return time;
}

uint64_t fabric_rear(const struct fabric *fabric)
{
    const struct unit *active = fabric->active;

    return min_u64(fabric_next_work(fabric),
                   active ? time_of_cycle(&active->clock, active->now) : fabric->until);
}

void fabric_disturb(struct fabric *fabric)
{
    if (fabric->active)
        fabric->active->horizon = fabric->active->now + 1;
}
