#include "stats/stat.h"

#include <inttypes.h>

const char *why_not_modelled(unsigned needs, unsigned has)
{
    unsigned missing = (needs | (needs & CODE_PART ? PCS : 0)) &
                       ~(has | CODE_PART | LEVEL | OVERLAP | OPTIONAL_PARTS);

    if (!missing)
        return NULL;
    if (missing & OWN_DRAM && !(missing & TIMING))
        return "the memory is simulated outside pmusim";
    if (missing & HAS_L3)
        return "not modelled: this machine's memory controllers have no L3";
    if (missing & WIDE_CORE)
        return "not modelled: only the wide engine counts this";
    if (missing & TIMING)
        return "not modelled: functional mode has no timing";
    if (missing & KERNEL_LOG)
        return "not modelled: the trace does not tell of system calls and page faults";
    if (missing & ACCESSES)
        return "not modelled: the trace lacks some or all of its loads and stores";
    if (missing & PCS)
        return "not modelled: the trace lacks instruction addresses";
    if (missing & BRANCHES)
        return "not modelled: the trace lacks branch records";
    if (missing & CLASSES)
        return "not modelled: the trace lacks operation classes";
    if (missing & SIZES)
        return "not modelled: the trace lacks access sizes";
    return "not modelled: the trace lacks the instructions that touch no memory";
}

enum status check_identity(const char *unit, const char *identity, uint64_t left, uint64_t right,
                           struct error *error)
{
    if (left == right)
        return STATUS_OK;
    return failure(error, "a bug in pmusim: on %s, %s does not hold (%" PRIu64 " and %" PRIu64 ")",
                   unit, identity, left, right);
}
