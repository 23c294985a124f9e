/* Three quarters of its work are under major(), and a quarter under minor(). */
#include <stdlib.h>

#define SEPARATE __attribute__((noinline))

static volatile unsigned long sink;

/* A chain of multiplications, so each turn takes as long as any other. */
SEPARATE static void grind(long turns)
{
    unsigned long value = sink;

    while (turns--)
        __asm__ volatile("imul %0, %0" : "+r"(value));
    sink = value;
}

SEPARATE static void major(long turns)
{
    grind(3 * turns);
    sink++;
}

SEPARATE static void minor(long turns)
{
    grind(turns);
    sink++;
}

int main(int count, char **words)
{
    const long turns = count > 1 ? atol(words[1]) : 1000;

    for (int round = 0; round < 4; round++) {
        major(turns);
        minor(turns);
    }
    return 0;
}
