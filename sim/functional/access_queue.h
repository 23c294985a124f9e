/*
 * Functional mode in two halves. The front one follows the threads, predicts their branches and
 * queues their accesses; the back one takes those through the TLBs and caches, in the same order,
 * on a second host thread. Nothing flows the other way, so the numbers are those of one thread.
 *
 * The back half has the caches, the fabric and the observers to itself until it is drained.
 * While it is behind, it leaves the observers' work in a backlog for the front half.
 */
#ifndef PMUSIM_FUNCTIONAL_ACCESS_QUEUE_H
#define PMUSIM_FUNCTIONAL_ACCESS_QUEUE_H

#include "base/bits.h"
#include "base/host_queue.h"
#include "base/host_thread.h"
#include "base/pool.h"
#include "op/op.h"
#include "settings/settings.h"
#include "stats/backlog.h"
#include "trace/heap_event.h"

enum queued_kind { QUEUED_FETCH, QUEUED_LOAD, QUEUED_STORE, QUEUED_MODIFY, QUEUED_KINDS };

/* An entry whose size is NOTE_SIZE is no access, and has one of these for its kind. */
enum queued_note {
    NOTE_CORE, /* address: the index of the core that makes what follows */
    NOTE_OP, /* the next entries hold an op whose access is out of the ordinary, or a heap event if
                the address is HOLDS_HEAP_EVENT. The pc is then its thread */
    NOTE_INSTRUCTIONS, /* address: how many the profile is to count at the pc */
    NOTE_MISPREDICTION,
};

#define PACKED_FIELDS(X) X(PACKED, SIZE_LESS_1, 0, 6) X(PACKED, KIND, 6, 2) X(PACKED, PC, 8, 56)
enum { PACKED_FIELDS(REG_DECLARE) };

struct queued {
    uint64_t address;
    uint64_t packed; /* the size, kind and pc in one word, so that an entry is two stores */
};

/* No route has this size, so a note leaves the back half's hot loop. */
enum { NOTE_SIZE = 57 };

enum {
    OP_ENTRIES = (sizeof(struct op) - 1) / sizeof(struct queued) + 1,
    HEAP_EVENT_ENTRIES = (sizeof(struct heap_event) - 1) / sizeof(struct queued) + 1,
    HOLDS_HEAP_EVENT = 1,
    MOST_QUEUED_AT_ONCE = 256,
    BATCH_ENTRIES = 1 << 14,
    BATCHES = 8,
    TRANSFER_LISTS =
        BATCHES + BACKLOG_PAGES + 1, /* each is in use until the observers have had it */
    BATCH_TRANSFERS = 1 << 11,       /* beyond which each core may add a few */
};

struct routes;
struct wiring;

struct transfers {
    size_t count;
    struct transfer items[BATCH_TRANSFERS + 2 * MAX_CORES];
};

struct access_queue {
    struct queued *next, *limit; /* in the open batch. MOST_QUEUED_AT_ONCE fit beyond `limit` */
    struct transfers *open_transfers;
    unsigned core; /* the one last named */
    const struct wiring *wiring;
    struct routes *routes; /* the back half's, by core */
    struct queued (*batches)[BATCH_ENTRIES];
    struct transfers *transfers; /* a ring */
    struct sent_batch {
        const struct queued *last;
        const struct transfers *transfers;
        bool may_lag; /* the observers, since the back half was behind when it was sent */
    } sent_batches[BATCHES];

    unsigned open_slot, spare_cpus;
    struct workers workers; /* started with the first full batch */
    struct host_queue sent;
};

void access_queue_init(struct access_queue *queue, const struct wiring *wiring, struct pool *pool);

/* Hands the open batch over, and opens another. */
void access_queue_send(struct access_queue *queue);

/* Returns once everything queued has been carried out. */
void access_queue_drain(struct access_queue *queue);

/* The back half, in memory.c. The first entry and the last are each a NOTE_CORE. */
void functional_memory_run(const struct wiring *wiring, struct routes *routes,
                           const struct queued *entry, const struct queued *last);

static inline uint64_t queued_pack(unsigned kind, uint64_t size, uint64_t pc)
{
    return REG_MAKE(PACKED_SIZE_LESS_1, size - 1) | REG_MAKE(PACKED_KIND, kind) |
           REG_MAKE(PACKED_PC, pc);
}

static inline struct queued queued_note(enum queued_note note, uint64_t value, uint64_t pc)
{
    return (struct queued){ value, queued_pack(note, NOTE_SIZE, pc) };
}

static inline struct queued queued_fetch(const struct op *op, uint64_t address)
{
    return (struct queued){ address, queued_pack(QUEUED_FETCH, 1, op->pc) };
}

/* Whether one entry can stand for the op's access. */
static inline bool is_ordinary_access(const struct op *op)
{
    return !(op->flags & (OP_PREFETCH | OP_LOCK | OP_NON_TEMPORAL)) && op->size < NOTE_SIZE;
}

_Static_assert(QUEUED_LOAD == 1 && OP_STORE == QUEUED_STORE * OP_LOAD &&
                   QUEUED_MODIFY == QUEUED_LOAD + QUEUED_STORE && QUEUED_KINDS == 4,
               "a kind is an op's two flags, shifted down");

static inline struct queued queued_access(const struct op *op)
{
    return (struct queued){ op->address,
                            queued_pack(op->flags / OP_LOAD % QUEUED_KINDS, op->size, op->pc) };
}

/* An entry's place within its batch, as misses are to give it. */
static inline uint32_t queued_position(const struct queued *entry)
{
    return (uint32_t)(uintptr_t)entry;
}

/* Lowers `limit` once the batch has its fill of them, and the caller must stop queueing there. */
static inline struct transfer *access_queue_add_transfer(struct access_queue *queue)
{
    struct transfers *transfers = queue->open_transfers;

    if (UNLIKELY(transfers->count >= BATCH_TRANSFERS))
        queue->limit = queue->batches[queue->open_slot];
    claim_ahead(&transfers->items[transfers->count]);
    return &transfers->items[transfers->count++];
}

static inline void access_queue_make_room(struct access_queue *queue)
{
    if (UNLIKELY(queue->next >= queue->limit))
        access_queue_send(queue);
}

static inline void access_queue_name_core(struct access_queue *queue, unsigned core)
{
    access_queue_make_room(queue);
    if (core != queue->core)
        *queue->next++ = queued_note(NOTE_CORE, core, 0);
    queue->core = core;
}

#endif
