/*
 * A native trace that is read while it is written. Each thread's runs and directives wait in
 * memory, and a stream that has run dry may go on later.
 */
#ifndef PMUSIM_FORMATS_NATIVE_RELAY_H
#define PMUSIM_FORMATS_NATIVE_RELAY_H

#include "formats/native/writer.h"
#include "op/block.h"

struct relay;

/*
 * The trace has no threads at first, and is the caller's to close once nothing more is written.
 * Whatever the outcome, relay_close() must follow.
 */
enum status relay_open(const char *name, const struct trace_options *options, struct relay **opened,
                       struct trace **made, struct error *error);
void relay_close(struct relay *relay);
struct native_writer *relay_writer(const struct relay *relay);

/* Adds the trace's next thread, whose stream has only its logs. NULL when out of memory. */
struct trace_thread *relay_add_thread(struct relay *relay);

/* The calls of a stream and of its runs, for the caller's own. Flush the writer first. */
enum status relay_refill(struct relay *relay, uint32_t thread, struct stream *stream,
                         struct error *error);
enum status relay_refill_runs(struct relay *relay, uint32_t thread, struct stream *stream,
                              struct error *error);
enum status relay_describe(struct relay *relay, uint64_t token,
                           const struct block_template **template, struct error *error);

bool relay_has_more(const struct relay *relay, uint32_t thread);
/* Frees the buffers of a stream that has run dry. It may go on afterwards. */
void relay_rest(struct relay *relay, uint32_t thread);
void relay_discard(struct relay *relay, uint32_t thread);

/* The bytes that wait. */
size_t relay_backlog(const struct relay *relay, uint32_t thread);
size_t relay_whole_backlog(const struct relay *relay);

#endif
