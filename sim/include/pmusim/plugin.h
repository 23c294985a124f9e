/*
 * Plug-ins: prefetchers, replacement policies and branch predictors that --plugin loads.
 * docs/plugins.md is the manual. A plug-in links with nothing:
 *
 *     cc -O2 -shared -fPIC $(pkg-config --cflags pmusim) -o mine.so mine.c
 *
 * Each cache or core that uses a policy has its own `state`. Keep everything there: the hooks of
 * one state are never called at the same time, but those of two may be, on two host threads.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef PMUSIM_PLUGIN_H
#define PMUSIM_PLUGIN_H

#include <pmusim/pmusim.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A plug-in that was built for another is refused. */
#define PMUSIM_PLUGIN_VERSION 1

enum pmusim_policy_kind { PMUSIM_PREFETCHER = 1, PMUSIM_REPLACEMENT, PMUSIM_PREDICTOR };

enum pmusim_level { PMUSIM_L1I, PMUSIM_L1D, PMUSIM_L2, PMUSIM_L3, PMUSIM_BRANCH };

/* Where a state serves. It lasts as long as the state does. */
struct pmusim_place {
    enum pmusim_level level;
    uint32_t index;     /* which core, L2 or L3, from 0 */
    uint32_t cores;     /* in the machine */
    uint32_t line_size; /* a power of two */
    uint64_t page_size;
    uint64_t sets; /* a power of two. This and `ways` are 0 for a predictor */
    uint32_t ways;
    bool may_bypass;          /* whether victim() may return PMUSIM_BYPASS */
    uint64_t seed;            /* from --seed, and different in each place */
    const uint64_t *settings; /* in the order of the policy's */
    uint64_t *statistics;     /* likewise. Only add to them: they are cleared after warm-up */
    void *(*allocate)(const struct pmusim_place *place, size_t count, size_t size);
};

/* For start(): zeroed memory that is freed with the machine, or NULL. */
static inline void *pmusim_allocate(const struct pmusim_place *place, size_t count, size_t size)
{
    return place->allocate(place, count, size);
}

enum pmusim_reason {
    PMUSIM_FOR_LOAD,
    PMUSIM_FOR_STORE,
    PMUSIM_FOR_FETCH,
    PMUSIM_FOR_PREFETCH, /* by software, or by this cache or one above it */
    PMUSIM_FOR_WALK,     /* of the page tables */
    PMUSIM_FOR_VICTIM    /* of an L2, which is put in the L3 */
};

struct pmusim_access {
    uint64_t pc;      /* 0 if there is none */
    uint64_t address; /* a replacement policy gets the line's first */
    uint64_t cycle;   /* of the cores' clock; 0 in functional mode and in warm-up */
    uint32_t core;
    enum pmusim_reason reason;
    bool hit;        /* the line is here, or on its way */
    bool prefetched; /* for a prefetcher: this is the first use of a line that it asked for */
};

/* A line that has arrived, or is leaving. */
struct pmusim_line {
    uint64_t address, cycle;
    bool prefetched; /* the prefetcher asked for it; and if it is leaving, it was never used */
};

struct pmusim_port {
    bool (*prefetch)(struct pmusim_port *port, uint64_t address);
};

/*
 * For observe(): asks for the line that holds `address`. True if it is here or on its way. False
 * if the cache has no room for a miss now, or the address is in a page that cannot be reached.
 * It may call evicted() before it returns.
 */
static inline bool pmusim_prefetch(struct pmusim_port *port, uint64_t address)
{
    return port->prefetch(port, address);
}

#define PMUSIM_BYPASS UINT32_MAX

/* What a branch did. */
struct pmusim_outcome {
    uint64_t pc, cycle;
    uint64_t target; /* 0 unless it was taken */
    enum pmusim_branch kind;
    bool taken;
    bool in_btb; /* if not, fetch went straight on, whatever predict_direction() said */
};

/* Names are of lower-case letters, digits and underscores. Each list ends with a row of zeros. */
struct pmusim_policy_setting {
    const char *name;
    uint64_t value, least, most; /* the first is its default */
    const char *meaning;
    bool power_of_two;
};

struct pmusim_policy_statistic {
    const char *name, *unit, *meaning;
};

/* Fill in the hooks of its own kind. What is not said to be needed may be left out. */
struct pmusim_policy {
    enum pmusim_policy_kind kind; /* needed */
    const char *name;             /* needed */
    const char *meaning;
    const struct pmusim_policy_setting *settings;
    const struct pmusim_policy_statistic *statistics;

    size_t state_size; /* a state starts as so many zero bytes */
    /* Returns NULL, or why the policy cannot serve in this place. */
    const char *(*start)(void *state, const struct pmusim_place *place);
    void (*stop)(void *state); /* if start() succeeded */

    /* A prefetcher needs the first. */
    void (*observe)(void *state, const struct pmusim_access *access, struct pmusim_port *port);
    void (*arrived)(void *state, const struct pmusim_line *line);
    void (*evicted)(void *state, const struct pmusim_line *line);

    /* A replacement policy needs victim(). The access that fills a way is not also a hit. */
    void (*hit)(void *state, uint64_t set, uint32_t way, const struct pmusim_access *access);
    void (*fill)(void *state, uint64_t set, uint32_t way, const struct pmusim_access *access);
    /*
     * Chooses a way that is not `busy[way]`, in a full set that has one. If the miss then has to
     * wait, it asks again with no fill() in between.
     */
    uint32_t (*victim)(void *state, uint64_t set, const bool *busy,
                       const struct pmusim_access *access);
    /* Lets an L1 leave out a hit() that repeats its set's last call, which is much quicker. */
    bool ignores_repeats;

    /*
     * A predictor needs learn(), which hears of every branch, and one of the other two. Each
     * prediction is followed by its learn(), except for directions down a wrong path.
     */
    bool (*predict_direction)(void *state, uint64_t pc);
    /* Of an indirect jump or call. `fallback` is the BTB's target, or else the next instruction. */
    uint64_t (*predict_target)(void *state, uint64_t pc, uint64_t fallback);
    void (*learn)(void *state, const struct pmusim_outcome *outcome);
};

struct pmusim_plugin {
    uint32_t version;
    const struct pmusim_policy *const *policies; /* the last is NULL */
};

__attribute__((visibility("default"))) extern const struct pmusim_plugin pmusim_this_plugin;

/* Once in a plug-in, with the address of each of its policies. */
#define PMUSIM_PLUGIN(...)                                                                  \
    static const struct pmusim_policy *const pmusim_own_policies[] = { __VA_ARGS__, NULL }; \
    const struct pmusim_plugin pmusim_this_plugin = { PMUSIM_PLUGIN_VERSION, pmusim_own_policies }

#ifdef __cplusplus
}
#endif

#endif
