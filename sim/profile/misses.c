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

ALWAYS_INLINE void count_code(struct profile *profile, uint64_t process, uint64_t pc,
                              enum site_count count, uint64_t weight)
{
    sites_at(&profile->sites, tagged_address(process, pc))->counts[count] += weight;
}

ALWAYS_INLINE void count_data(struct profile *profile, uint64_t process, uint64_t pc,
                              uint64_t physical, enum site_count count, uint64_t weight)
{
    count_code(profile, process, pc, count, weight);
    variable_count(variables_at_physical(&profile->variables, &profile->pages, physical), count,
                   weight, profile->pool);
}

/* An L2 serves many processes, so its misses take theirs from the address. */
ALWAYS_INLINE void count_miss(struct profile *profile, uint64_t process,
                              const struct miss_record *miss, uint64_t weight)
{
    switch (__builtin_expect(miss->kind, MISS_L1D)) {
    case MISS_L1D:
        count_data(profile, process, miss->pc, miss->address, SITE_l1d_misses, weight);
        break;
    case MISS_L1I:
        count_code(profile, process, miss->pc, SITE_l1i_misses, weight);
        break;
    case MISS_DTLB:
        count_code(profile, process, miss->pc, SITE_dtlb_misses, weight);
        variable_count(variables_at(&profile->variables, miss->address), SITE_dtlb_misses, weight,
                       profile->pool);
        break;
    case MISS_ITLB:
        count_code(profile, process, miss->pc, SITE_itlb_misses, weight);
        break;
    case MISS_L2_DATA:
        count_data(profile, miss->address >> PROCESS_SHIFT, miss->pc, miss->address, SITE_l2_misses,
                   weight);
        break;
    case MISS_L2_OTHER:
        count_code(profile, miss->address >> PROCESS_SHIFT, miss->pc, SITE_l2_misses, weight);
        variable_count(&profile->variables.elsewhere, SITE_l2_misses, weight, profile->pool);
        break;
    case MISS_BRANCH:
        count_code(profile, process, miss->pc, SITE_branch_misses, weight);
        break;
    }
}

static void on_misses(struct observer *self, const struct outbox *outbox,
                      const struct miss_record *misses, size_t count, uint64_t weight)
{
    struct profile *profile = profile_of(self);
    uint64_t process = outbox->process;

    for (size_t i = 0; sites_are_many(&profile->sites) && i < count; i++)
        sites_prefetch(&profile->sites, tagged_address(process, misses[i].pc), SITE_l1i_misses);
    for (const struct miss_record *miss = misses; miss < misses + count; miss++)
        count_miss(profile, process, miss, weight);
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
        count_data(profile, outbox->process, lookup->pc, lookup->address,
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
