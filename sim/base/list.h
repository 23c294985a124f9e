/* An array that doubles when it is full. All zeros is an empty one; its owner frees `items`. */
#ifndef PMUSIM_BASE_LIST_H
#define PMUSIM_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

#define LIST(type)          \
    struct {                \
        type *items;        \
        size_t count, room; \
    }

/* Evaluates to false when out of memory. */
#define LIST_ADD(list, item)                                                                    \
    (list_grow(&(list).items, (list).count, &(list).room, sizeof(__typeof__(*(list).items))) && \
     ((list).items[(list).count++] = (item), true))

bool list_grow(void *items_pointer, size_t count, size_t *room, size_t item_size);

#endif
