/*
 * What a live program has in place of an operating system: software that is told when its threads
 * come to a core and leave it, and that serves their calls when replay reaches them.
 */
#ifndef PMUSIM_CORE_SYSTEM_H
#define PMUSIM_CORE_SYSTEM_H

#include "core/core.h"

/* A thread that KEEPS_TURN has only asked the scheduler something, and has not had to wait. */
enum thread_arrival { ARRIVAL_KEEPS_TURN, ARRIVAL_SWITCHED_IN };
enum thread_departure { DEPARTURE_WAITS, DEPARTURE_PREEMPTED, DEPARTURE_ENDS, DEPARTURE_CUT_SHORT };

/* In each call but the first and the last, `core->thread` is set. */
struct system {
    void (*on_machine)(struct system *self, const struct wiring *wiring);
    void (*on_arrival)(struct system *self, struct core *core, enum thread_arrival how);
    void (*on_departure)(struct system *self, struct core *core, enum thread_departure why);
    void (*on_call)(struct system *self, struct core *core); /* at a DIRECTIVE_SYSTEM */
    void (*on_page_faults)(struct system *self, struct core *core, uint64_t pc, uint32_t count);
    /* Now and then, when any core's statistics may be read. */
    void (*on_pause)(struct system *self);
};

#endif
