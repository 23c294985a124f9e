#include "cache/tlb.h"

#include "base/enum_order.h"
#include "cache/ideal.h"

enum { TOP_LEVEL = 3, LEVEL_BITS = 3 };

void tlb_init(struct tlb *tlb, enum port port, const struct tlb_settings *settings,
              const struct page_map *map, struct pool *pool, const struct uplink *uplink,
              uint64_t *stats)
{
    bool large = map->page_shift > SMALL_PAGE_SHIFT;
    uint64_t first = large ? settings->entries_2m : settings->entries;
    uint64_t second = large ? settings->l2_entries_2m : settings->l2_entries;

    *tlb = (struct tlb){ .map = *map,
                         .has_second = second != 0,
                         .l2_latency = settings->l2_latency,
                         .walk_step = settings->walk_step,
                         .stats = stats,
                         .port = port,
                         .uplink = uplink,
                         .all_walkers = low_bits((unsigned)settings->walkers),
                         .walkers = POOL_NEW(pool, struct walker, settings->walkers) };
    tags_init(&tlb->first, pool, first, first);
    tags_add_hints(&tlb->first, pool);
    if (second)
        tags_init(&tlb->second, pool, second, large ? settings->l2_ways_2m : settings->l2_ways);
    tags_init(&tlb->walk_cache, pool, settings->walk_cache, settings->walk_cache);
}

static void insert(struct tags *tags, uint64_t key, uint64_t payload)
{
    tags_install(tags, tags_victim(tags, key), key, payload);
}

static struct way *use(struct tags *tags, uint64_t key)
{
    struct way *way = tags_find(tags, key);

    if (way)
        lru_renew(&tags->replacement, way);
    return way;
}

/* `tables` is OWN_TABLES or HOST_TABLES. */
static uint64_t walk_cache_key(uint64_t address, unsigned tables, unsigned level)
{
    return (address >> (SMALL_PAGE_SHIFT + BITS_PER_LEVEL * level)) << LEVEL_BITS |
           (tables + level);
}

/* Two walkers may have read the same entry. */
static void keep_entry(struct tlb *tlb, uint64_t address, unsigned tables, unsigned level)
{
    if (!use(&tlb->walk_cache, walk_cache_key(address, tables, level)))
        insert(&tlb->walk_cache, walk_cache_key(address, tables, level), 0);
}

/* The level below the lowest entry that the walk cache has. */
static unsigned first_to_read(struct tlb *tlb, uint64_t address, unsigned tables, unsigned leaf)
{
    unsigned level = leaf;

    while (level < TOP_LEVEL && !use(&tlb->walk_cache, walk_cache_key(address, tables, level + 1)))
        level++;
    return level;
}

static void read_entry(struct tlb *tlb, const struct walker *walker, uint64_t entry)
{
    struct message read = { .kind = MESSAGE_READ,
                            .address = physical_address(&tlb->map, entry),
                            .pc = walker->pc,
                            .size = PAGE_ENTRY_SIZE,
                            .tag = (uint16_t)(walker - tlb->walkers),
                            .port = tlb->port };

    uplink_sign(tlb->uplink, &read);
    unit_send(tlb->uplink->from, tlb->uplink->to, &read, tlb->walk_step);
}

ASSERT_RUN_OF_3(STAT_tlb_pde_reads, STAT_tlb_pdpe_reads, STAT_tlb_pml4e_reads);

static void read_own_entry(struct tlb *tlb, struct walker *walker)
{
    walker->in_host = false;
    if (walker->level)
        tlb->stats[STAT_tlb_pde_reads + walker->level - 1]++;
    read_entry(tlb, walker, page_table_entry(walker->address, OWN_TABLES, walker->level));
}

/* What the host's tables are to translate: the guest's next entry, and at last the page itself. */
static uint64_t guest_address(const struct walker *walker)
{
    return walker->has_leaf ? walker->address
                            : page_table_entry(walker->address, OWN_TABLES, walker->level);
}

static void read_host_entry(struct tlb *tlb, struct walker *walker)
{
    walker->in_host = true;
    tlb->stats[STAT_tlb_host_reads]++;
    read_entry(tlb, walker,
               page_table_entry(guest_address(walker), HOST_TABLES, walker->host_level));
}

/* False if nothing need be read. The walk cache holds the host's 2M pages, as it does any PDE. */
static bool start_host_walk(struct tlb *tlb, struct walker *walker)
{
    uint64_t address = guest_address(walker);
    unsigned leaf = tlb->map.host_leaf;

    if (!tlb->map.nested ||
        (leaf && use(&tlb->walk_cache, walk_cache_key(address, HOST_TABLES, leaf))))
        return false;
    walker->host_level = first_to_read(tlb, address, HOST_TABLES, leaf);
    read_host_entry(tlb, walker);
    return true;
}

static struct walker *start_walk(struct tlb *tlb, uint64_t address, uint64_t pc)
{
    unsigned number = lowest_bit(~tlb->busy_walkers);
    struct walker *walker = &tlb->walkers[number];

    tlb->busy_walkers |= bit(number);
    uplink_keep_position(tlb->uplink, tlb->port, number);
    *walker = (struct walker){ .address = address,
                               .pc = pc,
                               .level = first_to_read(tlb, address, OWN_TABLES, tlb->map.leaf) };
    if (!start_host_walk(tlb, walker))
        read_own_entry(tlb, walker);
    return walker;
}

static void end_walk(struct tlb *tlb, const struct walker *walker)
{
    uint64_t page = walker->address >> tlb->map.page_shift;
    uint64_t physical = physical_address(&tlb->map, walker->address);

    if (walker->is_demanded)
        insert(&tlb->first, page, walker->address ^ physical);
    if (tlb->has_second)
        insert(&tlb->second, page, walker->address ^ physical);
    tlb->busy_walkers &= ~bit((uint64_t)(walker - tlb->walkers));
    if (walker->is_prefetch)
        tlb->prefetch(tlb->prefetching_cache, &(struct access){ physical, walker->pc, 0 });
}

/* Takes the entry that has come. False if it has asked for another of the host's. */
static bool take_entry(struct tlb *tlb, struct walker *walker)
{
    if (!walker->in_host) {
        walker->has_leaf = walker->level == tlb->map.leaf;
        if (!walker->has_leaf)
            keep_entry(tlb, walker->address, OWN_TABLES, walker->level--);
        return !start_host_walk(tlb, walker);
    }
    if (walker->host_level)
        keep_entry(tlb, guest_address(walker), HOST_TABLES, walker->host_level);
    if (walker->host_level == tlb->map.host_leaf)
        return true;
    walker->host_level--;
    read_host_entry(tlb, walker);
    return false;
}

bool tlb_continue_walk(struct tlb *tlb, const struct message *fill)
{
    struct walker *walker = &tlb->walkers[fill->tag];

    if (!take_entry(tlb, walker))
        return false;
    if (!walker->has_leaf) {
        read_own_entry(tlb, walker);
        return false;
    }
    end_walk(tlb, walker);
    return true;
}

static struct walker *walker_of(const struct tlb *tlb, uint64_t address)
{
    FOR_EACH_BIT (number, tlb->busy_walkers)
        if (!((tlb->walkers[number].address ^ address) >> tlb->map.page_shift))
            return &tlb->walkers[number];
    return NULL;
}

bool tlb_is_walking(const struct tlb *tlb, uint64_t address)
{
    return walker_of(tlb, address) != NULL;
}

static enum tlb_result miss(struct tlb *tlb, uint64_t address, uint64_t pc, uint64_t *physical)
{
    struct walker *walker = walker_of(tlb, address);
    enum tlb_result result = walker ? TLB_JOIN : TLB_WALK;

    if (!walker && tlb->busy_walkers == tlb->all_walkers)
        return TLB_BUSY;
    *physical = physical_address(&tlb->map, address);
    tlb->stats[walker ? STAT_tlb_joins : STAT_tlb_misses]++;
    if (!walker && tlb->uplink->outbox)
        outbox_miss(tlb->uplink->outbox, tlb->port == PORT_DATA_WALK ? MISS_DTLB : MISS_ITLB, pc,
                    address);
    if (!walker)
        walker = start_walk(tlb, address, pc);
    walker->is_demanded = true;
    tlb->walker = (unsigned)(walker - tlb->walkers);
    return result;
}

/* A walk that is under way will put the page in by itself. */
static NEVER_INLINE enum tlb_result hit_ideally(struct tlb *tlb, uint64_t address,
                                                uint64_t *physical)
{
    const struct walker *walker = walker_of(tlb, address);

    *physical = physical_address(&tlb->map, address);
    if (!walker)
        insert(&tlb->first, address >> tlb->map.page_shift, address ^ *physical);
    tlb_count_hits(tlb, 1);
    return TLB_HIT;
}

enum tlb_result tlb_look_up(struct tlb *tlb, uint64_t address, uint64_t pc, uint64_t *physical)
{
    uint64_t page = address >> tlb->map.page_shift;
    struct way *way = tags_find(&tlb->first, page);

    if (way) {
        tags_hint(&tlb->first, way);
        tlb_take_hit(tlb, way);
        *physical = translate_by(way, address);
        return TLB_HIT;
    }
    if (is_ideal(tlb->uplink, tlb->port == PORT_DATA_WALK ? IDEAL_tlb : IDEAL_fetch, pc, address))
        return hit_ideally(tlb, address, physical);
    way = tlb->has_second ? use(&tlb->second, page) : NULL;
    if (!way)
        return miss(tlb, address, pc, physical);
    insert(&tlb->first, page, way->payload);
    tlb->stats[STAT_tlb_l2_hits]++;
    *physical = translate_by(way, address);
    return TLB_L2_HIT;
}

enum tlb_result tlb_translate_prefetch(struct tlb *tlb, uint64_t address, uint64_t pc,
                                       uint64_t *physical)
{
    uint64_t page = address >> tlb->map.page_shift;
    const struct way *way = tlb->has_second ? tags_find(&tlb->second, page) : NULL;

    if (way || (way = tags_find(&tlb->first, page))) {
        *physical = translate_by(way, address);
        return TLB_HIT;
    }
    if (!tlb->has_second || tlb->busy_walkers == tlb->all_walkers || walker_of(tlb, address))
        return TLB_BUSY;
    tlb->stats[STAT_tlb_prefetch_walks]++;
    start_walk(tlb, address, pc)->is_prefetch = true;
    return TLB_WALK;
}
