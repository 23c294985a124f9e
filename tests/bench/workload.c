/* Programs to measure with: `workload table`, `workload tree` and `workload threads`. */
#include <pthread.h>
#include <search.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TABLE_SLOTS = 1 << 23, INSERTIONS = 3000000, THREADS = 8, SORTED = 50000 };
enum { TREE_STEPS = 300000, TREE_KEYS = 1 << 15 };

static uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state >> 24;
}

/* Fills a 64 MiB hash table, so nearly every probe misses the L2 and the TLBs. */
static int fill_table(void)
{
    uint64_t *table = calloc(TABLE_SLOTS, sizeof *table), state = 1, probes = 0;

    if (!table)
        return 1;
    for (int i = 0; i < INSERTIONS; i++) {
        uint64_t key = next_random(&state) | 1, slot = key * 0x9e3779b97f4a7c15u >> 41;

        for (; table[slot] && table[slot] != key; probes++)
            slot = (slot + 1) % TABLE_SLOTS;
        table[slot] = key;
    }
    free(table);
    return printf("%llu\n", (unsigned long long)probes) < 0;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Adds and removes names, so it calls malloc often and misses the L1D among small blocks. */
static int churn_tree(void)
{
    uint64_t state = 1;
    void *root = NULL;

    for (int i = 0; i < TREE_STEPS; i++) {
        char *name, **found;

        if (asprintf(&name, "name-%u", (unsigned)(next_random(&state) % TREE_KEYS)) < 0)
            return 1;
        found = tsearch(name, &root, compare_names);
        if (found && *found != name) {
            char *older = *found;

            tdelete(name, &root, compare_names);
            free(older);
            free(name);
        }
    }
    tdestroy(root, free);
    return 0;
}

static int compare(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void *sort(void *numbers)
{
    uint64_t *keys = numbers, state = keys[0];

    for (int i = 0; i < SORTED; i++)
        keys[i] = next_random(&state);
    qsort(keys, SORTED, sizeof *keys, compare);
    return NULL;
}

static int sort_in_threads(void)
{
    static uint64_t keys[THREADS][SORTED];
    pthread_t threads[THREADS];

    for (unsigned i = 0; i < THREADS; i++) {
        keys[i][0] = i;
        if (pthread_create(&threads[i], NULL, sort, keys[i]))
            return 1;
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

int main(int argc, char **argv)
{
    const char *name = argc == 2 ? argv[1] : "";

    if (!strcmp(name, "tree"))
        return churn_tree();
    return !strcmp(name, "table") ? fill_table() : sort_in_threads();
}
