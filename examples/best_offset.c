/*
 * After Michaud, "Best-Offset Hardware Prefetching", HPCA 2016.
 *
 * An access to line X asks for X + D. To choose D, each access tests one offset d: it scores if a
 * prefetch from X - d has lately arrived, for then one with that offset would have been in time.
 * After some rounds of all the offsets, the best becomes D. If even that is poor, it stops asking.
 * Its table holds whole addresses, where the paper's has 12 bits of each. Of offsets with equal
 * scores it takes the first to get there, where the author's code for DPC-2 takes the last.
 *
 *     pmusim --plugin best_offset.so --set l2.prefetcher=best_offset --trace FILE
 */
#include <pmusim/plugin.h>

enum { MOST_SCORE, MOST_ROUNDS, BAD_SCORE };
enum { PHASES, PHASES_OFF };
enum { LONGEST_OFFSET = 256, RECENT_ENTRIES = 256 };

static const struct pmusim_policy_setting settings[] = {
    { "most_score", 31, 1, 255, "A score that ends a phase of learning", false },
    { "most_rounds", 100, 1, 10000, "Rounds after which a phase ends anyway", false },
    { "bad_score", 1, 0, 255, "A best score that turns prefetching off", false },
    { 0 },
};

static const struct pmusim_policy_statistic statistics[] = {
    { "phases", "phases", "Times that it chose an offset" },
    { "phases_off", "phases", "Times that it chose to ask for nothing" },
    { 0 },
};

struct best_offset {
    const struct pmusim_place *place;
    uint64_t offsets[LONGEST_OFFSET], scores[LONGEST_OFFSET];
    unsigned offset_count, tested, round, best; /* `tested` and `best` are places in those */
    uint64_t offset;                            /* D, or 0 while it is off */
    uint64_t recent[RECENT_ENTRIES];            /* the lines whose prefetches have arrived */
};

static bool has_small_factors(uint64_t number)
{
    for (uint64_t prime = 2; prime <= 5; prime++)
        while (number % prime == 0)
            number /= prime;
    return number == 1;
}

static const char *start(void *state, const struct pmusim_place *place)
{
    struct best_offset *self = state;

    self->place = place;
    self->offset = 1;
    for (uint64_t offset = 1; offset <= LONGEST_OFFSET; offset++)
        if (has_small_factors(offset) && offset < place->page_size / place->line_size)
            self->offsets[self->offset_count++] = offset;
    return NULL;
}

static uint64_t *recent_entry(struct best_offset *self, uint64_t line)
{
    return &self->recent[(line ^ line / RECENT_ENTRIES) % RECENT_ENTRIES];
}

static void end_phase(struct best_offset *self)
{
    bool is_good = self->scores[self->best] > self->place->settings[BAD_SCORE];

    self->offset = is_good ? self->offsets[self->best] : 0;
    self->place->statistics[is_good ? PHASES : PHASES_OFF]++;
    self->round = self->best = 0;
    for (unsigned i = 0; i < self->offset_count; i++)
        self->scores[i] = 0;
}

static void test_next_offset(struct best_offset *self, uint64_t line)
{
    uint64_t base = line - self->offsets[self->tested];

    if (*recent_entry(self, base) == base &&
        ++self->scores[self->tested] > self->scores[self->best])
        self->best = self->tested;
    if (++self->tested < self->offset_count)
        return;
    self->tested = 0;
    if (++self->round == self->place->settings[MOST_ROUNDS] ||
        self->scores[self->best] == self->place->settings[MOST_SCORE])
        end_phase(self);
}

static void observe(void *state, const struct pmusim_access *access, struct pmusim_port *port)
{
    struct best_offset *self = state;
    uint64_t line = access->address / self->place->line_size;

    if (access->hit && !access->prefetched)
        return;
    test_next_offset(self, line);
    if (self->offset)
        (void)pmusim_prefetch(port, (line + self->offset) * self->place->line_size);
}

/* While it is off, it learns from the lines that were missed. */
static void arrived(void *state, const struct pmusim_line *line)
{
    struct best_offset *self = state;
    uint64_t base = line->address / self->place->line_size - self->offset;

    if (line->prefetched == (self->offset != 0))
        *recent_entry(self, base) = base;
}

static const struct pmusim_policy best_offset = {
    .kind = PMUSIM_PREFETCHER,
    .name = "best_offset",
    .meaning = "learns the one offset that would most often have been in time",
    .settings = settings,
    .statistics = statistics,
    .state_size = sizeof(struct best_offset),
    .start = start,
    .observe = observe,
    .arrived = arrived,
};

PMUSIM_PLUGIN(&best_offset);
