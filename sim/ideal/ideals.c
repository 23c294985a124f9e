#include "ideal/ideals.h"

#include "trace/heap_log.h"
#include "trace/relocation.h"

#include <stdlib.h>
#include <string.h>

#define X(name) #name,
static const char *const kind_names[] = { IDEAL_KINDS(X) };
#undef X

static const char heap_prefix[] = "heap:";

enum { ANY_OWNER = 1 << IDEAL_KIND_COUNT }; /* so that no block has NO_OWNER */

/* clang-format off */
DEFINE_TABLE(whatif, "What `pmusim whatif` tried on the run, the greatest gain first", 1,
    { "rank",     VALUE_INTEGER, "From 1" },
    { "ideal",    VALUE_TEXT,    "As --ideal takes it" },
    { "kind",     VALUE_TEXT,    "memory, tlb, branches, fetch or sharing" },
    { "place",    VALUE_TEXT,    "The function, line or variable; NULL for everywhere" },
    { "module",   VALUE_TEXT,    "As in `profile`, or NULL" },
    { "function", VALUE_TEXT,    "That of the place, or NULL" },
    { "file",     VALUE_TEXT,    "That of a line, or of the line that allocated; else NULL" },
    { "line",     VALUE_INTEGER, "From 1" },
    { "cycles",   VALUE_INTEGER, "Elapsed in the replay with that --ideal" },
    { "saved",    VALUE_INTEGER, "The run's own cycles less those; it may be negative" },
    { "sentence", VALUE_TEXT,    "What was supposed, in plain words" });
/* clang-format on */

static enum status parse_kind(const char *text, size_t length, enum ideal_kind *kind,
                              struct error *error)
{
    for (*kind = 0; *kind < IDEAL_KIND_COUNT; ++*kind)
        if (strlen(kind_names[*kind]) == length && !strncmp(kind_names[*kind], text, length))
            return STATUS_OK;
    (void)bad_input(error, "--ideal %s: '%.*s' is no kind of cost; use one of", text, (int)length,
                    text);
    for (size_t i = 0; i < IDEAL_KIND_COUNT; i++)
        error_append(error, "%s %s", i ? "," : "", kind_names[i]);
    return STATUS_BAD_INPUT;
}

enum status ideal_parse(const char *text, struct ideal *ideal, struct error *error)
{
    const char *at = strchrnul(text, '@'), *colon;

    *ideal = (struct ideal){ .text = text };
    TRY(parse_kind(text, (size_t)(at - text), &ideal->kind, error));
    if (!*at)
        return STATUS_OK;
    ideal->place = at + 1;
    ideal->is_allocation = !strncmp(ideal->place, heap_prefix, strlen(heap_prefix)) &&
                           ideal->place[strlen(heap_prefix)] != ':'; /* a C++ namespace */
    ideal->place += ideal->is_allocation ? strlen(heap_prefix) : 0;
    if (!*ideal->place)
        return bad_input(error,
                         "--ideal %s: the place is missing; give a function, FILE:LINE, a "
                         "variable or heap:FILE:LINE",
                         text);
    if (ideal->is_allocation && (ideal->kind == IDEAL_branches || ideal->kind == IDEAL_fetch))
        return bad_input(error, "--ideal %s: %s is a cost of code, so give a function or FILE:LINE",
                         text, kind_names[ideal->kind]);
    colon = strrchr(ideal->place, ':');
    if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")]) {
        ideal->file_length = (size_t)(colon - ideal->place);
        ideal->line = strtoull(colon + 1, NULL, 10);
    }
    return STATUS_OK;
}

static bool has_address(const struct ranges *ranges, uint64_t address)
{
    return ranges_find(ranges, address, address + 1);
}

/* A fetch is for a whole line, whichever of its instructions are wanted. */
static bool holds(const struct ideal_places *places, enum ideal_kind kind, uint64_t pc,
                  uint64_t data)
{
    const struct ideals *self = CONTAINER_OF(places, struct ideals, places);
    const struct ideal_ranges *ranges = &self->ranges[kind];

    if (self->everywhere & bit(kind))
        return true;
    if (kind == IDEAL_fetch)
        return ranges_find(&ranges->code, pc & ~self->line_mask, (pc | self->line_mask) + 1);
    return has_address(&ranges->code, pc) || has_address(&ranges->variables, data) ||
           ((self->of_allocations & bit(kind)) &&
            (block_map_find(&self->blocks, data).owner & bit(kind)));
}

/* The kinds whose places are among the calls that led to an allocation. */
static uint32_t kinds_of_origin(const struct ideals *self, uint64_t process, uint64_t number)
{
    const struct trace *trace = self->traces[process];
    const struct heap_origin origin = trace_heap_origin(trace, number);
    uint32_t kinds = 0;

    FOR_EACH_BIT (kind, self->of_allocations)
        for (size_t i = 0; i < origin.count; i++)
            if (has_address(
                    &self->ranges[kind].allocating_code,
                    tagged_address(process, trace_moved_address(trace, origin.returns[i] - 1))))
                kinds |= (uint32_t)bit(kind);
    return kinds;
}

static void on_heap(struct observer *observer, const struct outbox *outbox, uint32_t thread,
                    const struct heap_event *event)
{
    struct ideals *self = CONTAINER_OF(observer, struct ideals, observer);
    bool has_origin = event->change == HEAP_ALLOCATE || event->change == HEAP_MAP;
    struct heap_event tagged = *event;

    (void)thread;
    tagged.address = tagged_address(outbox->process, event->address);
    tagged.size = min_u64(event->size, bit(ADDRESS_BITS) - tagged_address(0, event->address));
    block_map_apply(&self->blocks, &tagged,
                    ANY_OWNER |
                        (has_origin ? kinds_of_origin(self, outbox->process, event->origin) : 0));
    self->pool->exhausted |= self->blocks.exhausted;
}

enum status ideals_start(struct ideals *self, const char *const *texts, size_t count,
                         struct trace *const *traces, size_t trace_count,
                         const struct settings *settings, struct pool *pool, struct error *error)
{
    self->places.holds = holds;
    self->observer.on_heap = on_heap;
    self->traces = traces;
    self->pool = pool;
    self->line_mask = settings->machine.line - 1;
    for (size_t i = 0; i < count; i++) {
        struct ideal ideal;

        TRY(ideal_parse(texts[i], &ideal, error));
        self->places.kinds |= (unsigned)bit(ideal.kind);
        self->everywhere |= ideal.place ? 0 : (unsigned)bit(ideal.kind);
        self->of_allocations |= ideal.is_allocation ? (unsigned)bit(ideal.kind) : 0;
        if (ideal.place && ideal_find(&ideal, &self->ranges[ideal.kind], traces, trace_count,
                                      settings->profile.system_lines, error) != STATUS_OK)
            return error_locate(error, "--ideal %s", ideal.text);
    }
    return STATUS_OK;
}

struct ideal_core *ideals_for_core(const struct ideals *self, const struct settings *settings,
                                   const struct page_map *pages)
{
    struct ideal_core *core = POOL_NEW(self->pool, struct ideal_core, 1);

    if (core) {
        core->places = &self->places;
        core->pages = *pages;
        core->data_lines = settings->l1d_cache.size / settings->machine.line;
        core->code_lines = settings->l1i_cache.size / settings->machine.line;
    }
    return core;
}

void ideals_free(struct ideals *self)
{
    for (size_t kind = 0; kind < IDEAL_KIND_COUNT; kind++) {
        free(self->ranges[kind].code.list.items);
        free(self->ranges[kind].variables.list.items);
        free(self->ranges[kind].allocating_code.list.items);
    }
    block_map_free(&self->blocks);
}
