/* A queued request is a message whose `address` is its row, plus one, and `value` its bank. */
#include "mem/dram.h"

#include "base/bits.h"
#include "base/random.h"
#include "kernel/clock.h"

enum { MOST_OVERTAKINGS = 16, REQUESTS_COMPARED = 32 };

void dram_init(struct dram *dram, const struct settings *settings, uint64_t *stats)
{
    dram->settings = settings->mem;
    dram->burst = transfer_time(settings->machine.line, settings->mem.bandwidth);
    dram->stats = stats;
}

void dram_free(struct dram *dram)
{
    queue_free(&dram->reads);
    queue_free(&dram->writes);
}

bool dram_enqueue(struct dram *dram, uint64_t offset, bool write, uint16_t tag)
{
    uint64_t row = offset >> lowest_bit(dram->settings.row);
    /* Neighbouring rows go to different banks, and so, mostly, do rows a power of two apart. */
    uint64_t bank =
        (row + scramble(row >> lowest_bit(dram->settings.banks))) & (dram->settings.banks - 1);
    struct message request = { .address = row + 1, .value = bank, .tag = tag };

    return queue_push(write ? &dram->writes : &dram->reads, &request);
}

static bool is_open(const struct dram_bank *bank, uint64_t now)
{
    return bank->open_row && now < bank->times_out_at;
}

/* When the request's row could be opened, or NEVER if it is open now. */
static inline uint64_t opening_time(const struct dram *dram, const struct message *request,
                                    uint64_t now)
{
    const struct dram_bank *bank = &dram->banks[request->value];
    uint64_t closing = max_u64(min_u64(now, bank->times_out_at), bank->free_at);

    if (!bank->open_row)
        return now;
    if (bank->open_row == request->address && is_open(bank, now))
        return NEVER;
    closing = max_u64(closing, bank->opened_at + dram->settings.t_ras);
    return max_u64(now, closing + dram->settings.t_rp);
}

static inline uint64_t data_time(const struct dram *dram, const struct message *request,
                                 uint64_t now)
{
    uint64_t opening = opening_time(dram, request, now);
    uint64_t column = opening == NEVER ? max_u64(now, dram->banks[request->value].free_at)
                                       : opening + dram->settings.t_rcd;
    uint64_t ready = column + dram->settings.t_cas, in_gap = max_u64(ready, dram->gap_start);

    return in_gap + dram->burst <= dram->gap_end ? in_gap : max_u64(ready, dram->channel_free_at);
}

static struct queue *choose_queue(struct dram *dram)
{
    bool write;

    if (queue_length(&dram->writes) >= dram->settings.write_queue)
        dram->draining = true;
    else if (!queue_length(&dram->writes))
        dram->draining = false;
    write = dram->draining || !queue_length(&dram->reads);
    if (write != dram->writing) {
        dram->channel_free_at += dram->settings.turnaround;
        dram->gap_end = 0;
    }
    dram->writing = write;
    return write ? &dram->writes : &dram->reads;
}

/* Sets `start` to when the request's data can. */
static struct message take_best(struct dram *dram, struct queue *queue, uint64_t now,
                                uint64_t *start)
{
    uint32_t best = queue->head, end = (uint32_t)min_u64(queue->tail, best + REQUESTS_COMPARED);
    uint64_t best_time = data_time(dram, &queue->items[best], now);
    uint64_t soonest =
        dram->gap_start + dram->burst <= dram->gap_end ? dram->gap_start : dram->channel_free_at;
    struct message request;

    for (uint32_t i = best + 1;
         i < end && best_time > soonest && dram->overtakings < MOST_OVERTAKINGS; i++) {
        uint64_t time = data_time(dram, &queue->items[i], now);

        if (time < best_time) {
            best = i;
            best_time = time;
        }
    }
    dram->overtakings = best == queue->head ? 0 : dram->overtakings + 1;
    request = queue->items[best];
    queue_remove(queue, best);
    *start = best_time;
    return request;
}

static void book_channel(struct dram *dram, uint64_t end)
{
    if (end <= dram->gap_end) {
        dram->gap_start = end;
        return;
    }
    if (end - dram->burst >= dram->channel_free_at + dram->burst) {
        dram->gap_start = dram->channel_free_at;
        dram->gap_end = end - dram->burst;
    }
    dram->channel_free_at = end;
}

struct dram_access dram_issue(struct dram *dram, uint64_t now)
{
    const struct memory_settings *timing = &dram->settings;
    uint64_t start;
    struct message request = take_best(dram, choose_queue(dram), now, &start);
    struct dram_bank *bank = &dram->banks[request.value];
    uint64_t opening = opening_time(dram, &request, now);
    uint64_t end = start + dram->burst;
    uint64_t longest_preparation = timing->t_rp + timing->t_rcd + timing->t_cas;

    dram->stats[opening == NEVER     ? STAT_dram_row_hits
                : is_open(bank, now) ? STAT_dram_row_conflicts
                                     : STAT_dram_row_misses]++;
    if (opening != NEVER)
        bank->opened_at = opening;
    bank->open_row = request.address;
    bank->free_at = end - timing->t_cas;
    bank->times_out_at = timing->row_timeout ? bank->free_at + timing->row_timeout : NEVER;
    book_channel(dram, end);
    /* Choose as late as still lets a row conflict follow without a gap on the channel. */
    dram->next_choice = dram->channel_free_at - min_u64(dram->channel_free_at, longest_preparation);
    return (struct dram_access){ request.tag, dram->writing ? end : end + timing->latency };
}
