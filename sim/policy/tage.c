#include "policy/tage.h"

#include "base/random.h"
#include "policy/predictor.h"

enum {
    PATH_RING = MAX_PATH + 1,
    SHORTEST_PATH = 2,
    TARGET_TABLES = 4,
    USUAL_TABLES = 8,
    STRONGEST = 3, /* a counter runs from -STRONGEST - 1 to STRONGEST, and 0 and up mean taken */
    MOST_USEFUL = 3,
    MOST_TRUST = 7,
    NO_TABLE = -1,
};

#define PC_MULTIPLIER UINT64_C(0xd6e8feb86659fd93) /* any odd number with its bits well mixed */

/* The last so many taken branches. `weight` is minus the multiplier, to one more than that power.
 */
struct window {
    int64_t start; /* their number, negated */
    uint64_t weight;
    void *entries; /* of the table that it indexes */
};

struct direction_entry {
    uint16_t tag;
    int8_t counter;
    uint8_t useful;
};

struct target_entry {
    uint64_t target;
    uint16_t tag;
    bool is_confirmed, is_useful;
};

/* A branch that has only ever been taken stays out of the tagged tables. */
struct base_entry {
    int8_t counter;
    bool has_varied;
};

/* What the tagged tables say of a branch. */
struct finding {
    uint64_t path;
    struct direction_entry *entry; /* the longest that matches, or NULL */
    int table;                     /* which has it */
    bool is_alone;                 /* no other matches */
    bool guess, longest_guess, next_guess;
};

struct tage {
    /* A polynomial hash of all the path up to each taken branch. The ring is there twice over. */
    uint64_t paths[2 * PATH_RING];
    uint64_t *newest; /* in the second copy, so that no window wraps */
    struct random random;

    int table_count;
    uint64_t entry_count, base_count;
    struct window windows[MAX_TAGE_TABLES];
    struct base_entry *bases;
    int trust_in_new; /* below 0, an entry with no record yields to the next longest */

    uint64_t target_count;
    struct window target_windows[TARGET_TABLES];

    /* What the last prediction found, for the learning that follows it. */
    struct finding finding;
    struct target_entry *targets_looked_at[TARGET_TABLES];
    uint16_t tags[TARGET_TABLES];
    uint64_t matches, fallback;
};

static inline void note_taken(void *state, uint64_t pc, uint64_t target)
{
    struct tage *tage = state;
    uint64_t path = *tage->newest * GOLDEN_RATIO_64 + (pc << 7 ^ target);

    if (UNLIKELY(++tage->newest == tage->paths + ARRAY_LEN(tage->paths)))
        tage->newest -= PATH_RING;
    tage->newest[0] = tage->newest[-PATH_RING] = path;
}

/* The whole path with the branch at its end. A window's hash is this, less what is too old. */
static inline uint64_t path_to(const struct tage *tage, uint64_t pc)
{
    return (*tage->newest + pc * PC_MULTIPLIER) * GOLDEN_RATIO_64;
}

static inline uint64_t hash_of(const struct tage *tage, const struct window *window, uint64_t path)
{
    return path + tage->newest[window->start] * window->weight;
}

static inline uint64_t place_among(uint64_t hash, uint64_t count)
{
    return (hash >> 32) * count >> 32;
}

static inline uint16_t tag_of(uint64_t hash)
{
    return (uint16_t)(hash >> 16);
}

static inline int longest_of(uint64_t matches)
{
    return matches ? 63 - __builtin_clzll(matches) : NO_TABLE;
}

static struct base_entry *base_of(const struct tage *tage, uint64_t pc)
{
    return &tage->bases[place_among(pc * GOLDEN_RATIO_64, tage->base_count)];
}

static bool is_new(const struct direction_entry *entry)
{
    return !entry->useful && (entry->counter == 0 || entry->counter == -1);
}

static inline struct direction_entry *entry_in(const struct tage *tage, int table, uint64_t path)
{
    const struct window *window = &tage->windows[table];

    return (struct direction_entry *)window->entries +
           place_among(hash_of(tage, window, path), tage->entry_count);
}

static inline uint16_t tag_in(const struct tage *tage, int table, uint64_t path)
{
    return tag_of(hash_of(tage, &tage->windows[table], path));
}

ALWAYS_INLINE uint64_t matches_among(const struct tage *tage, int table_count, uint64_t path)
{
    uint64_t matches = 0;

#pragma GCC unroll 8
    for (int table = table_count - 1; table >= 0; table--)
        matches = 2 * matches + (entry_in(tage, table, path)->tag == tag_in(tage, table, path));
    return matches;
}

/* For a branch that has varied. */
ALWAYS_INLINE struct finding look_up(const struct tage *tage, const struct base_entry *base,
                                     uint64_t pc)
{
    struct finding found = { .path = path_to(tage, pc), .guess = base->counter >= 0 };
    uint64_t matches = FAST_PATHS && tage->table_count == USUAL_TABLES
                           ? matches_among(tage, USUAL_TABLES, found.path)
                           : matches_among(tage, tage->table_count, found.path);

    found.table = longest_of(matches);
    if (!matches)
        return found;
    found.entry = entry_in(tage, found.table, found.path);
    matches ^= bit((uint64_t)found.table);
    found.is_alone = !matches;
    found.next_guess =
        matches ? entry_in(tage, longest_of(matches), found.path)->counter >= 0 : found.guess;
    found.guess = found.longest_guess = found.entry->counter >= 0;
    if (found.longest_guess != found.next_guess && is_new(found.entry) && tage->trust_in_new < 0)
        found.guess = found.next_guess;
    return found;
}

/* A counter runs from -most - 1 to `most`. */
static inline int nudged(int counter, bool up, int most)
{
    int moved = counter + 2 * up - 1;

    return (unsigned)(moved + most + 1) <= (unsigned)(2 * most + 1) ? moved : counter;
}

/* Takes an entry of a longer table. Those that it has to pass over become easier to take. */
static NEVER_INLINE void allocate(struct tage *tage, int first, uint64_t path, bool taken)
{
    first += first + 1 < tage->table_count && random_next(&tage->random) % 2;
    for (int table = first; table < tage->table_count; table++) {
        struct direction_entry *entry = entry_in(tage, table, path);

        if (!entry->useful) {
            *entry = (struct direction_entry){ tag_in(tage, table, path), taken ? 0 : -1, 0 };
            return;
        }
        entry->useful--;
    }
}

ALWAYS_INLINE void learn(struct tage *tage, struct base_entry *base, struct finding found,
                         bool taken)
{
    struct direction_entry *entry = found.entry;

    if (!entry || found.is_alone)
        base->counter = (int8_t)nudged(base->counter, taken, 1);
    if (entry && found.longest_guess != found.next_guess) {
        bool was_right = found.longest_guess == taken;

        if (is_new(entry))
            tage->trust_in_new = nudged(tage->trust_in_new, was_right, MOST_TRUST);
        entry->useful += was_right && entry->useful < MOST_USEFUL;
        entry->useful -= !was_right && entry->useful;
    }
    if (entry)
        entry->counter = (int8_t)nudged(entry->counter, taken, STRONGEST);
    if (UNLIKELY(found.guess != taken) && (!entry || found.longest_guess != taken))
        allocate(tage, found.table + 1, found.path, taken);
}

static inline void learn_unvaried(struct base_entry *base, bool taken)
{
    *base = (struct base_entry){ taken ? 1 : 0, !taken };
}

static bool predict_direction(void *state, uint64_t pc)
{
    struct tage *tage = state;
    const struct base_entry *base = base_of(tage, pc);

    if (!base->has_varied)
        return true;
    tage->finding = look_up(tage, base, pc);
    return tage->finding.guess;
}

static void learn_direction(void *state, uint64_t pc, bool taken)
{
    struct tage *tage = state;
    struct base_entry *base = base_of(tage, pc);

    if (base->has_varied)
        learn(tage, base, tage->finding, taken);
    else
        learn_unvaried(base, taken);
}

bool tage_run(struct tage *tage, uint64_t pc, bool taken, uint64_t target)
{
    struct base_entry *base = base_of(tage, pc);
    bool guess = true;

    if (base->has_varied) {
        const struct finding found = look_up(tage, base, pc);

        guess = found.guess;
        learn(tage, base, found, taken);
    } else {
        learn_unvaried(base, taken);
    }
    if (taken)
        note_taken(tage, pc, target);
    return guess == taken;
}

struct tage *tage_behind(const struct prediction_policy *policy)
{
    return policy->predict_direction == predict_direction && policy->note_taken == note_taken
               ? policy->state
               : NULL;
}

static uint64_t target_from(const struct tage *tage, uint64_t matches)
{
    return matches ? tage->targets_looked_at[longest_of(matches)]->target : tage->fallback;
}

static uint64_t predict_target(void *state, uint64_t pc, uint64_t fallback)
{
    struct tage *tage = state;
    uint64_t path = path_to(tage, pc), matches = 0;

#pragma GCC unroll 4
    for (int table = TARGET_TABLES - 1; table >= 0; table--) {
        const struct window *window = &tage->target_windows[table];
        uint64_t hash = hash_of(tage, window, path);
        struct target_entry *entry =
            (struct target_entry *)window->entries + place_among(hash, tage->target_count);

        tage->targets_looked_at[table] = entry;
        tage->tags[table] = tag_of(hash);
        matches = 2 * matches + (entry->tag == tag_of(hash));
    }
    tage->matches = matches;
    tage->fallback = fallback;
    return target_from(tage, tage->matches);
}

static void learn_target(void *state, uint64_t pc, uint64_t target)
{
    struct tage *tage = state;
    int longest = longest_of(tage->matches);
    bool was_right = target_from(tage, tage->matches) == target;

    (void)pc;
    if (longest != NO_TABLE) {
        struct target_entry *entry = tage->targets_looked_at[longest];

        if (!was_right && !entry->is_confirmed)
            entry->target = target;
        entry->is_confirmed = was_right;
        entry->is_useful =
            was_right && (entry->is_useful ||
                          target_from(tage, tage->matches ^ bit((uint64_t)longest)) != target);
    }
    for (int table = longest + 1; table < TARGET_TABLES && !was_right; table++) {
        struct target_entry *entry = tage->targets_looked_at[table];

        if (!entry->is_useful) {
            *entry = (struct target_entry){ .target = target, .tag = tage->tags[table] };
            return;
        }
        entry->is_useful = false;
    }
}

/* Lengths in a geometric series, found with integers so that every host has the same. */
static void space_windows(struct window *windows, int count, uint64_t shortest, uint64_t longest)
{
    enum { UNIT = 1 << 12 };
    uint64_t ratio = UNIT, length;

    for (;; ratio += UNIT / 256) {
        length = shortest * UNIT;
        for (int i = 1; i < count; i++)
            length = length * ratio / UNIT;
        if (count == 1 || length >= longest * UNIT)
            break;
    }
    length = shortest * UNIT;
    for (int i = 0; i < count; i++, length = length * ratio / UNIT) {
        uint64_t branches = i + 1 == count ? longest : min_u64((length + UNIT / 2) / UNIT, longest);

        windows[i].start = -(int64_t)branches;
        windows[i].weight = -GOLDEN_RATIO_64;
        for (uint64_t power = 0; power < branches; power++)
            windows[i].weight *= GOLDEN_RATIO_64;
    }
}

struct prediction_policy tage_new(const struct branch_settings *settings, struct pool *pool)
{
    struct tage *tage = POOL_NEW(pool, struct tage, 1);

    if (!tage)
        return (struct prediction_policy){ 0 };
    tage->table_count = (int)settings->tage_tables;
    tage->entry_count = settings->tage_entries;
    tage->base_count = settings->btb_entries * 2;
    tage->target_count = max_u64(settings->indirect_entries / TARGET_TABLES, 1);
    tage->bases = POOL_NEW(pool, struct base_entry, tage->base_count);
    tage->newest = tage->paths + PATH_RING;
    for (int table = 0; table < tage->table_count; table++)
        tage->windows[table].entries = POOL_NEW(pool, struct direction_entry, tage->entry_count);
    for (int table = 0; table < TARGET_TABLES; table++)
        tage->target_windows[table].entries =
            POOL_NEW(pool, struct target_entry, tage->target_count);
    space_windows(tage->windows, tage->table_count, SHORTEST_PATH, settings->tage_path);
    space_windows(tage->target_windows, TARGET_TABLES, 1, settings->target_path);
    return (struct prediction_policy){ .predict_direction = predict_direction,
                                       .learn_direction = learn_direction,
                                       .predict_target = predict_target,
                                       .learn_target = learn_target,
                                       .note_taken = note_taken,
                                       .state = tage };
}
