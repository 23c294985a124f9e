#include "functional/blocks.h"

#include "core/access.h"
#include "core/op_counts.h"
#include "functional/parts.h"
#include "op/block.h"
#include "trace/heap_log.h"

#include <stdlib.h>
#include <string.h>

/* A program with more hot code than the arena holds makes it start afresh. */
enum { ARENA_BYTES = 16 << 20, MOST_OPS = 96 };

/* Accesses are queued so many at a time, wanted or not, for the host mispredicts a loop's end. */
enum { ACCESSES_AT_ONCE = 4, MOST_ACCESSES = MOST_QUEUED_AT_ONCE - 1 - ACCESSES_AT_ONCE };

/*
 * An address is one of the run's words, which the top byte names, plus the rest. That byte is left
 * in the sum, since the model ignores it. A fixed address is reckoned from the token, word 0.
 */
enum { MOST_WORDS = 1 << (64 - ADDRESS_BITS) };

/* A struct queued, but for the word that is to be added to its address. */
typedef uint64_t word_pair
    __attribute__((vector_size(sizeof(struct queued)), aligned(8), may_alias));

struct prepared_access {
    uint64_t address, packed;
};

struct prepared_count {
    uint32_t stat, amount;
};

/* What is needed only to count the runs. Tallies fill the arena from its end, out of the way. */
struct block_tally {
    uint64_t untold; /* weighed runs. Telling the profile of them at each drain would be slow */
    uint16_t count_count, pc_count;
    uint32_t process;
    struct prepared_count counts[]; /* and then the pc of each instruction that ends in the block */
};

/* Kept small for the host's cache. A count of runs for each core precedes it. */
struct prepared_block {
    int16_t instructions;  /* that start in the block; negative if it must run as ops */
    uint16_t words;        /* in a run */
    uint16_t access_count; /* with the fetches. Blank ones follow, for the last ACCESSES_AT_ONCE */
    way_hint btb_hint;
    int32_t keeps_range; /* all ones if it leaves the end of the fetched range as it was */
    uint32_t tally;      /* its place in the arena */
    uint32_t routine, routine_after; /* as a flow has them */
    uint64_t first_pc;               /* of its first fetch; NEVER if it makes none */
    uint64_t first_end;              /* of that fetch */
    uint64_t fetched_to;             /* as the block leaves it, unless it is mispredicted */
    uint64_t target, usual_payload;
    struct branch last; /* the only op that may branch */
    struct prepared_access accesses[];
};

enum {
    LARGEST_BLOCK = MAX_CORES * sizeof(uint64_t) + sizeof(struct prepared_block) +
                    (MOST_QUEUED_AT_ONCE + OP_MAX_LENGTH) * sizeof(struct prepared_access) +
                    sizeof(struct block_tally) + CORE_STAT_COUNT * sizeof(struct prepared_count) +
                    MOST_OPS * sizeof(uint64_t),
};

static uint64_t *runs_on(struct prepared_block *block, size_t core)
{
    return (uint64_t *)(void *)block - 1 - core;
}

static inline bool may_run(const struct prepared_block *block, uint64_t instructions_left)
{
    return block && (uint64_t)block->instructions <= instructions_left;
}

static uint64_t prepared_address(uint64_t word, uint64_t offset)
{
    return word << ADDRESS_BITS | (offset & low_bits(ADDRESS_BITS));
}

static inline uint64_t address_in(const uint64_t *run, uint64_t prepared)
{
    return run[prepared >> ADDRESS_BITS] + prepared;
}

static uint64_t prepare_address(const struct block_template *template, uint64_t token,
                                const uint64_t *field)
{
    size_t place = (size_t)((const uint8_t *)field - (const uint8_t *)template->ops);
    const struct patch *patches = block_patches(template);

    for (uint32_t i = template->patch_count; i--;) /* the last patch of a field is what it keeps */
        if (patches[i].place == place)
            return prepared_address(1 + (uint64_t)patches[i].slot, patches[i].offset);
    return prepared_address(0, *field - token);
}

static void prepare_fetches(struct prepared_block *block, struct fetched_range *range,
                            const struct op *op, uint64_t token, uint64_t block_mask)
{
    uint64_t address;

    while (needs_fetch(range, op, &address)) {
        note_fetched(range, op, address, block_mask);
        if (!block->access_count) {
            block->first_pc = address;
            block->first_end = range->end;
        }
        block->accesses[block->access_count++] =
            (struct prepared_access){ prepared_address(0, address - token),
                                      queued_fetch(op, address).packed };
    }
    note_delivered(range, op);
}

static void add_tally(struct prepared_blocks *blocks, struct prepared_block *block,
                      const uint64_t *stats, const uint64_t *pcs, uint32_t process)
{
    struct prepared_count counts[CORE_STAT_COUNT];
    struct block_tally tally = { .pc_count = (uint16_t)stats[STAT_instructions],
                                 .process = process };
    uint8_t *place;

    for (uint32_t stat = 0; stat < CORE_STAT_COUNT; stat++)
        if (stats[stat])
            counts[tally.count_count++] = (struct prepared_count){ stat, (uint32_t)stats[stat] };
    blocks->tallied +=
        sizeof tally + tally.count_count * sizeof *counts + tally.pc_count * sizeof *pcs;
    block->tally = (uint32_t)(ARENA_BYTES - blocks->tallied);
    place = mempcpy(blocks->arena + block->tally, &tally, sizeof tally);
    place = mempcpy(place, counts, tally.count_count * sizeof *counts);
    memcpy(place, pcs, tally.pc_count * sizeof *pcs);
}

static void fill_block(struct prepared_blocks *blocks, struct prepared_block *block,
                       const struct block_template *template, uint64_t token,
                       const struct core *core)
{
    uint64_t stats[CORE_STAT_COUNT] = { 0 }, pcs[MOST_OPS];
    const struct call_follower *calls = calls_of(core->uplink.outbox);
    struct fetched_range range = { 0 };
    struct op op = { 0 };
    int16_t instructions = 0;

    *block = (struct prepared_block){ .instructions = -1, .first_pc = NEVER, .first_end = NEVER };
    if (template->op_count > MOST_OPS || template->slot_count >= MOST_WORDS)
        return;
    for (uint32_t i = 0; i < template->op_count; i++) {
        bool follows_branch = op.branch;

        op = template->ops[i];
        if (i == template->flagged_op && token % 2)
            op.flags |= template->flags;
        prepare_fetches(block, &range, &op, token, core->block_mask);
        if (block->access_count >= MOST_ACCESSES || follows_branch || !is_ordinary_access(&op))
            return;
        if (op.flags & OP_ACCESS)
            block->accesses[block->access_count++] =
                (struct prepared_access){ prepare_address(template, token,
                                                          &template->ops[i].address),
                                          queued_access(&op).packed };
        if (!(op.flags & OP_NOT_FIRST))
            instructions++;
        pcs[stats[STAT_instructions]] = op.pc;
        count_flag_sums(stats, flag_sums(&op));
        count_class(stats, &op);
    }
    if (calls) {
        struct routine_span span = calls->find(calls, core->thread->process, template->ops->pc);

        if (op.pc - span.start >= span.size) /* it falls through into another */
            return;
        block->routine = span.routine;
        block->routine_after = is_call_or_return(op.branch) ? NO_ROUTINE : span.routine;
    }
    if (op.branch)
        count_branch(stats, &op);
    stats[STAT_predictions] = op.branch != 0;
    if (!op.branch || !(op.flags & OP_TAKEN)) {
        block->fetched_to = range.end;
        block->keeps_range = block->first_pc == NEVER ? -1 : 0;
    }
    block->last = branch_of(&core->predictor, &op);
    block->target = prepare_address(template, token, &template->ops[template->op_count - 1].target);
    if (block->target >> ADDRESS_BITS == 0)
        block->usual_payload = usual_payload(&core->predictor, &block->last, block->target + token);
    block->instructions = instructions;
    block->words = (uint16_t)(1 + template->slot_count);
    add_tally(blocks, block, stats, pcs, core->thread->process);
}

/* Returns their end. A run starts at the first access, or at the second. */
static struct prepared_access *pad_accesses(struct prepared_block *block)
{
    size_t count = 1 + (max_u64(block->access_count, 1) + ACCESSES_AT_ONCE - 1) / ACCESSES_AT_ONCE *
                           ACCESSES_AT_ONCE;

    memset(block->accesses + block->access_count, 0,
           (count - block->access_count) * sizeof *block->accesses);
    return block->accesses + count;
}

static void start_afresh(struct prepared_blocks *blocks, struct core *core)
{
    functional_settle(functional_of(core));
    blocks_tell(blocks, core->wiring->measurement->observers);
    for (size_t process = 0; process < ARRAY_LEN(blocks->by_token); process++)
        for (size_t token = 0; token < blocks->token_counts[process]; token++)
            blocks->by_token[process][token] = NULL;
    blocks->used = blocks->tallied = 0;
}

static enum status prepare_block(struct prepared_blocks *blocks, struct core *core, uint64_t token,
                                 struct error *error)
{
    struct block_runs *runs = core->thread->stream->runs;
    size_t counts = core->wiring->core_count * sizeof(uint64_t);
    const struct block_template *template;
    struct prepared_block *block;

    if (!blocks->arena && !(blocks->arena = malloc(ARENA_BYTES)))
        return out_of_memory(error);
    if (blocks->used + blocks->tallied > ARENA_BYTES - LARGEST_BLOCK)
        start_afresh(blocks, core);
    TRY(runs->describe(runs, token, &template, error));
    memset(blocks->arena + blocks->used, 0, counts);
    block = (struct prepared_block *)(void *)(blocks->arena + blocks->used + counts);
    fill_block(blocks, block, template, token, core);
    blocks->used = (size_t)((uint8_t *)pad_accesses(block) - blocks->arena);
    blocks->by_token[core->thread->process][token] = block;
    return STATUS_OK;
}

static NEVER_INLINE void note_first_run(struct prepared_blocks *blocks,
                                        struct prepared_block *block, struct core *core)
{
    if (!LIST_ADD(blocks->uncounted, ((struct block_use){ block, core })))
        fabric_fail_for_memory(core->unit.fabric);
}

/* `end` is that of the block's run. A call or a return makes the block's last access. */
ALWAYS_INLINE void write_departure(struct departure *departure, const struct prepared_block *block,
                                   const uint64_t *end)
{
    const uint64_t *run = end - block->words;
    bool taken = block->last.kind && block->last.taken;

    departure->pc = block->last.pc;
    departure->next = taken ? address_in(run, block->target) & low_bits(ADDRESS_BITS)
                            : block->last.pc + block->last.length;
    departure->slot =
        block->access_count ? address_in(run, block->accesses[block->access_count - 1].address) : 0;
    departure->length = block->last.length;
    departure->branch = taken ? block->last.kind : BRANCH_NONE;
}

/* `before` is NULL if the flow has the last instruction. */
static NEVER_INLINE void note_transfer(struct core *core, const struct prepared_block *before,
                                       const struct prepared_block *block, const uint64_t *run,
                                       uint64_t left, const struct queued *out)
{
    struct flow *flow = flow_of(core);
    struct transfer *transfer = access_queue_add_transfer(&functional_of(core)->queue);

    if (LIKELY(before))
        write_departure(&transfer->from, before, run);
    else
        transfer->from = flow->last;
    flow_transfer(flow, core, transfer, min_u64(block->first_pc, block->last.pc), block->routine,
                  left, out);
}

/* Returns the next entry of the queue. */
ALWAYS_INLINE struct queued *queue_accesses(const struct prepared_block *block, size_t first,
                                            const uint64_t *run, struct queued *out)
{
    const struct prepared_access *access = block->accesses + first;
    struct queued *end = out + (block->access_count - first);

    claim_ahead(out);
    do {
#pragma GCC unroll 4
        for (unsigned i = 0; i < ACCESSES_AT_ONCE; i++) {
            uint8_t word = ((const uint8_t *)&access[i].address)[ADDRESS_BITS / 8];

            *(word_pair *)&out[i] = *(const word_pair *)&access[i] + (word_pair){ run[word], 0 };
        }
        access += ACCESSES_AT_ONCE;
        out += ACCESSES_AT_ONCE;
    } while (UNLIKELY(out < end));
    return end;
}

/* True unless it was mispredicted. The block's tally counts the prediction. */
ALWAYS_INLINE bool run_last_branch(struct predictor *predictor, struct tage *tage,
                                   struct prepared_block *block, const uint64_t *run)
{
    struct way *entry = &predictor->btb.ways[block->btb_hint];

    if (LIKELY(way_key(entry) == block->last.btb_key && entry->payload == block->usual_payload))
        return run_usual_branch(predictor, tage, &block->last, entry);
    return !block->last.kind ||
           predictor_run_unusual(predictor, &block->last, address_in(run, block->target),
                                 &block->btb_hint) != MISPREDICTED;
}

/* The hot loop. It stops at the first run that needs anything else. Returns what is left. */
ALWAYS_INLINE uint64_t run_with(struct prepared_blocks *blocks, struct core *core,
                                struct tage *tage, uint64_t left)
{
    struct access_queue *queue = &functional_of(core)->queue;
    struct prepared_block *const *by_token = blocks->by_token[core->thread->process];
    struct block_runs *runs = core->thread->stream->runs;
    struct fetched_range *range = range_of(core);
    struct flow *flow = flow_of(core);
    /* It stands for whatever ran last. */
    const struct prepared_block start = { .routine_after = flow->routine,
                                          .last.pc = range->lowest_pc - 1 };
    const struct prepared_block *before = &start;
    const uint64_t *run = runs->next, *runs_end = runs->end;
    struct queued *out = queue->next;
    uint64_t range_end = range->end;
    size_t index = core->index;

    flow->mark += left;
    for (; run < runs_end && out < queue->limit; run += before->words) {
        struct prepared_block *block = by_token[*run];
        uint64_t fetched_to;

        if (UNLIKELY(!may_run(block, left)))
            break;
        /* The block assumes that nothing was fetched before it, or just its own first block. */
        fetched_to = range_end & -(uint64_t)(block->first_pc > before->last.pc);
        if (UNLIKELY(fetched_to > block->first_end))
            break;
        if (UNLIKELY(block->routine != before->routine_after))
            note_transfer(core, before == &start ? NULL : before, block, run, left, out);
        before = block;
        left -= (uint64_t)block->instructions;
        out = queue_accesses(block, fetched_to == block->first_end, run, out);
        range_end = (range_end & (uint64_t)block->keeps_range) | block->fetched_to;
        if (UNLIKELY(++*runs_on(block, index) == 1))
            note_first_run(blocks, block, core);
        if (UNLIKELY(!run_last_branch(&core->predictor, tage, block, run))) {
            range_end = 0;
            out = queue_misprediction(core, block->last, out);
        }
    }
    *range = (struct fetched_range){ before->last.pc + 1, range_end };
    flow->mark -= left;
    flow->routine = before->routine_after;
    if (before != &start)
        write_departure(&flow->last, before, run);
    runs->next = run;
    queue->next = out;
    return left;
}

static NEVER_INLINE uint64_t run_with_perceptron(struct prepared_blocks *blocks, struct core *core,
                                                 uint64_t left)
{
    return run_with(blocks, core, NULL, left);
}

static NEVER_INLINE __attribute__((nonnull)) uint64_t
run_with_tage(struct prepared_blocks *blocks, struct core *core, struct tage *tage, uint64_t left)
{
    return run_with(blocks, core, tage, left);
}

static uint64_t run_prepared(struct prepared_blocks *blocks, struct core *core, uint64_t left)
{
    struct tage *tage = core->predictor.tage;

    return tage ? run_with_tage(blocks, core, tage, left) : run_with_perceptron(blocks, core, left);
}

static uint64_t skip_prepared(const struct prepared_blocks *blocks, const struct thread *thread,
                              uint64_t left)
{
    struct block_runs *runs = thread->stream->runs;

    while (runs->next < runs->end) {
        const struct prepared_block *block = blocks->by_token[thread->process][*runs->next];

        if (!may_run(block, left))
            break;
        left -= (uint64_t)block->instructions;
        runs->next += block->words;
    }
    return left;
}

/* A live program's trace gains blocks as it goes. */
static enum status index_tokens(struct prepared_blocks *blocks, uint32_t process, size_t count,
                                struct error *error)
{
    size_t before = blocks->token_counts[process];
    struct prepared_block **by_token =
        reallocarray(blocks->by_token[process], count, sizeof(struct prepared_block *));

    if (!by_token)
        return out_of_memory(error);
    memset(by_token + before, 0, (count - before) * sizeof(struct prepared_block *));
    blocks->by_token[process] = by_token;
    blocks->token_counts[process] = count;
    return STATUS_OK;
}

static enum status run_blocks(struct prepared_blocks *blocks, struct core *core, uint64_t *left,
                              struct error *error)
{
    struct access_queue *queue = &functional_of(core)->queue;
    struct thread *thread = core->thread;
    struct block_runs *runs = thread->stream->runs;
    struct prepared_block ***by_token = &blocks->by_token[thread->process];

    if (blocks->token_counts[thread->process] < runs->token_count)
        TRY(index_tokens(blocks, thread->process, runs->token_count, error));
    while (runs->next < runs->end || thread_refill_runs(thread)) {
        uint64_t before = *left;

        if (UNLIKELY(heap_log_has_news(thread->stream->heap)) && core->uplink.outbox)
            break;
        if (!(*by_token)[*runs->next])
            TRY(prepare_block(blocks, core, *runs->next, error));
        access_queue_make_room(queue);
        *left = thread->workload->phase.kind == PHASE_SKIP ? skip_prepared(blocks, thread, *left)
                                                           : run_prepared(blocks, core, *left);
        thread->workload->ops_read += before - *left;
        if (runs->next < runs->end && (*by_token)[*runs->next] && queue->next < queue->limit)
            break;
    }
    return STATUS_OK;
}

uint64_t blocks_run(struct prepared_blocks *blocks, struct core *core, uint64_t allowed)
{
    uint64_t left = allowed;
    struct error error;

    if (run_blocks(blocks, core, &left, &error) != STATUS_OK)
        fabric_fail(core->unit.fabric, &error);
    return allowed - left;
}

void blocks_count(struct prepared_blocks *blocks)
{
    for (size_t i = 0; i < blocks->uncounted.count; i++) {
        struct block_use use = blocks->uncounted.items[i];
        struct block_tally *tally = (void *)(blocks->arena + use.block->tally);
        uint64_t *runs = runs_on(use.block, use.core->index);

        for (uint32_t n = 0; n < tally->count_count; n++)
            use.core->stats[tally->counts[n].stat] += *runs * tally->counts[n].amount;
        if (use.core->is_observed)
            tally->untold += outbox_weigh(use.core->uplink.outbox, *runs);
        *runs = 0;
    }
    blocks->uncounted.count = 0;
}

void blocks_tell(struct prepared_blocks *blocks, const struct observer_set *observers)
{
    for (size_t place = ARENA_BYTES - blocks->tallied; place < ARENA_BYTES;) {
        struct block_tally *tally = (void *)(blocks->arena + place);
        const uint64_t *pcs = (const void *)(tally->counts + tally->count_count);

        if (tally->untold)
            observer_set_tell_executed(observers, tally->process, pcs, tally->pc_count,
                                       tally->untold);
        tally->untold = 0;
        place = (size_t)((const uint8_t *)(pcs + tally->pc_count) - blocks->arena);
    }
}

void blocks_free(struct prepared_blocks *blocks)
{
    for (size_t process = 0; process < ARRAY_LEN(blocks->by_token); process++)
        free(blocks->by_token[process]);
    free(blocks->arena);
    free(blocks->uncounted.items);
    memset(blocks, 0, sizeof *blocks);
}
