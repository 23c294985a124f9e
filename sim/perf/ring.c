#include "perf/ring.h"

#include "base/bits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct perf_ring *perf_ring_new(uint64_t size, bool overwrites, const struct perf_event_attr *attr)
{
    struct perf_ring *ring = malloc(sizeof *ring);
    const int memory = memfd_create("perf_event", MFD_CLOEXEC);
    const uint64_t watermark = attr->watermark ? min_u64(attr->wakeup_watermark, size) : 0;
    void *page = MAP_FAILED;

    if (ring && memory >= 0 && !ftruncate(memory, (off_t)(PERF_PAGE_SIZE + size)))
        page = mmap(NULL, PERF_PAGE_SIZE + size, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (page == MAP_FAILED) {
        if (memory >= 0)
            close(memory);
        free(ring);
        return NULL;
    }
    *ring = (struct perf_ring){ .memory = memory,
                                .page = page,
                                .size = size,
                                .watermark = watermark ? watermark : size / 2,
                                .overwrites = overwrites,
                                .is_backward = attr->write_backward,
                                .users = 1 };
    ring->page->cap_bit0_is_deprecated = 1;
    ring->page->size = offsetof(struct perf_event_mmap_page, __reserved);
    ring->page->data_offset = PERF_PAGE_SIZE;
    ring->page->data_size = size;
    return ring;
}

void perf_ring_release(struct perf_ring *ring)
{
    if (!ring || --ring->users)
        return;
    munmap(ring->page, PERF_PAGE_SIZE + ring->size);
    close(ring->memory);
    free(ring);
}

bool perf_ring_has_room(const struct perf_ring *ring, uint64_t size)
{
    const uint64_t tail = __atomic_load_n(&ring->page->data_tail, __ATOMIC_ACQUIRE);
    const uint64_t used = ring->is_backward ? tail - ring->head : ring->head - tail;

    return !ring->is_paused && size < ring->size && (ring->overwrites || used < ring->size - size);
}

void perf_ring_add(struct perf_ring *ring, const union perf_record *record)
{
    const uint64_t size = record->header.size;
    const uint64_t start = (ring->is_backward ? ring->head - size : ring->head) % ring->size;
    const uint64_t before_wrap = min_u64(size, ring->size - start);
    char *data = (char *)ring->page + PERF_PAGE_SIZE;

    memcpy(data + start, record, before_wrap);
    memcpy(data, (const char *)record + before_wrap, size - before_wrap);
    ring->head += ring->is_backward ? -size : size;
    ring->bytes_since_wakeup += size;
    __atomic_store_n(&ring->page->data_head, ring->head, __ATOMIC_RELEASE);
}

bool perf_ring_is_due(struct perf_ring *ring, const struct perf_event_attr *attr, bool is_sample)
{
    bool is_due = ring->bytes_since_wakeup > ring->watermark;

    if (is_due)
        ring->bytes_since_wakeup -= ring->watermark;
    if (is_sample && !attr->watermark && attr->wakeup_events &&
        ++ring->samples_since_wakeup >= attr->wakeup_events) {
        ring->samples_since_wakeup = 0;
        is_due = true;
    }
    return is_due;
}
