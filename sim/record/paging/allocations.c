#include "record/paging/allocations.h"

#include <stdlib.h>

/* Each time that so many more origins have been defined, a new one keeps half as many calls. */
enum { ORIGINS_PER_HALVING = 1 << 14, FEWEST_SWEPT = 1024 };

static uint64_t hash_of(const uint64_t *returns, size_t count)
{
    uint64_t hash = count;

    for (size_t i = 0; i < count; i++)
        hash = hash_add_word(hash, returns[i]);
    return hash;
}

static uint64_t origin_of(struct allocations *self, const uint64_t *returns, size_t count)
{
    const uint64_t *found = map_find(&self->origins, hash_of(returns, count));
    uint64_t *added;

    for (size_t kept = MOST_ORIGIN_CALLS / 2, left = self->origins.count / ORIGINS_PER_HALVING;
         !found && kept && left; kept /= 2, left--) {
        count = min_u64(count, kept);
        found = map_find(&self->origins, hash_of(returns, count));
    }
    if (found)
        return *found - 1;
    if (!(added = map_at(&self->origins, hash_of(returns, count)))) {
        self->exhausted = true;
        return 0;
    }
    native_define(self->writer, ENTRY_ORIGIN, returns, count * sizeof *returns);
    *added = self->origins.count;
    return *added - 1;
}

static void write_event(const struct allocations *self, struct heap_moment now,
                        struct heap_event event)
{
    event.instruction = now.instructions;
    native_add_heap_event(self->writer, now.thread, event);
}

static void hold(struct allocations *self, struct heap_event event)
{
    uint64_t *place =
        LIST_ADD(self->held, event) ? map_at(&self->held_by_address, event.address) : NULL;

    if (place)
        *place = self->held.count;
    self->exhausted |= !place;
}

/* Returns how many were held. They stay in the list's room. */
static size_t forget_held(struct allocations *self)
{
    const size_t count = self->held.count;

    map_free(&self->held_by_address);
    self->held.count = self->held_freed = 0;
    return count;
}

/* False if no such block is held. */
static bool free_held(struct allocations *self, uint64_t address)
{
    const uint64_t *place = map_find(&self->held_by_address, address);

    if (!place || self->held.items[*place - 1].change == HEAP_FREE)
        return false;
    self->held.items[*place - 1].change = HEAP_FREE;
    if (++self->held_freed < FEWEST_SWEPT + self->held.count / 2)
        return true;
    for (size_t i = 0, count = forget_held(self); i < count; i++)
        if (self->held.items[i].change != HEAP_FREE)
            hold(self, self->held.items[i]);
    return true;
}

void allocations_resume(struct allocations *self, struct heap_moment now)
{
    for (size_t i = 0, count = forget_held(self); i < count; i++)
        if (self->held.items[i].change != HEAP_FREE)
            write_event(self, now, self->held.items[i]);
}

void allocations_take(struct allocations *self, struct heap_moment now, const uint64_t *words,
                      size_t count)
{
    struct heap_event event = { .address = words[1], .size = words[2] };

    if (count < SENT_HEAP_WORDS || words[0] >= HEAP_CHANGE_COUNT)
        return;
    event.change = (enum heap_change)words[0];
    if (event.change == HEAP_COPY)
        event.shift = words[SENT_HEAP_WORDS];
    else if (count > SENT_HEAP_WORDS)
        event.origin = origin_of(self, words + SENT_HEAP_WORDS, count - SENT_HEAP_WORDS);
    self->order += event.change == HEAP_MAP || event.change == HEAP_STACK ||
                   (event.change == HEAP_ALLOCATE && event.size >= LARGE_BLOCK);
    event.order = self->order;
    /* A new thread waits for its creator before its first instruction, and its stack must too. */
    now.instructions += event.change == HEAP_STACK;
    if (event.change == HEAP_COPY || event.change == HEAP_DROP)
        allocations_resume(self, now);
    if (now.is_paused && event.change == HEAP_ALLOCATE)
        hold(self, event);
    else if (!now.is_paused || event.change != HEAP_FREE || !free_held(self, event.address))
        write_event(self, now, event);
}

void allocations_free(struct allocations *self)
{
    map_free(&self->origins);
    map_free(&self->held_by_address);
    free(self->held.items);
}
