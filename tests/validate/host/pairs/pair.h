/* A pair is two ways to do one job. Both must return the same answer. */
#ifndef PMUSIM_VALIDATE_PAIR_H
#define PMUSIM_VALIDATE_PAIR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define X86_64_V3 __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
#define WAY(name) X86_64_V3 __attribute__((noinline, aligned(64))) static uint64_t name(void)

/* These keep the compiler from turning one way into the other. */
#define KEEP_BRANCH() __asm__ volatile("")
#define HIDE(value) __asm__ volatile("" : "+r"(value))
#define FORGET_MEMORY() __asm__ volatile("" ::: "memory")

#define REPEAT(times) for (int repeat = 0; repeat < (times); repeat++, forget_memory())

struct pair {
    const char *name;
    void (*prepare)(void);
    struct way {
        const char *name;
        uint64_t (*run)(void);
    } ways[2];
};

/* clang-format off */
#define PAIR(name, prepare, first, second) { name, prepare, { { #first, first }, { #second, second } } }
/* clang-format on */

/* Each ends with a NULL name. */
extern const struct pair layout_pairs[], memory_pairs[], branch_pairs[], vector_pairs[],
    arithmetic_pairs[], atomic_pairs[], copy_pairs[], container_pairs[], numeric_pairs[],
    text_pairs[], sharing_pairs[], structure_pairs[], control_pairs[], media_pairs[],
    formula_pairs[], lock_pairs[], buffer_pairs[];

static inline void forget_memory(void)
{
    FORGET_MEMORY();
}

/* The same numbers in every run. */
uint32_t random_below(uint32_t bound);

/* All of these start on a page, and have been written to. */
void *zeros(size_t bytes);
uint32_t *random_words(size_t count, uint32_t bound);
uint32_t *shuffled(size_t count);
uint8_t *random_text(size_t bytes);

/* The helper is thread 1, on the second CPU that is allowed. */
void start_helper(void);
void stop_helper(void);
void on_both_threads(void (*job)(size_t thread));
double seconds_to_helper_and_back(void); /* 0 if there is none */

#endif
