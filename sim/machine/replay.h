/* What one run is asked to do, and what came of it. */
#ifndef PMUSIM_MACHINE_REPLAY_H
#define PMUSIM_MACHINE_REPLAY_H

#include "base/error.h"
#include "base/sink.h"
#include "settings/settings.h"
#include "stats/observer.h"
#include "trace/trace.h"

#define REPLAY_MODES(X) \
    X(TIMED, "timed") X(LOCKSTEP, "lockstep") X(FUNCTIONAL, "functional") X(SAMPLED, "sampled")

#define X(id, name) MODE_##id,
enum replay_mode { REPLAY_MODES(X) MODE_COUNT };
#undef X

enum { MAX_TRACES = 64 };

/* Threads are numbered from 0 through all the traces, in order. */
struct pin {
    uint64_t thread, core;
};

struct replay_options {
    uint64_t outside_latency; /* in picoseconds: the least of a memory outside pmusim, or 0 */
    enum replay_mode mode;
    uint64_t seed;
    uint64_t skip, warmup; /* instructions per thread */
    uint64_t limit;        /* instructions per thread; 0 is none */
    /* If set, and in place of `limit`: so many are timed and so many run functionally, by turns. */
    uint64_t window, gap;
    const struct sampling_lengths *sampling; /* NULL for those that suit the machine */
    const char *simpoints, *weights;         /* SimPoint's files, or NULL */
    uint64_t simpoint_length;                /* instructions */
    uint64_t jobs;                           /* host threads; 0 leaves the run uncut */
    uint64_t sampled_before; /* for one part of a cut run: the instructions of those before it */
    uint64_t interval;       /* core cycles; 0 is none */
    const char *region;      /* measure only inside it; NULL measures everything */
    bool loop;       /* a trace that ends starts again, by `reopen`, until all have ended once */
    bool may_be_cut; /* the only trace can be opened again by `reopen`, and jumped through */
    enum status (*reopen)(void *context, uint32_t process, struct trace **trace,
                          struct error *error);
    const struct pin *pins;
    size_t pin_count;
    const char *const *events; /* each the text of one -e */
    size_t event_count;
    const char *const *ideals; /* each the text of one --ideal */
    size_t ideal_count;
    const struct settings_origin *origin; /* NULL: no setting gets a notice */
    const volatile sig_atomic_t *stop;    /* may be NULL. Once set, the machine drains and stops */
    /* May be NULL. Called every few thousand ops, with the number read so far. */
    void (*on_progress)(void *context, uint64_t ops);
    /*
     * May be NULL. Called when the machine is idle or has run the cycles that it was allowed.
     * It goes on if this returns true.
     */
    bool (*on_rest)(void *context, bool idle);
    /* May be NULL. Called for an interrupt that -e did not ask for. */
    void (*on_interrupt)(void *context, unsigned core, uint32_t msr, uint64_t pc);
    void *context;
    struct observer *observer; /* one besides the profile, or NULL */
    bool keeps_lines;          /* after the run, for whoever inspects the caches */
};

struct replay_outcome {
    bool interrupted;
    bool has_cycles;         /* false in functional mode */
    uint64_t cycles;         /* elapsed */
    bool lacks_instructions; /* a trace has only those that touch memory */
    uint64_t instructions;
};

#endif
