/* Counts misses by instruction and by variable, and follows the lines that cores fight over. */
#include "profile/profile.h"

/*
 * A line's `watch`. Above WATCH_FOR_HISTORY it counts down the look-ups that are noted after the
 * line has come from another core: the one that brought it, and WATCHED_HITS more.
 */
enum {
    WATCH_FOR_HISTORY = 1, /* only keeps the miss history up to date */
    WATCHED_HITS = 8,
    WATCH_AFTER_TRANSFER = WATCH_FOR_HISTORY + 1 + WATCHED_HITS,
};

/* An L2 serves many processes, so its misses take theirs from the address. */
static inline uint64_t key_of(uint64_t process, const struct miss_record *miss)
{
    bool is_of_l2 = miss->kind == MISS_L2_DATA || miss->kind == MISS_L2_OTHER;

    return tagged_address(is_of_l2 ? miss->address >> PROCESS_SHIFT : process, miss->pc);
}

/* NULL if no variable counts it. */
ALWAYS_INLINE struct variable *variable_of(struct profile *profile, const struct miss_record *miss)
{
    if (miss->kind == MISS_L1D || miss->kind == MISS_L2_DATA)
        return variables_at_physical(&profile->variables, &profile->pages, miss->address);
    if (UNLIKELY(miss->kind == MISS_DTLB))
        return variables_at(&profile->variables, miss->address);
    return miss->kind == MISS_L2_OTHER ? &profile->variables.elsewhere : NULL;
}

ALWAYS_INLINE void count_miss(struct profile *profile, uint64_t process,
                              const struct miss_record *miss, enum site_count count,
                              uint64_t weight)
{
    struct variable *variable = variable_of(profile, miss);

    if (variable)
        variable_count(variable, count, weight, profile->pool);
    sites_at(&profile->sites, key_of(process, miss))->counts[count] += weight;
}

static void on_misses(struct observer *self, const struct outbox *outbox,
                      const struct miss_record *misses, size_t count, uint64_t weight)
{
    struct profile *profile = profile_of(self);
    const struct miss_record *miss, *end = misses + count;
    uint64_t process = outbox->process;

    for (miss = misses; sites_are_many(&profile->sites) && miss < end; miss++)
        sites_prefetch(&profile->sites, key_of(process, miss), site_count_of_miss[miss->kind]);
    for (miss = misses; miss < end; miss++)
        count_miss(profile, process, miss, site_count_of_miss[miss->kind], weight);
}

static void classify(struct profile *profile, const struct outbox *outbox,
                     struct miss_history *history, const struct line_note *note)
{
    const struct line_lookup *lookup = &note->lookup;
    uint64_t line = lookup->address >> profile->line_shift;
    enum site_count kind;

    if (note->is_loss) {
        miss_history_forget(history, line);
        return;
    }
    kind = miss_history_use(history, line, profile->pool);
    if (lookup->missed && outbox->measuring)
        count_miss(profile, outbox->process,
                   &(struct miss_record){ lookup->pc, lookup->address, .kind = MISS_L1D },
                   note->was_lost ? SITE_l1d_coherence_misses : kind, 1);
}

static void on_line(struct observer *self, const struct outbox *outbox,
                    const struct line_note *note)
{
    struct profile *profile = profile_of(self);
    const struct core_lines *lines = &profile->cores[outbox->unit];
    const struct line_lookup *lookup = &note->lookup;
    bool is_transfer = note->was_lost || lookup->upgraded;

    if (UNLIKELY(lines->history))
        classify(profile, outbox, lines->history, note);
    if (note->is_contended && outbox->measuring)
        contention_note(
            lines->contention,
            &(struct line_use){ .address = lookup->address,
                                .key = tagged_address(outbox->process, lookup->pc),
                                .byte = heap_note_contention(profile, outbox, note, is_transfer),
                                .thread = lookup->thread,
                                .size = lookup->size,
                                .write = lookup->write },
            is_transfer);
}

static struct profile *profile_following(struct line_follower *follower)
{
    return CONTAINER_OF(follower, struct profile, follower);
}

static uint8_t resting_watch(const struct core_lines *lines)
{
    return lines->history ? WATCH_FOR_HISTORY : 0;
}

static uint8_t on_lookup(struct line_follower *self, const struct outbox *outbox,
                         const struct line_lookup *lookup, uint8_t watch)
{
    struct profile *profile = profile_following(self);
    const struct core_lines *lines = &profile->cores[outbox->unit];
    uint64_t line = lookup->address >> profile->line_shift;
    bool was_lost = lookup->missed && contention_take_back(lines->contention, line);

    if (was_lost || lookup->upgraded)
        watch = WATCH_AFTER_TRANSFER;
    if (lines->history || (watch > WATCH_FOR_HISTORY && outbox->measuring))
        outbox_note_line(outbox, &(struct line_note){ .lookup = *lookup,
                                                      .position = outbox->position,
                                                      .was_lost = was_lost,
                                                      .is_contended = watch > WATCH_FOR_HISTORY });
    return watch > WATCH_FOR_HISTORY + 1 ? watch - 1 : resting_watch(lines);
}

static uint8_t on_prefetch(struct line_follower *self, const struct outbox *outbox, uint64_t line)
{
    const struct core_lines *lines = &profile_following(self)->cores[outbox->unit];

    (void)contention_take_back(lines->contention, line);
    return resting_watch(lines);
}

static void on_loss(struct line_follower *self, const struct outbox *outbox, uint64_t line)
{
    const struct profile *profile = profile_following(self);
    const struct core_lines *lines = &profile->cores[outbox->unit];

    contention_note_loss(lines->contention, line);
    if (lines->history)
        outbox_note_line(outbox, &(struct line_note){ .lookup.address = line << profile->line_shift,
                                                      .is_loss = true });
}

void misses_start(struct profile *profile, const struct settings *settings)
{
    profile->observer.on_misses = on_misses;
    profile->observer.on_line = on_line;
    profile->follower = (struct line_follower){ .on_lookup = on_lookup,
                                                .on_prefetch = on_prefetch,
                                                .on_loss = on_loss,
                                                .wants_every_miss = settings->profile.miss_kinds };
    for (unsigned core = 0; core < profile->core_count; core++) {
        profile->cores[core].contention = POOL_NEW(profile->pool, struct contention, 1);
        if (settings->profile.miss_kinds)
            profile->cores[core].history =
                miss_history_new(settings->l1d_cache.size / settings->machine.line, profile->pool);
    }
}
