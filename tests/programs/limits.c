/* Each function is held up by one thing, which is its name. */
#include <stdint.h>

#define KERNEL(name) __attribute__((noinline)) static void name(void)
#define LOOP(times, body, ...)                                                               \
    __asm__ volatile("mov $" #times ", %%r15d\n.p2align 6\n1:\n" body "\ndec %%r15d\njnz 1b" \
                     : __VA_ARGS__                                                           \
                     :                                                                       \
                     : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r15", "cc",    \
                       "memory")

enum { LINE = 64, PAGE = 4096, PAGES = 4096 };

static char space[PAGES * PAGE] __attribute__((aligned(PAGE)));

/* A ring of pointers in an order that no prefetcher follows. `count` is a power of two. */
static void *ring(char *start, uintptr_t count, uintptr_t stride)
{
    for (uintptr_t i = 0; i < count; i++) {
        uintptr_t next = (i * 1101 + 13) % count;

        *(void **)(start + i * stride) = start + next * stride;
    }
    return start;
}

static void *cursor;

KERNEL(dependences)
{
    LOOP(500, ".rept 32\nadd %%rbx, %%rax\n.endr", );
}

KERNEL(ports)
{
    LOOP(500,
         ".rept 4\nimul $3, %%ebx, %%r8d\nimul $3, %%ebx, %%r9d\nimul $3, %%ebx, %%r10d\n"
         "imul $3, %%ebx, %%r11d\n.endr", );
}

KERNEL(divider)
{
    LOOP(500, "mov $7, %%ebx\nxor %%edx, %%edx\nor $-1, %%eax\ndiv %%ebx", );
}
KERNEL(serialising)
{
    LOOP(300, "mfence", );
}
KERNEL(retiring)
{
    LOOP(200, ".rept 120\nnop\n.endr", );
}
KERNEL(bandwidth)
{
    LOOP(500, ".rept 8\njmp 2f\n.p2align 6\n2:\n.endr", );
}
KERNEL(l1i)
{
    LOOP(3, ".rept 2000\njmp 2f\n.p2align 6\n2:\n.endr", );
}

KERNEL(bad_speculation)
{
    uint64_t seed = 88172645463325252;

    LOOP(3000, "lea 1(%0,%0,4), %0\nbt $40, %0\njc 2f\nnop\n2:", "+r"(seed));
}

#define CHASE(name, times)                         \
    KERNEL(name)                                   \
    {                                              \
        LOOP(times, "mov (%0), %0", "+r"(cursor)); \
    }
CHASE(l1d, 5000)
CHASE(l2, 4000)
CHASE(dtlb, 5000)

KERNEL(dram)
{
    char *at = space + sizeof space / 2;

    LOOP(1000, "add (%0), %0\nadd $192, %0", "+r"(at));
}

KERNEL(stores)
{
    char *at = space + sizeof space / 4 * 3;

    LOOP(4000, "mov %%rax, (%0)\nmov %%rax, 8(%0)\nadd $64, %0", "+r"(at));
}

int main(void)
{
    dependences(), ports(), divider(), serialising(), retiring(), bandwidth(), l1i();
    bad_speculation(), dram(), stores();
    cursor = ring(space, 16, LINE);
    l1d();
    cursor = ring(space, 1024, LINE);
    l2();
    cursor = ring(space, 256, PAGE + LINE);
    dtlb();
    return 0;
}
