/* The rows of `instruction_costs`: the hot routines, disassembled from the trace's own bytes. */
#include "base/text.h"
#include "profile/profile.h"
#include "profile/tables.h"
#include "trace/relocation.h"
#include "x86/decoder.h"

#include <string.h>

enum { LONGEST_TEXT = 256 };

struct code {
    const uint8_t *bytes; /* NULL if the trace has none */
    uint8_t length;
    bool is_listed;
};

/* Rare counts, such as system calls, would bring in all of a program's start-up. */
static bool is_hot(const struct profile *profile, const struct site *sum, const struct site *total)
{
    const uint64_t counts[SITE_COUNT] = { [SITE_cycles] = sum->counts[SITE_cycles],
                                          [SITE_instructions] = sum->counts[SITE_instructions],
                                          [SITE_l1d_misses] = sum->counts[SITE_l1d_misses],
                                          [SITE_branch_misses] = sum->counts[SITE_branch_misses] };

    return has_share(counts, total, profile->settings.offsets);
}

/* Marks whole routines, from `first` to the last of the process's places. Returns the next. */
static size_t choose_routines(const struct profile *profile, const struct site *total,
                              struct code *codes, size_t first, uint64_t process)
{
    const struct place *places = profile->places;

    while (first < profile->sites.list.count && places[first].key >> PROCESS_SHIFT == process) {
        struct routine_span span = routines_find(&profile->stacks->space.routines, process,
                                                 untagged_address(places[first].key));
        struct site sum = { 0 };
        size_t end = first;

        do
            site_add(&sum, places[end++].site);
        while (end < profile->sites.list.count && places[end].key >> PROCESS_SHIFT == process &&
               untagged_address(places[end].key) - span.start < span.size);
        for (bool is_listed = is_hot(profile, &sum, total); first < end;)
            codes[first++].is_listed = is_listed;
    }
    return first;
}

static void find_bytes(const struct profile *profile, struct code *codes, uint64_t process)
{
    struct trace_origin origin = trace_origin(profile->traces[process]);
    const struct place *end = profile->places + profile->sites.list.count;

    for (size_t i = 0; i < origin.block_count; i++) {
        const struct native_block *block = origin.blocks[i];
        uint64_t key =
            tagged_address(process, trace_moved_address(profile->traces[process], block->pc));
        const struct place *place = block->kind != BLOCK_OP ? profile_place(profile, key) : NULL;
        const uint8_t *bytes = block_code(block);

        for (unsigned n = 0; place && n < block->instruction_count; n++) {
            uint8_t length = block_lengths(block)[n];

            while (place + 1 < end && place->key < key)
                place++;
            if (place->key == key) {
                codes[place - profile->places].bytes = bytes;
                codes[place - profile->places].length = length;
            }
            key += length;
            bytes += length;
        }
    }
}

static void store_instruction(const struct profile *profile, const struct place *place,
                              const struct code *code, uint64_t wanted)
{
    char text[LONGEST_TEXT];
    bool has_text =
        code->bytes && x86_disassemble(code->bytes, code->length, place->offset, text, sizeof text);

    store_costs(profile->sink, &instruction_costs_table, place->site->counts, wanted,
                (struct value[]){ text_value(place->module), integer_value(place->offset),
                                  text_value(place->function), text_value(place->inlined_into),
                                  text_value(place->file),
                                  integer_or_null(place->line, place->line),
                                  text_value(has_text ? text : NULL) });
}

void listing_store(struct profile *profile, const struct site *total, uint64_t wanted)
{
    static const struct site none;
    size_t count = profile->sites.list.count;
    struct code *codes = profile->stacks ? POOL_NEW(profile->pool, struct code, count) : NULL;

    for (size_t process = 0, first = 0; codes && process < profile->trace_count; process++) {
        size_t end = choose_routines(profile, total, codes, first, process);

        if (end > first && !profile->sites.dropped_bits)
            find_bytes(profile, codes, process);
        first = end;
    }
    for (size_t i = 0; codes && i < count; i++)
        if (codes[i].is_listed &&
            memcmp(profile->places[i].site->counts, none.counts, sizeof none.counts) != 0)
            store_instruction(profile, &profile->places[i], &codes[i], wanted);
}
