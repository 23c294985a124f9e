#include "record/record.h"

#include "base/text.h"
#include "formats/open.h"
#include "perf/subsystem.h"
#include "record/environment.h"
#include "record/launch.h"
#include "record/tree.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { LONGEST_COMMAND = 4096 };

struct recording {
    const struct record_options *options;
    struct pool pool;
    struct launch launch;
    struct environment environment;
    struct native_writer *writer, *own_writer;
    struct functions functions;
    struct transcriber *transcriber;
    struct tree *tree;
    bool started, running, others_live;
    int wait_status;
    uint64_t answered_reads;
};

/* The user is told now, and again at each replay. */
__attribute__((format(printf, 3, 4))) static void
notice(struct recording *recording, enum trace_gap gap, const char *format, ...)
{
    char text[400];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    native_define_notice(recording->writer, gap, text);
    if (recording->options->on_notice)
        recording->options->on_notice(text);
}

static void explain_unanswered(struct recording *recording, const struct transcript *transcript)
{
    uint64_t count = transcript->reads - recording->answered_reads;
    const char *why = "the counter does not exist, is not modelled, or was read outside the part "
                      "that was measured";

    if (recording->options->output)
        why = "only `pmusim run` can answer it; a replay puts the values in `reads`";
    if (count)
        notice(recording, recording->options->output ? GAP_COUNTERS : GAP_NONE,
               "GetPMCValue gave the program 0 in %" PRIu64 " call%s: %s", count,
               count == 1 ? "" : "s", why);
}

static void explain_idle_globs(struct recording *recording)
{
    for (size_t i = 0; i < recording->options->function_count; i++) {
        const char *glob = recording->options->functions[i];
        const char *why = functions_why_idle(&recording->functions, glob);

        if (why)
            notice(recording, GAP_NONE, "--function %.200s made no region: %s", glob, why);
    }
}

static void tell_gap(void *recording, enum trace_gap gap, const char *text)
{
    notice(recording, gap, "%s", text);
}

static void explain_end(struct recording *recording, const struct member *command)
{
    const int wait_status = command->wait_status;

    if (WIFSIGNALED(wait_status)) {
        int number = WTERMSIG(wait_status);
        bool is_cut = !has_ended_in_sight(command);
        enum trace_gap gap = gap_of_signal(number);

        notice(recording, is_cut && !gap ? GAP_CUT : gap,
               "the program was ended by signal %d (%s)%s%s", number, strsignal(number),
               command->fate == FATE_NATIVE ? "" : "; the trace holds what ran",
               is_cut ? ", but for its last moments" : "");
    } else if (WEXITSTATUS(wait_status) == EXIT_NOT_LOADED) {
        notice(recording, GAP_CRASH,
               "the program exited with %d, the status for a library or command that was not found",
               EXIT_NOT_LOADED);
    }
}

static void give_notices(struct recording *recording, const struct transcript *transcript,
                         const lineage *members)
{
    lineage_write(members, recording->writer, tell_gap, recording);
    explain_end(recording, members->items);
    if (transcript->threads > TRACE_MAX_THREADS)
        notice(recording, GAP_NONE,
               "the program made %" PRIu64
               " threads; after %d, each carries on from one that ended",
               transcript->threads, TRACE_MAX_THREADS);
    if (transcript->lost.regions)
        notice(recording, GAP_REGIONS,
               "some regions were left out: they nest too deep, or have too many names");
    if (transcript->lost.formats)
        notice(recording, GAP_NONE,
               "formats made %d names of regions; any more are counted under their format",
               MOST_FORMATTED_NAMES);
    explain_idle_globs(recording);
    explain_unanswered(recording, transcript);
    if (!transcript->recorded_any)
        notice(recording, GAP_CUT, "no instruction was recorded%s",
               recording->options->paused ? ": the program never called PmusimRecordingOn()" : "");
}

/* What could make two recordings of one program differ, apart from the program and its input. */
static void write_fingerprint(struct recording *recording, const struct transcript *transcript)
{
    char text[128];

    snprintf(text, sizeof text,
             "environment=%08" PRIx32 " libraries=%08" PRIx32 " cpu=%" PRIx64 " valgrind=%s",
             recording->environment.hash, transcript->libraries, transcript->processor_hash,
             transcript->valgrind);
    native_define_text(recording->writer, ENTRY_FINGERPRINT, text);
}

enum status recording_open(const struct record_options *options, struct native_writer *writer,
                           struct recording **opened, struct error *error)
{
    struct recording *recording = *opened = calloc(1, sizeof *recording);
    char command[LONGEST_COMMAND];

    if (!recording)
        return out_of_memory(error);
    recording->options = options;
    recording->functions.globs = options->functions;
    recording->functions.glob_count = options->function_count;
    TRY(launch_prepare(&recording->launch, options, error));
    TRY(environment_build(options, &recording->launch, &recording->pool, &recording->environment,
                          error));
    if (!writer) {
        TRY(native_writer_open(options->output, &recording->own_writer, error));
        native_writer_output(recording->own_writer)->stop = options->stop;
        if (!native_writer_keep(recording->own_writer,
                                (struct instruction_range){ options->skip, options->limit }))
            return out_of_memory(error);
    }
    recording->writer = writer ? writer : recording->own_writer;
    if (!(recording->transcriber = transcriber_new(recording->writer, options->paused,
                                                   &recording->functions, options->perf)) ||
        !(recording->tree = tree_new(recording->transcriber, recording->writer,
                                     recording->launch.program, options->paused)))
        return out_of_memory(error);
    snprintf(command, sizeof command, "%s", options->command);
    native_define_text(recording->writer, ENTRY_COMMAND, command);
    native_define_text(recording->writer, ENTRY_MACHINE,
                       shown_machine_describe(options->machine).text);
    return STATUS_OK;
}

enum status recording_take_buffer(struct recording *recording, bool *more, struct error *error)
{
    const struct record_options *options = recording->options;
    struct launch *launch = &recording->launch;
    struct hub_news news;

    if (!recording->started) {
        if (options->on_start)
            options->on_start();
        TRY(launch_start(launch, options, recording->environment.variables, error));
        recording->started = recording->running = true;
        if (options->on_process)
            options->on_process(launch->process);
    }
    *more = !native_writer_failed(recording->writer) && hub_next(&launch->hub, &news);
    if (*more && options->perf && launch->hub.lender)
        perf_use_line(options->perf, launch->hub.lender->line);
    if (!*more || tree_take(recording->tree, &news, error) == STATUS_OK)
        return STATUS_OK;
    if (tree_is_refused(recording->tree))
        kill_with_descendants(launch->process);
    return error->status;
}

struct transcriber *recording_transcriber(const struct recording *recording)
{
    return recording->transcriber;
}

struct wire_mailbox *recording_mailbox(const struct recording *recording, uint32_t thread)
{
    const struct thread_news *news = transcriber_thread(recording->transcriber, thread);

    return news->alive ? hub_mailbox(&recording->launch.hub,
                                     tree_find_thread(recording->tree, news->wire_number))
                       : NULL;
}

void recording_answer(struct recording *recording, uint32_t thread, uint64_t value)
{
    struct wire_mailbox *mailbox = recording_mailbox(recording, thread);

    if (mailbox)
        mailbox->answer = value;
    recording->answered_reads +=
        transcriber_thread(recording->transcriber, thread)->last_call_reads;
}

/* If the trace cannot be written the program still runs to its end, so its own work is whole. */
static void await_program(struct recording *recording)
{
    const struct record_options *options = recording->options;

    if (!recording->running)
        return;
    recording->others_live = !recording->launch.hub.is_deserted;
    recording->wait_status = launch_wait(&recording->launch);
    recording->running = false;
    if (options->on_process)
        options->on_process(0);
    if (options->on_end)
        options->on_end(options->context);
}

enum status recording_finish(struct recording *recording, struct error *error)
{
    const struct transcript *transcript;
    const lineage *members;

    await_program(recording);
    members = tree_finish(recording->tree, recording->wait_status, recording->others_live);
    transcript = transcriber_finish(recording->transcriber);
    if (!native_writer_failed(recording->writer)) {
        if (!transcript->started)
            return failure(error, "Valgrind could not start %s", recording->launch.program);
        if (!has_ended_in_sight(members->items) && !WIFSIGNALED(recording->wait_status))
            return failure(error, "Valgrind gave up before the end of %s; no trace was written",
                           members->items->program);
        give_notices(recording, transcript, members);
        write_fingerprint(recording, transcript);
        native_define_exit_status(recording->writer, exit_status_of(recording->wait_status));
    }
    return native_writer_finish(recording->writer, TRACE_EVERYTHING | TRACE_KERNEL_LOG, error);
}

int recording_close(struct recording *recording)
{
    int wait_status;

    if (!recording)
        return 0;
    await_program(recording);
    wait_status = recording->wait_status;
    tree_free(recording->tree);
    transcriber_free(recording->transcriber);
    functions_free(&recording->functions);
    native_writer_close(recording->own_writer);
    pool_free(&recording->pool);
    free(recording);
    return exit_status_of(wait_status);
}

static int stop_signal(const struct record_options *options)
{
    return options->stop ? __atomic_load_n(options->stop, __ATOMIC_RELAXED) : 0;
}

static bool was_stopped_by(const char *path, int number)
{
    struct error ignored; /* what is no trace was not stopped */
    struct trace *trace;
    bool was;

    if (trace_open(path, &(struct trace_options){ .format = "native" }, &trace, &ignored))
        return false;
    was = trace->stop_signal == number || trace->exit_status == EXIT_SIGNAL_BASE + number;
    trace_close(trace);
    return was;
}

/*
 * A server that is told to end, and ends well, has done all its work. Ctrl-C never means that. But
 * if the older trace was stopped in the same way, then that is how this program is recorded.
 */
static bool is_cut_short(const struct recording *recording, const struct output *output)
{
    int number = stop_signal(recording->options);

    return number && (recording->wait_status || number == SIGINT || number == SIGQUIT) &&
           output->is_draft && !was_stopped_by(output->final_path, number);
}

static enum status record_to_file(struct recording *recording, bool *set_aside, struct error *error)
{
    struct output *output = native_writer_output(recording->writer);
    char text[sizeof error->message] = "";

    for (bool more = true; more;)
        TRY(recording_take_buffer(recording, &more, error));
    await_program(recording);
    output->is_cut_short = is_cut_short(recording, output);
    if (stop_signal(recording->options))
        native_define(recording->writer, ENTRY_STOP_SIGNAL,
                      &(uint32_t){ (uint32_t)stop_signal(recording->options) }, sizeof(uint32_t));
    TRY(recording_finish(recording, error));
    *set_aside = output->is_set_aside;
    if (*set_aside && recording->options->on_notice) {
        TEXT_APPEND(text, "interrupted: %s is as it was, and this recording is in %s", output->path,
                    output->final_path);
        recording->options->on_notice(text);
    }
    return STATUS_OK;
}

enum status record(const struct record_options *options, int *exit_status, struct error *error)
{
    struct recording *recording;
    enum status status = recording_open(options, NULL, &recording, error);
    bool set_aside = false;

    if (status == STATUS_OK)
        status = record_to_file(recording, &set_aside, error);
    *exit_status = recording_close(recording);
    if (set_aside)
        *exit_status = EXIT_SIGNAL_BASE + stop_signal(options);
    return status;
}
