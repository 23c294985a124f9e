/* What an L1 tells the profiler of a look-up. Most misses need just two counts, made in line. */
#ifndef PMUSIM_PROFILE_LOOKUPS_H
#define PMUSIM_PROFILE_LOOKUPS_H

#include "profile/profile.h"
#include "profile/profiler.h"

/* For sharing and the kinds of miss. Returns the line's new `watch`. */
uint8_t profiler_follow_line(struct profiler *profiler, const struct access *access, bool write,
                             unsigned outcome, uint8_t watch);

ALWAYS_INLINE void profiler_count_code(struct profiler *profiler, uint64_t pc,
                                       enum site_count count)
{
    if (profiler->sites)
        sites_at(profiler->sites, tagged_address(profiler->process, pc))->counts[count]++;
}

ALWAYS_INLINE void profiler_count_data(struct profiler *profiler, const struct access *access,
                                       enum site_count count)
{
    if (profiler->sites) {
        profiler_count_code(profiler, access->pc, count);
        profile_count_variable(profiler->profile, access->address, count);
    }
}

/* `outcome` is a STAT_l1_*. Returns the line's new `watch`. */
ALWAYS_INLINE uint8_t profiler_note_lookup(struct profiler *profiler, enum port port,
                                           const struct access *access, bool write,
                                           unsigned outcome, uint8_t watch)
{
    if (port == PORT_CODE) {
        if (outcome == STAT_l1_misses)
            profiler_count_code(profiler, access->pc, SITE_l1i_misses);
        return 0;
    }
    if (outcome == STAT_l1_misses) {
        profiler_count_data(profiler, access, SITE_l1d_misses);
        if (LIKELY(!profiler->contention->any_lost && !profiler->history))
            return 0;
    }
    return profiler_follow_line(profiler, access, write, outcome, watch);
}

#endif
