/* The process that the caller feeds: a trace with a thread on each core, and no file behind it. */
#include "api/instruction.h"
#include "api/simulation.h"
#include "base/text.h"
#include "op/gpu_directive.h"

#include <inttypes.h>
#include <stdlib.h>

#define FED_PATH "(fed)"

typedef LIST(struct op) op_list;

struct fed_core {
    struct stream stream;
    struct pmusim *owner;
    unsigned index;
    op_list running, waiting; /* the stream's span, and what has been fed since */
    bool awake, ended;
};

struct feeder {
    struct trace *trace;
    bool has_ops, has_pcs;
    unsigned best_features; /* what any trace beside it tells, or without one, everything */
    uint64_t cores_fed;     /* a mask; without a trace, all cores go by what any was fed */
    struct trace_thread threads[MAX_CORES];
    struct fed_core cores[MAX_CORES];
};

static enum status refill(struct stream *stream, struct error *error)
{
    static const struct op halt = { .flags = OP_DIRECTIVE, .directive = DIRECTIVE_WAIT };
    struct fed_core *fed = CONTAINER_OF(stream, struct fed_core, stream);
    struct pmusim *self = fed->owner;
    op_list spent = fed->running;

    (void)error;
    while (!fed->waiting.count && !fed->ended && self->when_empty == EMPTY_STARVES) {
        self->stop = PMUSIM_STARVED;
        self->starved_core = fed->index;
        coroutine_yield(&self->coroutine);
    }
    if (fed->waiting.count) {
        spent.count = 0;
        fed->running = fed->waiting;
        fed->waiting = spent;
        stream->next = fed->running.items;
        stream->end = fed->running.items + fed->running.count;
    } else if (!fed->ended && (self->when_empty == EMPTY_HALTS || self->handler)) {
        /* Even at the end of the run, a handler might feed it. */
        fed->awake = false;
        stream->next = &halt;
        stream->end = &halt + 1;
    }
    return STATUS_OK;
}

/* Like a text trace, it lacks addresses for as long as none of its instructions has had one. */
static void note_instructions(struct fed_core *fed, bool with_pcs)
{
    struct pmusim *self = fed->owner;
    struct feeder *feeder = self->feeder;
    unsigned features = feeder->trace->features;
    uint64_t cores = feeder->cores_fed;

    feeder->has_pcs |= with_pcs;
    feeder->cores_fed |= self->trace_count == 1 ? UINT64_MAX : bit(fed->index);
    feeder->trace->features = feeder->best_features & ~(feeder->has_pcs ? 0 : TRACE_PCS);
    if (features != feeder->trace->features || cores != feeder->cores_fed)
        machine_reconsider_pcs(self->machine, feeder->cores_fed);
}

/* The fed threads are numbered after the traces', but must stay on the cores that they are for. */
static enum status check_pins(struct pmusim *self)
{
    uint64_t threads = 0;

    for (size_t i = 0; i < self->trace_count; i++)
        threads += self->traces[i]->thread_count;
    for (size_t i = 0; i < self->pins.count; i++) {
        const struct pin *pin = &self->pins.items[i];

        if (pin->thread >= threads)
            return bad_input(&self->error,
                             "--pin %" PRIu64 "=%" PRIu64 ": no trace has that thread", pin->thread,
                             pin->core);
    }
    return STATUS_OK;
}

enum status feeder_add(struct pmusim *self)
{
    const struct replay_options *options = &self->options;
    struct feeder *feeder;

    if (options->skip || options->warmup || options->limit || options->mode == MODE_SAMPLED ||
        self->trace_count == MAX_TRACES)
        return STATUS_OK;
    TRY(check_pins(self));
    feeder = POOL_NEW(&self->pool, struct feeder, 1);
    if (!feeder || !(feeder->trace = trace_new(FED_PATH)))
        return out_of_memory(&self->error);
    self->feeder = feeder;
    feeder->trace->is_fed = true;
    feeder->trace->threads = feeder->threads;
    feeder->trace->thread_count = (uint32_t)self->settings.machine.cores;
    for (unsigned i = 0; i < feeder->trace->thread_count; i++) {
        feeder->cores[i] = (struct fed_core){ .stream = { .refill = refill, .may_wait = true },
                                              .owner = self,
                                              .index = i };
        feeder->threads[i] = (struct trace_thread){ &feeder->cores[i].stream, (int)i, 0 };
    }
    feeder->best_features = self->trace_count ? 0 : TRACE_EVERYTHING;
    for (size_t i = 0; i < self->trace_count; i++)
        feeder->best_features |= self->traces[i]->features & TRACE_EVERYTHING;
    feeder->trace->features = feeder->best_features;
    self->traces[self->trace_count++] = feeder->trace;
    if (!self->trace_paths)
        self->trace_paths = FED_PATH;
    return STATUS_OK;
}

void feeder_free(struct feeder *feeder)
{
    for (unsigned i = 0; feeder && i < MAX_CORES; i++) {
        free(feeder->cores[i].running.items);
        free(feeder->cores[i].waiting.items);
    }
}

static enum status find_core(struct pmusim *self, unsigned core, struct fed_core **fed)
{
    TRY(simulation_ready(self, false));
    TRY(simulation_check_core(self, core));
    if (!self->feeder)
        return bad_input(&self->error,
                         "nothing can be fed to a run with --skip, --warmup, --limit, "
                         "--mode sampled or %d traces",
                         MAX_TRACES);
    *fed = &self->feeder->cores[core];
    if ((*fed)->ended)
        return bad_input(&self->error, "the feed of core %u has been ended", core);
    return STATUS_OK;
}

/* A stored run must not pass for one of its traces alone. */
static void note_first_ops(struct pmusim *self)
{
    if (!self->feeder->has_ops && self->trace_count > 1)
        self->trace_paths = pool_join(&self->pool, self->trace_paths, ", ", FED_PATH);
    self->feeder->has_ops = true;
}

/* Keeps the ops that came after the first `before`, or after a failure takes them back. */
static enum pmusim_status conclude(struct fed_core *fed, size_t before, enum status status)
{
    struct machine *machine = fed->owner->machine;

    if (status != STATUS_OK)
        fed->waiting.count = before;
    if (fed->waiting.count && !fed->awake) {
        fed->awake = true;
        note_first_ops(fed->owner);
        machine_rouse(machine,
                      machine->workload.thread_count - machine->wiring.core_count + fed->index);
    }
    return public_status(status);
}

static enum status add_op(struct fed_core *fed, struct op op)
{
    return LIST_ADD(fed->waiting, op) ? STATUS_OK : out_of_memory(&fed->owner->error);
}

static enum status add_instructions(struct fed_core *fed, const char *instructions, size_t count,
                                    size_t each_size)
{
    struct pmusim *self = fed->owner;
    unsigned flags = 0;

    for (size_t i = 0; i < count; i++) {
        struct op op;

        if (instruction_to_op(instructions + i * each_size, each_size, &op, &self->error))
            return error_locate(&self->error, "instruction %zu", i);
        TRY(add_op(fed, op));
        flags |= op.flags;
    }
    if (count)
        note_instructions(fed, flags & OP_HAS_PC);
    return STATUS_OK;
}

enum pmusim_status pmusim_feed(struct pmusim *self, unsigned core,
                               const struct pmusim_instruction *instructions, size_t count,
                               size_t each_size)
{
    struct fed_core *fed;
    size_t before;

    PUBLIC_TRY(find_core(self, core, &fed));
    before = fed->waiting.count;
    return conclude(fed, before,
                    add_instructions(fed, (const char *)instructions, count, each_size));
}

static enum status add_gpu_op(struct fed_core *fed, enum gpu_directive directive, uint64_t address,
                              uint64_t value)
{
    const struct op op = { .flags = OP_DIRECTIVE,
                           .directive = DIRECTIVE_GPU,
                           .detail = (uint8_t)directive,
                           .operand = address,
                           .value = value };

    if (gpu_directive_is_sound(&op))
        return add_op(fed, op);
    return bad_input(&fed->owner->error, "the graphics address 0x%" PRIx64 " %s", address,
                     address % sizeof(uint32_t) ? "is not a multiple of 4"
                                                : "has no room for the dwords below 4 GiB");
}

static enum status add_dwords(struct fed_core *fed, uint64_t address, const uint32_t *dwords,
                              size_t count)
{
    for (; count >= 2; count -= 2, dwords += 2, address += sizeof(uint64_t))
        TRY(add_gpu_op(fed, GPU_WRITE_PAIR, address, dwords[0] | (uint64_t)dwords[1] << 32));
    return count ? add_gpu_op(fed, GPU_WRITE, address, dwords[0]) : STATUS_OK;
}

enum pmusim_status pmusim_gpu_write(struct pmusim *self, unsigned core, uint32_t address,
                                    const uint32_t *dwords, size_t count)
{
    struct fed_core *fed;
    size_t before;

    PUBLIC_TRY(find_core(self, core, &fed));
    before = fed->waiting.count;
    return conclude(fed, before, add_dwords(fed, address, dwords, count));
}

enum pmusim_status pmusim_submit_batch(struct pmusim *self, unsigned core, uint32_t address)
{
    struct fed_core *fed;
    size_t before;

    PUBLIC_TRY(find_core(self, core, &fed));
    before = fed->waiting.count;
    return conclude(fed, before, add_gpu_op(fed, GPU_EXEC, address, 0));
}

enum pmusim_status pmusim_end_feed(struct pmusim *self, unsigned core)
{
    struct fed_core *fed;

    PUBLIC_TRY(find_core(self, core, &fed));
    fed->ended = true;
    return PMUSIM_OK;
}
