/*
 * Runs loops of arbitrary instructions, which looper.py assembles. Memory is mapped where a loop
 * first touches it, and each word of it points back into it.
 *
 *   looper find               prints the number and the pages of each loop that can run
 *   looper time CALM < FOUND  prints a number, a pass's seconds, the probe's, and the clock rate
 *   looper record < FOUND     runs each loop in a short region and a long one
 *
 * Timing waits until the probe takes at most CALM seconds, and ends when it has waited too long.
 */
#include "clock.h"

#include <inttypes.h>
#include <pmusim/pix3.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, MOST_PAGES = 8, SAMPLES = 12, LOOPS_FOR_A_RATE = 16, MOST_WAITS = 5000 };

/* Free both here and under the recorder. */
#define LOWEST_ADDRESS UINT64_C(0x60000000)
#define HIGHEST_ADDRESS UINT64_C(0x800000000)

/* The first is the probe, which a busy sibling thread or a throttle slows down. */
extern void (*const loops[])(uint64_t passes);
extern const uint64_t loop_count, few_passes, many_passes, pointer;
extern uint64_t statics[PAGE / sizeof(uint64_t)];

static uint64_t pages[MOST_PAGES + 2]; /* and the probe's and the stack's */
static size_t page_count;
static sigjmp_buf failed;
static double calm_probe;

static uint64_t *words_at(uint64_t address)
{
    return (uint64_t *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static void fill(uint64_t *page)
{
    for (size_t i = 0; i < PAGE / sizeof *page; i++)
        page[i] = pointer;
}

static bool map_page(uint64_t address)
{
    if (page_count > MOST_PAGES + 1 || address < LOWEST_ADDRESS || address >= HIGHEST_ADDRESS ||
        mmap(words_at(address), PAGE, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
        return false;
    fill(words_at(pages[page_count++] = address));
    return true;
}

static void unmap_pages(void)
{
    while (page_count)
        munmap(words_at(pages[--page_count]), PAGE);
}

static void refill(void)
{
    fill(statics);
    for (size_t i = 0; i < page_count; i++)
        fill(words_at(pages[i]));
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (number != SIGSEGV || page_count == MOST_PAGES ||
        !map_page((uint64_t)info->si_addr / PAGE * PAGE))
        siglongjmp(failed, 1);
}

/* The longest run, which warms up. */
static uint64_t most_passes(void)
{
    return many_passes + few_passes / 2;
}

static void try_loop(size_t number)
{
    if (!sigsetjmp(failed, 1)) {
        refill();
        loops[number](most_passes());
        printf("%zu", number);
        for (size_t i = 0; i < page_count; i++)
            printf(" %" PRIu64, pages[i]);
        putchar('\n');
    }
    unmap_pages();
}

static void find(void)
{
    static char stack[1 << 16];
    static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL };

    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigaction(
            faults[i],
            &(struct sigaction){ .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK },
            NULL);
    for (size_t number = 1; number < loop_count; number++)
        try_loop(number);
}

static int compare(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

/* The clock moves in steps of several cycles, so this is the mean of the middle samples. */
static double seconds_a_pass(size_t number)
{
    double seconds[2][SAMPLES], difference = 0;

    for (int sample = 0; sample < 2 * SAMPLES; sample++) {
        double start;

        refill();
        start = seconds_now();
        loops[number](sample % 2 ? many_passes : few_passes);
        seconds[sample % 2][sample / 2] = seconds_now() - start;
    }
    qsort(seconds[0], SAMPLES, sizeof(double), compare);
    qsort(seconds[1], SAMPLES, sizeof(double), compare);
    for (int i = SAMPLES / 4; i < SAMPLES * 3 / 4; i++)
        difference += seconds[1][i] - seconds[0][i];
    return difference * 2 / SAMPLES / (double)(many_passes - few_passes);
}

static void time_loop(size_t number)
{
    static double hertz;
    static unsigned timed, waits;
    double before, seconds, after;

    if (timed++ % LOOPS_FOR_A_RATE == 0)
        hertz = clock_hertz();
    while ((before = seconds_a_pass(0)) > calm_probe) {
        if (++waits == MOST_WAITS)
            exit(0);
        heat_core(100e-6);
    }
    seconds = seconds_a_pass(number);
    after = seconds_a_pass(0);
    printf("%zu %g %g %g\n", number, seconds, before > after ? before : after, hertz);
}

/* Two runs warm up. Each is shorter than the last, so that each ends with one misprediction. */
static void record_loop(size_t number)
{
    const uint64_t passes[] = { most_passes(), many_passes + 1, many_passes, few_passes };

    for (int run = 0; run < 4; run++) {
        char name[32];

        snprintf(name, sizeof name, "%zu.%d", run < 2 ? 0 : number, run);
        refill();
        PmusimRecordingOn();
        PIXBeginEvent(0, name);
        loops[number](passes[run]);
        PIXEndEvent();
        PmusimRecordingOff();
    }
}

static void for_each_found(void (*run)(size_t number))
{
    for (char line[256], *rest; fgets(line, sizeof line, stdin); unmap_pages()) {
        size_t number = strtoull(line, &rest, 10);

        for (uint64_t page; (page = strtoull(rest, &rest, 10));)
            if (!map_page(page))
                abort();
        run(number);
    }
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    calm_probe = argc > 2 ? strtod(argv[2], NULL) : 1;
    if (!strcmp(argv[1], "find"))
        find();
    else
        for_each_found(strcmp(argv[1], "time") ? record_loop : time_loop);
    return 0;
}
