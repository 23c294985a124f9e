#include "base/pool.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

/*
 * calloc() would write zeros over a table that may never be used, such as an idle core's. A mapping
 * costs nothing until it is touched, but AddressSanitizer cannot guard its ends.
 */
#if defined __SANITIZE_ADDRESS__ || __has_feature(address_sanitizer)
#define LEAST_MAPPED SIZE_MAX
#else
#define LEAST_MAPPED 12288
#endif

struct pool_block {
    struct pool_block *next;
    size_t size;
    max_align_t bytes[];
};

static struct pool_block *new_block(size_t size)
{
    void *block;

    if (size < LEAST_MAPPED)
        return calloc(1, size);
    block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

void *pool_alloc(struct pool *pool, size_t count, size_t size)
{
    struct pool_block *block = NULL;

    if (count <= (SIZE_MAX - sizeof *block) / size)
        block = new_block(sizeof *block + count * size);
    if (!block) {
        pool->exhausted = true;
        return NULL;
    }
    block->next = pool->blocks;
    block->size = sizeof *block + count * size;
    pool->blocks = block;
    return block->bytes;
}

static void drop_block(struct pool_block **link)
{
    struct pool_block *block = *link;

    *link = block->next;
    if (block->size < LEAST_MAPPED)
        free(block);
    else
        (void)munmap(block, block->size);
}

void pool_free(struct pool *pool)
{
    while (pool->blocks)
        drop_block(&pool->blocks);
}

void pool_release(struct pool *pool, const void *bytes)
{
    struct pool_block **link = &pool->blocks;

    while (*link && (const void *)(*link)->bytes != bytes)
        link = &(*link)->next;
    if (*link)
        drop_block(link);
}
