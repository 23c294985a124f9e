#include "stats/calls.h"

#include "stats/backlog.h"

#include <inttypes.h>
#include <stdio.h>

void observer_set_transfers(const struct observer_set *set, const struct transfer *transfers,
                            size_t count)
{
    if (!set->calls)
        return;
    observer_set_flush(set);
    observer_set_post(set, &(struct news){ NULL, count, sizeof(void *), NEWS_TRANSFERS },
                      &transfers);
}

void outbox_take_thread(struct outbox *outbox, uint32_t thread, struct thread_taking taking)
{
    if (!calls_of(outbox))
        return;
    observer_set_flush(outbox->set);
    if (thread != outbox->thread) {
        observer_set_catch_up(outbox->set);
        outbox->thread = thread;
    }
    observer_set_post(outbox->set, &(struct news){ outbox, 0, sizeof taking, NEWS_TAKE_THREAD },
                      &taking);
}

void outbox_signal(const struct outbox *outbox)
{
    if (calls_of(outbox))
        observer_set_post(outbox->set, &(struct news){ outbox, 0, 0, NEWS_SIGNAL }, "");
}

void outbox_wait(const struct outbox *outbox, uint32_t other, uint64_t signals)
{
    if (calls_of(outbox))
        observer_set_post(outbox->set, &(struct news){ outbox, other, sizeof signals, NEWS_WAIT },
                          &signals);
}

size_t outbox_callers(const struct outbox *outbox, uint64_t pc, uint64_t *addresses, size_t room)
{
    struct call_follower *calls = calls_of(outbox);

    if (!calls)
        return 0;
    observer_set_catch_up(outbox->set);
    return calls->list_callers(calls, outbox, pc, addresses, room);
}

const char *outbox_callers_text(const struct outbox *outbox, uint64_t pc, struct callers_text *room)
{
    uint64_t addresses[MOST_STORED_CALLERS];
    size_t count = outbox_callers(outbox, pc, addresses, ARRAY_LEN(addresses));
    char *end = room->text;

    if (!calls_of(outbox) || !pc)
        return NULL;
    *end++ = '[';
    for (size_t i = 0; i < count; i++)
        end += sprintf(end, "%s%" PRIu64, i ? "," : "", addresses[i]);
    *end++ = ']';
    *end = '\0';
    return room->text;
}
