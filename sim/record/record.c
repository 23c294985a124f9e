#include "record/record.h"

#include "record/environment.h"
#include "record/launch.h"
#include "record/transcribe.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

enum { EXIT_SIGNAL_BASE = 128, LONGEST_COMMAND = 4096 };

struct recording {
    const struct record_options *options;
    struct pool pool;
    struct launch launch;
    struct environment environment;
    struct native_writer *writer;
    struct transcriber *transcriber;
};

/* The user is told now, and again at each replay. */
__attribute__((format(printf, 2, 3))) static void notice(struct recording *recording,
                                                         const char *format, ...)
{
    char text[400];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    native_define_text(recording->writer, ENTRY_NOTICE, text);
    if (recording->options->on_notice)
        recording->options->on_notice(text);
}

static void give_notices(struct recording *recording, const struct transcript *transcript,
                         int wait_status)
{
    if (transcript->forks)
        notice(recording, "the program started %" PRIu64 " other process%s, which %s not recorded",
               transcript->forks, transcript->forks == 1 ? "" : "es",
               transcript->forks == 1 ? "was" : "were");
    if (transcript->exec[0])
        notice(recording, "the trace ends where the program called exec; %s was not recorded",
               transcript->exec);
    else if (WIFSIGNALED(wait_status))
        notice(recording, "the program was ended by signal %d (%s); the trace holds what ran%s",
               WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)),
               transcript->finished ? "" : ", but for its last moments");
    if (transcript->undecoded)
        notice(recording,
               "the instruction at 0x%" PRIx64 " raised SIGILL: it is invalid, or one that "
               "Valgrind cannot run, such as AVX-512",
               transcript->undecoded);
    if (transcript->threads > TRACE_MAX_THREADS)
        notice(recording,
               "the program made %" PRIu64
               " threads; after %d, each carries on from one that ended",
               transcript->threads, TRACE_MAX_THREADS);
    if (transcript->lost_regions)
        notice(recording, "some regions were left out: they nest too deep, or have too many names");
    if (!transcript->recorded_any)
        notice(recording, "no instruction was recorded%s",
               recording->options->paused ? ": the program never called PmusimRecordingOn()" : "");
}

/* What could make two recordings of one program differ, apart from the program and its input. */
static void write_fingerprint(struct recording *recording, const struct transcript *transcript)
{
    char text[128];

    snprintf(text, sizeof text,
             "environment=%08" PRIx32 " libraries=%08" PRIx32 " cpu=%" PRIx64 " valgrind=%s",
             recording->environment.hash, transcript->libraries, transcript->host_capabilities,
             transcript->valgrind);
    native_define_text(recording->writer, ENTRY_FINGERPRINT, text);
}

/* If the trace cannot be written the program still runs to its end, so that its own work is whole.
 */
static enum status follow_program(struct recording *recording, int *wait_status,
                                  struct error *error)
{
    const struct record_options *options = recording->options;
    struct launch *launch = &recording->launch;
    enum status status = STATUS_OK;
    const uint64_t *words;
    size_t count;

    TRY(launch_start(launch, options, recording->environment.variables, error));
    if (options->on_process)
        options->on_process(launch->process);
    while (!status && !native_writer_failed(recording->writer) &&
           launch_next_buffer(launch, &words, &count))
        status = transcribe(recording->transcriber, words, count, error);
    *wait_status = launch_wait(launch);
    if (options->on_process)
        options->on_process(0);
    return status;
}

static enum status run(struct recording *recording, int *exit_status, struct error *error)
{
    const struct record_options *options = recording->options;
    const struct transcript *transcript;
    char command[LONGEST_COMMAND];
    int wait_status;

    TRY(launch_prepare(&recording->launch, options, error));
    TRY(environment_build(options, &recording->launch, &recording->pool, &recording->environment,
                          error));
    TRY(native_writer_open(options->output, &recording->writer, error));
    if (!(recording->transcriber = transcriber_new(recording->writer, options->paused)))
        return out_of_memory(error);
    snprintf(command, sizeof command, "%s", options->command);
    native_define_text(recording->writer, ENTRY_COMMAND, command);
    TRY(follow_program(recording, &wait_status, error));

    transcript = transcriber_finish(recording->transcriber);
    if (!native_writer_failed(recording->writer)) {
        if (!transcript->started)
            return failure(error, "Valgrind could not start %s", recording->launch.program);
        if (!transcript->finished && !transcript->exec[0] && !WIFSIGNALED(wait_status))
            return failure(error, "Valgrind gave up before the end of %s; no trace was written",
                           recording->launch.program);
        give_notices(recording, transcript, wait_status);
        write_fingerprint(recording, transcript);
    }
    *exit_status = WIFSIGNALED(wait_status) ? EXIT_SIGNAL_BASE + WTERMSIG(wait_status)
                                            : WEXITSTATUS(wait_status);
    return native_writer_finish(recording->writer, TRACE_EVERYTHING, error);
}

enum status record(const struct record_options *options, int *exit_status, struct error *error)
{
    struct recording recording = { .options = options };
    enum status status = run(&recording, exit_status, error);

    transcriber_free(recording.transcriber);
    native_writer_close(recording.writer);
    pool_free(&recording.pool);
    return status;
}
