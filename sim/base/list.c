#include "base/list.h"

#include <stdlib.h>
#include <string.h>

bool list_grow(void *items_pointer, size_t count, size_t *room, size_t item_size)
{
    void *items;

    if (count < *room)
        return true;
    memcpy(&items, items_pointer, sizeof items);
    items = reallocarray(items, 2 * count + 4, item_size);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *room = 2 * count + 4;
    return true;
}
