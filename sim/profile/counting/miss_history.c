#include "profile/counting/miss_history.h"

struct miss_history *miss_history_new(uint64_t lines, struct pool *pool)
{
    struct miss_history *history = POOL_NEW(pool, struct miss_history, 1);

    if (history) {
        tags_init(&history->ideal, pool, lines, lines);
        tags_add_hints(&history->ideal, pool);
    }
    return history;
}

void miss_history_free(struct miss_history *history)
{
    if (history)
        map_free(&history->used);
}

enum site_count miss_history_use(struct miss_history *history, uint64_t line, struct pool *pool)
{
    struct tags *ideal = &history->ideal;
    struct way *way = tags_guess(ideal, line);
    uint64_t *used;
    bool is_new;

    if (!way)
        way = tags_find(ideal, line);
    if (way) {
        tags_touch(ideal, way);
        tags_hint(ideal, way);
        return SITE_l1d_conflict_misses;
    }
    tags_install(ideal, tags_victim(ideal, line), line, 0);
    used = map_at(&history->used, line / 64);
    if (!used) {
        pool->exhausted = true;
        return SITE_l1d_cold_misses;
    }
    is_new = !(*used & bit(line % 64));
    *used |= bit(line % 64);
    return is_new ? SITE_l1d_cold_misses : SITE_l1d_capacity_misses;
}

void miss_history_forget(struct miss_history *history, uint64_t line)
{
    struct way *way = tags_find(&history->ideal, line);

    if (way)
        way_clear(way);
}
