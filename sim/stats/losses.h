/* Why a dispatch slot stayed empty: the leaves of the top-down tree. docs/topdown.md has the rules.
 */
#ifndef PMUSIM_STATS_LOSSES_H
#define PMUSIM_STATS_LOSSES_H

/* Each row is X(extra, statistic, category, words), and hands `extra` on as it is. */
/* clang-format off */
#define COMMON_LOSSES(X, extra)                                                                    \
    X(extra, lost_speculation, "bad_speculation",      "mispredicted branches and flushes")        \
    X(extra, lost_bandwidth,   "front_end.bandwidth",  "decoding and taken branches")              \
    X(extra, lost_dependences, "back_end.dependences", "chains of dependent instructions")         \
    X(extra, lost_ports,       "back_end.ports",       "busy execution ports")                     \
    X(extra, lost_l1d,         "back_end.l1d",         "loads that hit the L1D")                   \
    X(extra, lost_stores,      "back_end.stores",      "waits for stores")

#define LOSSES(X, extra) COMMON_LOSSES(X, extra)                                                   \
    X(extra, lost_l1i,         "front_end.l1i",        "code that missed the L1I")                 \
    X(extra, lost_itlb,        "front_end.itlb",       "code that missed the ITLB")                \
    X(extra, lost_divider,     "back_end.divider",     "divides and roots")                        \
    X(extra, lost_serialising, "back_end.serialising", "fences, locks and slow instructions")      \
    X(extra, lost_dtlb,        "back_end.dtlb",        "DTLB misses and page walks")               \
    X(extra, lost_l2,          "back_end.l2",          "waits for the L2")                         \
    X(extra, lost_l3,          "back_end.l3",          "waits for the L3")                         \
    X(extra, lost_other_cores, "back_end.other_cores", "waits for other cores")                    \
    X(extra, lost_dram,        "back_end.dram",        "waits for DRAM")
/* clang-format on */

#define LOSS_NAME(X, name, category, words) X(name)
#define LOSS_STAT(X, name, category, words) \
    X(name, "slots", TIMING, "Dispatch slots lost to " words)

#define X(name) SLOT_##name,
enum loss { LOSSES(LOSS_NAME, X) LOSS_COUNT };
#undef X

enum { COMMON_LOSS_COUNT = SLOT_lost_stores + 1 };

#endif
