#include "stats/calls.h"

#include <inttypes.h>
#include <stdio.h>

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
