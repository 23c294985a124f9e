/* The spelling of X2 events, and the rules for which of them can be counted together. */
#include "pmu/crayx2.h"

#include "base/nearest.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct bank_type *const kinds[] = { &crayx2_processor_bank, &crayx2_cache_bank,
                                                 &crayx2_memory_bank };

/* Names hold slashes and colons, so the text is matched against them rather than split first. */
static const struct event *find_event(const char *text, const struct bank_type **type)
{
    for (size_t kind = 0; kind < ARRAY_LEN(kinds); kind++) {
        *type = kinds[kind];
        for (unsigned i = 0; i < kinds[kind]->event_count; i++) {
            const struct event *event = &kinds[kind]->events[i];
            size_t length = strlen(event->name);

            if (!strncasecmp(text, event->name, length) && strchr("@:./", text[length]))
                return event;
        }
    }
    return NULL;
}

bool crayx2_has_event(const char *text)
{
    const struct bank_type *type;

    return find_event(text, &type) != NULL;
}

static enum status refuse_event(const char *text, struct error *error)
{
    struct event_name name;
    struct nearest nearest = { .wanted = name.text };

    snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(text, "@:."), text);
    for (size_t kind = 0; kind < ARRAY_LEN(kinds); kind++)
        for (unsigned i = 0; i < kinds[kind]->event_count; i++)
            nearest_offer(&nearest, kinds[kind]->events[i].name);
    return bad_input(
        error, "unknown event '%s'; the nearest is " CRAYX2_NAME "::%s (see pmusim list events)",
        name.text, nearest.best);
}

static enum status take_chip(struct request *request, const char **text, struct error *error)
{
    char *rest;
    unsigned long chip = strtoul(*text + 1, &rest, 10);

    if (!request->type->chips)
        return bad_input(error, "only a memory event takes @: a process has one %s chip",
                         request->type->home == HOME_CORE ? "processor" : "cache");
    if (!isdigit((unsigned char)(*text)[1]) || chip >= request->type->chips ||
        !strchr(":./", *rest))
        return bad_input(error, "the memory chips are @0 to @%u", request->type->chips - 1);
    request->chips = (uint32_t)bit(chip);
    *text = rest;
    return STATUS_OK;
}

static enum status take_rings(struct request *request, const char *text, struct error *error)
{
    uint64_t rings = 0;

    if (text[strspn(text, ":.ukUK")])
        return bad_input(
            error, "an X2 event has no unit mask, threshold or period, so '%s' is not allowed",
            text);
    for (; *text; text++)
        rings |= REG_MAKE(SEL_USR, tolower((unsigned char)*text) == 'u') |
                 REG_MAKE(SEL_OS, tolower((unsigned char)*text) == 'k');
    if (rings & ~request->type->modifiers)
        return bad_input(error, "the cache and memory chips have no privilege filter");
    request->selector |= rings ? rings : request->type->modifiers;
    return STATUS_OK;
}

static enum status check_pair(const struct request *earlier, const struct request *request,
                              struct error *error)
{
    uint32_t counter = request_counters(request->type, request->selector);

    if (earlier->type != request->type || earlier->selector == request->selector)
        return STATUS_OK;
    if ((earlier->selector ^ request->selector) & SEL_RINGS)
        return bad_input(
            error,
            "%s and %s differ in :u or :k, but one filter serves all of a processor's counters",
            earlier->name.text, request->name.text);
    if (request_counters(earlier->type, earlier->selector) != counter)
        return STATUS_OK;
    return bad_input(error, "%s and %s both need counter %u%s, and the X2 does not multiplex",
                     earlier->name.text, request->name.text, lowest_bit(counter),
                     request->type->chips ? ", whose event all memory chips share" : "");
}

enum status crayx2_parse_event(struct requests *requests, const char *text, struct error *error)
{
    struct request request = { .group = requests->count };
    const struct event *event = find_event(text, &request.type);

    if (!event)
        return refuse_event(text, error);
    snprintf(request.name.text, sizeof request.name.text, "%s", text);
    request.selector = selector_for(event->code, 0);
    text += strlen(event->name);
    if (*text == '@')
        TRY(take_chip(&request, &text, error));
    TRY(take_rings(&request, text, error));
    for (unsigned i = 0; i < requests->count; i++) {
        const struct request *earlier = &requests->counters[i];

        /* As in libpfm, asking again is allowed, and gets the same counter. */
        if (earlier->type == request.type && earlier->selector == request.selector &&
            earlier->chips == request.chips)
            return STATUS_OK;
        TRY(check_pair(earlier, &request, error));
    }
    requests->counters[requests->count++] = request;
    return STATUS_OK;
}
