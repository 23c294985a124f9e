#include "profile/profiler.h"

#include "profile/lookups.h"
#include "profile/miss_history.h"

/* The hits that are looked at after a line has come from another core. */
enum { WATCHED_HITS = 8 };

static const struct {
    enum site_count count;
    unsigned stat;
} stalls[] = {
    { SITE_cycles_front_end, STAT_cycles_front_end },
    { SITE_cycles_bad_speculation, STAT_cycles_bad_speculation },
    { SITE_cycles_core, STAT_cycles_core },
    { SITE_cycles_l2, STAT_cycles_l2 },
    { SITE_cycles_other_module, STAT_cycles_other_module },
    { SITE_cycles_dram, STAT_cycles_dram },
};

void profiler_init(struct profiler *profiler, const struct monitor *monitor, struct uplink *uplink)
{
    struct profile *profile = monitor->observatory->profile;

    if (!profile)
        return;
    *profiler = (struct profiler){ .profile = profile, .monitor = monitor, .uplink = uplink };
    profiler->hot_mask = profile->sites.hot_per_process - 1;
    profiler->contention = POOL_NEW(profile->pool, struct contention, 1);
    if (profile->settings.miss_kinds)
        profiler->history = miss_history_new(profile->l1d_lines, profile->pool);
    profile->profilers[uplink->core] = uplink->profiler = profiler;
}

void profiler_give_stalls(struct profiler *profiler, uint64_t pc, uint64_t branch_pc)
{
    const uint64_t *stats = profiler->monitor->stats;

    for (size_t i = 0; i < ARRAY_LEN(stalls); i++) {
        enum site_count count = stalls[i].count;
        uint64_t cycles = stats[stalls[i].stat] - profiler->cycles[count];
        uint64_t blamed = count == SITE_cycles_bad_speculation ? branch_pc : pc;

        if (!cycles)
            continue;
        profiler->cycles[count] += cycles;
        if (profiler->sites)
            sites_at(profiler->sites, tagged_address(profiler->process, blamed))->counts[count] +=
                cycles;
    }
    profiler->stalled = stalled_cycles(stats);
}

void profiler_update(struct profiler *profiler, uint64_t process, uint64_t last_pc)
{
    if (!profiler->profile)
        return;
    profiler_give_stalls(profiler, last_pc, last_pc);
    profiler->process = process;
    profiler->sites = monitor_is_measuring(profiler->monitor) ? &profiler->profile->sites : NULL;
    profiler->hot =
        profiler->sites ? profiler->sites->hot + process * (profiler->hot_mask + 1) : NULL;
}

void profiler_note_instructions(struct profiler *profiler, uint64_t pc, uint64_t count)
{
    if (profiler->sites)
        sites_at(profiler->sites, tagged_address(profiler->process, pc))
            ->counts[SITE_instructions] += count;
}

void profiler_note_misprediction(struct profiler *profiler, uint64_t pc)
{
    profiler_count_code(profiler, pc, SITE_branch_misses);
}

void profiler_note_walk(struct profiler *profiler, enum port port, uint64_t address, uint64_t pc)
{
    struct profile *profile = profiler->profile;

    profiler_count_code(profiler, pc, port == PORT_CODE_WALK ? SITE_itlb_misses : SITE_dtlb_misses);
    if (profiler->sites && port == PORT_DATA_WALK)
        variable_count(variables_at(&profile->variables, address), SITE_dtlb_misses, profile->pool);
}

uint8_t profiler_follow_line(struct profiler *profiler, const struct access *access, bool write,
                             unsigned outcome, uint8_t watch)
{
    uint64_t line = access->address >> profiler->profile->line_shift;
    bool missed = outcome == STAT_l1_misses, was_lost, is_transfer;

    was_lost = missed && contention_take_back(profiler->contention, line);
    is_transfer = was_lost || outcome == STAT_l1_upgrades;
    if (UNLIKELY(profiler->history)) {
        enum site_count kind = miss_history_use(profiler->history, line, profiler->profile->pool);

        if (missed)
            profiler_count_data(profiler, access, was_lost ? SITE_l1d_coherence_misses : kind);
    }

    /* A watch of 1 only keeps the history up to date. */
    if (is_transfer)
        watch = WATCHED_HITS + 2;
    if (watch <= 1)
        return profiler->history != NULL;
    if (profiler->sites)
        contention_note(profiler->contention,
                        &(struct line_use){ .address = access->address,
                                            .key = tagged_address(profiler->process, access->pc),
                                            .thread = profiler->uplink->thread,
                                            .size = access->size,
                                            .write = write },
                        is_transfer);
    return watch > 2 ? watch - 1 : profiler->history != NULL;
}

uint8_t profiler_note_prefetch(struct profiler *profiler, uint64_t line)
{
    (void)contention_take_back(profiler->contention, line);
    return profiler->history != NULL;
}

void profiler_note_loss(struct profiler *profiler, uint64_t line)
{
    contention_note_loss(profiler->contention, line);
    if (profiler->history)
        miss_history_forget(profiler->history, line);
}
