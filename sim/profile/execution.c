/* Counts instructions, cycles and the kernel's work by instruction address. */
#include "profile/profile.h"

/* The last op to retire in a cycle gets that cycle, as it would get a sample of it. */
static void on_retired(struct observer *self, const struct outbox *outbox,
                       const struct retired_ops *ops)
{
    struct sites *sites = &profile_of(self)->sites;
    struct hot_site *cache = sites->hot_by_process[outbox->process];
    const struct retired_op *end = ops->first + ops->count;
    uint64_t mask = sites->hot_per_process - 1;

    if (UNLIKELY(outbox->set->is_weighted))
        sites_weigh(sites, outbox->set->count_weight, outbox->set->cycle_weight);
    for (const struct retired_op *retired = ops->first; retired < end; retired++) {
        const struct op *op = &retired->op;
        struct hot_site *hot = &cache[op->pc & mask];

        if (UNLIKELY(hot->pc != op->pc))
            sites_write_back(sites, hot, hot->ops, op->pc);
        add_retire_record(&hot->sums, &retired->record);
        if (UNLIKELY(op->flags & OP_NOT_LAST))
            hot->unfinished++;
        if (UNLIKELY(!++hot->ops))
            sites_write_back(sites, hot, UINT8_MAX + 1, hot->pc);
    }
}

static void on_stalls(struct observer *self, const struct outbox *outbox,
                      const struct stall_record *stalls, size_t count)
{
    struct sites *sites = &profile_of(self)->sites;
    uint64_t process = outbox->process;

    for (const struct stall_record *stall = stalls; stall < stalls + count; stall++) {
        uint64_t *counts = sites_near(sites, process, stall->pc)->counts;

        counts[site_count_of_stall[stall->cause]] += stall->cycles;
        counts[SITE_lost_speculation + stall->loss] += stall->slots;
    }
}

static void on_executed(struct observer *self, uint64_t process, const uint64_t *pcs, size_t count,
                        uint64_t times)
{
    struct sites *sites = &profile_of(self)->sites;

    for (size_t i = 0; sites_are_many(sites) && i < count; i++)
        sites_prefetch(sites, tagged_address(process, pcs[i]), SITE_instructions);
    for (const uint64_t *pc = pcs; pc < pcs + count; pc++)
        sites_at(sites, tagged_address(process, *pc))->counts[SITE_instructions] += times;
}

static void on_kernel(struct observer *self, const struct outbox *outbox,
                      const struct kernel_record *record)
{
    struct site *site =
        sites_at(&profile_of(self)->sites, tagged_address(outbox->process, record->pc));

    site->counts[SITE_syscalls] += record->syscalls;
    site->counts[SITE_page_faults] += record->page_faults;
    site->counts[SITE_kernel_cycles] += record->cycles;
}

void execution_start(struct profile *profile)
{
    profile->observer.on_kernel = on_kernel;
    profile->observer.on_retired = on_retired;
    profile->observer.on_stalls = on_stalls;
    profile->observer.on_executed = on_executed;
}
