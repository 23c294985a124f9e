#include "record/hub.h"

#include "base/host_clock.h"
#include "perf/subsystem.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_MS = 1000, LOOK_AROUND_MS = 20 };
enum { DEFERRAL_MS = 250 }; /* the process with the older buffer may be stopped, or blocked */

/* A message with one descriptor. */
struct parcel {
    struct msghdr message;
    struct iovec part;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void wrap(struct parcel *parcel, void *bytes, size_t size)
{
    *parcel = (struct parcel){ .message = { .msg_iov = &parcel->part,
                                            .msg_iovlen = 1,
                                            .msg_control = parcel->control,
                                            .msg_controllen = sizeof parcel->control },
                               .part = { bytes, size } };
}

/* -1, with errno set, if it cannot be made. */
static int new_ring(void)
{
    int fd = memfd_create("pmusim", MFD_CLOEXEC), cause;

    if (fd < 0 || ftruncate(fd, sizeof(struct wire_memory)) == 0)
        return fd;
    cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

int hub_open(struct hub *hub, int *far_end)
{
    int ends[2];

    *hub = (struct hub){ .socket = -1, .spare_ring = new_ring() };
    *far_end = -1;
    if (hub->spare_ring < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0)
        return errno;
    hub->socket = ends[0];
    *far_end = ends[1];
    return fcntl(hub->socket, F_SETFD, FD_CLOEXEC) ? errno : 0;
}

static void drop_link(struct hub *hub, struct link *link)
{
    close(link->line);
    munmap(link->memory, sizeof *link->memory);
    *link = hub->links.items[--hub->links.count];
}

void hub_close(struct hub *hub)
{
    if (hub->socket >= 0)
        close(hub->socket);
    if (hub->spare_ring >= 0)
        close(hub->spare_ring);
    while (hub->links.count)
        drop_link(hub, hub->links.items);
    free(hub->links.items);
    *hub = (struct hub){ .socket = -1, .spare_ring = -1 };
}

/* Each living process takes a descriptor here. The command has started, and keeps its own limit. */
static void allow_more_descriptors(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static void send_ring(struct link *link, int ring)
{
    struct parcel parcel;
    struct cmsghdr *header = (struct cmsghdr *)(void *)parcel.control;

    wrap(&parcel, &link->number, sizeof link->number);
    header->cmsg_len = CMSG_LEN(sizeof ring);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), &ring, sizeof ring);
    sendmsg(link->line, &parcel.message, MSG_NOSIGNAL);
}

/* A process that cannot have a ring finds its line closed, and runs unrecorded. */
static bool admit(struct hub *hub, int line, struct wire_notice *hello)
{
    int ring = hub->spare_ring >= 0 ? hub->spare_ring : new_ring();
    struct link link = { .number = hello->link = ++hub->links_made, .line = line };
    bool is_admitted;

    hub->spare_ring = -1;
    if (hub->links.count == 1)
        allow_more_descriptors();
    link.memory = mmap(NULL, sizeof *link.memory, PROT_READ | PROT_WRITE, MAP_SHARED, ring, 0);
    is_admitted = link.memory != MAP_FAILED && LIST_ADD(hub->links, link);
    if (is_admitted)
        send_ring(&link, ring);
    else
        close(line);
    if (!is_admitted && link.memory != MAP_FAILED)
        munmap(link.memory, sizeof *link.memory);
    if (ring >= 0)
        close(ring);
    return is_admitted;
}

static void lend(struct hub *hub, struct link *link, struct hub_news *news)
{
    link->memory->opened_at[link->buffers_taken % WIRE_BUFFERS] = 0;
    news->words = link->memory->ring[link->buffers_taken++ % WIRE_BUFFERS];
    hub->lender = link;
    hub->was_last = news->notice.is_last;
}

/* False if there is nothing to read yet. */
static bool take_notice(struct hub *hub, struct hub_news *news)
{
    struct link *link = hub->links.items, *const end = link + hub->links.count;

    while (link < end && link->number != news->notice.link)
        link++;
    if (link == end || news->notice.count > WIRE_BUFFER_WORDS)
        return false;
    if (!news->notice.polled_at) {
        lend(hub, link, news);
        return true;
    }
    hub->deferred_count += !link->deferred.polled_at;
    link->deferred = news->notice;
    link->deferred_until = now_in_milliseconds() + DEFERRAL_MS;
    return false;
}

static bool has_buffer_from_before(const struct hub *hub, uint64_t time)
{
    for (size_t i = 0; i < hub->links.count; i++) {
        const struct link *link = &hub->links.items[i];
        const uint64_t since = link->deferred.polled_at
                                   ? link->deferred.polled_at
                                   : link->memory->opened_at[link->buffers_taken % WIRE_BUFFERS];

        if (since && since < time)
            return true;
    }
    return false;
}

static bool lend_deferred(struct hub *hub, struct hub_news *news, bool at_once)
{
    for (size_t i = 0; hub->deferred_count && i < hub->links.count; i++) {
        struct link *link = &hub->links.items[i];

        if (link->deferred.polled_at &&
            (at_once || !has_buffer_from_before(hub, link->deferred.polled_at) ||
             now_in_milliseconds() >= link->deferred_until)) {
            *news = (struct hub_news){ .kind = HUB_BUFFER, .notice = link->deferred };
            link->deferred.polled_at = 0;
            hub->deferred_count--;
            lend(hub, link, news);
            return true;
        }
    }
    return false;
}

enum receipt { GOT_NEWS, GOT_NOTHING, GOT_NO_USE, GOT_END };

static enum receipt receive(struct hub *hub, struct hub_news *news)
{
    const struct cmsghdr *header;
    struct parcel parcel;
    ssize_t size;
    int line;

    wrap(&parcel, &news->notice, sizeof news->notice);
    size = recvmsg(hub->socket, &parcel.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return GOT_NOTHING;
    if (size != sizeof news->notice)
        return GOT_END;
    hub->notices_owed -= hub->notices_owed > 0;
    news->kind = news->notice.link ? HUB_BUFFER : HUB_JOINED;
    if (news->kind == HUB_BUFFER)
        return hub->links.count && take_notice(hub, news) ? GOT_NEWS : GOT_NO_USE;
    if (!(header = CMSG_FIRSTHDR(&parcel.message)) || header->cmsg_len < CMSG_LEN(sizeof line))
        return GOT_NO_USE;
    memcpy(&line, CMSG_DATA(header), sizeof line);
    return admit(hub, line, &news->notice) ? GOT_NEWS : GOT_NO_USE;
}

static bool has_notice(const struct hub *hub, int patience_ms)
{
    return poll(&(struct pollfd){ hub->socket, POLLIN, 0 }, 1, patience_ms) != 0;
}

/* A process that was killed says no goodbye. It has left once all that it sent has been taken. */
static bool find_departure(struct hub *hub, struct hub_news *news)
{
    for (size_t i = 0; i < hub->links.count; i++) {
        struct link *link = &hub->links.items[i];

        if (!link->deferred.polled_at && poll(&(struct pollfd){ link->line, 0, 0 }, 1, 0) > 0 &&
            !has_notice(hub, 0)) {
            *news = (struct hub_news){ .kind = HUB_LEFT, .notice.link = link->number };
            drop_link(hub, link);
            return true;
        }
    }
    return false;
}

static bool is_closing_time(struct hub *hub)
{
    siginfo_t child = { 0 };

    if (!hub->command_has_ended &&
        (waitid(P_PID, (id_t)hub->command, &child, WEXITED | WNOHANG | WNOWAIT) || child.si_pid)) {
        hub->command_has_ended = true;
        hub->notices_owed = (hub->links.count + 1) * (WIRE_BUFFERS + 1);
        hub->closing_time = now_in_milliseconds() + GRACE_MS;
    }
    return hub->command_has_ended && !hub->notices_owed &&
           now_in_milliseconds() >= hub->closing_time;
}

bool hub_next(struct hub *hub, struct hub_news *news)
{
    struct link *lender = hub->lender;

    hub->lender = NULL;
    if (lender && hub->was_last)
        drop_link(hub, lender);
    else if (lender)
        send(lender->line, "", 1, MSG_NOSIGNAL);
    while (!is_closing_time(hub)) {
        enum receipt receipt = lend_deferred(hub, news, false) ? GOT_NEWS : receive(hub, news);

        if (receipt == GOT_NEWS || receipt == GOT_END) {
            hub->is_deserted = receipt == GOT_END;
            return receipt == GOT_NEWS || lend_deferred(hub, news, true);
        }
        if (receipt == GOT_NOTHING && !has_notice(hub, LOOK_AROUND_MS)) {
            hub->notices_owed = 0;
            if (hub->perf)
                perf_pass_idle_time(hub->perf);
            if (find_departure(hub, news))
                return true;
        }
    }
    return false;
}

struct wire_mailbox *hub_mailbox(const struct hub *hub, struct thread_address address)
{
    for (size_t i = 0; i < hub->links.count; i++)
        if (hub->links.items[i].number == address.link)
            return &hub->links.items[i].memory->mailboxes[address.thread];
    return NULL;
}
