#include "base/host_queue.h"
#include "unit.h"

#include <sched.h>
#include <stdatomic.h>

enum { MOST_SLOTS = 8, QUEUES = 5, NUMBERS = 2000 };

static const struct {
    enum queue_sharing sharing;
    unsigned worker_count, slot_count;
} shapes[] = {
    { QUEUES_SHARE_STATE, 0, 8 },     { QUEUES_SHARE_STATE, 1, 1 },
    { QUEUES_SHARE_STATE, 1, 3 },     { QUEUES_SHARE_STATE, 3, 8 },
    { QUEUES_ARE_INDEPENDENT, 0, 4 }, { QUEUES_ARE_INDEPENDENT, 1, 1 },
    { QUEUES_ARE_INDEPENDENT, 3, 4 },
};

/* The numbers from 0 go through each queue. */
static struct numbers {
    struct host_queue queue;
    unsigned slots[MOST_SLOTS];
    unsigned next, calls_after_end, out_of_order;
} queues[QUEUES];

static struct workers workers;
static pthread_t owner;
static atomic_uint at_work, overlaps, done_by_owner;
static atomic_bool has_begun;

static void begin_work(void)
{
    overlaps += at_work++ > 0;
    done_by_owner += pthread_equal(pthread_self(), owner) != 0;
}

static bool fill(struct host_queue *queue, unsigned slot)
{
    struct numbers *numbers = CONTAINER_OF(queue, struct numbers, queue);

    begin_work();
    numbers->calls_after_end += numbers->next > NUMBERS;
    numbers->slots[slot] = numbers->next++;
    at_work--;
    return numbers->next <= NUMBERS;
}

static bool empty(struct host_queue *queue, unsigned slot)
{
    struct numbers *numbers = CONTAINER_OF(queue, struct numbers, queue);

    begin_work();
    numbers->out_of_order += numbers->slots[slot] != numbers->next++;
    at_work--;
    return true;
}

static void start(int row, bool (*work)(struct host_queue *queue, unsigned slot))
{
    owner = pthread_self();
    overlaps = done_by_owner = 0;
    memset(queues, 0, sizeof queues);
    workers_init(&workers, shapes[row].sharing);
    for (size_t i = 0; i < QUEUES; i++)
        host_queue_init(&queues[i].queue, &workers, shapes[row].slot_count, work);
    ck_assert(workers_start(&workers, shapes[row].worker_count) == (shapes[row].worker_count > 0));
}

static void check_who_worked(int row, unsigned calls)
{
    workers_end(&workers);
    if (!shapes[row].worker_count)
        ck_assert_uint_eq(done_by_owner, calls);
    else if (shapes[row].sharing == QUEUES_SHARE_STATE)
        ck_assert_uint_eq(done_by_owner + overlaps, 0);
}

START_TEST(slots_are_taken_in_order_and_then_the_end_stays)
{
    unsigned slot, wrong = 0;

    start(_i, fill);
    for (unsigned number = 0; number < NUMBERS; number++)
        for (size_t i = 0; i < QUEUES; i++)
            wrong += !host_queue_take(&queues[i].queue, &slot) || queues[i].slots[slot] != number;
    ck_assert_uint_eq(wrong, 0);
    for (size_t i = 0; i < QUEUES; i++) {
        ck_assert(!host_queue_take(&queues[i].queue, &slot));
        ck_assert(!host_queue_take(&queues[i].queue, &slot));
        ck_assert_uint_eq(queues[i].calls_after_end, 0);
    }
    check_who_worked(_i, QUEUES * (NUMBERS + 1));
}
END_TEST

START_TEST(workers_stop_at_the_slot_that_the_owner_holds)
{
    unsigned slot;

    start(_i, fill);
    ck_assert(host_queue_take(&queues[0].queue, &slot));
    host_queue_drain(&queues[0].queue);
    workers_end(&workers);
    ck_assert_uint_eq(queues[0].slots[slot], 0);
    ck_assert_uint_eq(queues[0].next, shapes[_i].slot_count);
    ck_assert_uint_eq(queues[1].next, 0);
}
END_TEST

START_TEST(all_that_was_sent_is_done_in_order_by_each_drain)
{
    struct numbers *numbers = &queues[0];

    start(_i, empty);
    /* The gaps between drains grow from one slot, which wakes no worker, to many rings. */
    for (unsigned sent = 0, gap = 1; gap <= 40; gap++) {
        for (unsigned i = 0; i < gap; i++) {
            numbers->slots[host_queue_reserve(&numbers->queue)] = sent++;
            host_queue_send(&numbers->queue);
        }
        host_queue_drain(&numbers->queue);
        ck_assert_uint_eq(numbers->next, sent);
    }
    ck_assert_uint_eq(numbers->out_of_order, 0);
    check_who_worked(_i, 40 * 41 / 2);
}
END_TEST

START_TEST(the_owner_carries_on_once_the_workers_have_ended)
{
    unsigned slot, number = 0, wrong = 0;

    start(_i, fill);
    while (host_queue_take(&queues[0].queue, &slot)) {
        wrong += queues[0].slots[slot] != number++;
        if (number >= NUMBERS / 2)
            workers_end(&workers);
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(number, NUMBERS);
}
END_TEST

/* Holds the first slot until the owner sleeps, which it does in the same hold of the lock. */
static bool empty_once_awaited(struct host_queue *queue, unsigned slot)
{
    has_begun = true;
    for (bool is_awaited = false; !is_awaited; sched_yield()) {
        pthread_mutex_lock(&workers.lock);
        is_awaited = queue->awaited > 0;
        pthread_mutex_unlock(&workers.lock);
    }
    return empty(queue, slot);
}

static void *help_once(void *queue)
{
    return host_queue_help(queue) ? queue : NULL;
}

/* The owner awaits more slots than the helper does, and no worker will do the rest. */
START_TEST(a_helper_hands_the_queue_back_to_its_sleeping_owner)
{
    enum { SENT = 3 };
    struct numbers *numbers = &queues[0];
    pthread_t helper;
    void *helped;

    start(0, empty_once_awaited);
    ck_assert(!host_queue_help(&numbers->queue));
    for (unsigned sent = 0; sent < SENT; sent++) {
        numbers->slots[host_queue_reserve(&numbers->queue)] = sent;
        host_queue_send(&numbers->queue);
    }
    ck_assert_int_eq(pthread_create(&helper, NULL, help_once, &numbers->queue), 0);
    while (!has_begun)
        sched_yield();
    ck_assert(!host_queue_help(&numbers->queue));
    ck_assert_uint_eq(host_queue_length(&numbers->queue), SENT);
    host_queue_drain(&numbers->queue);
    pthread_join(helper, &helped);
    ck_assert_ptr_nonnull(helped);
    ck_assert_uint_eq(host_queue_length(&numbers->queue), 0);
    ck_assert_uint_eq(numbers->out_of_order + overlaps, 0);
    ck_assert_uint_eq(done_by_owner, SENT - 1);
}
END_TEST

void add_tests(TCase *tests)
{
    add_row_tests(tests, slots_are_taken_in_order_and_then_the_end_stays, shapes);
    add_row_tests(tests, workers_stop_at_the_slot_that_the_owner_holds, shapes);
    add_row_tests(tests, all_that_was_sent_is_done_in_order_by_each_drain, shapes);
    add_row_tests(tests, the_owner_carries_on_once_the_workers_have_ended, shapes);
    tcase_add_test(tests, a_helper_hands_the_queue_back_to_its_sleeping_owner);
}
