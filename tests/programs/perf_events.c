/* Uses perf_event_open() as its manual says, and prints what it finds: a name and values a line. */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, TIMES = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING };

#define EVENT(kind, which, ...)                                         \
    (&(struct perf_event_attr){ .type = PERF_TYPE_##kind,               \
                                .size = sizeof(struct perf_event_attr), \
                                .config = which,                        \
                                __VA_ARGS__ })
#define INSTRUCTIONS(...) EVENT(HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, __VA_ARGS__)
#define BRANCHES(...) EVENT(HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, __VA_ARGS__)

/* Two instructions a turn, one of them a branch. */
extern const char spin_loop[], spin_end[];
void spin(long turns);
__asm__("spin: spin_loop: dec %rdi; jnz spin_loop; spin_end: ret");

static int open_on(struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
    return (int)syscall(SYS_perf_event_open, attr, pid, cpu, group, 0);
}

static int open_event(struct perf_event_attr *attr, int group)
{
    int fd = open_on(attr, 0, -1, group);

    if (fd < 0) {
        perror("perf_event_open");
        exit(1);
    }
    return fd;
}

static long count_of(int fd)
{
    long values[4] = { -1 };

    return read(fd, values, sizeof values) > 0 ? values[0] : -1;
}

static const char *outcome(long result)
{
    return result < 0 ? strerrorname_np(errno) : "ok";
}

static struct perf_event_mmap_page *map(int fd, size_t pages)
{
    return mmap(NULL, (1 + pages) * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

static __attribute__((noinline)) void measure(int fd, long turns)
{
    ioctl(fd, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    spin(turns);
    ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
}

/* The calls around the loop cost the same both times. */
static void group(void)
{
    int leader = open_event(
        INSTRUCTIONS(.disabled = 1, .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | TIMES), -1);
    int member = open_event(BRANCHES(.exclude_kernel = 1), leader);
    long once[7], twice[7], id;

    measure(leader, 1000);
    read(leader, once, sizeof once);
    measure(leader, 2000);
    read(leader, twice, sizeof twice);
    ioctl(member, PERF_EVENT_IOC_ID, &id);
    printf("group %ld %ld %ld %d %d\n", twice[0], twice[3] - once[3], twice[5] - once[5],
           twice[6] == id, twice[1] == twice[2] && twice[1] > once[1]);
    printf("short_read %s\n", outcome(read(leader, once, sizeof once - 1)));
    close(member);
    close(leader);
}

static sigjmp_buf escape;

static void on_fault(int number)
{
    siglongjmp(escape, number);
}

static void user_reads(void)
{
    struct perf_event_mmap_page *page;
    uint32_t before, after;
    long by_page;
    int fd;

    signal(SIGSEGV, on_fault);
    if (sigsetjmp(escape, 1))
        puts("unmapped_rdpmc SIGSEGV");
    else
        __builtin_ia32_rdpmc(0);
    signal(SIGSEGV, SIG_DFL);
    page = map(fd = open_event(INSTRUCTIONS(.pinned = 1), -1), 0);
    __asm__ volatile("rdpmc; mov %%eax, %0; mov $5000, %%edi; 1: dec %%edi; jnz 1b; rdpmc"
                     : "=&r"(before), "=&a"(after)
                     : "c"(page->index - 1)
                     : "rdx", "rdi", "memory");
    by_page = page->offset + ((long)(__builtin_ia32_rdpmc((int)page->index - 1) << 16) >> 16);
    printf("rdpmc %u %u %u %d\n", after - before, page->cap_user_rdpmc, page->pmc_width,
           (unsigned long)(count_of(fd) - by_page) < 50);
    munmap(page, PAGE);
    close(fd);
}

static void *work(void *unused)
{
    spin(20000);
    return unused;
}

static void threads(void)
{
    int all = open_event(BRANCHES(.inherit = 1), -1), own = open_event(BRANCHES(), -1);
    pthread_t workers[3];

    for (int i = 0; i < 3; i++)
        pthread_create(&workers[i], NULL, work, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(workers[i], NULL);
    if (!fork())
        _exit(work(NULL) != NULL);
    wait(NULL);
    printf("inherit %ld\n", (count_of(all) - count_of(own) + 10000) / 20000);
    close(all);
    close(own);
}

static void move_to(int cpu)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    sched_setaffinity(0, sizeof set, &set);
}

static void moves(void)
{
    int everywhere = open_event(BRANCHES(), -1), on_two = open_on(BRANCHES(), 0, 2, -1);
    int migrations = open_event(EVENT(SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS), -1);

    for (int cpu = 1; cpu < 4; cpu++) {
        move_to(cpu);
        spin(10000);
    }
    printf("moves %ld %ld %ld\n", count_of(everywhere) / 10000, count_of(on_two) / 10000,
           count_of(migrations));
    close(everywhere);
    close(on_two);
    close(migrations);
}

static void faults(void)
{
    volatile char *memory =
        mmap(NULL, 50UL * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int fd = open_event(EVENT(SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS), -1);

    for (int i = 0; i < 50; i++)
        memory[(long)i * PAGE] = 1;
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
    printf("faults %ld\n", count_of(fd));
    close(fd);
}

static void naps(void)
{
    int fd = open_event(EVENT(SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES), -1);

    for (int i = 0; i < 3; i++)
        usleep(10);
    printf("naps %ld\n", count_of(fd));
    close(fd);
}

static void on_exec(const char *self)
{
    int gate[2], fd;
    pid_t child;

    pipe(gate);
    if (!(child = fork())) {
        read(gate[0], &fd, 1);
        spin(100000);
        execl(self, self, "spin", NULL);
    }
    fd = open_on(BRANCHES(.disabled = 1, .enable_on_exec = 1), child, -1, -1);
    write(gate[1], "", 1);
    wait(NULL);
    printf("on_exec %ld\n", count_of(fd) / 50000);
    close(fd);
}

static void limits(void)
{
    int fds[16], count = 1, extra;
    long value;

    fds[0] = open_event(BRANCHES(.pinned = 1), -1);
    while (count < 16 && (fds[count] = open_on(BRANCHES(), 0, -1, fds[0])) >= 0)
        count++;
    printf("full_group %d %s\n", count, outcome(-1));
    extra = open_event(BRANCHES(.pinned = 1), -1);
    printf("second_pinned %zd\n", read(extra, &value, sizeof value));
    while (count--)
        close(fds[count]);
    ioctl(extra, PERF_EVENT_IOC_ENABLE, 0);
    printf("after_close %zd\n", read(extra, &value, sizeof value));
    close(extra);
}

static void large_group(void)
{
    static long values[4096];
    struct perf_event_attr *attr = EVENT(SOFTWARE, PERF_COUNT_SW_DUMMY, .disabled = 1,
                                         .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | TIMES);
    int leader = open_event(attr, -1), count = 1;

    while (open_on(attr, 0, -1, leader) >= 0)
        count++;
    printf("large_group %d %s", count, outcome(-1));
    printf(" %zd\n", read(leader, values, sizeof values));
}

/* Prints the largest error of a scaled count, and the mean share of the time, both in percent. */
static void multiplexing(void)
{
    double worst = 0, shares = 0;
    long values[3];
    int fds[8];

    for (int i = 0; i < 8; i++)
        fds[i] = open_event(BRANCHES(.read_format = TIMES, .disabled = 1), -1);
    prctl(PR_TASK_PERF_EVENTS_ENABLE);
    spin(400000);
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
    for (int i = 0; i < 8; i++) {
        read(fds[i], values, sizeof values);
        shares += (double)values[2] / (double)values[1];
        worst = __builtin_fmax(
            worst,
            __builtin_fabs((double)values[0] * (double)values[1] / (double)values[2] / 4000 - 100));
        close(fds[i]);
    }
    printf("multiplexing %.0f %.0f\n", worst, shares / 8 * 100);
}

static void refusals(void)
{
    struct perf_event_attr small = *INSTRUCTIONS();

    small.size = 8;
    printf("refusals %s", outcome(open_on(EVENT(TRACEPOINT, 1), 0, -1, -1)));
    printf(" %s", outcome(open_on(EVENT(RAW, 0xfe), 0, -1, -1)));
    printf(" %s", outcome(open_on(EVENT(HARDWARE, 99), 0, -1, -1)));
    printf(" %s", outcome(open_on(INSTRUCTIONS(.exclude_user = 1), 0, -1, -1)));
    printf(" %s",
           outcome(open_on(INSTRUCTIONS(.sample_type = PERF_SAMPLE_BRANCH_STACK), 0, -1, -1)));
    printf(" %s", outcome(open_on(INSTRUCTIONS(), 0, 64, -1)));
    printf(" %s", outcome(open_on(INSTRUCTIONS(), 1 << 30, -1, -1)));
    printf(" %s", outcome(open_on(INSTRUCTIONS(), 0, -1, 1)));
    printf(" %s", outcome(open_on(NULL, 0, -1, -1)));
    printf(" %s\n", outcome(open_on(&small, 0, -1, -1)));
    printf("cycles %s\n", outcome(open_on(EVENT(HARDWARE, 0, .disabled = 1), 0, -1, -1)));
}

static void samples(void)
{
    int fd =
        open_event(BRANCHES(.sample_period = 1000, .disabled = 1, .wakeup_events = 20,
                            .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD),
                   -1);
    struct perf_event_mmap_page *page = map(fd, 1);
    const uint64_t *word = (uint64_t *)page + PAGE / 8;
    struct pollfd waiter = { fd, POLLIN, 0 };
    int right = 0, early, due;

    measure(fd, 10200);
    early = poll(&waiter, 1, 0);
    measure(fd, 10200);
    due = poll(&waiter, 1, -1);
    for (uint64_t offset = 0; offset < page->data_head; offset += 32, word += 4)
        right += (uint32_t)word[0] == PERF_RECORD_SAMPLE && word[1] >= (uintptr_t)spin_loop &&
                 word[1] < (uintptr_t)spin_end && word[2] >> 32 == (uint64_t)gettid() &&
                 word[3] == 1000;
    printf("samples %d %d %d %d\n", right, early, due, poll(&waiter, 1, 0));
    ioctl(fd, PERF_EVENT_IOC_PERIOD, &(uint64_t){ 100 });
    measure(fd, 20050);
    page->data_tail = page->data_head;
    word = (uint64_t *)page + (PAGE + page->data_head % PAGE) / 8;
    measure(fd, 100);
    printf("lost %d %lu\n", (uint32_t)word[0] == PERF_RECORD_LOST, word[2]);
    close(fd);
}

static volatile int signals, last_overflows;

static void on_overflow(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    signals++;
    last_overflows += info->si_code == POLL_HUP;
    ioctl(info->si_fd, PERF_EVENT_IOC_REFRESH, 1);
}

static void overflows(void)
{
    int fd = open_event(INSTRUCTIONS(.sample_period = 20000, .disabled = 1), -1);

    sigaction(SIGIO, &(struct sigaction){ .sa_sigaction = on_overflow, .sa_flags = SA_SIGINFO },
              NULL);
    fcntl(fd, F_SETFL, O_ASYNC);
    fcntl(fd, F_SETSIG, SIGIO);
    fcntl(fd, F_SETOWN, getpid());
    ioctl(fd, PERF_EVENT_IOC_REFRESH, 1);
    spin(105000);
    ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
    printf("signals %d %d\n", signals, last_overflows);
    close(fd);
}

int main(int count, char **words)
{
    if (count > 1 && !strcmp(words[1], "spin")) {
        spin(60000);
        return 0;
    }
    if (count > 1 && !strcmp(words[1], "large_group")) {
        large_group();
        return 0;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    naps();
    group();
    user_reads();
    threads();
    faults();
    on_exec(words[0]);
    limits();
    multiplexing();
    samples();
    overflows();
    moves();
    refusals();
    return 0;
}
