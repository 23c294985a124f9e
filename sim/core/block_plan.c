#include "core/block_plan.h"

#include "core/functional.h"
#include "core/retirement.h"
#include "core/stages.h"
#include "trace/block.h"

#include <stdlib.h>
#include <string.h>

/* A program with more hot code than the arena holds makes it start afresh. */
enum { ARENA_BYTES = 16 << 20, MOST_OPS = 96, MOST_ACCESSES = MOST_QUEUED_AT_ONCE - 1 };

/* An address that is a word of the run plus an offset. A fixed one is reckoned from the token. */
struct planned_address {
    uint64_t offset, word;
};

struct planned_access {
    struct planned_address address;
    uint64_t about;
};

struct planned_count {
    uint32_t stat, amount;
};

/* What is needed only to count the runs. */
struct plan_tally {
    uint32_t count_count, pc_count;
    const uint64_t *pcs; /* of the instructions that end in the block */
    struct planned_count counts[];
};

/* Before it lies each core's count of runs, and after its accesses its tally. */
struct plan {
    uint64_t instructions;         /* that start in the block; NEVER if it must run as ops */
    uint32_t words;                /* in a run */
    uint32_t access_count;         /* with the fetches */
    uint64_t first_pc, first_end;  /* of its first fetch; the pc is NEVER if it makes none */
    struct fetched_range after;    /* as the block leaves it, unless it is mispredicted */
    struct planned_address target; /* of `last` */
    struct op last;                /* the only op that may branch */
    struct planned_access accesses[];
};

enum {
    LARGEST_PLAN = MAX_CORES * sizeof(uint64_t) + sizeof(struct plan) +
                   (MOST_ACCESSES + OP_MAX_LENGTH) * sizeof(struct planned_access) +
                   sizeof(struct plan_tally) + CORE_STAT_COUNT * sizeof(struct planned_count) +
                   MOST_OPS * sizeof(uint64_t),
};

static uint64_t *runs_on(struct plan *plan, const struct core *core)
{
    return (uint64_t *)(void *)plan - 1 - core->index;
}

static struct plan_tally *tally_of(struct plan *plan)
{
    return (struct plan_tally *)(void *)(plan->accesses + plan->access_count);
}

static struct planned_address plan_address(const struct block_template *template, uint64_t token,
                                           const uint64_t *field)
{
    size_t place = (size_t)((const uint8_t *)field - (const uint8_t *)template->ops);
    const struct patch *patches = block_patches(template);

    for (uint32_t i = template->patch_count; i--;) /* the last patch of a field is what it keeps */
        if (patches[i].place == place)
            return (struct planned_address){ patches[i].offset, 1 + (uint64_t)patches[i].slot };
    return (struct planned_address){ *field - token, 0 };
}

static void plan_fetches(struct plan *plan, const struct op *op, uint64_t token,
                         uint64_t block_mask)
{
    uint64_t address;

    while (needs_fetch(&plan->after, op, &address)) {
        note_fetched(&plan->after, op, address, block_mask);
        if (!plan->access_count) {
            plan->first_pc = address;
            plan->first_end = plan->after.end;
        }
        plan->accesses[plan->access_count++] =
            (struct planned_access){ { address - token, 0 }, queued_fetch(op, address).about };
    }
    note_delivered(&plan->after, op);
}

/* Returns the end of the plan. */
static void *add_tally(struct plan *plan, const uint64_t *stats, const uint64_t *pcs)
{
    struct plan_tally *tally = tally_of(plan);

    *tally = (struct plan_tally){ .pc_count = (uint32_t)stats[STAT_instructions] };
    for (uint32_t stat = 0; stat < CORE_STAT_COUNT; stat++)
        if (stats[stat])
            tally->counts[tally->count_count++] =
                (struct planned_count){ stat, (uint32_t)stats[stat] };
    tally->pcs = memcpy(tally->counts + tally->count_count, pcs, tally->pc_count * sizeof *pcs);
    return (void *)(tally->pcs + tally->pc_count);
}

/* Returns the end of the plan. */
static void *fill_plan(struct plan *plan, const struct block_template *template, uint64_t token,
                       uint64_t block_mask)
{
    uint64_t stats[CORE_STAT_COUNT] = { 0 }, pcs[MOST_OPS], instructions = 0;
    const struct op *op = &plan->last;

    *plan = (struct plan){ .instructions = NEVER,
                           .words = 1U + template->slot_count,
                           .first_pc = NEVER };
    for (uint32_t i = 0; i < template->op_count; i++) {
        bool follows_branch = op->branch;

        plan->last = template->ops[i];
        if (i == template->flagged_op && token % 2)
            plan->last.flags |= template->flags;
        plan_fetches(plan, op, token, block_mask);
        if (i == MOST_OPS || plan->access_count >= MOST_ACCESSES || follows_branch ||
            !is_ordinary_access(op))
            return plan + 1;
        if (op->flags & OP_ACCESS)
            plan->accesses[plan->access_count++] =
                (struct planned_access){ plan_address(template, token, &template->ops[i].address),
                                         queued_access(op).about };
        instructions += !(op->flags & OP_NOT_FIRST);
        pcs[stats[STAT_instructions]] = op->pc;
        count_flag_sums(stats, flag_sums(op));
        count_class(stats, op);
    }
    if (op->branch)
        count_branch(stats, op);
    else
        plan->last.flags &= (uint16_t)~OP_TAKEN;
    if (op->flags & OP_TAKEN)
        plan->after.end = 0;
    plan->target = plan_address(template, token, &template->ops[template->op_count - 1].target);
    plan->instructions = instructions;
    return add_tally(plan, stats, pcs);
}

static void start_afresh(struct plans *plans, struct core *core)
{
    functional_settle(core->wiring->functional);
    for (size_t process = 0; process < ARRAY_LEN(plans->by_token); process++)
        for (size_t token = 0; token < plans->token_counts[process]; token++)
            plans->by_token[process][token] = NULL;
    plans->used = 0;
}

static enum status make_plan(struct plans *plans, struct core *core, uint64_t token,
                             struct error *error)
{
    struct block_runs *runs = core->thread->stream->runs;
    size_t counts = core->wiring->core_count * sizeof(uint64_t);
    const struct block_template *template;
    struct plan *plan;

    if (!plans->arena && !(plans->arena = malloc(ARENA_BYTES)))
        return out_of_memory(error);
    if (plans->used > ARENA_BYTES - LARGEST_PLAN)
        start_afresh(plans, core);
    TRY(runs->describe(runs, token, &template, error));
    memset(plans->arena + plans->used, 0, counts);
    plan = (struct plan *)(void *)(plans->arena + plans->used + counts);
    plans->used = (size_t)((uint8_t *)fill_plan(plan, template, token, core->front_end.block_mask) -
                           plans->arena);
    plans->by_token[core->thread->process][token] = plan;
    return STATUS_OK;
}

static NEVER_INLINE void note_first_run(struct plans *plans, struct plan *plan, struct core *core)
{
    if (!LIST_ADD(plans->uncounted, ((struct plan_use){ plan, core })))
        fabric_fail_for_memory(core->unit.fabric);
}

static inline uint64_t address_in(const uint64_t *run, struct planned_address address)
{
    return run[address.word] + address.offset;
}

/* The hot loop. It stops at the first run that needs anything else. Returns what is left. */
static NEVER_INLINE uint64_t run_planned(struct plans *plans, struct core *core, uint64_t left)
{
    struct access_queue *queue = &core->wiring->functional->queue;
    struct plan *const *by_token = plans->by_token[core->thread->process];
    struct block_runs *runs = core->thread->stream->runs;
    struct fetched_range range = core->front_end.range;
    const uint64_t *run = runs->next;
    struct queued *out = queue->next;

    for (struct plan *plan; run < runs->end && out < queue->limit; run += plan->words) {
        const struct planned_access *access, *end;
        uint64_t wrong_path;
        bool has_first_fetch;

        plan = by_token[*run];
        if (UNLIKELY(!plan || plan->instructions > left))
            break;
        /* The plan assumes that nothing was fetched before it, or just its own first block. */
        has_first_fetch = (plan->first_pc >= range.lowest_pc) & (plan->first_pc < range.end);
        if (UNLIKELY(has_first_fetch & (range.end != plan->first_end)))
            break;
        left -= plan->instructions;
        if (UNLIKELY(!(*runs_on(plan, core))++))
            note_first_run(plans, plan, core);
        claim_ahead(out);
        end = plan->accesses + plan->access_count;
        for (access = plan->accesses + has_first_fetch; access < end; access++)
            *out++ = (struct queued){ address_in(run, access->address), access->about };
        range.lowest_pc = plan->after.lowest_pc;
        if (LIKELY(plan->first_pc != NEVER) || (plan->last.flags & OP_TAKEN))
            range.end = plan->after.end;
        if (!plan->last.branch)
            continue;
        plan->last.target = address_in(run, plan->target);
        if (UNLIKELY(predictor_run(&core->predictor, &plan->last, &wrong_path) == MISPREDICTED)) {
            range.end = 0;
            out = queue_misprediction(core, &plan->last, out);
        }
    }
    core->front_end.range = range;
    runs->next = run;
    queue->next = out;
    return left;
}

static uint64_t skip_planned(const struct plans *plans, const struct thread *thread, uint64_t left)
{
    struct block_runs *runs = thread->stream->runs;

    while (runs->next < runs->end) {
        const struct plan *plan = plans->by_token[thread->process][*runs->next];

        if (!plan || plan->instructions > left)
            break;
        left -= plan->instructions;
        runs->next += plan->words;
    }
    return left;
}

/* A live program's trace gains blocks as it goes. */
static enum status index_tokens(struct plans *plans, uint32_t process, size_t count,
                                struct error *error)
{
    size_t before = plans->token_counts[process];
    struct plan **by_token = reallocarray(plans->by_token[process], count, sizeof(struct plan *));

    if (!by_token)
        return out_of_memory(error);
    memset(by_token + before, 0, (count - before) * sizeof(struct plan *));
    plans->by_token[process] = by_token;
    plans->token_counts[process] = count;
    return STATUS_OK;
}

static enum status run_blocks(struct plans *plans, struct core *core, uint64_t *left,
                              struct error *error)
{
    struct access_queue *queue = &core->wiring->functional->queue;
    struct thread *thread = core->thread;
    struct block_runs *runs = thread->stream->runs;
    struct plan ***by_token = &plans->by_token[thread->process];

    if (plans->token_counts[thread->process] < runs->token_count)
        TRY(index_tokens(plans, thread->process, runs->token_count, error));
    while (runs->next < runs->end || thread_refill_runs(thread)) {
        uint64_t before = *left;

        if (!(*by_token)[*runs->next])
            TRY(make_plan(plans, core, *runs->next, error));
        access_queue_make_room(queue);
        *left = thread->workload->phase == PHASE_SKIP ? skip_planned(plans, thread, *left)
                                                      : run_planned(plans, core, *left);
        thread->workload->ops_read += before - *left;
        if (runs->next < runs->end && (*by_token)[*runs->next] && queue->next < queue->limit)
            break;
    }
    return STATUS_OK;
}

uint64_t plans_run(struct plans *plans, struct core *core, uint64_t allowed)
{
    uint64_t left = allowed;
    struct error error;

    if (run_blocks(plans, core, &left, &error) != STATUS_OK)
        fabric_fail(core->unit.fabric, &error);
    return allowed - left;
}

void plans_count(struct plans *plans)
{
    for (size_t i = 0; i < plans->uncounted.count; i++) {
        struct plan_use use = plans->uncounted.items[i];
        const struct plan_tally *tally = tally_of(use.plan);
        uint64_t *runs = runs_on(use.plan, use.core);

        for (uint32_t n = 0; n < tally->count_count; n++)
            use.core->stats[tally->counts[n].stat] += *runs * tally->counts[n].amount;
        for (uint32_t n = 0; n < tally->pc_count; n++)
            profiler_note_instructions(&use.core->profiler, tally->pcs[n], *runs);
        *runs = 0;
    }
    plans->uncounted.count = 0;
}

void plans_free(struct plans *plans)
{
    for (size_t process = 0; process < ARRAY_LEN(plans->by_token); process++)
        free(plans->by_token[process]);
    free(plans->arena);
    free(plans->uncounted.items);
    memset(plans, 0, sizeof *plans);
}
