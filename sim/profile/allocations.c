/* Names who allocated what, and stores `allocations` and `allocation_accesses`. */
#include "base/text.h"
#include "profile/profile.h"
#include "profile/tables.h"
#include "symbols/block_type.h"
#include "symbols/own_code.h"
#include "trace/heap_log.h"
#include "trace/relocation.h"

#include <stdlib.h>
#include <string.h>

/* An access is stored, and a type is looked for, if it has one in so many of some count. */
enum { STORED_SHARE = 1000 };

#define X(name) #name,
static const char *const count_names[HEAP_COUNT] = { HEAP_COUNTS(X) };
static const char *const kind_names[] = { OWNER_KINDS(X) };
#undef X

/* The owners that have one line. */
struct allocation {
    struct owner *owner; /* one of them */
    struct place site;
    uint64_t number, blocks, bytes, counts[HEAP_COUNT];
};

/* What is known of one owner besides. */
struct owner_notes {
    uint64_t counts[HEAP_COUNT];
    struct block_type type;
    bool has_looked; /* for its type */
};

struct access_row {
    const struct allocation *allocation;
    struct place place;
    const char *type, *field;
    uint64_t offset, stride, counts[HEAP_COUNT];
};

struct allocations {
    struct type_finder finder;
    struct owner_notes *notes;
    uint64_t totals[HEAP_COUNT], wanted;
};

static struct heap_origin origin_of(const struct profile *profile, const struct owner *owner)
{
    return has_origin(owner) ? trace_heap_origin(profile->traces[owner->process], owner->number)
                             : (struct heap_origin){ 0 };
}

/* The last byte of the call, or 0 beyond the outermost. */
static uint64_t key_of_call(const struct profile *profile, const struct owner *owner, size_t depth)
{
    const struct heap_origin origin = origin_of(profile, owner);
    const uint64_t pc = depth < origin.count ? origin.returns[depth] - 1 : 0;

    return tagged_address(owner->process, trace_moved_address(profile->traces[owner->process], pc));
}

void allocations_gather(struct profile *profile)
{
    const struct heap *heap = &profile->heap;

    heap_settle(profile);
    for (size_t i = 0; i < heap->owners.count; i++)
        for (size_t depth = 0; depth < origin_of(profile, &heap->owners.items[i]).count; depth++)
            (void)sites_at(&profile->sites, key_of_call(profile, &heap->owners.items[i], depth));
}

/* Such as xmalloc, my_realloc, arena_alloc or a replaced operator new. */
static bool is_wrapper(const char *function)
{
    static const char *const words[] = { "malloc", "calloc", "realloc", "operator new" };
    const size_t length = strcspn(function, "( "), ending = strlen("alloc");

    for (size_t i = 0; i < ARRAY_LEN(words); i++) {
        const char *found = strcasestr(function, words[i]);

        if (found && found < function + strcspn(function, "(<"))
            return true;
    }
    return length >= ending && !strncasecmp(function + length - ending, "alloc", ending);
}

/* With no more than a row needs. */
static struct place bare_place(const struct place *place)
{
    return (struct place){ .module = place->module,
                           .function = place->function,
                           .file = place->file,
                           .line = place->line,
                           .offset = place->has_offset ? place->offset : 0,
                           .has_offset = place->has_offset,
                           .stale_source = place->stale_source };
}

/* Moves out through the inline chain to a frame that is the user's, and no wrapper. */
static bool find_own_call(struct place *place)
{
    for (;;) {
        const struct own_line own = place_own_line(place);
        const struct source_frame *outer = place->outer;

        if (own.function && !own.is_folded && !is_wrapper(own.function))
            return true;
        if (!outer)
            return false;
        place->function = outer->function;
        place->file = outer->file;
        place->line = outer->line;
        place->stale_source = outer->stale_source;
        place->outer = outer->outer;
    }
}

/* How much a call that is not the user's own line says about an allocation. */
static unsigned worth_of(const struct place *call)
{
    enum { NO_WRAPPER = 1, NO_RUNTIME = 2, NO_SYSTEM_MODULE = 4 };
    const bool wraps =
        call->function && (is_wrapper(call->function) || !strcmp(call->function, "mmap"));

    return (wraps ? 0 : NO_WRAPPER) +
           (call->module && is_runtime_module(call->module) ? 0 : NO_RUNTIME) +
           (call->module && is_system_module(call->module) ? 0 : NO_SYSTEM_MODULE);
}

/* Failing the user's own line, it is the first of the calls that say most. */
static struct place site_of(const struct profile *profile, const struct owner *owner, size_t *depth)
{
    const size_t count = origin_of(profile, owner).count;
    const struct place *fallback = NULL;

    for (*depth = 0; *depth < count; ++*depth) {
        const struct place *call = profile_place(profile, key_of_call(profile, owner, *depth));
        struct place own = *call;

        if (find_own_call(&own))
            return bare_place(&own);
        if (!fallback || worth_of(call) > worth_of(fallback))
            fallback = call;
    }
    return fallback ? bare_place(fallback) : (struct place){ 0 };
}

static struct block_type type_of(struct profile *profile, uint32_t number)
{
    const struct owner *owner = &profile->heap.owners.items[number];
    struct owner_notes *notes = &profile->allocations->notes[number];
    const size_t count = origin_of(profile, owner).count;
    size_t own_depth;
    struct place site;

    if (notes->has_looked)
        return notes->type;
    site = site_of(profile, owner, &own_depth);
    for (size_t depth = 0; !notes->type.size && depth <= own_depth && depth < count; depth++)
        notes->type = block_type_at(
            &profile->allocations->finder,
            &(struct allocating_call){ profile->traces[owner->process],
                                       profile_place(profile, key_of_call(profile, owner, depth)),
                                       depth == own_depth ? site.line : 0, owner->unit });
    notes->has_looked = true;
    return notes->type;
}

static int by_site(const void *left, const void *right)
{
    const struct allocation *a = left, *b = right;
    int order = compare_u64(a->owner->kind, b->owner->kind);

    if (!order && a->owner->kind == OWNER_stack)
        order = a->owner->process != b->owner->process
                    ? compare_u64(a->owner->process, b->owner->process)
                    : compare_u64(a->owner->number, b->owner->number);
    return order ? order : compare_places(&a->site, &b->site);
}

static void add_counts(uint64_t *sums, const uint64_t *counts)
{
    for (unsigned count = 0; count < HEAP_COUNT; count++)
        sums[count] += counts[count];
}

static bool has_weight(const struct allocations *self, const uint64_t *counts, uint64_t share)
{
    for (unsigned count = 0; count < HEAP_COUNT; count++)
        if (counts[count] > self->totals[count] / share)
            return true;
    return false;
}

/* Ends the row with each name and value in turn. */
static void store_counts(const struct profile *profile, const struct table *table,
                         struct value *row, const uint64_t *counts, bool keeps_first)
{
    FOR_EACH_BIT (count, profile->allocations->wanted) {
        row[table->column_count - 2] = text_value(count_names[count]);
        row[table->column_count - 1] = integer_value(counts[count]);
        if (counts[count] || (keeps_first && !count))
            profile->sink->add_row(profile->sink, table, row);
    }
}

#define SITE_VALUES(place)                                                                 \
    text_value((place)->module), text_value((place)->function), text_value((place)->file), \
        integer_or_null((place)->line, (place)->line),                                     \
        integer_or_null((place)->has_offset, (place)->offset)

static void store_allocation(struct profile *profile, const struct allocation *allocation)
{
    const struct owner *owner = allocation->owner;
    const bool has_blocks = has_origin(owner);
    struct value row[] = { integer_value(allocation->number),
                           text_value(kind_names[owner->kind]),
                           SITE_VALUES(&allocation->site),
                           integer_or_null(owner->kind == OWNER_stack, owner->number),
                           integer_or_null(has_blocks, allocation->blocks),
                           integer_or_null(has_blocks, allocation->bytes),
                           { 0 },
                           { 0 } };

    store_counts(profile, &allocations_table, row, allocation->counts, true);
    if (has_weight(profile->allocations, allocation->counts, QUOTED_SHARE))
        profile_quote(profile, &allocation->site);
}

/* They are numbered in order of their names, which does not depend on what missed. */
static void store_allocations(struct profile *profile, struct allocation *all)
{
    const size_t count = profile->heap.owners.count;
    struct allocation *merged = NULL;

    for (size_t i = 0, depth; i < count; i++) {
        all[i].owner = &profile->heap.owners.items[i];
        all[i].site = site_of(profile, all[i].owner, &depth);
    }
    qsort(all, count, sizeof *all, by_site);
    for (struct allocation *each = all; each < all + count; each++) {
        struct owner *owner = each->owner;

        if (!merged || by_site(merged, each)) {
            each->number = merged ? merged->number + 1 : 0;
            merged = each;
        }
        owner->allocation = merged;
        merged->blocks += owner->blocks;
        merged->bytes += owner->bytes;
        add_counts(merged->counts,
                   profile->allocations->notes[owner - profile->heap.owners.items].counts);
    }
    for (const struct allocation *each = all; each < all + count; each++)
        if (each->owner->allocation == each)
            store_allocation(profile, each);
}

/* The user's own line that led to the access, or else the instruction's place. */
static struct place place_of_use(const struct profile *profile, const struct heap_use *use)
{
    const struct place *place = profile_place(profile, use->pc);
    struct own_line own = place ? place_own_line(place) : (struct own_line){ 0 };

    if (!own.function && profile->stacks)
        own = callers_own_line(profile, use->context);
    if (!own.function)
        return place ? bare_place(place) : (struct place){ 0 };
    return (struct place){
        .module = own.module, .function = own.function, .file = own.file, .line = own.line
    };
}

static struct access_row describe_use(struct profile *profile, const struct heap_use *use)
{
    const struct allocations *self = profile->allocations;
    const struct block_type type = has_weight(self, self->notes[use->owner].counts, STORED_SHARE)
                                       ? type_of(profile, use->owner)
                                       : (struct block_type){ 0 };
    struct access_row row = { profile->heap.owners.items[use->owner].allocation,
                              place_of_use(profile, use), type.name, .stride = use->stride };

    if (type.name && use->stride % type.size == 0) {
        row.stride = use->stride ? type.size : 0;
        row.field = block_type_field(&self->finder, type, use->offset % type.size);
    }
    row.offset = row.stride ? use->offset % row.stride : use->offset;
    add_counts(row.counts, use->counts);
    return row;
}

static int by_access(const void *left, const void *right)
{
    const struct access_row *a = left, *b = right;
    int order = compare_u64(a->allocation->number, b->allocation->number);

    if (!order)
        order = compare_places(&a->place, &b->place);
    if (!order)
        order = compare_u64(a->offset, b->offset);
    if (!order)
        order = compare_u64(a->stride, b->stride);
    return order ? order : strcmp(a->type ? a->type : "", b->type ? b->type : "");
}

static void store_accesses(struct profile *profile, struct access_row *rows)
{
    size_t count = 0;

    for (size_t i = 0; i < profile->heap.uses.count; i++)
        if (has_origin(&profile->heap.owners.items[profile->heap.uses.items[i].owner]))
            rows[count++] = describe_use(profile, &profile->heap.uses.items[i]);
    qsort(rows, count, sizeof *rows, by_access);
    for (struct access_row *row = rows; row < rows + count; row++) {
        struct value values[] = { integer_value(row->allocation->number),
                                  SITE_VALUES(&row->place),
                                  integer_value(row->offset),
                                  integer_value(row->stride),
                                  text_value(row->type),
                                  text_value(row->field),
                                  { 0 },
                                  { 0 } };

        if (row + 1 < rows + count && !by_access(row, row + 1))
            add_counts(row[1].counts, row->counts);
        else if (has_weight(profile->allocations, row->counts, STORED_SHARE))
            store_counts(profile, &allocation_accesses_table, values, row->counts, false);
    }
}

void allocations_store(struct profile *profile, uint64_t wanted)
{
    const struct heap *heap = &profile->heap;
    struct pool *pool = profile->pool;
    struct allocations *self = heap->owners.count ? POOL_NEW(pool, struct allocations, 1) : NULL;
    struct allocation *all;
    struct access_row *rows;

    if (!self)
        return;
    self->finder.pool = pool;
    self->notes = POOL_NEW(pool, struct owner_notes, heap->owners.count);
    all = POOL_NEW(pool, struct allocation, heap->owners.count);
    rows = POOL_NEW(pool, struct access_row, heap->uses.count + 1);
    if (!self->notes || !all || !rows)
        return;
    profile->allocations = self;
    for (unsigned count = 0; count < HEAP_COUNT; count++)
        if (count == HEAP_transfers || wanted & bit(site_count_named(count_names[count])))
            self->wanted |= bit(count);
    for (size_t i = 0; i < heap->uses.count; i++) {
        add_counts(self->notes[heap->uses.items[i].owner].counts, heap->uses.items[i].counts);
        add_counts(self->totals, heap->uses.items[i].counts);
    }
    store_allocations(profile, all);
    store_accesses(profile, rows);
}

struct block_name allocations_name_byte(struct profile *profile, struct block_byte byte)
{
    const struct owner *owner;
    struct block_type type;

    if (!profile->allocations || byte.owner == NO_OWNER)
        return (struct block_name){ 0 };
    owner = &profile->heap.owners.items[byte.owner];
    type = type_of(profile, byte.owner);
    return (struct block_name){
        integer_value(owner->allocation->number),
        integer_or_null(owner->kind != OWNER_stack, byte.offset),
        text_value(type.name ? block_type_field(&profile->allocations->finder, type,
                                                byte.offset % type.size)
                             : NULL),
    };
}

void allocations_close(struct profile *profile)
{
    if (profile->allocations)
        type_finder_close(&profile->allocations->finder);
    heap_free(&profile->heap);
}
