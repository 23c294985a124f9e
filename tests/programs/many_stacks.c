/* Its start has thousands of call stacks, which each run once. Only then comes the hot loop. */
#include <stdlib.h>

#define FUNCTION __attribute__((noinline)) static void

enum { LINES = 1 << 14, LINE = 64, HOT_CALLS = 5000 };

static volatile char *table;
static size_t next_line;

FUNCTION level0(void)
{
    table[next_line++ * 97 % LINES * LINE]++;
}

/* Each level calls the one below once by itself, and once by a detour. */
#define LEVEL(name, below)       \
    FUNCTION name##_detour(void) \
    {                            \
        below();                 \
        next_line++;             \
    }                            \
    FUNCTION name(void)          \
    {                            \
        below();                 \
        name##_detour();         \
        next_line++;             \
    }

LEVEL(level1, level0)
LEVEL(level2, level1)
LEVEL(level3, level2)
LEVEL(level4, level3)
LEVEL(level5, level4)
LEVEL(level6, level5)
LEVEL(level7, level6)
LEVEL(level8, level7)
LEVEL(level9, level8)
LEVEL(level10, level9)
LEVEL(level11, level10)
LEVEL(level12, level11)
LEVEL(level13, level12)

FUNCTION hot(void)
{
    for (unsigned i = 0; i < HOT_CALLS; i++)
        level2();
}

int main(void)
{
    if (!(table = calloc(LINES, LINE)))
        return 1;
    level13();
    hot();
    return 0;
}
