/* Memory that is freed all at once. A builder allocates freely, and then checks `exhausted`. */
#ifndef PMUSIM_BASE_POOL_H
#define PMUSIM_BASE_POOL_H

#include <stdbool.h>
#include <stddef.h>

struct pool {
    struct pool_block *blocks;
    bool exhausted; /* some allocation returned NULL */
};

/* Zeroed, and aligned for any type. */
void *pool_alloc(struct pool *pool, size_t count, size_t size);
void pool_free(struct pool *pool);

/* Frees one allocation ahead of the rest. It takes a search. */
void pool_release(struct pool *pool, const void *bytes);

#define POOL_NEW(pool, type, count) ((type *)pool_alloc(pool, count, sizeof(type)))

#endif
