/* What the files of this folder share. All times are in core cycles, until a client is told. */
#ifndef PMUSIM_PERF_MODEL_H
#define PMUSIM_PERF_MODEL_H

#include "base/list.h"
#include "core/system.h"
#include "perf/client/calls.h"
#include "perf/outsider.h"
#include "perf/ring.h"

#include <time.h>

enum { ANY_CPU = -1, NO_COUNTER = -1 };
enum { CLOCK_KINDS = CLOCK_TAI + 1 };

struct perf_totals {
    uint64_t count, enabled, running;
};

/* What perf_event_open() made: an event, and its heirs in the threads that have inherited it. */
struct perf_file {
    struct perf_event_attr attr;
    struct perf_source source;
    uint64_t handle; /* as calls name it */
    int socket;      /* our end of its descriptor; -1 once that is hung up */
    int cpu;
    const struct perf_task *owner;
    struct perf_event *event;
    struct perf_totals departed; /* of heirs that have ended */
    struct perf_ring *ring;      /* its own or another's, or NULL */
    bool is_mapped, is_async;
    uint64_t lost;          /* records */
    int64_t overflows_left; /* until it disables itself; 0 for no limit */
};

/* In Linux's order. An event that is INACTIVE is enabled, but has no counter. */
enum event_state { EVENT_ENDED, EVENT_ERROR, EVENT_OFF, EVENT_INACTIVE, EVENT_ACTIVE };

struct perf_event {
    struct perf_file *file;
    struct perf_context *context;
    struct perf_event *leader;    /* itself, if it leads its group */
    struct perf_event *next;      /* in its context, in order of opening */
    struct perf_event *next_heir; /* of its file */
    uint64_t id;
    enum event_state state;
    bool has_members; /* besides itself, which come later in its context */
    bool awaits_exec;
    bool is_stopping; /* after its last overflow, it counts until its thread can take the signal */
    struct perf_totals totals;
    uint64_t all_events, all_instructions; /* while it ran, whatever resets there have been */

    uint64_t period, last_period;
    int64_t left;        /* of the period */
    uint64_t sampled_at; /* its running time then */

    int counter;      /* that it has, or last had */
    bool is_loaded;   /* the registers are counting for it */
    bool ends_period; /* IBS's next interrupt does */
    uint64_t seen;    /* its counter's value, when it last caught up */
};

/* The events of one thread, or those of one CPU. */
struct perf_context {
    struct perf_event *first;
    struct perf_task *task; /* NULL for a CPU's */
    struct perf_cpu *cpu;   /* NULL while a thread is on none */
    unsigned rotations;
};

struct perf_move {
    uint64_t start, size, start_in_trace;
};

/* What one program has mapped, where that is not at its own address in the trace. */
struct perf_program {
    LIST(struct perf_move) moves;
    struct perf_program *next;
};

struct perf_task {
    struct perf_context context;
    uint32_t pid, tid; /* 0 until they are known */
    struct perf_task *parent, *first_thread, *next;
    struct perf_program *program;
    const struct perf_cpu *last_cpu;
    uint64_t time, process_time; /* on cores. The second is kept by the first thread */
    uint64_t last_pc;            /* when it last left one */
    bool is_announced, has_ended, was_preempted;

    /* As far as the recorder has come. */
    struct perf_program *newest_program;
    struct perf_task *newest_child;
    unsigned execs_queued;
};

struct perf_cpu {
    struct perf_context context;
    struct perf *perf;
    struct core *core; /* NULL between runs */
    struct perf_task *task;
    uint64_t work_seen, instructions_seen, time_seen; /* when its events last caught up */
    uint64_t instructions_on_arrival, origin;
    uint64_t until_rotation;
    bool was_switched_in; /* its thread, on arrival */
    bool is_crowded, must_load, has_programmed_bank;
    struct perf_event *holders[MAX_BANK_COUNTERS];
    struct perf_event *samplers[IBS_UNITS];
    bool has_armed[IBS_UNITS];
};

struct perf_queued {
    struct perf_queued *next;
    struct perf_task *task;
    struct perf_program *program; /* that an exec starts */
    int slip;
    bool is_paused;
    uint64_t words[];
};

/* One of the trace's threads. */
struct perf_seat {
    struct perf_task *task, *newest_task; /* in replay, and in the recording */
    struct perf_queued *first, *last;
    bool is_dismissed; /* replay wants no more of it */
};

/* The perf command, which runs natively beside the simulation. */
struct perf_outsider {
    int socket; /* on which it posts slips; -1 if there is none */
    struct perf_task task;
    struct perf_task workload; /* until that runs */
    bool is_busy;              /* time must stand still until it waits again */
    int alarm_slip, run_slip;
    uint64_t alarm;
    uint64_t last_run_time;
    LIST(char *) arguments;
    bool writes_to_standard_error, samples_memory;
};

struct perf {
    struct system system;
    const struct wiring *wiring; /* NULL between runs */
    struct perf_hardware hardware;
    struct perf_cpu cpus[MAX_CORES];
    const struct perf_cpu *acting; /* whose turn it is, or NULL */
    struct perf_seat seats[TRACE_MAX_THREADS];
    struct perf_task *tasks;
    struct perf_program *programs;
    LIST(struct perf_file *) files;
    uint64_t last_id;
    int line;
    bool has_events, has_pollers, shows_time;

    /* Time is the cores' cycles, and those `skipped` in sleeps and earlier runs. */
    uint64_t skipped, latest, last_stamp;
    uint64_t epochs[CLOCK_KINDS], host_time_seen; /* nanoseconds */

    struct perf_outsider outsider;
    union perf_record record, lost_record;
    struct perf_answer answer;
};

#define FOR_EACH_EVENT(event, context) \
    for (struct perf_event *event = (context)->first; event; event = event->next)
#define FOR_EACH_HEIR(event, file) \
    for (struct perf_event *event = (file)->event; event; event = event->next_heir)
#define FOR_EACH_MEMBER(member, head)                                     \
    for (struct perf_event *member = (struct perf_event *)(head); member; \
         member = (head)->has_members ? member->next : NULL)              \
        if (member->leader == (head))

static inline bool is_sampling(const struct perf_file *file)
{
    return file->attr.sample_period;
}

static inline bool is_enabled(const struct perf_event *event)
{
    return event->state >= EVENT_INACTIVE && event->leader->state >= EVENT_INACTIVE;
}

static inline int cpu_number(const struct perf_cpu *cpu)
{
    return (int)(cpu - cpu->perf->cpus);
}

static inline bool may_run_on(const struct perf_event *event, const struct perf_cpu *cpu)
{
    return event->file->cpu == ANY_CPU || event->file->cpu == cpu_number(cpu);
}

/* calls.c. A call on a slip, which it closes or keeps. */
void perf_serve_call(struct perf *perf, struct perf_task *caller, int slip,
                     const struct perf_call *call);
void perf_reply(struct perf *perf, int slip, int64_t result);

/* clock.c */
uint64_t
perf_work_of(const struct perf_cpu *cpu); /* its unhalted cycles, or what stands for them */
uint64_t perf_present(struct perf *perf);
uint64_t perf_nanoseconds(const struct perf *perf, uint64_t cycles);
uint64_t perf_cycles(const struct perf *perf, uint64_t nanoseconds);
void perf_start_clocks(struct perf *perf);
void perf_skip_to(struct perf *perf, uint64_t time);
void perf_follow_host(struct perf *perf, struct perf_task *caller, bool is_measured);
uint64_t perf_child_time(const struct perf *perf, const struct perf_task *caller, uint32_t pid);
uint64_t perf_read_clock(struct perf *perf, const struct perf_task *caller, int clock);
uint64_t perf_wake(struct perf *perf, const struct perf_task *caller, int clock, uint64_t deadline);

/* counters.c. All but the first two take NULL, for a thread that is on no CPU. */
void perf_tend(struct perf_cpu *cpu); /* does what has fallen due */
uint64_t perf_read_counter(struct perf_cpu *cpu, uint64_t number);
void perf_catch_up(struct perf_cpu *cpu); /* must come before events are read or changed */
void perf_load(struct perf_cpu *cpu); /* has the registers count for the events that are active */
void perf_set_alarm(struct perf_cpu *cpu);
void perf_show_page(const struct perf *perf, const struct perf_event *event, bool with_times);

/* events.c */
int64_t perf_open(struct perf *perf, struct perf_task *caller, const struct perf_call *call,
                  int slip);
struct perf_file *perf_find_file(const struct perf *perf, uint64_t handle);
void perf_close(struct perf *perf, struct perf_file *file);
void perf_close_abandoned(struct perf *perf);
void perf_hang_up_if_over(struct perf_file *file);
void perf_inherit(struct perf *perf, const struct perf_task *parent, struct perf_task *child);
void perf_drop_events(struct perf *perf, struct perf_task *task, bool only_for_exec);
size_t perf_read_values(const struct perf *perf, const struct perf_event *event, bool with_heirs,
                        uint64_t *values);
int64_t perf_redirect(struct perf_file *file, const struct perf_file *target);

/* outsider.c */
void perf_start_outsider(struct perf *perf);
void perf_end_outsider(struct perf *perf);
void perf_attend(struct perf *perf);
void perf_ring_alarm(struct perf *perf); /* if it is due */
struct perf_task *perf_outside_task(struct perf *perf, uint32_t id);

/* sampling.c. `task` may be on no CPU. */
void perf_start_period(const struct perf *perf, struct perf_event *event, uint64_t period);
void perf_interrupt(void *context, unsigned core, uint32_t msr, uint64_t pc);
void perf_stop_spent(struct perf_cpu *cpu); /* the events that are stopping */
void perf_overflow(struct perf_cpu *cpu, struct perf_event *event, uint64_t pc);
void perf_count_software(struct perf_cpu *cpu, uint64_t config, uint64_t pc, uint64_t count);
uint64_t perf_pace(struct perf *perf, const struct perf_task *task);
struct perf_draft perf_draft(struct perf *perf, const struct perf_event *event,
                             const struct perf_task *task);
void perf_write(struct perf *perf, const struct perf_event *event, const struct perf_draft *draft);

/* schedule.c */
void perf_schedule(struct perf_cpu *cpu); /* after a change to its events; takes NULL */
void perf_deactivate(struct perf_cpu *cpu, struct perf_context *context);
bool perf_group_fits(const struct perf_event *leader, const struct perf_source *added);

/* sideband.c */
bool perf_wants_note(const struct perf *perf, const struct perf_task *task, const uint64_t *words);
void perf_tell_note(struct perf *perf, struct perf_task *task, const uint64_t *words);
void perf_announce(struct perf *perf, struct perf_task *task);
void perf_tell_end(struct perf *perf, struct perf_task *task);
void perf_tell_switch(struct perf *perf, struct perf_task *task, uint16_t misc);

/* subsystem.c */
void perf_count_sleep(struct perf_cpu *cpu); /* takes NULL */
void perf_succeed(struct perf *perf, struct perf_seat *seat, struct perf_task *successor);

/* tasks.c */
struct perf_task *perf_new_task(struct perf *perf);
void perf_act_on_next(struct perf *perf, uint32_t thread); /* in its queue */
struct perf_task *perf_find_task(const struct perf *perf, uint32_t tid);
void perf_begin_program(struct perf *perf, struct perf_task *task);
uint64_t perf_own_address(const struct perf_task *task, uint64_t address);
void *perf_allocate(struct perf *perf, size_t size); /* zeros; or NULL, and the run fails */

#endif
