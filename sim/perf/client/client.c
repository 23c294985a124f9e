#include "perf/client/client.h"

#include "perf/client/parcel.h"

#include <fcntl.h>
#include <linux/prctl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* No other socket has this mode, which follows an event's descriptor through dup() and exec(). */
#define EVENT_MODE (S_IFSOCK | S_ISVTX | S_IRUSR)

enum { LARGEST_ATTR = 4096 };

bool client_has_events;

static uint64_t find_event(int fd)
{
    struct stat facts = { 0 };

    return !bare_call(SYS_fstat, fd, (long)&facts, 0, 0) && facts.st_mode == EVENT_MODE
               ? facts.st_ino
               : 0;
}

uint64_t client_event_of(int fd)
{
    return client_has_events ? find_event(fd) : 0;
}

static void shut(long fd)
{
    bare_call(SYS_close, fd, 0, 0, 0);
}

long client_send(struct perf_call *call)
{
    int ends[2] = { -1, -1 };
    const long error =
        bare_call(SYS_socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, (long)ends);

    if (error)
        return error;
    if (call->kind == CALL_OPEN) {
        bare_call(SYS_fchmod, ends[0], EVENT_MODE & ~S_IFMT, 0, 0);
        call->event = client_event_of(ends[0]);
    }
    parcel_send(ends[0], call, sizeof *call, -1, 0);
    if (client_post(ends[1]))
        return ends[0];
    shut(ends[0]);
    return -EIO;
}

static long receive(long slip, struct perf_answer *answer, int *fd)
{
    if (slip < 0)
        return slip;
    answer->result = 0;
    answer->pace = 0;
    if (parcel_receive((int)slip, answer, sizeof *answer, fd, 0) <= 0)
        return -EIO;
    client_take_pace(answer->pace);
    return answer->result;
}

static long await_answer(long slip, struct perf_answer *answer, int *fd)
{
    const long result = receive(slip, answer, fd);

    if (slip >= 0)
        shut(slip);
    return result;
}

long client_await(long slip)
{
    struct perf_answer answer;

    return await_answer(slip, &answer, NULL);
}

static long send_call(enum perf_call_kind kind, uint64_t event, uint64_t first, uint64_t second)
{
    return client_send(&(struct perf_call){ kind, event, .numbers = { first, second } });
}

/* A newer program's attributes are fine as long as it leaves the newer fields at zero. */
static long copy_attributes(struct perf_event_attr *attr, uintptr_t address)
{
    const uintptr_t size_address = address + offsetof(struct perf_event_attr, size);
    uint32_t size = 0;
    bool fits;

    if (!client_copy_in(&size, size_address, sizeof size))
        return -EFAULT;
    size = size ? size : PERF_ATTR_SIZE_VER0;
    fits = size >= PERF_ATTR_SIZE_VER0 && size <= LARGEST_ATTR;
    for (uint32_t offset = sizeof *attr; fits && offset < size; offset++) {
        uint8_t byte = 0;

        if (!client_copy_in(&byte, address + offset, 1))
            return -EFAULT;
        fits = !byte;
    }
    if (fits)
        return client_copy_in(attr, address, size < sizeof *attr ? size : sizeof *attr) ? 0
                                                                                        : -EFAULT;
    size = sizeof *attr;
    client_copy_out(size_address, &size, sizeof size);
    return -E2BIG;
}

static long open_event(const uintptr_t *arguments)
{
    const int leader = (int)arguments[3];
    struct perf_call call = { CALL_OPEN,
                              .numbers = { arguments[1], arguments[2], 0, arguments[4] } };
    struct perf_answer answer;
    long slip, result = copy_attributes(&call.attr, arguments[0]);

    if (result)
        return result;
    client_has_events = true;
    if (leader != -1 && !(call.numbers[2] = client_event_of(leader)))
        return -EBADF;
    if ((slip = client_send(&call)) < 0)
        return slip;
    if ((result = receive(slip, &answer, NULL)) < 0) {
        shut(slip);
        return result == -EIO ? -EMFILE : result; /* the model had no room for the slip */
    }
    if (!(arguments[4] & PERF_FLAG_FD_CLOEXEC))
        bare_call(SYS_fcntl, slip, F_SETFD, 0, 0);
    return slip;
}

static long read_event(uint64_t event, uintptr_t buffer, size_t room)
{
    struct perf_answer answer;
    const long size = await_answer(send_call(CALL_READ, event, room, 0), &answer, NULL);

    return size <= 0 || client_copy_out(buffer, answer.values, (size_t)size) ? size : -EFAULT;
}

static long control_event(uint64_t event, uint32_t request, uintptr_t given)
{
    uint64_t argument = given;
    long result;

    if (request == PERF_EVENT_IOC_PERIOD && !client_copy_in(&argument, given, sizeof argument))
        return -EFAULT;
    if (request == PERF_EVENT_IOC_SET_OUTPUT && !(argument = client_event_of((int)given)) &&
        (int)given != -1)
        return -EBADF;
    result = client_await(send_call(CALL_IOCTL, event, request, argument));
    if (request != PERF_EVENT_IOC_ID || result < 0)
        return result;
    return client_copy_out(given, &result, sizeof result) ? 0 : -EFAULT;
}

/* Those that only the model has to hear of are left for the kernel to make. */
static bool answer_for_event(long number, uint64_t event, const uintptr_t *arguments, long *result)
{
    switch (number) {
    case SYS_read:
        *result = read_event(event, arguments[1], arguments[2]);
        return true;
    case SYS_write:
        *result = -EINVAL;
        return true;
    case SYS_ioctl:
        *result = control_event(event, (uint32_t)arguments[1], arguments[2]);
        return true;
    case SYS_close:
        shut((int)arguments[0]);
        client_await(send_call(CALL_CLOSE, event, 0, 0));
        *result = 0;
        return true;
    default:
        client_await(send_call(CALL_ASYNC, event, (arguments[2] & O_ASYNC) != 0, 0));
        return false;
    }
}

bool client_answer(long number, const uintptr_t *arguments, long *result)
{
    const int first = (int)arguments[0];
    uint64_t event;

    if (number == SYS_perf_event_open) {
        *result = open_event(arguments);
        return true;
    }
    if (!client_has_events)
        return false;
    if (number == SYS_prctl &&
        (first == PR_TASK_PERF_EVENTS_ENABLE || first == PR_TASK_PERF_EVENTS_DISABLE)) {
        *result = client_await(send_call(CALL_PRCTL, 0, first == PR_TASK_PERF_EVENTS_ENABLE, 0));
        return true;
    }
    return (number == SYS_read || number == SYS_write || number == SYS_ioctl ||
            number == SYS_close || (number == SYS_fcntl && (int)arguments[1] == F_SETFL)) &&
           (event = client_event_of(first)) && answer_for_event(number, event, arguments, result);
}

long client_open_ring(const uintptr_t *arguments)
{
    struct perf_call call = { CALL_MAP, client_event_of((int)arguments[4]),
                              .numbers = { arguments[1], arguments[5],
                                           (arguments[2] & PROT_WRITE) != 0 } };
    struct perf_answer answer;
    int ring = -1;
    long result;

    if (!(arguments[3] & MAP_SHARED))
        return -EINVAL;
    result = await_answer(client_send(&call), &answer, &ring);
    return result < 0 ? result : ring < 0 ? -EMFILE : ring;
}

void client_after_message(uintptr_t address)
{
    struct msghdr message = { 0 };
    struct cmsghdr part = { 0 };
    int fd = -1;

    if (client_has_events || !client_copy_in(&message, address, sizeof message))
        return;
    for (size_t at = 0; at + sizeof part <= message.msg_controllen;
         at += CMSG_ALIGN(part.cmsg_len)) {
        address = (uintptr_t)message.msg_control + at;
        if (!client_copy_in(&part, address, sizeof part) || part.cmsg_len < sizeof part)
            return;
        for (size_t i = sizeof part; part.cmsg_type == SCM_RIGHTS && i < part.cmsg_len;
             i += sizeof fd)
            client_has_events |= client_copy_in(&fd, address + i, sizeof fd) && find_event(fd);
    }
}

bool client_take_wakeups(int fd)
{
    bool has_last = false;
    char wakeup = 0;

    while (parcel_receive(fd, &wakeup, 1, NULL, MSG_DONTWAIT) > 0)
        has_last |= wakeup == WAKEUP_LAST_OVERFLOW;
    return has_last;
}

/* A socket that has been hung up is readable too, which an event is not. */
void client_after_poll(uintptr_t entries, size_t count)
{
    struct pollfd entry = { 0 };

    for (; client_has_events && count--; entries += sizeof entry) {
        if (!client_copy_in(&entry, entries, sizeof entry) || !(entry.revents & POLLIN) ||
            !client_event_of(entry.fd))
            continue;
        client_take_wakeups(entry.fd);
        if (entry.revents & POLLHUP) {
            entry.revents = POLLHUP;
            client_copy_out(entries, &entry, sizeof entry);
        }
    }
}
