#include "profile/contention.h"

#include "base/random.h"

static bool is_same(const struct line_use *a, const struct line_use *b)
{
    return a->address == b->address && a->key == b->key && a->thread == b->thread &&
           a->size == b->size && a->write == b->write;
}

static struct line_use *entry_for(struct contention *contention, const struct line_use *use)
{
    uint64_t hash = (use->address + (use->key << 20) + use->thread) * GOLDEN_RATIO_64;
    struct line_use *set = &contention->uses[(hash >> 48) % USE_SETS * USE_WAYS], *rarest = set;

    for (struct line_use *entry = set; entry < set + USE_WAYS; entry++) {
        if (is_same(entry, use))
            return entry;
        if (entry->count < rarest->count)
            rarest = entry;
    }
    *rarest = *use;
    contention->any = true;
    return rarest;
}

void contention_note(struct contention *contention, const struct line_use *use, bool is_transfer)
{
    struct line_use *entry = entry_for(contention, use);

    entry->count++;
    entry->transfers += is_transfer;
}
