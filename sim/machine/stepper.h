/*
 * Takes a machine forward by so many instructions of all its threads together, on either engine.
 * A timed phase stays under way from one step to the next, so its pipelines stay full.
 */
#ifndef PMUSIM_MACHINE_STEPPER_H
#define PMUSIM_MACHINE_STEPPER_H

#include "machine/machine.h"

/* Older steps count for less and less. */
struct recent_rate {
    double count, instructions;
};

struct stepped_thread {
    uint64_t spent, granted; /* instructions: since measuring began, and its last budget */
    struct recent_rate speed;
};

struct stepper {
    struct machine *machine;
    struct stepped_thread *threads;
    uint32_t known_threads;
    uint64_t spent; /* by all of them */
    uint64_t cycle; /* at which the next phase starts. Untimed steps move it by a guess */
    struct recent_rate speed, core_speed; /* in elapsed cycles, and in the cores' own */
    struct recent_rate sharing;           /* lines that L1Ds lost */
    bool is_timing, has_ended;
};

/* When the threads have paused, and measuring has begun. */
void stepper_init(struct stepper *stepper, struct machine *machine);

/* Leaves the threads' budgets as one measured phase would have. */
void stepper_finish(struct stepper *stepper);

/* The monitors catch up with the time that untimed steps are guessed to have taken. */
void stepper_start_timing(struct stepper *stepper);

/* Each of these three sets `ran`, which may be a little more than was asked for, or less. */
enum status stepper_time(struct stepper *stepper, uint64_t instructions, uint64_t *ran,
                         struct error *error);
enum status stepper_stop_timing(struct stepper *stepper, uint64_t *ran, struct error *error);
enum status stepper_pass(struct stepper *stepper, enum phase_kind kind, uint64_t instructions,
                         uint64_t *ran, struct error *error);

/* Every thread pauses after its present instruction. A hook of the workload may call it. */
void stepper_interrupt(struct stepper *stepper);

/* How many cores have a thread that can run; at least 1. */
unsigned stepper_busy_cores(const struct stepper *stepper);

#endif
