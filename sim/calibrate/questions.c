#include "calibrate/questions.h"

#include "base/bits.h"
#include "calibrate/loops.h"

enum {
    SPARSE = 1024,        /* bytes between lines that no prefetcher takes for neighbours */
    STREAM_LINES = 65536, /* its pages fit any second-level TLB */
    LARGEST_CHASE = 96 << 20,
    SIXTEENTHS = 16,
};

struct planner {
    struct questions *questions;
    struct pool *pool;
};

static void ask(struct planner *planner, struct question question, const struct probe *probes,
                const uint64_t *sizes)
{
    question.points = POOL_NEW(planner->pool, struct point, question.point_count);
    if (!question.points)
        return;
    for (size_t i = 0; i < question.point_count; i++) {
        question.points[i].probe = probes[i];
        question.points[i].size = sizes ? sizes[i] : 0;
    }
    planner->questions->items[planner->questions->count++] = question;
}

static void ask_once(struct planner *planner, struct question question, struct probe probe)
{
    question.point_count = 1;
    if (probe.whereabouts != LINES_CACHED && question.basis != BASIS_USUAL)
        question.basis = probe.whereabouts == LINES_IN_NEAR_CORE ? BASIS_BEST : BASIS_ALL;
    ask(planner, question, &probe, NULL);
}

static struct question fit(const char *key, const char *subject, uint64_t least, uint64_t most,
                           uint64_t step)
{
    return (struct question){ key, subject, BY_FIT, .least = least, .most = most, .step = step };
}

/* Of a setting of which more is faster. */
static struct question as_rate(struct question question)
{
    question.is_rate = true;
    return question;
}

static struct probe chase(uint64_t lines, uint64_t spacing, enum whereabouts whereabouts)
{
    return (struct probe){ PROBE_CHASE, whereabouts, .lines = lines, .spacing = spacing };
}

static struct probe bytes_of(enum probe_kind kind, uint64_t bytes, enum whereabouts whereabouts)
{
    return (struct probe){ kind, whereabouts, .lines = bytes / PROBE_LINE, .spacing = PROBE_LINE };
}

static struct probe chase_bytes(uint64_t bytes)
{
    return bytes_of(PROBE_CHASE, bytes, LINES_CACHED);
}

static struct probe chase_pages(uint64_t pages)
{
    return chase(pages, PROBE_PAGE, LINES_CACHED);
}

static struct probe two_misses(uint64_t window)
{
    return (struct probe){ PROBE_WINDOW, LINES_IN_DRAM, 512, SPARSE,
                           .fillers = min_u64(window, MOST_FILLERS) };
}

/* The shares are sixteenths of the size that is expected, and end with a 0. */
static void ask_knee(struct planner *planner, struct question question, uint64_t expected,
                     const uint8_t *shares, struct probe (*probe_for)(uint64_t size))
{
    struct probe probes[MOST_POINTS];
    uint64_t sizes[MOST_POINTS];

    for (; *shares; shares++) {
        uint64_t size = expected * *shares / SIXTEENTHS;

        if (size < question.least || size > LARGEST_CHASE)
            continue;
        probes[question.point_count] = probe_for(size);
        sizes[question.point_count++] = size;
    }
    if (question.point_count > 1)
        ask(planner, question, probes, sizes);
}

static void ask_sizes(struct planner *planner, const struct settings *settings)
{
    static const uint8_t about[] = { 6, 8, 12, 16, 20, 24, 32, 48, 0 };
    static const uint8_t closely[] = { 6, 8, 10, 12, 15, 17, 20, 24, 32, 0 };
    static const uint8_t any_part[] = { 1, 2, 3, 4, 6, 8, 12, 16, 24, 0 };
    const struct question l3 = { "l3.size",
                                 "loads by working set",
                                 BY_KNEE,
                                 BASIS_ALL,
                                 .least = 3 * settings->l2_cache.size,
                                 .is_gradual = true };

    ask_knee(planner, (struct question){ "l1d.size", l3.subject, .method = BY_KNEE },
             settings->l1d_cache.size, about, chase_bytes);
    ask_knee(planner, (struct question){ "l2.size", l3.subject, .method = BY_KNEE },
             settings->l2_cache.size, about, chase_bytes);
    if (cluster_count(settings))
        ask_knee(planner, l3, settings->l3.size, any_part, chase_bytes);
    ask_knee(planner, (struct question){ "dtlb.entries", "loads by pages", .method = BY_KNEE },
             settings->dtlb.entries, about, chase_pages);
    ask_knee(planner, (struct question){ "dtlb.l2_entries", "loads by pages", .method = BY_KNEE },
             settings->dtlb.l2_entries, about, chase_pages);
    ask_knee(planner,
             (struct question){ "core.window", "two misses by distance", .method = BY_KNEE },
             settings->core.window, closely, two_misses);
}

/* On a host of its own, the curve is flat and the setting stays 0. */
static void ask_lifetime(struct planner *planner, uint64_t bytes)
{
    static const uint64_t rests[] = { MS / 4, MS,     2 * MS,  3 * MS, 4 * MS,
                                      6 * MS, 8 * MS, 12 * MS, 24 * MS };
    struct probe probes[ARRAY_LEN(rests)];

    for (size_t i = 0; i < ARRAY_LEN(rests); i++) {
        probes[i] = chase_bytes(bytes);
        probes[i].rest = rests[i];
    }
    ask(planner,
        (struct question){ "l3.lifetime", "loads by time left idle", BY_KNEE, BASIS_ALL,
                           .point_count = ARRAY_LEN(rests) },
        probes, rests);
}

static void ask_instruction(struct planner *planner, const char *key, const char *subject,
                            enum probe_kind kind, enum op_class op_class)
{
    ask_once(planner, fit(key, subject, 1, MAX_LATENCY, 1),
             (struct probe){ kind, .op_class = op_class });
}

static void ask_core(struct planner *planner)
{
#define X(id, name, mnemonic, ...)                                                             \
    ask_instruction(planner, "op." #name ".latency", "a dependent " mnemonic, PROBE_CHAIN,     \
                    CLASS_##id);                                                               \
    if (class_is(CLASS_##id, IS_DIVIDE))                                                       \
        ask_instruction(planner, "op." #name ".busy", "an independent " mnemonic, PROBE_BATCH, \
                        CLASS_##id);
    TIMED_INSTRUCTIONS(X)
#undef X
    ask_instruction(planner, "op.mul64.latency", "a dependent imul", PROBE_CHAIN, CLASS_MUL64);
    ask_instruction(planner, "op.pause.latency", "pause", PROBE_BATCH, CLASS_PAUSE);
}

static void ask_caches(struct planner *planner, const struct settings *settings)
{
    const uint64_t in_l2 = min_u64(4 * settings->l1d_cache.size, settings->l2_cache.size / 2);
    const uint64_t in_l3 = min_u64(4 * settings->l2_cache.size, settings->l3.size / 2);

    ask_once(planner, fit("l1d.latency", "a load from the L1D", 2, 8, 1),
             chase_bytes(settings->l1d_cache.size / 4));
    ask_once(planner, fit("dtlb.l2_latency", "a load that misses the first TLB", 1, 30, 1),
             chase_pages(3 * settings->dtlb.entries));
    ask_once(planner, fit("l2.latency", "a load from the L2", 10, 60, 1), chase_bytes(in_l2));
    ask_once(planner, fit("l2.link_busy", "a line read from the L2", 1, 16, 1),
             bytes_of(PROBE_READ, in_l2, LINES_CACHED));
    if (!cluster_count(settings))
        return;
    /* Twice as much, since a real L2 keeps a tenth of that. */
    ask_once(planner, fit("l3.hit_latency", "a load from the L3", 24, 300, 1),
             chase_bytes(min_u64(2 * in_l3, settings->l3.size / 2)));
    ask_once(planner, fit("l3.link_busy", "a line read from the L3", 1, 32, 1),
             bytes_of(PROBE_READ, in_l3, LINES_CACHED));
    ask_lifetime(planner, in_l3);
}

/* A hypervisor may run two CPUs on one core, or in two clusters, whatever it tells its guest. */
static void ask_other_cores(struct planner *planner, const struct settings *settings,
                            struct means means)
{
    const struct probe near = chase(512, SPARSE, LINES_IN_NEAR_CORE);
    struct question forward = fit("l3.forward_latency", "a load from another core", 0, 1000, 1);
    struct question far = fit("nb.latency", "a load from another cluster", NS, 200 * NS, NS / 2);
    const bool may_be_apart = settings->page.nested && means.has_near_core && !means.has_far_core;

    if (may_be_apart) {
        ask_once(
            planner,
            (struct question){ "cores_per_l3", forward.subject, BY_CLUSTER, .basis = BASIS_USUAL },
            near);
        forward.clusters = ONE_CLUSTER;
        far.clusters = OWN_CLUSTERS;
        far.basis = BASIS_USUAL;
    }
    forward.least_cycles = (double)settings->l3.hit_latency;
    if (means.has_near_core)
        ask_once(planner, forward, near);
    if (means.has_far_core || may_be_apart)
        ask_once(planner, far, may_be_apart ? near : chase(512, SPARSE, LINES_IN_FAR_CORE));
}

static void ask_memory(struct planner *planner, const struct settings *settings, struct means means)
{
    const uint64_t stream = (uint64_t)STREAM_LINES * PROBE_LINE;

    ask_once(planner, fit("dtlb.walk_step", "a load that walks the page tables", 0, 60, 1),
             chase_pages(2 * settings->dtlb.l2_entries));
    if (cluster_count(settings))
        ask_other_cores(planner, settings, means);
    ask_once(planner, fit("mem.latency", "a load from DRAM", 0, 400 * NS, NS),
             chase(2048, SPARSE, LINES_IN_DRAM));
    ask_once(planner,
             as_rate(fit("l2.transactions", "a line read from DRAM", 4, MAX_L2_TRANSACTIONS, 1)),
             bytes_of(PROBE_READ, stream, LINES_IN_DRAM));
    ask_once(
        planner,
        as_rate(fit("nb.write_bandwidth", "a line written to DRAM", GBPS, 200 * GBPS, GBPS / 2)),
        bytes_of(PROBE_STREAM, stream, LINES_IN_DRAM));
}

void questions_plan(struct questions *questions, const struct settings *settings,
                    struct means means, struct pool *pool)
{
    struct planner planner = { questions, pool };
    struct probe large_page = chase_pages(3 * settings->dtlb.entries);

    large_page.has_large_pages = true;
    questions->count = 0;
    ask_sizes(&planner, settings);
    ask_core(&planner);
    ask_caches(&planner, settings);
    ask_once(&planner, fit("branch.penalty", "a random branch", 5, 40, 1),
             (struct probe){ .kind = PROBE_BRANCH });
    if (settings->page.nested && means.has_large_page)
        ask_once(
            &planner,
            (struct question){ "page.host_size", "a load in a large page", .method = BY_HOST_PAGE },
            large_page);
    ask_memory(&planner, settings, means);
    ask_once(&planner, (struct question){ "kernel.syscall", "a system call", .method = BY_FIGURE },
             (struct probe){ .kind = PROBE_SYSCALL });
    ask_once(&planner,
             (struct question){ "kernel.page_fault", "a page fault", .method = BY_FIGURE },
             (struct probe){ .kind = PROBE_FAULT });
}
