/* Things that few programs do, and that the recorder must survive: unusual MODE. */
#include <fcntl.h>
#include <pmusim/pix3.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, REGIONS = 1100, LETTERS = 150 };

static _Alignas(PAGE) char guarded[PAGE];

static void allow_access(int number)
{
    (void)number;
    mprotect(guarded, PAGE, PROT_READ | PROT_WRITE); /* NOLINT(bugprone-signal-handler) */
}

/* Gives 6, provided that the first addition has reached its register when the store faults. */
__attribute__((noinline)) static long add_around_store(long sum)
{
    __asm__ volatile("add $5, %0; movb $1, %1; add $1, %0" : "+r"(sum), "=m"(guarded[0]));
    return sum;
}

/* The first call has the code translated before there is a handler. */
static int resume_after_fault(void)
{
    add_around_store(0);
    signal(SIGSEGV, allow_access);
    mprotect(guarded, PAGE, PROT_NONE);
    return (int)add_around_store(0);
}

/* One of 300 bytes, in letters of two; then more than replay can hold. */
static int name_regions(void)
{
    char name[2 * LETTERS + 1];

    for (size_t i = 0; i < LETTERS; i++)
        memcpy(name + 2 * i, "é", sizeof "é");
    for (int i = 0; i < REGIONS; i++) {
        PIXBeginEvent(0, name);
        PIXEndEvent();
        snprintf(name, sizeof name, "%d", i);
    }
    return 0;
}

int main(int argc, char **argv)
{
    const char *mode = argc == 2 ? argv[1] : "";

    if (!strcmp(mode, "resume"))
        return resume_after_fault();
    if (!strcmp(mode, "names"))
        return name_regions();
    if (!strcmp(mode, "fexecve"))
        fexecve(open("/bin/true", O_RDONLY), argv, argv + argc);
    return 2;
}
