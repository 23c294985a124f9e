/* The bytes of a log that lies beside a thread's ops: items of so many unsigned LEB128 numbers. */
#ifndef PMUSIM_TRACE_BYTE_QUEUE_H
#define PMUSIM_TRACE_BYTE_QUEUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LEB128_DIGIT_BITS = 7, LEB128_MORE = 1 << LEB128_DIGIT_BITS, MOST_ITEM_NUMBERS = 5 };

/* All zeros is an empty one, and its owner frees `bytes`. */
struct byte_queue {
    uint8_t *bytes;
    size_t first, end, room;
};

/* Both give false when out of memory. */
bool byte_queue_add(struct byte_queue *queue, const uint8_t *bytes, size_t size);
bool byte_queue_add_item(struct byte_queue *queue, const uint64_t *numbers, size_t count);

/* Whether bytes from a file are whole items of `count` numbers. */
bool bytes_are_items(const uint8_t *bytes, size_t size, size_t count);

/* Small steps in either direction become small numbers. */
static inline uint64_t fold_sign(uint64_t step)
{
    return step << 1 ^ -(step >> 63);
}

static inline uint64_t unfold_sign(uint64_t number)
{
    return number >> 1 ^ -(number & 1);
}

/* Reads the number at `*place`, and moves that on. */
static inline uint64_t byte_queue_number(const struct byte_queue *queue, size_t *place)
{
    uint64_t number = 0;

    for (unsigned shift = 0;; shift += LEB128_DIGIT_BITS) {
        const uint8_t byte = queue->bytes[(*place)++];

        number |= (uint64_t)(byte % LEB128_MORE) << shift;
        if (byte < LEB128_MORE)
            return number;
    }
}

#endif
