/* Where ops wait that cannot yet know their times, and how they are woken. */
#include "wide/stages.h"

void wide_wake_set(struct wide *self, struct op_set *set)
{
    if (!set->has_any)
        return;
    for (uint64_t word = 0; word <= self->ring_mask / 64; word++) {
        self->woken.words[word] |= set->words[word];
        set->words[word] = 0;
    }
    set->has_any = false;
    self->woken.has_any = true;
}

/* Wakes the oldest op, from that number on, that lacks a miss buffer. It passes the offer on. */
void wide_offer_buffer(struct wide *self, uint64_t from)
{
    struct op_set *set = &self->lack_buffer;
    uint64_t others = 0;

    if (!set->has_any || !self->core.l1d.free_buffers)
        return;
    for (uint64_t number = from; number < self->core.dispatched; number = (number | 63) + 1) {
        uint64_t *word = &set->words[(number & self->ring_mask) / 64];
        uint64_t waiting = *word >> number % 64;

        if (waiting) {
            number += lowest_bit(waiting);
            *word ^= bit(number % 64);
            wide_wait_in(self, &self->woken, number);
            break;
        }
    }
    for (uint64_t word = 0; word <= self->ring_mask / 64; word++)
        others |= set->words[word];
    set->has_any = others != 0;
}

void wide_wait_until(struct wide *self, uint64_t cycle, uint64_t number)
{
    struct alarm *heap = self->alarms;
    uint64_t place = self->alarm_count++;

    for (; place && heap[(place - 1) / 2].cycle > cycle; place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = (struct alarm){ cycle, number };
}

static void ring_first_alarm(struct wide *self)
{
    struct alarm *heap = self->alarms, last = heap[--self->alarm_count];
    uint64_t place = 0;

    wide_wait_in(self, &self->woken, heap[0].number);
    for (uint64_t child = 1; child < self->alarm_count; place = child, child = 2 * child + 1) {
        child += child + 1 < self->alarm_count && heap[child + 1].cycle < heap[child].cycle;
        if (heap[child].cycle >= last.cycle)
            break;
        heap[place] = heap[child];
    }
    heap[place] = last;
}

/* Oldest first. An op wakes only younger ones, so one pass is enough. */
bool wide_run_woken(struct wide *self)
{
    uint64_t now = self->core.unit.now;

    while (self->alarm_count && self->alarms[0].cycle <= now)
        ring_first_alarm(self);
    if (!self->woken.has_any)
        return false;
    for (uint64_t first = self->retired - self->retired % 64; first < self->core.dispatched;
         first += 64) {
        uint64_t *word = &self->woken.words[(first & self->ring_mask) / 64];

        while (*word) {
            uint64_t offset = lowest_bit(*word);

            *word ^= bit(offset);
            wide_advance_op(self, first + offset, now);
            if (UNLIKELY(self->lack_buffer.has_any))
                wide_offer_buffer(self, first + offset + 1);
        }
    }
    self->woken.has_any = false;
    return true;
}
