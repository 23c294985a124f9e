/*
 * Each case has one planted fault, which its second argument mends. Every case also does some sound
 * work with lesser costs of each kind, so that the fault has rivals.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

enum { LINE = 64, PAGE = 4096, WORDS_IN_LINE = LINE / sizeof(long) };

static volatile long sink;

static uint64_t next_random(uint64_t *state)
{
    return (*state = *state * 6364136223846793005 + 1442695040888963407) >> 33;
}

static APART void rivals(void)
{
    static volatile long table[8192];
    uint64_t state = 1;

    for (int i = 0; i < 1500; i++) {
        uint64_t random = next_random(&state);

        if (random & 1 << 20)
            sink = table[random % 8192];
    }
}

/* Only the keys are read, and each has a line to itself until they are packed. */
static APART void layout(int is_mended)
{
    enum { KEYS = 1024 };
    const long stride = is_mended ? 1 : WORDS_IN_LINE;
    long *keys = malloc((size_t)KEYS * LINE), at = 0;

    for (long i = 0; i < KEYS; i++)
        keys[i * stride] = (i * 421 + 7) % KEYS * stride;
    for (int i = 0; i < 40000; i++)
        at = keys[at]; /* the fault of layout */
    sink = at;
}

static long counters[2 * WORDS_IN_LINE] __attribute__((aligned(LINE)));

static APART void *count(void *counter)
{
    for (int i = 0; i < 20000; i++)
        __atomic_fetch_add((long *)counter, 1, __ATOMIC_RELAXED); /* the fault of sharing */
    return NULL;
}

static APART void sharing(int is_mended)
{
    pthread_t other;

    pthread_create(&other, NULL, count, &counters[is_mended ? WORDS_IN_LINE : 1]);
    count(counters);
    pthread_join(other, NULL);
}

static APART void branch(int is_mended)
{
    uint64_t state = 2, mask = is_mended ? 0 : 1 << 20;

    for (int i = 0; i < 30000; i++)
        if (next_random(&state) & mask) /* the fault of branch */
            sink = i;
        else
            __asm__ volatile("nop");
}

/* So few lines that they fit the L1D, each in a page of its own. */
static APART void pages(int is_mended)
{
    enum { NODES = 256 };
    static long nodes[(PAGE + LINE) / sizeof(long) * NODES];
    const long stride = (is_mended ? LINE : PAGE + LINE) / (long)sizeof(long);
    long at = 0;

    for (long i = 0; i < NODES; i++)
        nodes[i * stride] = (i * 101 + 7) % NODES * stride;
    for (int i = 0; i < 60000; i++)
        at = nodes[at]; /* the fault of pages */
    sink = at;
}

/* Two lists are walked in step, so mending one of them gains little. */
static APART void hidden(int mended_lists)
{
    enum { NODES = 1024 };
    static long first[NODES * WORDS_IN_LINE], second[NODES * WORDS_IN_LINE];
    const long first_stride = mended_lists > 0 ? 1 : WORDS_IN_LINE;
    const long second_stride = mended_lists > 1 ? 1 : WORDS_IN_LINE;
    long one = 0, other = 0;

    for (long i = 0; i < NODES; i++) {
        first[i * first_stride] = (i * 421 + 7) % NODES * first_stride;
        second[i * second_stride] = (i * 613 + 3) % NODES * second_stride;
    }
    for (int i = 0; i < 30000; i++) {
        one = first[one]; /* the first of hidden */
        other = second[other];
    }
    sink = one + other;
}

/* A mispredicted branch waits for each miss, so the misses lose no slots of their own. */
static APART void search(int is_mended)
{
    enum { KEYS = 1024 };
    static long keys[KEYS * WORDS_IN_LINE];
    const size_t stride = is_mended ? 1 : WORDS_IN_LINE;
    uint64_t state = 3;

    for (long i = 0; i < KEYS; i++)
        keys[i * stride] = (long)next_random(&state);
    for (int i = 0; i < 60000; i++)
        if (keys[next_random(&state) % KEYS * stride] & 1L << i % 16) /* the fault of search */
            sink = i;
        else
            __asm__ volatile("nop");
}

/* The same steps, spread over 96K of code or run from 1.5K. */
#define STEPS(times) __asm__ volatile(".rept " #times "\njmp 1f\n.skip 92\n1:\n.endr")

static APART void code(int is_mended)
{
    for (int i = 0; i < 12 && !is_mended; i++)
        STEPS(1024);
    for (int i = 0; i < 12 * 64 && is_mended; i++)
        STEPS(16);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(int mended);
    } cases[] = { { "layout", layout }, { "sharing", sharing }, { "branch", branch },
                  { "pages", pages },   { "hidden", hidden },   { "code", code },
                  { "search", search } };

    for (size_t i = 0; argc == 3 && i < sizeof cases / sizeof *cases; i++) {
        if (!strcmp(argv[1], cases[i].name)) {
            rivals();
            cases[i].run(atoi(argv[2]));
            return 0;
        }
    }
    return 2;
}
