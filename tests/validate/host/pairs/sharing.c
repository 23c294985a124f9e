/* Results that another thread may see. */
#include "pair.h"

#include <stdatomic.h>

enum { COUNT = 1 << 14, BINS = 1024 };

static uint32_t *words;
static atomic_uint *bins; /* the shared ones, and then each thread's own */

static void make_bins(void)
{
    words = random_words((size_t)2 * COUNT, BINS);
    bins = zeros(sizeof *bins * 3 * BINS);
}

WAY(sequential)
{
    for (size_t i = 0; i < COUNT; i++) {
        atomic_store_explicit(&bins[BINS + words[i]], 0, memory_order_relaxed);
        atomic_store(bins, words[i]);
    }
    return *bins;
}

WAY(release)
{
    for (size_t i = 0; i < COUNT; i++) {
        atomic_store_explicit(&bins[BINS + words[i]], 0, memory_order_relaxed);
        atomic_store_explicit(bins, words[i], memory_order_release);
    }
    return *bins;
}

static void make_shared_bins(void)
{
    make_bins();
    start_helper();
}

static void count_together(size_t thread)
{
    for (size_t i = 0; i < COUNT; i++)
        atomic_fetch_add(&bins[words[thread * COUNT + i]], 1);
}

static void count_alone(size_t thread)
{
    uint32_t *own = (uint32_t *)bins + (thread + 1) * BINS;

    for (size_t i = 0; i < COUNT; i++)
        own[words[thread * COUNT + i]]++;
}

WAY(shared_bins)
{
    on_both_threads(count_together);
    return bins[7];
}

WAY(own_bins)
{
    on_both_threads(count_alone);
    for (size_t i = 0; i < BINS; i++)
        atomic_store_explicit(&bins[i], bins[BINS + i] + bins[i + BINS + BINS],
                              memory_order_relaxed);
    return bins[7];
}

const struct pair sharing_pairs[] = {
    PAIR("publishing", make_bins, sequential, release),
    PAIR("shared-bins", make_shared_bins, shared_bins, own_bins),
    { 0 },
};
