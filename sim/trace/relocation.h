/* Moves a trace's code and data to other addresses as it is read. */
#ifndef PMUSIM_TRACE_RELOCATION_H
#define PMUSIM_TRACE_RELOCATION_H

#include "base/ranges.h"
#include "trace/trace.h"

/* Nothing is moved to an address that the trace uses, so `back` leaves those alone. */
struct relocation {
    struct ranges forth, back;
};

/* Before the first refill. The relocation must outlast the trace's streams. */
enum status trace_relocate(struct trace *trace, const struct relocation *relocation,
                           struct error *error);

/* From the address that was recorded to the one that is replayed, and back. */
static inline uint64_t trace_moved_address(const struct trace *trace, uint64_t address)
{
    return trace->relocation ? ranges_move(&trace->relocation->forth, address) : address;
}

static inline uint64_t trace_recorded_address(const struct trace *trace, uint64_t address)
{
    return trace->relocation ? ranges_move(&trace->relocation->back, address) : address;
}

#endif
