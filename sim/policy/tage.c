#include "policy/tage.h"

#include "policy/path.h"
#include "policy/predictor.h"

#include <string.h>

enum {
    SHORTEST_PATH = 2,
    TARGET_TABLES = 4,
    STRONGEST = 3, /* a counter runs from -STRONGEST - 1 to STRONGEST, and 0 and up mean taken */
    MOST_USEFUL = 3,
    MOST_TRUST = 7,
};

struct direction_entry {
    uint16_t tag;
    int8_t counter;
    uint8_t useful;
};

/* A set of tables has a bit for each byte of an entry of each, as the host's vectors give it. */
enum { TABLE_BITS = sizeof(struct direction_entry) };

_Static_assert(MAX_TAGE_TABLES <= 64 / TABLE_BITS && TABLE_BITS == sizeof(struct path_hash),
               "a set is a word, and an entry's tag lies where its hash's does");
_Static_assert(MAX_TAGE_ENTRIES <= UINT16_MAX, "a place has 16 bits");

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

/* Sets of tables, with the first of each one's bits. */
struct survey {
    uint64_t matches, against; /* those whose tags match, and those that say not taken */
};

/* What the tagged tables say of a branch. */
struct finding {
    struct direction_entry *entry; /* the longest that matches, or NULL */
    int table;                     /* which has it, or else the count of tables */
    bool is_alone;                 /* no other matches */
    bool guess, longest_guess, next_guess;
};

struct tage {
    struct path path;
    struct random random;

    int table_count;
    uint32_t entry_count;
    uint64_t base_count, all_tables;
    struct windows windows;
    struct direction_entry *tables[MAX_TAGE_TABLES]; /* the first stands for any that are lacking */
    struct base_entry *bases;
    int trust_in_new; /* below 0, an entry with no record yields to the next longest */

    uint32_t target_count;
    struct windows target_windows;
    struct target_entry *target_tables[TARGET_TABLES];

    /* What the last prediction found, for the learning that follows it. */
    struct path_hash hashes[MAX_TAGE_TABLES], places[MAX_TAGE_TABLES]; /* half of each counts */
    struct finding finding;
    struct target_entry *targets_looked_at[TARGET_TABLES];
    uint16_t tags[TARGET_TABLES];
    uint64_t matches, fallback;
};

static void note_taken(void *tage, uint64_t pc, uint64_t target)
{
    path_add(&((struct tage *)tage)->path, pc, target);
}

static struct base_entry *base_of(const struct tage *tage, uint64_t pc)
{
    return &tage->bases[(pc * GOLDEN_RATIO_64 >> 32) * tage->base_count >> 32];
}

static bool is_new(const struct direction_entry *entry)
{
    return !entry->useful && (entry->counter == 0 || entry->counter == -1);
}

static inline struct direction_entry *entry_in(const struct tage *tage, int table)
{
    return &tage->tables[table][tage->places[table].place];
}

static NEVER_INLINE struct survey survey_one_by_one(struct tage *tage, uint64_t pc)
{
    struct survey survey = { 0 };

    for (int table = 0; table < tage->table_count; table++) {
        const struct path_hash hash =
            window_hash(&tage->path, &tage->windows, table, pc, tage->entry_count);

        tage->hashes[table] = tage->places[table] = hash;
        survey.matches |= (uint64_t)(entry_in(tage, table)->tag == hash.tag) << TABLE_BITS * table;
        survey.against |= (uint64_t)(entry_in(tage, table)->counter < 0) << TABLE_BITS * table;
    }
    return survey;
}

#ifdef __SSE2__
ALWAYS_INLINE uint32_t word_at(const struct tage *tage, int table)
{
    uint32_t word;

    memcpy(&word, entry_in(tage, table), sizeof word);
    return word;
}

ALWAYS_INLINE struct survey survey_four(struct tage *tage, int first, uint64_t pc)
{
    __m128i hashes = window_hashes(&tage->path, &tage->windows, first, pc), entries;

    _mm_storeu_si128((void *)&tage->hashes[first], hashes);
    _mm_storeu_si128((void *)&tage->places[first],
                     _mm_mulhi_epu16(hashes, _mm_set1_epi16((short)tage->entry_count)));
    entries = four_words(word_at(tage, first), word_at(tage, first + 1), word_at(tage, first + 2),
                         word_at(tage, first + 3));
    return (struct survey){ (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi16(entries, hashes)),
                            (unsigned)_mm_movemask_epi8(entries) >>
                                offsetof(struct direction_entry, counter) };
}
#endif

/* It leaves the tags and places for the learning. */
ALWAYS_INLINE struct survey survey_tables(struct tage *tage, uint64_t pc)
{
#ifdef __SSE2__
    if (FAST_PATHS && LIKELY(tage->table_count <= 2 * WINDOWS_AT_ONCE)) {
        struct survey survey = survey_four(tage, 0, pc), rest = { 0 };

        if (tage->table_count > WINDOWS_AT_ONCE)
            rest = survey_four(tage, WINDOWS_AT_ONCE, pc);
        survey.matches |= rest.matches << TABLE_BITS * WINDOWS_AT_ONCE;
        survey.against |= rest.against << TABLE_BITS * WINDOWS_AT_ONCE;
        return (struct survey){ survey.matches & tage->all_tables, survey.against };
    }
#endif
    return survey_one_by_one(tage, pc);
}

/* For a branch that has varied. */
ALWAYS_INLINE struct finding look_up(struct tage *tage, const struct base_entry *base, uint64_t pc)
{
    const struct survey survey = survey_tables(tage, pc);
    const uint64_t others = survey.matches & (survey.matches - 1);
    struct finding found = { .table = tage->table_count, .guess = base->counter >= 0 };

    if (!survey.matches)
        return found;
    found.table = (int)(lowest_bit(survey.matches) / TABLE_BITS);
    found.entry = entry_in(tage, found.table);
    found.is_alone = !others;
    found.next_guess = others ? !(survey.against & others & -others) : found.guess;
    found.guess = found.longest_guess = !(survey.against & (survey.matches ^ others));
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
static NEVER_INLINE void allocate(struct tage *tage, int first, bool taken)
{
    first -= first > 0 && random_next(&tage->random) % 2;
    for (int table = first; table >= 0; table--) {
        struct direction_entry *entry = entry_in(tage, table);

        if (!entry->useful) {
            *entry = (struct direction_entry){ tage->hashes[table].tag, taken ? 0 : -1, 0 };
            return;
        }
        entry->useful--;
    }
}

/* The entry is written whole, or the host's next load of it would wait for the store to end. */
ALWAYS_INLINE void train_entry(struct tage *tage, struct finding found, bool taken)
{
    struct direction_entry entry = *found.entry;
    uint32_t word;

    if (found.longest_guess != found.next_guess) {
        bool was_right = found.longest_guess == taken;

        if (is_new(&entry))
            tage->trust_in_new = nudged(tage->trust_in_new, was_right, MOST_TRUST);
        entry.useful += was_right && entry.useful < MOST_USEFUL;
        entry.useful -= !was_right && entry.useful;
    } else if (LIKELY(entry.counter == (taken ? STRONGEST : -STRONGEST - 1))) {
        return;
    }
    entry.counter = (int8_t)nudged(entry.counter, taken, STRONGEST);
    memcpy(&word, &entry, sizeof word);
    memcpy(found.entry, &word, sizeof word);
}

ALWAYS_INLINE void learn(struct tage *tage, struct base_entry *base, struct finding found,
                         bool taken)
{
    if (!found.entry || found.is_alone)
        base->counter = (int8_t)nudged(base->counter, taken, 1);
    if (found.entry)
        train_entry(tage, found, taken);
    if (UNLIKELY(found.guess != taken) && (!found.entry || found.longest_guess != taken))
        allocate(tage, found.table - 1, taken);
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
        path_add(&tage->path, pc, target);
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
    return matches ? tage->targets_looked_at[lowest_bit(matches)]->target : tage->fallback;
}

static uint64_t predict_target(void *state, uint64_t pc, uint64_t fallback)
{
    struct tage *tage = state;
    uint64_t matches = 0;

#pragma GCC unroll 4
    for (int table = TARGET_TABLES - 1; table >= 0; table--) {
        struct path_hash hash =
            window_hash(&tage->path, &tage->target_windows, table, pc, tage->target_count);
        struct target_entry *entry = &tage->target_tables[table][hash.place];

        tage->targets_looked_at[table] = entry;
        tage->tags[table] = hash.tag;
        matches = 2 * matches + (entry->tag == hash.tag);
    }
    tage->matches = matches;
    tage->fallback = fallback;
    return target_from(tage, tage->matches);
}

static void learn_target(void *state, uint64_t pc, uint64_t target)
{
    struct tage *tage = state;
    int longest = (int)lowest_bit(tage->matches | bit(TARGET_TABLES));
    bool was_right = target_from(tage, tage->matches) == target;

    (void)pc;
    if (tage->matches) {
        struct target_entry *entry = tage->targets_looked_at[longest];

        if (!was_right && !entry->is_confirmed)
            entry->target = target;
        entry->is_confirmed = was_right;
        entry->is_useful =
            was_right && (entry->is_useful ||
                          target_from(tage, tage->matches ^ bit((uint64_t)longest)) != target);
    }
    for (int table = longest - 1; table >= 0 && !was_right; table--) {
        struct target_entry *entry = tage->targets_looked_at[table];

        if (!entry->is_useful) {
            *entry = (struct target_entry){ .target = target, .tag = tage->tags[table] };
            return;
        }
        entry->is_useful = false;
    }
}

struct prediction_policy tage_new(const struct branch_settings *settings, struct pool *pool)
{
    struct tage *tage = POOL_NEW(pool, struct tage, 1);

    if (!tage)
        return (struct prediction_policy){ 0 };
    tage->table_count = (int)settings->tage_tables;
    tage->entry_count = (uint32_t)settings->tage_entries;
    tage->base_count = settings->btb_entries * 2;
    tage->target_count = (uint32_t)max_u64(settings->indirect_entries / TARGET_TABLES, 1);
    tage->bases = POOL_NEW(pool, struct base_entry, tage->base_count);
    path_init(&tage->path);
    for (int table = 0; table < tage->table_count; table++) {
        tage->tables[table] = POOL_NEW(pool, struct direction_entry, tage->entry_count);
        tage->all_tables |= bit((uint64_t)table * TABLE_BITS);
    }
    for (int table = tage->table_count; table < MAX_TAGE_TABLES; table++)
        tage->tables[table] = tage->tables[0];
    for (int table = 0; table < TARGET_TABLES; table++)
        tage->target_tables[table] = POOL_NEW(pool, struct target_entry, tage->target_count);
    windows_init(&tage->windows, tage->table_count, SHORTEST_PATH, settings->tage_path);
    windows_init(&tage->target_windows, TARGET_TABLES, 1, settings->target_path);
    return (struct prediction_policy){ .predict_direction = predict_direction,
                                       .learn_direction = learn_direction,
                                       .predict_target = predict_target,
                                       .learn_target = learn_target,
                                       .note_taken = note_taken,
                                       .state = tage };
}
