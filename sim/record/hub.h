/* The recorder's end of the wire: one socket that every process writes to, and a ring for each. */
#ifndef PMUSIM_RECORD_HUB_H
#define PMUSIM_RECORD_HUB_H

#include "base/list.h"
#include "record/wire.h"

#include <sys/types.h>

struct link {
    uint32_t number;
    int line;
    struct wire_memory *memory;
    uint64_t buffers_taken;
    struct wire_notice deferred; /* while its `polled_at` is set */
    int64_t deferred_until;      /* at the latest, in milliseconds */
};

struct hub {
    int socket, spare_ring;
    LIST(struct link) links;
    uint32_t links_made, deferred_count;
    struct link *lender; /* of the buffer that was taken last, or NULL */
    bool was_last;       /* its process will send no other */
    pid_t command;       /* the first process, which is the recorder's child */
    bool command_has_ended;
    bool is_deserted;     /* no process holds the socket any more */
    size_t notices_owed;  /* once it has: the most that were waiting at that time */
    int64_t closing_time; /* and when the others are given up, in milliseconds */
    struct perf *perf;    /* which is given a turn during a long wait; may be NULL */
};

struct hub_news {
    enum { HUB_JOINED, HUB_BUFFER, HUB_LEFT } kind;
    struct wire_notice notice; /* of which `link` is always set */
    const uint64_t *words;
};

/* 0, or the reason why not. The tool is to inherit `far_end`. hub_close() must follow anyway. */
int hub_open(struct hub *hub, int *far_end);
/* Processes that are still running go on unrecorded. */
void hub_close(struct hub *hub);

/*
 * Gives back the buffer before, and waits for news. False when there will be no more: every process
 * has ended, or the command has and the others have had a moment to follow.
 */
bool hub_next(struct hub *hub, struct hub_news *news);

/* Link 0 is none. */
struct thread_address {
    uint32_t link;
    uint16_t thread;
};

/* NULL if that process is not there. */
struct wire_mailbox *hub_mailbox(const struct hub *hub, struct thread_address address);

#endif
