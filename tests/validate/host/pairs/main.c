/*
 *   pairs                    lists the pairs
 *   pairs NAME WAY           warms that way up, runs it in the region "timed", and prints its
 * answer pairs NAME WAY SECONDS   warms it up, and runs it again and again for so long. It prints
 * the answer, the clock rate before and after, and a `struct lap`
 */
#include "../clock.h"
#include "pair.h"

#include <inttypes.h>
#include <pmusim/pix3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { WARMING_RUNS = 2, FEWEST_LAPS = 2, MOST_LAPS = 1024 };

static const struct kind {
    const char *name;
    const struct pair *pairs;
    bool is_untouched;
} kinds[] = {
    { "Layouts", layout_pairs, false },        { "Memory", memory_pairs, false },
    { "Branches", branch_pairs, false },       { "Vectors", vector_pairs, false },
    { "Arithmetic", arithmetic_pairs, false }, { "Atomics", atomic_pairs, false },
    { "Copies", copy_pairs, false },           { "Containers", container_pairs, false },
    { "Numerics", numeric_pairs, false },      { "Text", text_pairs, false },
    { "Sharing", sharing_pairs, false },       { "Layouts", structure_pairs, true },
    { "Branches", control_pairs, true },       { "Vectors", media_pairs, true },
    { "Arithmetic", formula_pairs, true },     { "Atomics", lock_pairs, true },
    { "Copies", buffer_pairs, true },          { 0 },
};

uint32_t random_below(uint32_t bound)
{
    static uint64_t state = 1;

    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((state >> 32) * bound >> 32);
}

void *zeros(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (pages == MAP_FAILED)
        abort();
    madvise(pages, bytes, MADV_NOHUGEPAGE);
    return memset(pages, 0, bytes);
}

uint32_t *random_words(size_t count, uint32_t bound)
{
    uint32_t *words = zeros(count * sizeof *words);

    for (size_t i = 0; i < count; i++)
        words[i] = random_below(bound);
    return words;
}

uint32_t *shuffled(size_t count)
{
    uint32_t *order = zeros(count * sizeof *order);

    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = random_below(i + 1);

        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

uint8_t *random_text(size_t bytes)
{
    static const char letters[] = "eeeeetttaaaooiinnsshrdlucmwfgypb       TAIS012,.\n";
    uint8_t *text = zeros(bytes);

    for (size_t i = 0; i < bytes; i++)
        text[i] = letters[random_below(sizeof letters - 1)];
    return text;
}

static uint64_t warm_up(const struct way *way)
{
    uint64_t answer = 0;

    for (int run = 0; run < WARMING_RUNS; run++)
        answer = way->run();
    return answer;
}

static void record_way(const struct way *way)
{
    uint64_t answer;

    PmusimRecordingOn();
    answer = warm_up(way);
    PIXBeginEvent(0, "timed");
    way->run();
    PIXEndEvent();
    PmusimRecordingOff();
    printf("%" PRIu64 "\n", answer);
}

/* One run, the slower of the gauges before and after it, and a trip to the helper. In seconds. */
struct lap {
    double run, gauge, trip;
};

static int by_time(const void *left, const void *right)
{
    double a = ((const struct lap *)left)->run, b = ((const struct lap *)right)->run;

    return (a > b) - (a < b);
}

/* The fastest. Of two threads it is the lower quartile, as one that starts late meets no rival. */
static struct lap best_lap(const struct way *way, double seconds)
{
    static struct lap laps[MOST_LAPS];
    const double longest_heat = 0.0003; /* an L3 that is shared loses idle lines */
    double end = seconds_now() + seconds, heat = longest_heat;
    size_t count = 0;

    while (count < FEWEST_LAPS || (count < MOST_LAPS && seconds_now() < end)) {
        double before, start, run, after;

        heat_core(heat);
        before = gauge_seconds();
        start = seconds_now();
        way->run();
        run = seconds_now() - start;
        after = gauge_seconds();
        heat = run < heat ? run : heat;
        laps[count++] =
            (struct lap){ run, before > after ? before : after, seconds_to_helper_and_back() };
    }
    qsort(laps, count, sizeof *laps, by_time);
    return laps[laps->trip ? (count + 2) / 4 : 0];
}

static void time_way(const struct way *way, double seconds)
{
    double hertz = clock_hertz();
    uint64_t answer = warm_up(way);
    struct lap lap = best_lap(way, seconds);

    printf("%" PRIu64 " %.0f %.0f %g %g %g\n", answer, hertz, clock_hertz(), lap.run, lap.gauge,
           lap.trip);
}

int main(int argc, char **argv)
{
    for (const struct kind *kind = kinds; kind->name; kind++)
        for (const struct pair *pair = kind->pairs; pair->name; pair++) {
            if (argc == 1)
                printf("%s %s %s %s %s\n", kind->name, kind->is_untouched ? "untouched" : "tuning",
                       pair->name, pair->ways[0].name, pair->ways[1].name);
            for (const struct way *way = pair->ways; argc > 2 && way < pair->ways + 2; way++)
                if (!strcmp(argv[1], pair->name) && !strcmp(argv[2], way->name)) {
                    pair->prepare();
                    if (argc > 3)
                        time_way(way, strtod(argv[3], NULL));
                    else
                        record_way(way);
                    stop_helper();
                    return 0;
                }
        }
    if (argc > 1)
        fputs("Usage: pairs [NAME WAY [SECONDS]]\n", stderr);
    return argc > 1 ? 2 : 0;
}
