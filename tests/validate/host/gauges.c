/* clock.h's loops, as a library for calm.py. */
#include "clock.h"

void heat(double seconds);
double gauge(void);
double nops(void);

void heat(double seconds)
{
    heat_core(seconds);
}

double gauge(void)
{
    return gauge_seconds();
}

/* Only another thread on the core slows them. */
double nops(void)
{
    uint64_t left = 512;
    double start = seconds_now();

    __asm__ volatile(".p2align 6\n1: .rept 59\n nop\n .endr\n dec %0\n jnz 1b" : "+r"(left)::"cc");
    return seconds_now() - start;
}
