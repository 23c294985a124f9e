/* Counts misses, stalls and transfers by who allocated the memory. */
#ifndef PMUSIM_PROFILE_HEAP_H
#define PMUSIM_PROFILE_HEAP_H

#include "profile/counting/block_map.h"
#include "settings/settings.h"
#include "stats/observer.h"

/* All but the last are also counts of a site. */
/* clang-format off */
#define HEAP_COUNTS(X) \
    X(l1d_misses) X(l2_misses) X(dtlb_misses) \
    X(cycles_l2) X(cycles_l3) X(cycles_same_cluster) X(cycles_other_module) X(cycles_dram) \
    X(transfers)
/* clang-format on */

#define X(name) HEAP_##name,
enum heap_count { HEAP_COUNTS(X) HEAP_COUNT };
#undef X

#define OWNER_KINDS(X) X(other) X(heap) X(mapping) X(stack)

#define X(name) OWNER_##name,
enum owner_kind { OWNER_KINDS(X) };
#undef X

/* One origin of one trace, or one thread's stack. The first stands for all other memory. */
struct owner {
    enum owner_kind kind;
    uint32_t process;
    uint64_t number; /* of the origin, or of the thread within its trace */
    uint64_t blocks, bytes;
    uint64_t unit;                 /* the largest number that divides the size of every block */
    struct allocation *allocation; /* once the run is over */
};

static inline bool has_origin(const struct owner *owner)
{
    return owner->kind == OWNER_heap || owner->kind == OWNER_mapping;
}

/* One instruction's use of one owner's blocks, in one calling context. */
struct heap_use {
    uint64_t pc;
    uint32_t owner, context;
    uint64_t offset, stride; /* each access was at the offset plus a multiple of the stride */
    uint64_t counts[HEAP_COUNT];
};

/* A count whose context may not be known yet. */
struct heap_charge {
    struct block_byte byte;
    uint64_t pc, amount;
    uint32_t position;
    enum heap_count count;
};

typedef LIST(struct heap_charge) charge_list;

/* Spares working out a physical address's page again. */
struct frame_page {
    uint64_t end, page; /* its physical last byte, and its virtual first */
};

enum { RECENT_FRAMES = 512 };

struct heap {
    struct observer observer;
    struct block_map blocks;
    LIST(struct owner) owners; /* empty unless a trace tells of its heap */
    struct map owners_by_key;
    LIST(struct heap_use) uses;
    struct map uses_by_hash;      /* one more than its index */
    charge_list early[MAX_CORES]; /* for ops that have yet to retire */
    struct frame_page recent_frames[RECENT_FRAMES];
};

struct profile;

/* The caller attaches the observer. */
void heap_start(struct profile *profile);
void heap_free(struct heap *heap);

/* For a look-up of a contended line, which may have been a transfer. */
struct block_byte heap_note_contention(struct profile *profile, const struct outbox *outbox,
                                       const struct line_note *note, bool is_transfer);

/* Adds a use from another profile, whose context has been made this one's. */
void heap_take_in_use(struct profile *profile, const struct heap_use *other);

/* Settles the charges that are left, once the run is over. */
void heap_settle(struct profile *profile);

#endif
