/* Each function calls one of the three below it at random, so few call stacks come twice. */
#define FUNCTION __attribute__((noinline)) static void

enum { WALKS = 10000 };

static volatile unsigned state = 1, steps;

#define STEP(name, first, second, third)                                    \
    FUNCTION name(void)                                                     \
    {                                                                       \
        unsigned draw = ((state = state * 1664525 + 1013904223) >> 16) % 3; \
                                                                            \
        draw == 0 ? first() : draw == 1 ? second() : third();               \
        steps++;                                                            \
    }

#define LEVEL(level, below)                      \
    STEP(a##level, a##below, b##below, c##below) \
    STEP(b##level, b##below, c##below, a##below) \
    STEP(c##level, c##below, a##below, b##below)

FUNCTION a0(void)
{
    steps += 1;
}

FUNCTION b0(void)
{
    steps += 2;
}

FUNCTION c0(void)
{
    steps += 3;
}

LEVEL(1, 0)
LEVEL(2, 1)
LEVEL(3, 2)
LEVEL(4, 3)
LEVEL(5, 4)
LEVEL(6, 5)
LEVEL(7, 6)
LEVEL(8, 7)
LEVEL(9, 8)
LEVEL(10, 9)
LEVEL(11, 10)

int main(void)
{
    for (unsigned i = 0; i < WALKS; i++) {
        a11();
        b11();
        c11();
    }
    return 0;
}
