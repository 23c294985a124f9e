/* The C face of SystemC, which owns simulated time and decides who runs next. */
#ifndef PMUSIM_KERNEL_KERNEL_H
#define PMUSIM_KERNEL_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { KERNEL_MAX_UNITS = 64 };

/* Times are picoseconds from the start of the run. */
struct kernel_client {
    void *context;
    void (*start)(void *context); /* asks for the first wake-ups */
    void (*activate)(void *context, unsigned unit, uint64_t time);
};

/* Returns when no wake-up is pending, or false if SystemC threw. Callers take turns. */
bool kernel_run(const struct kernel_client *client);

/* Only from the client's callbacks. Of two pending wake-ups for a unit, the earlier one stands. */
void kernel_wake(unsigned unit, uint64_t time);

#ifdef __cplusplus
}
#endif

#endif
