/* Reaches spin() in every way that a call stack can be made or unmade. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#if __has_attribute(noipa)
#define APART static __attribute__((noipa))
#else
#define APART static __attribute__((noinline))
#endif
#define INLINE static inline __attribute__((always_inline))
#define NO_TAIL_CALL() __asm__ volatile("")

enum { LINE = 64, PAGE = 4096, TOUCHES = 512, STACK_BYTES = 1 << 16 };

/* Runs twice as many instructions as it is asked to, and one more. */
void spin(long rounds);
__asm__(".text\n.type spin, @function\nspin:\n1: dec %rdi\njnz 1b\nret\n.size spin, . - spin");

static jmp_buf landing;
static sigjmp_buf signal_landing;
static ucontext_t main_context, side_context;
static char side_stack[STACK_BYTES], signal_stack[STACK_BYTES];

/* It takes no tail call, so it is still on the stack. */
#define SPINNER(name, rounds) \
    APART void name(void)     \
    {                         \
        spin(rounds);         \
        NO_TAIL_CALL();       \
    }
SPINNER(after_longjmp, 30)
SPINNER(after_signal, 50)
SPINNER(in_child, 70)
SPINNER(in_other_child, 71)

INLINE void inner(void)
{
    spin(10); /* the inlined call */
}

INLINE void outer(void)
{
    inner();
}

APART void by_tail(void)
{
    spin(20);
}

APART void odd(int depth);

APART void even(int depth)
{
    if (depth)
        odd(depth - 1);
    else
        spin(1000);
    NO_TAIL_CALL();
}

APART void odd(int depth)
{
    even(depth - 1);
    spin(1);
    NO_TAIL_CALL();
}

APART void dive(int depth)
{
    if (!depth)
        longjmp(landing, 1);
    if (depth > 0)
        dive(depth - 1);
    NO_TAIL_CALL();
}

APART void jumps(void)
{
    if (!setjmp(landing))
        dive(5);
    after_longjmp();
    NO_TAIL_CALL();
}

APART void handler(int number)
{
    spin(40);
    if (number == SIGUSR2)
        siglongjmp(signal_landing, 1);
}

APART void signals(void)
{
    struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };

    sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof signal_stack }, NULL);
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    kill(getpid(), SIGUSR1);
    after_signal();
    if (!sigsetjmp(signal_landing, 1))
        kill(getpid(), SIGUSR2);
    after_signal();
}

APART void *in_thread(void *unused)
{
    spin(60);
    return unused;
}

APART void forks(void (*work)(void))
{
    if (!fork()) {
        work();
        _exit(0);
    }
}

APART void forks_again(void)
{
    forks(in_other_child);
    NO_TAIL_CALL();
}

APART void coroutine(void)
{
    for (;;) {
        spin(80);
        swapcontext(&side_context, &main_context);
    }
}

APART void switches(void)
{
    getcontext(&side_context);
    side_context.uc_stack = (stack_t){ .ss_sp = side_stack, .ss_size = sizeof side_stack };
    makecontext(&side_context, coroutine, 0);
    for (int i = 0; i < 3; i++) {
        swapcontext(&main_context, &side_context);
        spin(90);
    }
}

APART void touch(volatile char *place)
{
    *place = (char)(place[LINE] + 1);
}

APART void touch_new(char *place)
{
    touch(place);
    NO_TAIL_CALL();
}

APART void touch_old(char *place)
{
    touch(place);
    NO_TAIL_CALL();
}

/* The same instructions miss for one caller and hit for the other, many times within a window. */
APART void touches(void)
{
    char *pages = mmap(NULL, (size_t)TOUCHES * PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    for (size_t i = 0; i < TOUCHES; i++) {
        touch_new(pages + i * PAGE + (i * 37 % 31) * 2 * LINE);
        touch_old(pages);
    }
}

APART void long_phase(void)
{
    for (int i = 0; i < 100; i++)
        spin(5000);
}

int main(int count, char **arguments)
{
    pthread_t thread;

    (void)arguments;
    if (count > 1) {
        long_phase();
        return 0;
    }
    outer();
    by_tail();
    even(2000);
    jumps();
    signals();
    switches();
    touches();
    forks(in_child);
    forks_again();
    while (wait(NULL) > 0)
        continue;
    pthread_create(&thread, NULL, in_thread, NULL);
    return pthread_join(thread, NULL);
}
