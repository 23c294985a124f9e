/*
 * --ideal: what a core asks before it pays for a miss or a misprediction. Only slow paths ask, and
 * only if the core's uplink has an `ideal`. The folder `ideal` knows the places.
 */
#ifndef PMUSIM_CACHE_IDEAL_H
#define PMUSIM_CACHE_IDEAL_H

#include "cache/pages.h"
#include "cache/uplink.h"

#define IDEAL_KINDS(X) X(memory) X(tlb) X(branches) X(fetch) X(sharing)

#define X(name) IDEAL_##name,
enum ideal_kind { IDEAL_KINDS(X) IDEAL_KIND_COUNT };
#undef X

struct ideal_places {
    unsigned kinds; /* a bit for each that is asked for anywhere */
    /* Both addresses are virtual, and tagged with the process. `data` is 0 if there is none. */
    bool (*holds)(const struct ideal_places *self, enum ideal_kind kind, uint64_t pc,
                  uint64_t data);
};

enum { GIVEN_LINES = 4096 };

/* A line that was had for nothing would be in the L1, so it serves other instructions for a time.
 */
struct given_lines {
    uint64_t count;
    struct {
        uint64_t line, until; /* in lines that have come to the L1, for nothing or not */
    } lines[GIVEN_LINES];
};

struct ideal_core {
    const struct ideal_places *places;
    struct page_map pages;
    uint64_t data_lines, code_lines; /* that the L1s hold */
    struct given_lines data, code;
};

/* `address` is virtual and tagged. For code, only its process counts. */
static inline bool is_ideal(const struct uplink *uplink, enum ideal_kind kind, uint64_t pc,
                            uint64_t address)
{
    const struct ideal_core *ideal = uplink->ideal;

    return UNLIKELY(ideal) && (ideal->places->kinds & bit(kind)) &&
           ideal->places->holds(ideal->places, kind, tagged_address(address >> PROCESS_SHIFT, pc),
                                kind == IDEAL_fetch || kind == IDEAL_branches ? 0 : address);
}

/* Of a branch that the predictors got wrong. */
static inline bool is_foreseen_ideally(const struct uplink *uplink, uint64_t process_tag,
                                       uint64_t pc)
{
    return is_ideal(uplink, IDEAL_branches, pc, process_tag);
}

/* Whether a write needs no more right to its line than a read does. */
static inline bool is_shared_ideally(const struct uplink *uplink, const struct access *access)
{
    return UNLIKELY(uplink->ideal) &&
           is_ideal(uplink, IDEAL_sharing, access->pc,
                    virtual_address(&uplink->ideal->pages, access->address));
}

/* Whether a look-up that is no hit is to count as one. The L1 has had so many `fills`. */
bool ideal_gives_line(const struct uplink *uplink, enum port port, const struct access *access,
                      uint64_t line, uint64_t fills);

#endif
