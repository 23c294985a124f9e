#include "wide/binding.h"

#include "base/bits.h"
#include "settings/setting_list.h"

/* In a round, each ALU is dealt one op. A cycle starts a new round. */
struct round {
    unsigned first;
    unsigned dealt;
    unsigned resting; /* these miss the next round: they were dealt a second op, or a multiply */
};

static const uint8_t order[BOUND_ALUS] = { PIPE_ALU0, PIPE_ALU2, PIPE_ALU3, PIPE_ALU1 };

/* How far along that a new cycle starts, by the ALUs that the last round reached. Both are fitted.
 */
static const uint8_t steps[BOUND_ALUS] = { 3, 1, 2, 0 };

static unsigned number_of(struct round round)
{
    return (round.first * ALU_SETS + round.dealt) * ALU_SETS + round.resting;
}

static struct round next_round(struct round round, unsigned step)
{
    return (struct round){ (round.first + step) % BOUND_ALUS, round.resting, 0 };
}

static unsigned first_in_order(unsigned alus, unsigned place)
{
    while (!(alus & bit(order[place % BOUND_ALUS])))
        place++;
    return (unsigned)bit(order[place % BOUND_ALUS]);
}

static unsigned deal(struct round *round, unsigned alus)
{
    unsigned fresh = alus & ~round->dealt, awake = alus & ~round->resting;
    unsigned chosen = first_in_order(fresh ? fresh : awake ? awake : alus, round->first);

    round->resting |= alus == bit(PIPE_ALU1) ? chosen : round->dealt & chosen;
    round->dealt |= chosen;
    if (round->dealt == ALL_ALUS)
        *round = next_round(*round, 0);
    return chosen;
}

const struct binding_turn *binding_turns_new(bool binds, struct pool *pool)
{
    const unsigned count = binds ? BOUND_ALUS * ALU_SETS * ALU_SETS : 1;
    struct binding_turn *turns = POOL_NEW(pool, struct binding_turn, count);

    for (unsigned i = 0; turns && i < count; i++) {
        const struct round round = { i / ALU_SETS / ALU_SETS, i / ALU_SETS % ALU_SETS,
                                     i % ALU_SETS };
        const unsigned step = binds ? steps[count_bits(round.dealt) % BOUND_ALUS] : 0;

        turns[i].after_cycle = &turns[number_of(next_round(round, step))];
        for (unsigned alus = 1; alus < ALU_SETS; alus++) {
            struct round after = round;

            turns[i].chosen[alus] = (uint8_t)(binds ? deal(&after, alus) : alus);
            turns[i].after_op[alus] = &turns[number_of(after)];
        }
    }
    return turns;
}
