/*
 * One DRAM controller and its channel. A row stays open until it times out, the request whose data
 * can start soonest goes first, and writes gather so that the channel turns round seldom. Times are
 * picoseconds. Refresh, ranks and power states are not modelled.
 */
#ifndef PMUSIM_MEM_DRAM_H
#define PMUSIM_MEM_DRAM_H

#include "kernel/queue.h"
#include "settings/setting_list.h"
#include "stats/stat.h"

enum { DRAM_ROWS = TIMING | OWN_DRAM | ACCESSES };

/* clang-format off */
#define DRAM_STATS(X)                                                                              \
    X(dram_time,          "cycles", UNLISTED, "")                                                  \
    X(dram_reads,         "lines", ACCESSES, "Lines read")                                         \
    X(dram_writes,        "lines", ACCESSES, "Lines written")                                      \
    X(dram_onion_reads,   "lines", ALWAYS, "The reads made by the GPU through its snooped path")   \
    X(dram_onion_writes,  "lines", ALWAYS, "The writes made by the GPU through its snooped path")  \
    X(dram_garlic_reads,  "lines", ALWAYS, "The reads made by the GPU through its unsnooped path") \
    X(dram_garlic_writes, "lines", ALWAYS, "The writes made by the GPU through its unsnooped path") \
    X(dram_row_hits,      "lines", DRAM_ROWS, "Accesses to the row that was open")         \
    X(dram_row_misses,    "lines", DRAM_ROWS, "Accesses to a bank with no open row")       \
    X(dram_row_conflicts, "lines", DRAM_ROWS, "Accesses that had to close another row") \
    X(dram_untimed,       "lines", UNLISTED | ACCESSES, "Accesses that this model did not time")
/* clang-format on */

enum { DRAM_STATS(STAT_ENUM) DRAM_STAT_COUNT };

struct dram_bank {
    uint64_t open_row; /* plus one; 0 if none */
    uint64_t opened_at, free_at, times_out_at;
};

struct dram {
    struct memory_settings settings;
    uint64_t burst; /* the time that a line takes on the channel */
    struct dram_bank banks[MAX_DRAM_BANKS];
    struct queue reads, writes;
    uint64_t channel_free_at;
    uint64_t gap_start, gap_end; /* idle time before that, left while a row was being opened */
    uint64_t next_choice;        /* when dram_issue() may next be called */
    bool writing, draining;
    unsigned overtakings; /* of the oldest request */
    uint64_t *stats;
};

struct dram_access {
    uint16_t tag;
    uint64_t done_at;
};

void dram_init(struct dram *dram, const struct settings *settings, uint64_t *stats);
void dram_free(struct dram *dram);

/* `offset` is the address among this controller's own bytes. False if memory ran out. */
bool dram_enqueue(struct dram *dram, uint64_t offset, bool write, uint16_t tag);

/* Picks a waiting request and books its bank and the channel. */
struct dram_access dram_issue(struct dram *dram, uint64_t now);

static inline bool dram_has_work(const struct dram *dram)
{
    return queue_length(&dram->reads) || queue_length(&dram->writes);
}

#endif
