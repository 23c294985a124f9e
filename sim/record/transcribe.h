/* Turns what the recording tool sends into a native trace. */
#ifndef PMUSIM_RECORD_TRANSCRIBE_H
#define PMUSIM_RECORD_TRANSCRIBE_H

#include "formats/native/writer.h"
#include "record/regions/regions.h"
#include "record/wire.h"

/* What has been learnt about the run. */
struct transcript {
    bool started, recorded_any;
    uint64_t threads;
    uint32_t newest_thread;
    uint64_t reads;            /* GetPMCValue calls */
    uint64_t processor_hash;   /* of what CPUID shows */
    uint32_t libraries;        /* a hash of the system libraries' build ids */
    struct region_losses lost; /* known at the finish */
    char valgrind[16];         /* its version */
};

/* A thread of the trace, as far as the recording has come. */
struct thread_news {
    bool alive, asleep;
    bool last_call_reads; /* of those that want an answer */
    uint64_t calls;       /* that want one */
    uint16_t wire_number;
};

struct perf;
struct transcriber;

/* NULL when out of memory. `functions` stays the caller's, as does `perf`, which may be NULL. */
struct transcriber *transcriber_new(struct native_writer *writer, bool paused,
                                    struct functions *functions, struct perf *perf);
void transcriber_free(struct transcriber *self);

/* Takes one buffer. */
enum status transcribe(struct transcriber *self, const uint64_t *words, size_t count,
                       struct error *error);
/* Takes runs up to the next event, and moves `words` there. */
enum status transcribe_runs(struct transcriber *self, const uint64_t **words, const uint64_t *end,
                            struct error *error);
const struct transcript *transcriber_transcript(const struct transcriber *self);
const struct thread_news *transcriber_thread(const struct transcriber *self, uint32_t thread);
/* Ends the rep instruction that the thread is in, if any, as a signal would. */
void transcriber_end_instruction(struct transcriber *self, uint32_t thread);
/* Ends every thread. The result lasts as long as the transcriber. */
const struct transcript *transcriber_finish(struct transcriber *self);

#endif
