/*
 * A model of Linux's perf subsystem, on the simulated machine's counters. It follows
 * perf_event_open(2), and Linux's own choices where that is silent.
 *
 * It lives in two times. The recorder tells it of threads and calls as the program makes them,
 * which is ahead of replay. Each call then waits in its thread's queue until a core reaches it.
 */
#ifndef PMUSIM_PERF_SUBSYSTEM_H
#define PMUSIM_PERF_SUBSYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct perf;
struct system;

/* What programs are given: no events, if the mode only estimates them; events; or the clocks too.
 */
enum perf_service { PERF_SERVES_NOTHING, PERF_SERVES_EVENTS, PERF_SERVES_TIME };

/* NULL when out of memory. It may serve one run after another. */
struct perf *perf_new(enum perf_service service);
void perf_free(struct perf *perf);

struct system *perf_system(struct perf *perf);

/* Whether programs' clocks are the simulated machine's. */
bool perf_shows_time(const struct perf *perf);

/* Once a run is over and its machine is gone. */
void perf_end_run(struct perf *perf);

/* Whether the recorder must write a DIRECTIVE_SYSTEM, and whether the thread awaits an answer. */
enum perf_entry { ENTRY_SETTLED, ENTRY_QUEUED, ENTRY_ASKED };

/* The line of the process whose words are being taken, on which its slips come. */
void perf_use_line(struct perf *perf, int line);

/* A WIRE_PERF of one of the trace's threads. `is_paused` if its instructions are being left out. */
enum perf_entry perf_take_words(struct perf *perf, uint32_t thread, const uint64_t *words,
                                size_t count, bool is_paused);

/* The entry is the child's. */
enum perf_entry perf_create_thread(struct perf *perf, uint32_t parent, uint32_t child,
                                   bool is_process);

/* While the recorder waits for a program that has nothing to say. */
void perf_pass_idle_time(struct perf *perf);

/* Whether a thread that sleeps in the kernel may be waiting for replay to wake it. */
bool perf_has_pollers(const struct perf *perf);

#endif
