/* Allocates in every way. Each block is filled once, so its misses follow from its size. */
#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <list>
#include <new>
#include <vector>

#include <pmusim/pix3.h>

enum { LINE = 64, LINES = 4096, BYTES = LINES * LINE, NODES = 4000 };

struct node {
    char name[LINE];
    struct {
        long low, high;
    } range;
    char rest[LINE - 2 * sizeof(long)];
};

struct counters {
    long made, used;
};

static void *volatile kept;
static jmp_buf way_out;

__attribute__((noinline)) static void *fill(void *block, size_t bytes = BYTES)
{
    for (size_t at = LINE; at < bytes; at += LINE)
        static_cast<volatile char *>(block)[at] = 1;
    return block;
}

__attribute__((noinline)) static void leave(int depth)
{
    if (depth)
        leave(depth - 1);
    else if (kept)
        longjmp(way_out, 1);
    kept = nullptr;
}

static void families()
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    void *aligned = nullptr;

    free(fill(malloc(BYTES)));                    /* malloc */
    free(fill(calloc(LINES, LINE)));              /* calloc */
    free(fill(realloc(kept = malloc(1), BYTES))); /* realloc */
    free(fill(aligned_alloc(LINE, BYTES)));       /* aligned_alloc */
    if (!posix_memalign(&aligned, LINE, BYTES))   /* posix_memalign */
        free(fill(aligned));
    try {
        kept = new char[size_t(1) << 60];
    } catch (const std::bad_alloc &) {
        if (!setjmp(way_out))
            leave(1000);
    }
    delete[] static_cast<char *>(fill(new char[BYTES]));                 /* new */
    munmap(fill(mmap(nullptr, BYTES, PROT_WRITE, flags, -1, 0)), BYTES); /* mmap */
}

/* The second list takes the very addresses that the first has left. */
static long fields()
{
    std::vector<node> array(NODES); /* vector */
    long sum = 0;

    for (const node &each : array)
        sum += *static_cast<const volatile long *>(&each.range.high); /* read the vector */
    {
        std::list<node> first(NODES); /* first list */

        for (const node &each : first)
            sum += each.range.low;
    }
    std::list<node> second(NODES); /* second list */
    for (int pass = 0; pass < 3; pass++)
        for (const node &each : second)
            sum += *static_cast<const volatile long *>(&each.range.low); /* read the list */
    return sum;
}

static void *use(void *shared)
{
    char frame[BYTES];

    fill(frame);
    for (int i = 0; i < 20000; i++)
        static_cast<volatile counters *>(shared)->used = i;
    return nullptr;
}

static void threads()
{
    counters *shared = static_cast<counters *>(aligned_alloc(LINE, sizeof *shared)); /* counters */
    pthread_t other;

    pthread_create(&other, nullptr, use, shared);
    for (int i = 0; i < 60000; i++)
        static_cast<volatile counters *>(shared)->made = i;
    pthread_join(other, nullptr);
    free(shared);
}

static void child()
{
    void *inherited = malloc(BYTES); /* inherited */

    if (!fork())
        _exit(!fill(inherited));
    wait(nullptr);
}

/* For a recording that starts paused. */
static void late()
{
    void *early = malloc(BYTES); /* early */

    for (int i = 0; i < 5000; i++)
        free(kept = malloc(LINE));
    PmusimRecordingOn();
    fill(early);
}

int main(int, char **arguments)
{
    const char *const part = arguments[1];

    mallopt(M_MMAP_THRESHOLD, BYTES / 2);
    if (!strcmp(part, "families"))
        families();
    else if (!strcmp(part, "threads"))
        threads();
    else if (!strcmp(part, "child"))
        child();
    else if (!strcmp(part, "late"))
        late();
    else
        return fields() != 0;
}
