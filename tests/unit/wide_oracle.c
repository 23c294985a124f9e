/*
 * The wide engine books each op's pipes once, as it is dispatched. Here is the same core written
 * the plain way: in every cycle, look at every op in the window, oldest first. The two share only
 * their settings, and must take the same time over seeded streams of ops whose loads all hit.
 */
#include "harness.h"
#include "unit.h"

#include "base/random.h"

#include <inttypes.h>
#include <math.h>

enum { OPS = 12000, LONGEST_LOAD_HOLD = 64, NOT_YET = INT32_MAX };

enum room {
    INTEGER,
    ADDRESS,
    FLOATING,
    WINDOW,
    LOADS,
    INTEGER_RESULTS,
    VECTOR_RESULTS,
    PENDING,
    MULTIPLIES,
    QUEUES
};

struct plain_op {
    unsigned op_class, pipes;
    bool loads;
    int producers[2]; /* or -1. A load's sources are those of its address */
    int loaded_at, done_at;
};

struct plain_core {
    const struct settings *settings;
    struct plain_op ops[OPS];
    int now, retired, dispatched;
    int64_t room[QUEUES], issued[QUEUES]; /* an op's entry is free in the cycle after it issues */
    int loads_ending[LONGEST_LOAD_HOLD];  /* by the cycle in which they stop being pending */
    int pipe_free_at[PIPE_COUNT], divider_free_at[PIPE_COUNT];
    unsigned first_alu, dealt, resting;
};

static const struct op_settings *timing_of(const struct plain_core *core, const struct plain_op *op)
{
    return &core->settings->op[op->op_class];
}

static bool is_floating(const struct plain_op *op)
{
    return class_is(op->op_class, IS_FLOATING);
}

static enum room address_queue(const struct plain_core *core)
{
    return core->settings->core.shared_scheduler & bit(SCHEDULER_AGU) ? INTEGER : ADDRESS;
}

/* QUEUES if it has nothing to compute. */
static enum room compute_queue(const struct plain_core *core, const struct plain_op *op)
{
    bool is_shared = core->settings->core.shared_scheduler & bit(SCHEDULER_FP);

    return !timing_of(core, op)->pipes     ? QUEUES
           : is_floating(op) && !is_shared ? FLOATING
                                           : INTEGER;
}

static uint64_t held_to_retirement(const struct plain_op *op)
{
    return bit(WINDOW) | (op->loads ? bit(LOADS) : 0) |
           bit(is_floating(op) ? VECTOR_RESULTS : INTEGER_RESULTS);
}

static bool has_sources(const struct plain_core *core, const struct plain_op *op)
{
    for (size_t i = 0; i < ARRAY_LEN(op->producers); i++)
        if (op->producers[i] >= 0 && core->ops[op->producers[i]].done_at > core->now)
            return false;
    return true;
}

/* The free pipe with the highest number, but alu1 last. */
static bool take_pipe(struct plain_core *core, const struct plain_op *op)
{
    const struct op_settings *timing = timing_of(core, op);
    bool divides = class_is(op->op_class, IS_DIVIDE);

    for (int rank = PIPE_COUNT - 1; rank >= 0; rank--) {
        int pipe = rank > PIPE_ALU1 ? rank : PIPE_ALU1 - rank;

        if (!(op->pipes >> pipe & 1) || core->pipe_free_at[pipe] > core->now ||
            (divides && core->divider_free_at[pipe] > core->now))
            continue;
        core->issued[MULTIPLIES] += op->op_class == CLASS_MUL;
        core->pipe_free_at[pipe] = core->now + 1;
        (divides ? core->divider_free_at : core->pipe_free_at)[pipe] =
            core->now + (int)timing->busy;
        core->issued[compute_queue(core, op)]++;
        return true;
    }
    return false;
}

static void issue(struct plain_core *core)
{
    const struct core_settings *settings = &core->settings->core;
    uint64_t loads = min_u64(settings->load_pipes, settings->access_pipes);
    uint64_t vector_loads = settings->vector_load_pipes;

    for (struct plain_op *op = core->ops + core->retired; op < core->ops + core->dispatched; op++) {
        if (op->done_at != NOT_YET || !has_sources(core, op))
            continue;
        if (op->loads && op->loaded_at == NOT_YET && loads && (vector_loads || !is_floating(op))) {
            loads--;
            vector_loads -= is_floating(op);
            core->issued[address_queue(core)]++;
            core->loads_ending[(core->now + (int)settings->load_hold) % LONGEST_LOAD_HOLD]++;
            op->loaded_at = core->now + (int)core->settings->l1d.latency +
                            (is_floating(op) ? (int)settings->fp_load_latency : 0);
        }
        if ((!op->loads || op->loaded_at <= core->now) &&
            (!timing_of(core, op)->pipes || take_pipe(core, op)))
            op->done_at = core->now + (int)timing_of(core, op)->latency;
    }
}

static void retire(struct plain_core *core)
{
    for (uint64_t left = core->settings->core.retire_width;
         left && core->retired < core->dispatched && core->ops[core->retired].done_at <= core->now;
         left--, core->retired++)
        FOR_EACH_BIT (queue, held_to_retirement(&core->ops[core->retired]))
            core->room[queue]++;
}

static void start_round(struct plain_core *core)
{
    core->dealt = core->resting;
    core->resting = 0;
}

/* The first ALU in turn that the round has not reached; or else one that is not resting; or any. */
static unsigned deal(struct plain_core *core, unsigned pipes)
{
    static const unsigned alus[] = { 1, 4, 8, 2 };
    const unsigned avoided[] = { core->dealt, core->resting, 0 };
    unsigned chosen = 0;

    if (!core->settings->core.alu_binding || !pipes || pipes > 15)
        return pipes;
    for (unsigned try = 0; !chosen; try++)
        chosen = alus[(core->first_alu + try) % 4] & pipes & ~avoided[try / 4];
    if (pipes == 2 || (core->dealt & chosen))
        core->resting |= chosen;
    core->dealt |= chosen;
    if (core->dealt == 15)
        start_round(core);
    return chosen;
}

static void dispatch_ops(struct plain_core *core)
{
    for (uint64_t left = core->settings->core.width; left && core->dispatched < OPS; left--) {
        struct plain_op *op = &core->ops[core->dispatched];
        int needs[QUEUES + 1] = { [PENDING] = op->loads, [MULTIPLIES] = op->op_class == CLASS_MUL };

        FOR_EACH_BIT (queue, held_to_retirement(op))
            needs[queue]++;
        needs[compute_queue(core, op)]++;
        needs[address_queue(core)] += op->loads;
        for (int queue = 0; queue < QUEUES; queue++)
            if (core->room[queue] < needs[queue])
                return;
        for (int queue = 0; queue < QUEUES; queue++)
            core->room[queue] -= needs[queue];
        op->pipes = deal(core, (unsigned)timing_of(core, op)->pipes);
        core->dispatched++;
    }
}

static void dispatch(struct plain_core *core)
{
    static const unsigned steps[] = { 3, 1, 2, 0 };
    int first = core->dispatched;

    dispatch_ops(core);
    if (core->dispatched == first)
        return;
    core->first_alu += steps[count_bits(core->dealt) % 4];
    start_round(core);
}

static int run_plainly(struct plain_core *core)
{
    const struct core_settings *sizes = &core->settings->core;
    const uint64_t room[QUEUES] = { sizes->alu_scheduler,    sizes->agu_scheduler,
                                    sizes->fp_scheduler,     sizes->window,
                                    sizes->load_queue,       sizes->integer_registers,
                                    sizes->vector_registers, sizes->pending_loads,
                                    sizes->mul_scheduler };

    for (int queue = 0; queue < QUEUES; queue++)
        core->room[queue] = (int64_t)room[queue];
    /* Of a misprediction's penalty, all but the cycles to issue and to resolve lie before dispatch.
     */
    for (core->now = (int)core->settings->branch.penalty - 2; core->retired < OPS; core->now++) {
        for (int queue = 0; queue < QUEUES; queue++) {
            core->room[queue] += core->issued[queue];
            core->issued[queue] = 0;
        }
        issue(core);
        core->issued[PENDING] += core->loads_ending[core->now % LONGEST_LOAD_HOLD];
        core->loads_ending[core->now % LONGEST_LOAD_HOLD] = 0;
        retire(core);
        dispatch(core);
    }
    return core->now;
}

#define X(id, name, properties, meaning) #name,
static const char *const class_names[] = { OP_CLASSES(X) };
#undef X

/* In every thousand ops. Fewer registers make longer chains. */
struct mix {
    unsigned registers, loads, floating, multiplies, divides;
};

static const struct mix mixes[] = {
    { 4, 200, 0, 50, 0 },     { 14, 300, 200, 100, 0 }, { 14, 700, 500, 0, 0 },
    { 14, 100, 900, 400, 0 }, { 8, 250, 300, 50, 20 },  { 14, 100, 500, 0, 300 },
};

static const char *const machines[] = {
    "",
    "core.alu_binding=off",
    "core.window=24 core.mul_scheduler=2",
    "core.pending_loads=5",
    "core.alu_scheduler=10 core.fp_scheduler=6",
    "core.shared_scheduler=none core.agu_scheduler=4 core.load_pipes=1",
    "core.shared_scheduler=agu+fp core.alu_scheduler=20 core.vector_load_pipes=1",
    "core.width=8 core.retire_width=3 core.load_queue=12 l1d.latency=7",
    "core.width=2 core.integer_registers=9 core.vector_registers=7",
    "op.alu.pipes=alu0+alu1 op.mul.latency=9 op.div.busy=10 core.window=512",
};

static bool happens(struct random *random, unsigned per_thousand)
{
    return random_next(random) % 1000 < per_thousand;
}

static unsigned choose_class(struct random *random, const struct mix *mix, bool loads)
{
    bool floating = happens(random, mix->floating);

    if (happens(random, mix->divides))
        return floating ? CLASS_FDIV : CLASS_DIV;
    if (happens(random, mix->multiplies))
        return floating ? CLASS_FMUL : CLASS_MUL;
    if (loads && happens(random, 600))
        return floating ? CLASS_FMOVE : CLASS_NONE;
    return !floating ? CLASS_ALU : happens(random, 500) ? CLASS_FADD : CLASS_SHUFFLE;
}

static void make_ops(struct plain_core *core, const struct mix *mix, struct random random,
                     FILE *text)
{
    int writers[16];

    memset(writers, -1, sizeof writers);
    for (int number = 0; number < OPS; number++) {
        bool loads = happens(&random, mix->loads);
        struct plain_op *op = &core->ops[number];
        uint64_t result = random_next(&random) % mix->registers;

        *op = (struct plain_op){
            choose_class(&random, mix, loads), 0, loads, { -1, -1 }, NOT_YET, NOT_YET
        };
        fprintf(text, "%s class=%s dst=r%" PRIu64, loads ? "load 0x1000 8" : "op",
                class_names[op->op_class], result);
        for (int i = 0; i < (loads ? 1 : 2) && happens(&random, 700); i++) {
            uint64_t source = random_next(&random) % mix->registers;

            op->producers[i] = writers[source];
            fprintf(text, "%sr%" PRIu64, i ? "," : " src=", source);
        }
        fputc('\n', text);
        writers[result] = number;
    }
}

START_TEST(the_engine_takes_as_long_as_a_ticked_core)
{
    static struct plain_core core;
    struct harness harness;
    double cycles, expected;

    harness_open(&harness, "zen3");
    harness_set(&harness, "cores=1 cores_per_l3=1 l3.size=1M profile.enable=off");
    harness_set(&harness, machines[(size_t)_i / ARRAY_LEN(mixes)]);
    core = (struct plain_core){ .settings = &harness.settings };
    harness.options.warmup = 1;
    fputs("load 0x1000 8\n", harness.text);
    make_ops(&core, &mixes[(size_t)_i % ARRAY_LEN(mixes)], (struct random){ (uint64_t)_i + 1 },
             harness.text);
    harness_build(&harness, MODE_TIMED);
    harness_run(&harness);
    cycles = (double)core_at(&harness.machine->wiring, 0)->stats[STAT_cycles];
    expected = run_plainly(&core);
    ck_assert_msg(fabs(cycles - expected) <= expected / 100, "%.0f cycles, not %.0f", cycles,
                  expected);
    harness_close(&harness);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_engine_takes_as_long_as_a_ticked_core, 0,
                        ARRAY_LEN(machines) * ARRAY_LEN(mixes));
}
