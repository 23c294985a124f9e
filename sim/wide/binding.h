/*
 * With core.alu_binding, each of alu0 to alu3 has a scheduler of its own, and dispatch deals the
 * ops out among them. It goes by turns alone, and not by how full each is. So an op may wait for
 * its ALU while another is free. The rule has few states, and all are worked out at the start.
 */
#ifndef PMUSIM_WIDE_BINDING_H
#define PMUSIM_WIDE_BINDING_H

#include "base/pool.h"
#include "settings/setting_list.h"

#include <stdbool.h>
#include <stdint.h>

enum { ALU_SETS = ALL_ALUS + 1 };

/* Both arrays are by the set of ALUs that can run an op. */
struct binding_turn {
    uint8_t chosen[ALU_SETS];
    const struct binding_turn *after_cycle, *after_op[ALU_SETS];
};

/* Returns the first turn, which is in the pool. Without `binds`, every op keeps all its pipes. */
const struct binding_turn *binding_turns_new(bool binds, struct pool *pool);

/* Whether dispatch chooses among these pipes. */
static inline bool are_bound_alus(unsigned pipes)
{
    return pipes - 1 < ALL_ALUS;
}

static inline unsigned bind_to_alu(const struct binding_turn **turn, uint64_t alus)
{
    const struct binding_turn *now = *turn;

    *turn = now->after_op[alus];
    return now->chosen[alus];
}

#endif
