/*
 * A stride prefetcher, after Baer and Chen, "An Effective On-Chip Preloading Scheme to Reduce Data
 * Access Penalty", Supercomputing 1991. A table holds each instruction's last line and its last
 * step. When a step repeats, the next lines along it are asked for.
 *
 *     pmusim --plugin ip_stride.so --set l1d.prefetcher=ip_stride --trace FILE
 */
#include <pmusim/plugin.h>

enum { ENTRIES, DEGREE };
enum { TRIGGERS, REFUSED };

static const struct pmusim_policy_setting settings[] = {
    { "entries", 256, 1, 65536, "Instructions that it follows", true },
    { "degree", 3, 1, 64, "Steps that it asks for ahead of each", false },
    { 0 },
};

static const struct pmusim_policy_statistic statistics[] = {
    { "triggers", "accesses", "Accesses that repeated their instruction's last step" },
    { "refused", "lines", "Prefetches that the cache had no room for, or that left the page" },
    { 0 },
};

struct entry {
    uint64_t pc, line;
    uint64_t step; /* in lines. One that goes down wraps round */
};

struct ip_stride {
    const struct pmusim_place *place;
    struct entry *table;
};

static const char *start(void *state, const struct pmusim_place *place)
{
    struct ip_stride *self = state;

    self->place = place;
    self->table = pmusim_allocate(place, place->settings[ENTRIES], sizeof *self->table);
    return self->table ? NULL : "out of memory";
}

static void run_ahead(const struct pmusim_place *place, const struct entry *entry,
                      struct pmusim_port *port)
{
    place->statistics[TRIGGERS]++;
    for (uint64_t ahead = 1; ahead <= place->settings[DEGREE]; ahead++) {
        if (!pmusim_prefetch(port, (entry->line + ahead * entry->step) * place->line_size)) {
            place->statistics[REFUSED]++;
            return;
        }
    }
}

static void observe(void *state, const struct pmusim_access *access, struct pmusim_port *port)
{
    const struct ip_stride *self = state;
    uint64_t pc = access->pc, line = access->address / self->place->line_size;
    struct entry *entry = &self->table[(pc ^ pc >> 8) & (self->place->settings[ENTRIES] - 1)];
    uint64_t step = line - entry->line, last_step = entry->step;

    if (entry->pc != pc) {
        *entry = (struct entry){ pc, line, 0 };
    } else if (step) {
        *entry = (struct entry){ pc, line, step };
        if (step == last_step)
            run_ahead(self->place, entry, port);
    }
}

static const struct pmusim_policy ip_stride = {
    .kind = PMUSIM_PREFETCHER,
    .name = "ip_stride",
    .meaning = "follows each instruction's stride",
    .settings = settings,
    .statistics = statistics,
    .state_size = sizeof(struct ip_stride),
    .start = start,
    .observe = observe,
};

PMUSIM_PLUGIN(&ip_stride);
