/*
 * The order in which threads take turns.
 *
 * Left alone, Valgrind runs one thread for a long slice. That thread would take a lock a thousand
 * times before the next had one go, and a replay that keeps the order of hand-overs would be
 * serial. So each thread has a clock that counts its instructions, and the one that is furthest
 * behind goes next. Before an atomic instruction a thread gives way to any that is behind it. Locks
 * then change hands in the order that they would if all the threads ran side by side.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/threads.h"

#include <libvex_guest_amd64.h>

enum {
    TIGHT_LEAD = 64,   /* instructions that a thread may be ahead when it takes a shared word */
    LOOSE_LEAD = 5000, /* and at any other atomic instruction */
    /* Elsewhere it is a part of the time since a thread was made, between that and this. */
    LONGEST_LEAD = 1 << 18,
    LEAD_PART = 32,
    BLOCK_LENGTH = 8, /* instructions, roughly */
    WORD_COUNT = 1 << 12,

    /* A turn costs as much as recording many thousands of instructions, so one case goes without.
     */
    SATURATED = 256,    /* a lock taken again within so many instructions makes the work serial */
    FREE_TURNS = 10000, /* given before that is looked at */

    ANSWER_STEP = 20000, /* instructions that the others run while a thread awaits its answer */
    NAP = 500000,        /* nanoseconds, when none may run */
};

/* Valgrind has this, but keeps it out of its headers for tools. */
extern void VG_(vg_yield)(void);

/* Who last used a word atomically, and when. Collisions only cost some accuracy. */
static struct word {
    Addr address;
    ThreadId user;
    Bool shared, added_to, exchanged;
    ULong clock;
} words[WORD_COUNT];

static ULong turns;

static Bool may_run(ThreadId thread)
{
    return threads[thread].state != UNUSED && threads[thread].state != ASLEEP &&
           !output_mailbox(thread)->is_held;
}

static Bool waits_to_end(ThreadId thread)
{
    return turns_is_waiting(thread) && VG_(is_exiting)(thread);
}

static void nap(void)
{
    ask_kernel(__NR_nanosleep, (UWord) & (struct vki_timespec){ .tv_nsec = NAP }, 0, 0, 0, 0);
}

/* The earliest time at which it can go on. */
static ULong clock_of(ThreadId thread)
{
    const ULong clock = thread == running_thread ? running_clock : threads[thread].clock;

    return threads[thread].not_before ? VG_MAX(clock, *threads[thread].not_before) : clock;
}

/* 0 if none qualifies. */
static ThreadId furthest_behind(Bool (*qualifies)(ThreadId thread))
{
    ThreadId best = 0;

    for (ThreadId thread = 1; thread <= highest_thread; thread++)
        if (qualifies(thread) && (!best || clock_of(thread) < clock_of(best)))
            best = thread;
    return best;
}

static ULong usual_lead(void)
{
    const ULong age = running_clock - VG_MIN(created_at, running_clock);

    return VG_MIN(VG_MAX(age / LEAD_PART, LOOSE_LEAD), LONGEST_LEAD);
}

/* A sleep, or a hold, takes as long as the others have run meanwhile. */
static void note_returns(ThreadId self)
{
    for (ThreadId id = 1; id <= highest_thread; id++) {
        struct thread *thread = &threads[id];

        if (thread->state == UNUSED || (id != self && !turns_is_waiting(id)))
            continue;
        if (!may_run(id))
            thread->clock = VG_MAX(thread->clock, running_clock);
        threads_set_state(id, RUNNABLE);
    }
}

ThreadId threads_choose(ThreadId self)
{
    ThreadId next;

    if (!has_company() || threads[self].state == UNUSED || VG_(is_exiting)(self))
        return self;
    /* A fatal signal or an exec waits for the other threads to end, and no clock moves meanwhile.
     */
    if ((next = furthest_behind(waits_to_end)))
        return next;
    /* The empty buffers tell the recorder that it need not wait for this process. */
    for (note_returns(self); !(next = furthest_behind(may_run)); note_returns(self)) {
        output_flush();
        nap();
    }
    if (next != self && (threads[self].gives_way || !may_run(self) ||
                         clock_of(next) + usual_lead() < clock_of(self)))
        return next;
    threads[self].gives_way = False;
    return self;
}

ThreadId threads_choose_successor(void)
{
    note_returns(0);
    return furthest_behind(turns_is_waiting);
}

void threads_start_running(ThreadId thread)
{
    const PtrdiffT offset = __builtin_offsetof(VexGuestAMD64State, host_EvC_COUNTER);
    UInt blocks_left;

    threads_switch(thread);
    output_note_running(True);
    if (highest_thread == 1)
        return;
    VG_(get_shadow_regs_area)(thread, (UChar *)&blocks_left, 0, offset, sizeof blocks_left);
    blocks_left = VG_MIN(blocks_left, usual_lead() / BLOCK_LENGTH);
    VG_(set_shadow_regs_area)(thread, 0, offset, sizeof blocks_left, (UChar *)&blocks_left);
}

static Bool must_give_way(const struct word *word, Bool takes)
{
    const struct thread *self = &threads[running_thread];
    Bool saturated = turns > FREE_TURNS && self->taken == word->address &&
                     running_clock - self->taken_at < SATURATED;
    ULong lead = takes && word->shared && !saturated ? TIGHT_LEAD : LOOSE_LEAD;

    for (ThreadId other = 1; other <= highest_thread; other++)
        if (may_run(other) && clock_of(other) + lead < running_clock)
            return True;
    return False;
}

ULong threads_must_yield(Addr address, ULong value, ULong arithmetic)
{
    struct word *word = &words[(address * 0x9e3779b97f4a7c15 >> 40) % WORD_COUNT];
    struct thread *self = &threads[running_thread];
    Bool takes = !arithmetic && value != 0;

    if (highest_thread == 1)
        return False;
    if (word->address != address)
        *word = (struct word){ .address = address, .user = running_thread };
    word->shared |= word->user != running_thread;
    word->added_to |= arithmetic != 0;
    word->exchanged |= !arithmetic;
    /* Readers enter a shared lock by adding and leave it by exchanging. Both must keep in step. */
    if (word->added_to && word->exchanged) {
        takes = True;
        arithmetic = False;
    }
    if (!arithmetic)
        running_clock = VG_MAX(running_clock, word->clock);
    /* To give way just before unlocking would only send the others to sleep on the lock. */
    if ((takes || arithmetic) && must_give_way(word, takes)) {
        self->not_before = takes ? &word->clock : NULL;
        self->gives_way = True;
        turns++;
        return True;
    }
    if (!arithmetic)
        word->clock = running_clock;
    if (takes) {
        self->taken = address;
        self->taken_at = running_clock;
    }
    self->not_before = NULL;
    word->user = running_thread;
    return False;
}

void threads_did_atomic(Addr address, ULong expected, ULong found, ULong value, ULong arithmetic)
{
    /* Any other that leaves the word as it was may be a poll. */
    Bool changed = expected == found && (value != found || arithmetic == BY_BLIND_ADDITION);

    if (has_company())
        SEND(WIRE_ATOMIC, address,
             (changed ? ATOMIC_CHANGED : 0) | (arithmetic ? ATOMIC_ARITHMETIC : 0) |
                 (value == 0 ? ATOMIC_ZEROED : 0));
}

/* Puts the running thread so far ahead of all the others. False if none of them could run. */
static Bool give_way_to_all(ULong lead)
{
    Bool any = False;

    note_returns(running_thread);
    for (ThreadId other = 1; other <= highest_thread; other++) {
        if (other != running_thread && may_run(other)) {
            running_clock = VG_MAX(running_clock, clock_of(other) + lead);
            any = True;
        }
    }
    return threads[running_thread].gives_way = any;
}

/* A thread that spins is waiting, not lagging: nobody should give way so that it can spin more. */
void threads_spin(void)
{
    give_way_to_all(1);
    if (has_company())
        send_bare(WIRE_SPIN);
}

/* The recorder gives the buffers back without an answer if replay needs more of another thread. */
ULong threads_ask(ULong fallback)
{
    const ThreadId self = running_thread;

    output_mailbox(self)->answer = fallback;
    do {
        if (!output_drain())
            return fallback;
        if (!output_mailbox(self)->is_unanswered)
            break;
        if (!give_way_to_all(ANSWER_STEP))
            nap();
        VG_(vg_yield)();
        threads_switch(self);
    } while (output_mailbox(self)->is_unanswered && !VG_(is_exiting)(self));
    return output_mailbox(self)->answer;
}
