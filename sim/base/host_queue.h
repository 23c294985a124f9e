/*
 * A bounded queue between host threads: a ring of slots, whose memory is its owner's. Workers call
 * `work` on one slot after another. They either fill slots ahead of the owner, who takes them, or
 * empty the slots that the owner sends. If there are no workers, the owner does the work.
 *
 * Waking a thread is a system call, so each side lets the other get half of the ring ahead. Only a
 * slot that is sent wakes a worker at once, or the owner would wait for those at every drain.
 */
#ifndef PMUSIM_BASE_HOST_QUEUE_H
#define PMUSIM_BASE_HOST_QUEUE_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum { MAX_WORKERS = 3 };

enum queue_sharing {
    QUEUES_SHARE_STATE,     /* so there is one worker at most, and the owner leaves all to it */
    QUEUES_ARE_INDEPENDENT, /* so the owner joins in whenever it would otherwise wait */
};

/* They serve any number of queues, a slot of each in turn. The queues have one owner. */
struct workers {
    enum queue_sharing sharing;
    bool were_started;
    unsigned count;
    pthread_t threads[MAX_WORKERS];

    pthread_mutex_t lock; /* guards what follows, and most of each queue */
    pthread_cond_t has_work, has_done;
    struct host_queue *first_in_line, *last_in_line;
    bool are_ending;
};

struct host_queue {
    struct workers *workers;
    /* Never runs twice at once. False means that the slot is empty, and that no more will come. */
    bool (*work)(struct host_queue *queue, unsigned slot);
    unsigned slot_count;
    uint64_t taken;

    /* Counts of slots since the start, under the lock. */
    uint64_t offered, done;
    uint64_t awaited; /* the owner is woken once so many are done */
    bool is_busy, is_in_line, has_ended;
    struct host_queue *next_in_line;
};

void workers_init(struct workers *workers, enum queue_sharing sharing);

/*
 * The first call starts `count` threads, as far as the host allows. Each tells whether there are
 * any. Work that is only for speed should ask for no more than host_spare_cpus().
 */
bool workers_start(struct workers *workers, unsigned count);

/* Waits only for the slots in hand. It may be called again, or on a struct of zeros. */
void workers_end(struct workers *workers);

/* The queue must last until its workers have ended. */
void host_queue_init(struct host_queue *queue, struct workers *workers, unsigned slot_count,
                     bool (*work)(struct host_queue *queue, unsigned slot));

/* Gives the last slot back and waits for the next. False at the end, when `work` runs no more. */
bool host_queue_take(struct host_queue *queue, unsigned *slot);

/* Waits for a slot to fill. It is the same one until it is sent. */
unsigned host_queue_reserve(struct host_queue *queue);
void host_queue_send(struct host_queue *queue);

/* The slots that have been sent and are not yet done. */
unsigned host_queue_length(struct host_queue *queue);

/* For a queue with no workers: lets another thread do one slot. False if there is none to do. */
bool host_queue_help(struct host_queue *queue);

/* Waits until every slot that was sent is done. */
void host_queue_drain(struct host_queue *queue);

#endif
