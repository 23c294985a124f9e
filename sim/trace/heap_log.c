#include "trace/heap_log.h"

#include "trace/reader.h"

enum { NUMBERS = 5, CHANGE_CODES = 8 };

_Static_assert((int)HEAP_CHANGE_COUNT <= CHANGE_CODES && (int)NUMBERS <= MOST_ITEM_NUMBERS,
               "an event is one item, and its change shares a number");

#define X(id, name) name,
const char *const heap_change_names[HEAP_CHANGE_COUNT] = { HEAP_CHANGES(X) };
#undef X

bool heap_log_add(struct heap_log *log, const struct heap_event *event)
{
    const uint64_t numbers[NUMBERS] = {
        (event->instruction - log->added.instruction) * CHANGE_CODES + event->change,
        fold_sign(event->address - log->added.address),
        event->size,
        event->origin,
        fold_sign(event->order - log->added.order),
    };

    log->added = *event;
    return byte_queue_add_item(&log->queue, numbers, NUMBERS);
}

bool heap_log_is_sound(const uint8_t *bytes, size_t size)
{
    return bytes_are_items(bytes, size, NUMBERS);
}

/* A later pmusim may add changes that replay can do without. */
static void read_next(struct heap_log *log)
{
    struct byte_queue queue = log->queue;
    const uint64_t head = byte_queue_number(&queue, &queue.first);

    log->next.instruction += head / CHANGE_CODES;
    log->next.change = (enum heap_change)(head % CHANGE_CODES);
    log->next.address += unfold_sign(byte_queue_number(&queue, &queue.first));
    log->next.size = byte_queue_number(&queue, &queue.first);
    log->next.origin = byte_queue_number(&queue, &queue.first);
    log->next.order += unfold_sign(byte_queue_number(&queue, &queue.first));
    log->queue.first = queue.first;
    log->has_next = head % CHANGE_CODES < HEAP_CHANGE_COUNT;
}

enum status heap_log_take(struct heap_log *log, uint64_t instructions,
                          const struct heap_event **event, struct error *error)
{
    *event = NULL;
    while (!log->has_next) {
        if (log->queue.first == log->queue.end && log->load)
            TRY(log->load(log, error));
        if (log->queue.first == log->queue.end)
            return STATUS_OK;
        read_next(log);
    }
    if (log->next.instruction <= instructions) {
        log->has_next = false;
        *event = &log->next;
    }
    return STATUS_OK;
}

bool trace_add_heap_origin(struct trace *trace, struct heap_origin origin)
{
    return LIST_ADD(trace->reader->heap_origins, origin);
}

struct heap_origin trace_heap_origin(const struct trace *trace, uint64_t number)
{
    return number < trace->reader->heap_origins.count ? trace->reader->heap_origins.items[number]
                                                      : (struct heap_origin){ 0 };
}
