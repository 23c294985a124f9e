/*
 * The program is given its next buffer only when replay needs more. A thread that has run dry takes
 * buffers until some are its own. If it sleeps in the kernel, that could take any time, so it looks
 * only a window ahead, and is then parked: it leaves its core until it has more.
 *
 * A thread that is slow to replay piles up words while a fast one takes buffers, so it is held:
 * the tool runs only the others. It does the same while a thread awaits the value of a counter.
 */
#include "record/live.h"

#include "base/bits.h"
#include "base/host_clock.h"
#include "formats/native/relay.h"
#include "op/block.h"
#include "perf/subsystem.h"
#include "record/transcribe.h"

#include <stdlib.h>

enum {
    WINDOW = 12 << 20,         /* bytes of runs, which hold some millions of instructions */
    HOLD_BACKLOG = 2 * WINDOW, /* beyond it, a thread is held if it has its share of a window */
    PATIENCE_MS = 250,  /* for a thread that may be blocked by one that is waiting for replay */
    QUIET_BUFFERS = 64, /* in a row, after which the machine must have its turn at the logs */
};

enum thread_state { FOLLOWED, PARKED_ASLEEP, PARKED, ENDED, DISMISSED };

struct live_thread {
    struct stream stream; /* which waits or parks when the relay has nothing for it */
    struct block_runs runs;
    struct live_run *run;
    enum thread_state state;
    uint64_t calls_replayed;
    struct op parking;
};

struct live_run {
    struct live_program program;
    struct trace *trace;
    struct relay *relay;
    struct recording *recording;
    struct perf *perf;
    bool ended;
    unsigned quiet_buffers; /* that may yet be taken before the machine hears of them */
    uint32_t sleepers;      /* that are parked */
    uint32_t roused_count, roused_taken, roused[TRACE_MAX_THREADS];
    struct live_thread threads[TRACE_MAX_THREADS];
};

static const struct thread_news *news_of(const struct live_run *run, uint32_t thread)
{
    return transcriber_thread(recording_transcriber(run->recording), thread);
}

static void set_state(struct live_run *run, uint32_t thread, enum thread_state state)
{
    run->sleepers -= run->threads[thread].state == PARKED_ASLEEP;
    run->sleepers += state == PARKED_ASLEEP;
    run->threads[thread].state = state;
}

static bool is_unanswered(const struct live_run *run, uint32_t thread)
{
    const struct thread_news *news = news_of(run, thread);

    return news->alive && run->threads[thread].state != DISMISSED &&
           news->calls > run->threads[thread].calls_replayed;
}

static bool any_unanswered(const struct live_run *run)
{
    for (uint32_t thread = 0; thread < run->trace->thread_count; thread++)
        if (is_unanswered(run, thread))
            return true;
    return false;
}

static void steer_threads(const struct live_run *run)
{
    const uint32_t count = run->trace->thread_count;
    const bool holds = relay_whole_backlog(run->relay) > HOLD_BACKLOG;

    for (uint32_t thread = 0; thread < count; thread++) {
        struct wire_mailbox *mailbox = recording_mailbox(run->recording, thread);

        if (!mailbox)
            continue;
        mailbox->is_unanswered = is_unanswered(run, thread);
        mailbox->is_held = holds && relay_backlog(run->relay, thread) > WINDOW / count;
    }
}

static enum status refill(struct stream *stream, struct error *error);
static enum status refill_runs(struct block_runs *runs, struct error *error);

static enum status describe(struct block_runs *runs, uint64_t token,
                            const struct block_template **template, struct error *error)
{
    return relay_describe(CONTAINER_OF(runs, struct live_thread, runs)->run->relay, token, template,
                          error);
}

static enum status add_thread(struct live_run *run, struct error *error)
{
    const uint32_t thread = run->trace->thread_count;
    struct trace_thread *added = relay_add_thread(run->relay);

    if (!added)
        return out_of_memory(error);
    run->threads[thread] = (struct live_thread){
        .stream = { .refill = refill,
                    .may_wait = true,
                    .runs = &run->threads[thread].runs,
                    .kernel = added->stream->kernel,
                    .heap = added->stream->heap },
        .runs = { .refill = refill_runs, .describe = describe },
        .run = run,
        .state = thread ? PARKED : FOLLOWED,
        .parking = { .flags = OP_DIRECTIVE, .directive = DIRECTIVE_WAIT, .operand = thread },
    };
    added->stream = &run->threads[thread].stream;
    return STATUS_OK;
}

/* One that has been woken, or has ended, goes on before it has more to run. */
static void review_thread(struct live_run *run, uint32_t thread)
{
    const struct thread_news *news = news_of(run, thread);
    const enum thread_state state = run->threads[thread].state;

    native_writer_flush(relay_writer(run->relay), thread);
    if (state == DISMISSED) {
        relay_discard(run->relay, thread);
    } else if (state != FOLLOWED &&
               (relay_has_more(run->relay, thread) || (state != ENDED && !news->alive) ||
                (state == PARKED_ASLEEP && !news->asleep))) {
        set_state(run, thread, FOLLOWED);
        run->roused[run->roused_count++] = thread;
    }
}

/* It grows whenever the trace gains something that the machine must take in before it goes on. */
static size_t count_news(const struct live_run *run)
{
    const struct trace_origin origin = trace_origin(run->trace);

    return origin.module_count + origin.copy_count + run->trace->thread_count + run->roused_count;
}

static enum status take_buffer(struct live_run *run, struct error *error)
{
    const struct transcript *transcript =
        transcriber_transcript(recording_transcriber(run->recording));
    const size_t news = count_news(run);
    bool more;

    steer_threads(run);
    TRY(recording_take_buffer(run->recording, &more, error));
    run->ended = !more;
    if (run->ended)
        TRY(recording_finish(run->recording, error));
    while (run->trace->thread_count < min_u64(transcript->threads, TRACE_MAX_THREADS))
        TRY(add_thread(run, error));
    for (uint32_t thread = 0; thread < run->trace->thread_count; thread++)
        review_thread(run, thread);
    run->quiet_buffers = run->quiet_buffers && count_news(run) == news ? run->quiet_buffers - 1 : 0;
    return STATUS_OK;
}

static bool may_look_ahead(const struct live_run *run, size_t window)
{
    return !run->ended && relay_whole_backlog(run->relay) < window && !any_unanswered(run) &&
           !(run->perf && perf_has_pollers(run->perf));
}

static bool may_be_blocked(const struct live_run *run, int64_t dry_since)
{
    return now_in_milliseconds() - dry_since > PATIENCE_MS && !may_look_ahead(run, HOLD_BACKLOG);
}

/* Afterwards the thread has more, is parked, or has ended. */
static enum status await_more(struct live_run *run, uint32_t thread, struct error *error)
{
    const struct thread_news *news = news_of(run, thread);
    const int64_t dry_since = now_in_milliseconds();

    while (!relay_has_more(run->relay, thread)) {
        run->threads[thread].calls_replayed = news->calls;
        if (run->ended || !news->alive) {
            set_state(run, thread, ENDED);
            relay_rest(run->relay, thread);
        } else if (news->asleep ? may_look_ahead(run, WINDOW) : !may_be_blocked(run, dry_since)) {
            TRY(take_buffer(run, error));
            continue;
        } else {
            transcriber_end_instruction(recording_transcriber(run->recording), thread);
            if (relay_has_more(run->relay, thread))
                break;
            set_state(run, thread, news->asleep ? PARKED_ASLEEP : PARKED);
        }
        return STATUS_OK;
    }
    return STATUS_OK;
}

/* A sleeper must be back before replay comes to whatever wakes it. */
static bool must_look_ahead(const struct live_run *run)
{
    return run->sleepers && may_look_ahead(run, WINDOW);
}

/* Whether a thread that has run dry needs nothing but the program's next buffer. */
static bool only_lacks_buffer(const struct live_run *run, uint32_t thread)
{
    return !relay_has_more(run->relay, thread) && news_of(run, thread)->alive &&
           !news_of(run, thread)->asleep && may_look_ahead(run, HOLD_BACKLOG);
}

/*
 * A refill of ops stops the machine, and tells it of the trace's news. This one takes buffers while
 * they bring none, and otherwise yields nothing, so that one of ops follows.
 */
static enum status refill_runs(struct block_runs *runs, struct error *error)
{
    struct live_thread *self = CONTAINER_OF(runs, struct live_thread, runs);
    struct live_run *run = self->run;
    const uint32_t thread = (uint32_t)(self - run->threads);

    if (self->state != FOLLOWED)
        return STATUS_OK;
    for (unsigned tries = 0;
         run->quiet_buffers &&
         (must_look_ahead(run) || (tries++ < WIRE_BUFFERS && only_lacks_buffer(run, thread)));)
        TRY(take_buffer(run, error));
    return run->quiet_buffers ? relay_refill_runs(run->relay, thread, &self->stream, error)
                              : STATUS_OK;
}

static enum status refill(struct stream *stream, struct error *error)
{
    struct live_thread *self = CONTAINER_OF(stream, struct live_thread, stream);
    struct live_run *run = self->run;
    const uint32_t thread = (uint32_t)(self - run->threads);
    const bool may_wait = self->runs.next == self->runs.end;

    stream->next = stream->end = NULL;
    while (may_wait && must_look_ahead(run))
        TRY(take_buffer(run, error));
    while (self->state == FOLLOWED) {
        TRY(relay_refill(run->relay, thread, stream, error));
        if (stream->next != stream->end)
            break;
        TRY(await_more(run, thread, error));
    }
    if (may_wait)
        run->quiet_buffers = QUIET_BUFFERS;
    if (self->state == PARKED || self->state == PARKED_ASLEEP) {
        stream->next = &self->parking;
        stream->end = &self->parking + 1;
    }
    return STATUS_OK;
}

static struct live_run *run_of(const struct live_program *program)
{
    return CONTAINER_OF((struct live_program *)program, struct live_run, program);
}

static void answer(const struct live_program *program, uint32_t thread, uint64_t value)
{
    if (!run_of(program)->ended)
        recording_answer(run_of(program)->recording, thread, value);
}

static bool take_roused(const struct live_program *program, uint32_t *thread)
{
    struct live_run *run = run_of(program);

    if (run->roused_taken == run->roused_count) {
        run->roused_taken = run->roused_count = 0;
        return false;
    }
    *thread = run->roused[run->roused_taken++];
    return true;
}

static void dismiss(const struct live_program *program, uint32_t thread)
{
    set_state(run_of(program), thread, DISMISSED);
    relay_discard(run_of(program)->relay, thread);
}

static enum status await_work(const struct live_program *program, struct error *error)
{
    struct live_run *run = run_of(program);

    while (!run->ended && !run->roused_count)
        TRY(take_buffer(run, error));
    return STATUS_OK;
}

static enum status open_parts(struct live_run *run, const struct record_options *options,
                              const struct trace_options *reading, struct error *error)
{
    TRY(relay_open(options->arguments[0], reading, &run->relay, &run->trace, error));
    TRY(add_thread(run, error));
    run->trace->live = &run->program;
    run->perf = options->perf;
    run->trace->system = run->perf ? perf_system(run->perf) : NULL;
    return recording_open(options, relay_writer(run->relay), &run->recording, error);
}

enum status live_open(const struct record_options *options, const struct trace_options *reading,
                      struct live_run **opened, struct trace **trace, struct error *error)
{
    struct live_run *run = *opened = calloc(1, sizeof *run);
    enum status status;

    if (!run)
        return out_of_memory(error);
    run->program = (struct live_program){ answer, take_roused, dismiss, await_work };
    status = open_parts(run, options, reading, error);
    if (status != STATUS_OK)
        trace_close(run->trace);
    else
        *trace = run->trace;
    return status;
}

int live_close(struct live_run *run)
{
    int exit_status;

    if (!run)
        return 0;
    exit_status = recording_close(run->recording);
    relay_close(run->relay);
    free(run);
    return exit_status;
}
