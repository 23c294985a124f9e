/* Time, and the core's clock rate, on a host that has no counter of cycles. */
#ifndef PMUSIM_VALIDATE_CLOCK_H
#define PMUSIM_VALIDATE_CLOCK_H

#include <sched.h>
#include <stdint.h>
#include <time.h>

static inline double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A dependent 64-bit multiply takes 3 cycles on every Zen and Core. Interrupts spoil few tries. */
static inline double clock_hertz(void)
{
    enum { TRIES = 3, PASSES = 1000, CYCLES_A_PASS = 32 * 3 };
    double best = 0;

    for (int try = 0; try < TRIES; try++) {
        double start = seconds_now(), hertz;
        uint64_t chain = 1;

        for (int pass = 0; pass < PASSES; pass++)
            __asm__ volatile(".rept 32\n imul %0, %0\n .endr" : "+r"(chain));
        hertz = PASSES * CYCLES_A_PASS / (seconds_now() - start);
        best = hertz > best ? hertz : best;
    }
    return best;
}

/*
 * An EPYC limits the ops that a core issues to about what it has lately used. The limit moves each
 * millisecond, and can halve the rate of a tight loop. This busy loop lifts it.
 */
static inline void heat_core(double seconds)
{
    static uint64_t words[16];

    for (size_t i = 0; i < 16; i++)
        words[i] = (i + 1) * UINT64_C(0x9e3779b97f4a7c15);
    for (double end = seconds_now() + seconds; seconds_now() < end;) {
        uint64_t left = 1000;

        __asm__ volatile(
            ".p2align 6\n1: .irp n,0,8,16,24\n mov \\n(%[words]), %%r8\n"
            "mov 32+\\n(%[words]), %%r9\n imul %%r8, %%r9\n add %%r9, %%rax\n"
            "xor %%r8, %%rdx\n mov %%rax, 64+\\n(%[words])\n .endr\n dec %[left]\n jnz 1b"
            : [left] "+r"(left)
            : [words] "r"(words)
            : "rax", "rdx", "r8", "r9", "cc", "memory");
    }
}

/* For a pass of a loop that both that limit and another thread on the core slow down. */
static inline double gauge_seconds(void)
{
    enum { ROUNDS = 8, PASSES = 1024 };
    static const uint8_t bytes[64];
    double start = seconds_now();

    for (int round = 0; round < ROUNDS; round++) {
        uint64_t pass = 0;

        __asm__ volatile(".p2align 6\n1: mov (%[bytes]), %%eax\n imul %%rax, %%rax\n shr %%rax\n"
                         "add %%rax, %%rdx\n add $1, %[pass]\n cmp %[end], %[pass]\n jne 1b"
                         : [pass] "+r"(pass)
                         : [bytes] "r"(bytes), [end] "i"(PASSES)
                         : "rax", "rdx", "cc");
    }
    return (seconds_now() - start) / (ROUNDS * PASSES);
}

/* The nth CPU of the set, or its last. */
static inline int nth_cpu(const cpu_set_t *cpus, int nth)
{
    int found = 0;

    for (int cpu = 0; cpu < CPU_SETSIZE && nth >= 0; cpu++)
        if (CPU_ISSET(cpu, cpus))
            found = cpu, nth--;
    return found;
}

static inline void move_to_cpu(int cpu)
{
    cpu_set_t only;

    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    sched_setaffinity(0, sizeof only, &only);
}

#endif
