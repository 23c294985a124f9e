/* An event's mapped page and the ring of records after it, in a memfd that its reader maps too. */
#ifndef PMUSIM_PERF_RING_H
#define PMUSIM_PERF_RING_H

#include "perf/records/records.h"

enum { PERF_PAGE_SIZE = 4096 };

struct perf_ring {
    int memory;
    struct perf_event_mmap_page *page;
    uint64_t size; /* of the data; may be 0 */
    uint64_t head; /* the reader could change the copy in the page */
    uint64_t watermark, bytes_since_wakeup, samples_since_wakeup;
    uint64_t lost; /* records, of which the reader has yet to be told */
    bool overwrites, is_backward, is_paused;
    unsigned users;
};

/* NULL if the host has no room. */
struct perf_ring *perf_ring_new(uint64_t size, bool overwrites, const struct perf_event_attr *attr);
void perf_ring_release(struct perf_ring *ring); /* takes NULL */

bool perf_ring_has_room(const struct perf_ring *ring, uint64_t size);
void perf_ring_add(struct perf_ring *ring, const union perf_record *record);

/* After a record is added. True if the reader is to be woken. */
bool perf_ring_is_due(struct perf_ring *ring, const struct perf_event_attr *attr, bool is_sample);

#endif
