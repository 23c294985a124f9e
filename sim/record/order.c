/*
 * A word is watched once it has been the object of an atomic instruction or a futex call, or has
 * been read in a spin loop or around a sleep. A thread that reads a watched word waits for
 * whoever wrote it. That one rule covers mutexes, conditions, semaphores, barriers and joins in any
 * library, with no symbols, and whether or not the thread had to sleep.
 *
 * Atomic additions commute, so they do not wait for each other: a shared counter is contended, not
 * serial. An addition waits for the earlier ones only when it proves to be the last arrival at a
 * barrier: it leaves zero, or its thread goes straight on to release others.
 *
 * A wait hands work over, unless a busy thread is only taking its turn at a lock, such as malloc's.
 * A lock may hold work if it guards a condition, or if the thread that takes it was idle.
 */
#include "record/order.h"

#include "base/bits.h"
#include "record/lock_use.h"
#include "record/wire.h"
#include "trace/trace.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUCKETS = 1 << 16,
    BUCKET_DEPTH = 4,      /* beyond it, the word least recently used is forgotten */
    PLAIN_STORES = 8,      /* in a row, after which a word is taken to hold ordinary data again */
    SPIN_LOOP = 32,        /* instructions after a pause whose loads are the loop's */
    AFTER_SLEEP = 100,     /* and after a sleep, which returns through the C library */
    STRAIGHT_AFTER = 5000, /* instructions */
    BEFORE_SLEEP = 200,    /* instructions between a condition's unlock and its sleep */
    JUST_AFTER = 2000,     /* instructions between idling and a lock, with room for lazy binding */

    /* A flag may be set during the first sleep, so the loads before a sleep count as polls too. */
    LOADS_BEFORE_SLEEP = 24,
    LOADS_KEPT = 512, /* all count in a thread's first sleeps, which may need lazy binding */
    FIRST_SLEEPS = 2,

    /* A polled word that is written often, such as a count of progress, gets one late signal. */
    STORES_UNPOLLED = 1 << 20, /* after which it is forgotten all the same */
    SIGNAL_DELAY = 5000,       /* instructions without a store to such a word */
};

struct word {
    struct word *next;
    uint64_t address;
    struct mark written;
    struct mark *added; /* each thread's latest addition or wake since then */
    uint32_t added_count;
    uint32_t plain_stores;
    uint32_t sole_user; /* a thread plus one, while only its polling has the word watched; or 0 */
    bool is_polled;
    bool is_doubtful; /* only a poll waits for its writer */
    struct lock_use use;
};

/* The highest counts of another thread's signals that one has waited for. */
struct awaited {
    uint64_t at_all, for_work;
};

struct thread {
    uint64_t signals;
    struct awaited *awaited; /* by thread */
    uint32_t awaited_count;
    uint64_t instructions;
    uint64_t spins_until, polls_until;
    uint64_t added_to, added_at;    /* its latest addition: an address and an instruction count */
    uint64_t released, released_at; /* likewise, the latest lock that it put back */
    uint64_t idle_until;            /* it is looking for work, until it has been through a lock */
    uint64_t signal_due;            /* when a late signal is to be written, or 0 */
    bool next_is_atomic, owes_signal;
    uint64_t sleeps, load_count, loads[LOADS_KEPT];
};

struct order {
    directive_writer *write;
    void *context;
    bool exhausted;
    struct thread threads[TRACE_MAX_THREADS];
    struct word *buckets[BUCKETS];
    uint64_t may_be_filled[BUCKETS / 64]; /* a bit for each, which fits in the host's L1 */
};

struct order *order_new(directive_writer *write, void *context)
{
    struct order *order = calloc(1, sizeof *order);

    if (order) {
        order->write = write;
        order->context = context;
    }
    return order;
}

static void forget(struct word **link)
{
    struct word *word = *link;

    *link = word->next;
    free(word->added);
    free(word);
}

void order_free(struct order *order)
{
    if (!order)
        return;
    for (size_t i = 0; i < BUCKETS; i++)
        while (order->buckets[i])
            forget(&order->buckets[i]);
    for (size_t i = 0; i < TRACE_MAX_THREADS; i++)
        free(order->threads[i].awaited);
    free(order);
}

bool order_exhausted(const struct order *order)
{
    return order->exhausted;
}

/* Neighbours stay together, since every access of the program looks here. */
static uint64_t place_of(uint64_t address)
{
    return (address >> 2 ^ address >> 18 ^ address >> 34) % BUCKETS;
}

static struct word **bucket_of(struct order *order, uint64_t address)
{
    return &order->buckets[place_of(address)];
}

static bool may_be_watched(const struct order *order, uint64_t address)
{
    return order->may_be_filled[place_of(address) / 64] >> place_of(address) % 64 & 1;
}

/* What it finds moves to the front of its bucket. */
static struct word *find(struct order *order, uint64_t address)
{
    struct word **bucket = bucket_of(order, address);

    for (struct word **link = bucket, *word; (word = *link); link = &word->next) {
        if (word->address == address) {
            *link = word->next;
            word->next = *bucket;
            return *bucket = word;
        }
    }
    return NULL;
}

/* NULL when out of memory. */
static struct word *watch(struct order *order, uint64_t address)
{
    struct word *word = find(order, address), **link = bucket_of(order, address);

    if (word) {
        word->plain_stores = word->sole_user = 0;
        word->is_doubtful = false;
        return word;
    }
    word = malloc(sizeof *word);
    order->exhausted |= !word;
    if (!word)
        return NULL;
    *word = (struct word){ .next = *link, .address = address };
    *link = word;
    order->may_be_filled[place_of(address) / 64] |= bit(place_of(address) % 64);
    for (unsigned depth = 0; *link && depth < BUCKET_DEPTH; depth++)
        link = &(*link)->next;
    if (*link)
        forget(link);
    return word;
}

static void write_directive(struct order *order, uint32_t thread, enum directive_kind kind,
                            struct mark mark, uint8_t detail)
{
    struct op op = { .flags = OP_DIRECTIVE, .operand = mark.thread, .value = mark.count };

    op.directive = kind;
    op.detail = detail;
    order->write(order->context, thread, &op);
}

static bool has_passed(const struct order *order, uint32_t thread, struct mark mark,
                       enum wait_kind kind)
{
    const struct thread *self = &order->threads[thread];
    struct awaited awaited = { 0 };

    if (mark.thread < self->awaited_count)
        awaited = self->awaited[mark.thread];
    return mark.thread == thread ||
           (kind == WAIT_FOR_WORK ? awaited.for_work : awaited.at_all) >= mark.count;
}

static void wait_for(struct order *order, uint32_t thread, struct mark mark, enum wait_kind kind)
{
    struct thread *self = &order->threads[thread];

    if (has_passed(order, thread, mark, kind))
        return;
    if (mark.count > order->threads[mark.thread].signals)
        order_after_block(order, mark.thread); /* a late signal can be put off no longer */
    if (mark.thread >= self->awaited_count) {
        struct awaited *grown = reallocarray(self->awaited, mark.thread + 1, sizeof *grown);

        order->exhausted |= !grown;
        if (!grown)
            return;
        self->awaited = grown;
        while (self->awaited_count <= mark.thread)
            grown[self->awaited_count++] = (struct awaited){ 0 };
    }
    self->awaited[mark.thread].at_all = max_u64(self->awaited[mark.thread].at_all, mark.count);
    if (kind == WAIT_FOR_WORK)
        self->awaited[mark.thread].for_work = mark.count;
    write_directive(order, thread, DIRECTIVE_WAIT, mark, kind);
}

static enum wait_kind kind_of_wait(const struct order *order, uint32_t thread,
                                   const struct word *word)
{
    const struct thread *self = &order->threads[thread];
    bool may_hold_work = word->use.guards_condition || self->instructions < self->idle_until;

    return is_lock(&word->use) && !may_hold_work ? WAIT_FOR_LOCK : WAIT_FOR_WORK;
}

static void look_for_work(struct thread *self)
{
    self->idle_until = self->instructions + JUST_AFTER;
}

static void note_release(struct order *order, uint32_t thread, uint64_t address)
{
    struct thread *self = &order->threads[thread];

    self->released = address;
    self->released_at = self->instructions;
    self->idle_until = 0;
}

/* The signal itself is written by order_after_block(). */
static struct mark promise_signal(struct order *order, uint32_t thread)
{
    struct thread *self = &order->threads[thread];

    self->owes_signal = true;
    return (struct mark){ thread, self->signals + 1 };
}

void order_after_block(struct order *order, uint32_t thread)
{
    order->threads[thread].owes_signal = false;
    order->threads[thread].signal_due = 0;
    order->threads[thread].signals++;
    write_directive(order, thread, DIRECTIVE_SIGNAL, (struct mark){ 0 }, 0);
}

static void note_read(struct order *order, uint32_t thread, const struct word *word)
{
    enum wait_kind kind = kind_of_wait(order, thread, word);

    wait_for(order, thread, word->written, kind);
    for (uint32_t i = 0; i < word->added_count; i++)
        wait_for(order, thread, word->added[i], kind);
}

static void note_write(struct order *order, uint32_t thread, struct word *word)
{
    word->written = promise_signal(order, thread);
    word->added_count = 0;
}

static void note_addition(struct order *order, uint32_t thread, struct word *word)
{
    enum wait_kind kind = kind_of_wait(order, thread, word);
    uint32_t kept = 0;

    /* Whoever waits for the new mark waits for all that this thread has waited for. */
    for (uint32_t i = 0; i < word->added_count; i++)
        if (!has_passed(order, thread, word->added[i], kind))
            word->added[kept++] = word->added[i];
    if (kept == word->added_count) {
        struct mark *grown = reallocarray(word->added, kept + 1, sizeof *grown);

        order->exhausted |= !grown;
        if (!grown)
            return;
        word->added = grown;
    }
    word->added[kept] = promise_signal(order, thread);
    word->added_count = kept + 1;
}

/* The thread is releasing others. If it has just added to a counter, it was the last to arrive. */
static void wait_for_arrivals(struct order *order, uint32_t thread)
{
    struct thread *self = &order->threads[thread];
    const struct word *counter = NULL;

    if (self->added_to && self->instructions - self->added_at < STRAIGHT_AFTER)
        counter = find(order, self->added_to);
    if (counter)
        note_read(order, thread, counter);
    self->added_to = 0;
}

struct mark order_signal(struct order *order, uint32_t thread)
{
    struct mark mark = promise_signal(order, thread);

    order_after_block(order, thread);
    return mark;
}

void order_await(struct order *order, uint32_t thread, struct mark mark)
{
    wait_for(order, thread, mark, WAIT_FOR_WORK);
}

void order_create(struct order *order, uint32_t parent, uint32_t child)
{
    order_await(order, child, order_signal(order, parent));
    look_for_work(&order->threads[child]);
}

void order_wake(struct order *order, uint32_t thread, uint64_t address)
{
    struct word *word = watch(order, address);

    if (!word)
        return;
    lock_use_wake(&word->use, thread);
    wait_for_arrivals(order, thread);
    note_addition(order, thread, word);
    order_after_block(order, thread);
}

void order_exit(struct order *order, uint32_t thread, uint64_t address)
{
    struct thread *self = &order->threads[thread];
    struct word *word = watch(order, address);

    free(self->awaited);
    *self = (struct thread){ .signals = self->signals };
    if (!word)
        return;
    note_write(order, thread, word);
    order_after_block(order, thread);
}

void order_wait(struct order *order, uint32_t thread, uint64_t address)
{
    const struct word *word = watch(order, address);
    struct thread *self = &order->threads[thread];
    struct word *lock;

    if (!word)
        return;
    note_read(order, thread, word);
    if (is_lock(&word->use))
        return;
    look_for_work(self);
    if (self->instructions - self->released_at < BEFORE_SLEEP &&
        (lock = find(order, self->released)))
        lock->use.guards_condition = true;
}

void order_receive(struct order *order, uint32_t thread, uint64_t address)
{
    const struct word *message = find(order, address);

    if (message)
        note_read(order, thread, message);
}

void order_atomic(struct order *order, uint32_t thread, uint64_t address, unsigned traits)
{
    struct thread *self = &order->threads[thread];
    bool adds = traits & ATOMIC_ARITHMETIC, changed = traits & ATOMIC_CHANGED;
    /* `lock or $0, (%rsp)` is only a fence. */
    struct word *word = adds && !changed ? find(order, address) : watch(order, address);

    self->next_is_atomic = true;
    if (!word)
        return;
    if (changed && lock_use_change(&word->use, thread, traits & ATOMIC_ZEROED))
        note_release(order, thread, address);
    if (adds && changed && !(traits & ATOMIC_ZEROED)) {
        wait_for(order, thread, word->written, kind_of_wait(order, thread, word));
        note_addition(order, thread, word);
        self->added_to = address;
        self->added_at = self->instructions;
        return;
    }
    note_read(order, thread, word);
    if (changed)
        note_write(order, thread, word);
}

void order_spin(struct order *order, uint32_t thread)
{
    order->threads[thread].spins_until = order->threads[thread].instructions + SPIN_LOOP;
}

/* Most of what is read around a sleep is the thread's own, such as its stack. */
static struct word *watch_polled(struct order *order, uint32_t thread, uint64_t address)
{
    struct word *word = find(order, address);

    if (!word && (word = watch(order, address)))
        word->sole_user = thread + 1;
    if (word) {
        word->plain_stores = 0;
        word->is_polled = true;
        word->is_doubtful = false;
    }
    return word;
}

void order_idle(struct order *order, uint32_t thread)
{
    struct thread *self = &order->threads[thread];
    const uint64_t depth = self->sleeps++ < FIRST_SLEEPS ? LOADS_KEPT : LOADS_BEFORE_SLEEP;

    for (uint64_t age = min_u64(depth, self->load_count); age; age--) {
        const uint64_t address = self->loads[(self->load_count - age) % LOADS_KEPT];
        struct word *word = find(order, address) ? NULL : watch_polled(order, thread, address);

        if (word)
            word->is_doubtful = true;
    }
    self->load_count = 0;
    look_for_work(self);
    self->polls_until = self->instructions + AFTER_SLEEP;
}

static void note_late_write(struct order *order, uint32_t thread, struct word *word)
{
    struct thread *self = &order->threads[thread];

    word->is_doubtful = true;
    word->written = (struct mark){ thread, self->signals + 1 };
    word->added_count = 0;
    self->signal_due = self->instructions + SIGNAL_DELAY;
}

enum stance { BUSY, POLLING, SPINNING };

static void note_access(struct order *order, uint32_t thread, uint64_t address, unsigned kind,
                        enum stance stance)
{
    struct word *word = stance == BUSY || kind != ACCESS_LOAD ? find(order, address)
                        : stance == SPINNING                  ? watch(order, address)
                                             : watch_polled(order, thread, address);

    if (!word) {
        if (!*bucket_of(order, address))
            order->may_be_filled[place_of(address) / 64] &= ~bit(place_of(address) % 64);
        return;
    }
    if (word->sole_user != thread + 1)
        word->sole_user = 0;
    if (kind & ACCESS_LOAD && !word->is_doubtful)
        note_read(order, thread, word);
    if (!(kind & ACCESS_STORE))
        return;
    if (++word->plain_stores >
        (word->is_polled && !word->sole_user ? STORES_UNPOLLED : PLAIN_STORES)) {
        forget(bucket_of(order, address));
        return;
    }
    if (word->sole_user)
        return;
    if (word->is_doubtful || word->plain_stores > PLAIN_STORES) {
        note_late_write(order, thread, word);
        return;
    }
    if (lock_use_release(&word->use, thread))
        note_release(order, thread, address);
    wait_for_arrivals(order, thread);
    note_write(order, thread, word);
}

bool order_before_block(struct order *order, uint32_t thread, const struct native_block *block,
                        const uint64_t *slots)
{
    struct thread *self = &order->threads[thread];
    const struct native_access *access = block_accesses(block), *end = access + block->access_count;
    enum stance stance = self->instructions < self->spins_until   ? SPINNING
                         : self->instructions < self->polls_until ? POLLING
                                                                  : BUSY;

    self->instructions += block->instruction_count;
    for (; access < end && !self->next_is_atomic; access++) {
        uint64_t address = access->offset + (access->slot == NO_SLOT ? 0 : slots[access->slot]);

        self->loads[self->load_count % LOADS_KEPT] = address;
        self->load_count += access->kind == ACCESS_LOAD;
        if (UNLIKELY(may_be_watched(order, address) || stance != BUSY))
            note_access(order, thread, address, access->kind, stance);
    }
    self->next_is_atomic = false;
    return self->owes_signal || (self->signal_due && self->instructions >= self->signal_due);
}
