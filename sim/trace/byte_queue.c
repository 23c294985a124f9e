#include "trace/byte_queue.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 10 };

bool byte_queue_add(struct byte_queue *queue, const uint8_t *bytes, size_t size)
{
    if (queue->first && queue->first >= queue->end / 2) {
        memmove(queue->bytes, queue->bytes + queue->first, queue->end -= queue->first);
        queue->first = 0;
    }
    if (queue->end + size >= queue->room) {
        const size_t room = 2 * (queue->end + size + 1);
        uint8_t *larger = realloc(queue->bytes, room);

        if (!larger)
            return false;
        queue->bytes = larger;
        queue->room = room;
    }
    memcpy(queue->bytes + queue->end, bytes, size);
    queue->end += size;
    return true;
}

bool byte_queue_add_item(struct byte_queue *queue, const uint64_t *numbers, size_t count)
{
    uint8_t bytes[MOST_ITEM_NUMBERS * LONGEST_NUMBER], *next = bytes;

    for (size_t i = 0; i < count; i++) {
        uint64_t rest = numbers[i];

        for (; rest >= LEB128_MORE; rest >>= LEB128_DIGIT_BITS)
            *next++ = (uint8_t)(rest | LEB128_MORE);
        *next++ = (uint8_t)rest;
    }
    return byte_queue_add(queue, bytes, (size_t)(next - bytes));
}

bool bytes_are_items(const uint8_t *bytes, size_t size, size_t count)
{
    size_t numbers = 0, length = 0;

    for (size_t i = 0; i < size && length < LONGEST_NUMBER; i++) {
        length = bytes[i] & LEB128_MORE ? length + 1 : 0;
        numbers += !length;
    }
    return !length && numbers % count == 0;
}
