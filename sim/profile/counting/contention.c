#include "profile/counting/contention.h"

#include "base/random.h"

static bool is_same(const struct line_use *a, const struct line_use *b)
{
    return a->address == b->address && a->key == b->key && a->thread == b->thread &&
           a->size == b->size && a->write == b->write && a->byte.owner == b->byte.owner;
}

/* The shift keeps a pc's low bits off an address's, and a product's top bits are its best mixed. */
static size_t set_of(const struct line_use *use)
{
    return ((use->address + (use->key << 20) + use->thread) * GOLDEN_RATIO_64 >> 48) % USE_SETS;
}

static struct line_use *entry_for(struct contention *contention, const struct line_use *use)
{
    struct line_use *set = &contention->uses[set_of(use) * USE_WAYS], *rarest = set;

    for (struct line_use *entry = set; entry < set + USE_WAYS; entry++) {
        if (is_same(entry, use))
            return entry;
        if (entry->count < rarest->count)
            rarest = entry;
    }
    *rarest = *use;
    contention->has_uses = true;
    return rarest;
}

void contention_note(struct contention *contention, const struct line_use *use, bool is_transfer)
{
    struct line_use *entry = entry_for(contention, use);

    entry->count++;
    entry->transfers += is_transfer;
}
