/* The system calls on an event's descriptor. */
#include "perf/model.h"

#include "perf/client/parcel.h"

#include <poll.h>
#include <unistd.h>

#define LARGEST_RING (UINT64_C(1) << 30)

typedef void change(const struct perf *perf, struct perf_event *event, uint64_t argument);

static void enable(const struct perf *perf, struct perf_event *event, uint64_t argument)
{
    (void)perf, (void)argument;
    event->is_stopping = false;
    if (event->state == EVENT_OFF || event->state == EVENT_ERROR)
        event->state = EVENT_INACTIVE;
}

static void disable(const struct perf *perf, struct perf_event *event, uint64_t argument)
{
    (void)perf, (void)argument;
    if (event->state >= EVENT_INACTIVE)
        event->state = EVENT_OFF;
}

/* As in Linux, the times and the counts of heirs that have ended stay. */
static void reset(const struct perf *perf, struct perf_event *event, uint64_t argument)
{
    (void)perf, (void)argument;
    event->totals.count = 0;
}

static void catch_up(const struct perf_file *file)
{
    FOR_EACH_HEIR (event, file)
        perf_catch_up(event->context->cpu);
}

static void change_alone(const struct perf *perf, const struct perf_file *file, change *apply,
                         uint64_t argument)
{
    FOR_EACH_HEIR (event, file)
        apply(perf, event, argument);
}

static void change_all(const struct perf *perf, const struct perf_file *file, bool whole_group,
                       change *apply, uint64_t argument)
{
    const struct perf_event *leader = file->event->leader;

    catch_up(file);
    FOR_EACH_MEMBER (member, leader)
        if (whole_group || member->file == file)
            change_alone(perf, member->file, apply, argument);
    FOR_EACH_HEIR (event, file)
        perf_schedule(event->context->cpu);
    FOR_EACH_MEMBER (member, leader)
        perf_show_page(perf, member, true);
}

static int64_t set_period(const struct perf *perf, struct perf_file *file, uint64_t period)
{
    if (!is_sampling(file) || !period ||
        period > (file->attr.freq ? PERF_MOST_SAMPLE_RATE : INT64_MAX))
        return -EINVAL;
    file->attr.sample_period = period;
    change_all(perf, file, false, perf_start_period, period);
    return 0;
}

static int64_t control(struct perf *perf, struct perf_file *file, uint64_t request,
                       uint64_t argument)
{
    const bool whole_group = argument & PERF_IOC_FLAG_GROUP;

    switch (request) {
    case PERF_EVENT_IOC_ENABLE:
        change_all(perf, file, whole_group, enable, 0);
        return 0;
    case PERF_EVENT_IOC_DISABLE:
        change_all(perf, file, whole_group, disable, 0);
        return 0;
    case PERF_EVENT_IOC_RESET:
        change_all(perf, file, whole_group, reset, 0);
        return 0;
    case PERF_EVENT_IOC_REFRESH:
        if (file->attr.inherit || !is_sampling(file))
            return -EINVAL;
        file->overflows_left += (int)argument;
        change_all(perf, file, false, enable, 0);
        return 0;
    case PERF_EVENT_IOC_PERIOD:
        return set_period(perf, file, argument);
    case PERF_EVENT_IOC_ID:
        return (int64_t)file->event->id;
    case PERF_EVENT_IOC_SET_OUTPUT:
        return argument && !perf_find_file(perf, argument)
                   ? -EBADF
                   : perf_redirect(file, perf_find_file(perf, argument));
    case PERF_EVENT_IOC_PAUSE_OUTPUT:
        if (!file->ring || !file->ring->size)
            return -EINVAL;
        file->ring->is_paused = (uint32_t)argument;
        return 0;
    case PERF_EVENT_IOC_MODIFY_ATTRIBUTES: /* which is for breakpoints */
        return -EOPNOTSUPP;
    case PERF_EVENT_IOC_SET_FILTER:
    case PERF_EVENT_IOC_SET_BPF:
    case PERF_EVENT_IOC_QUERY_BPF:
        return -EINVAL;
    default:
        return -ENOTTY;
    }
}

/* A pinned event that has lost its counter reads as the end of a file. */
static int64_t read_file(struct perf *perf, const struct perf_file *file, uint64_t room)
{
    size_t size;

    if (file->event->state == EVENT_ERROR)
        return 0;
    catch_up(file);
    size = perf_read_values(perf, file->event, true, perf->answer.values) * sizeof(uint64_t);
    perf_show_page(perf, file->event, true);
    return size <= room ? (int64_t)size : -ENOSPC;
}

/* munmap() is not followed, so a mapping of another size is taken to replace the last. */
static int64_t map_file(struct perf *perf, struct perf_file *file, const uint64_t *numbers)
{
    const uint64_t size = (numbers[0] - 1) / PERF_PAGE_SIZE * PERF_PAGE_SIZE;

    if (!numbers[0] || numbers[1] || size & (size - 1) ||
        (file->attr.inherit && file->cpu == ANY_CPU) ||
        (file->ring && !file->is_mapped && file->ring->size != size))
        return -EINVAL;
    if (!file->ring || file->ring->size != size) {
        struct perf_ring *ring =
            size <= LARGEST_RING ? perf_ring_new(size, !numbers[2], &file->attr) : NULL;

        if (!ring)
            return -ENOMEM;
        perf_ring_release(file->ring);
        file->ring = ring;
        file->is_mapped = true;
    }
    catch_up(file);
    perf_show_page(perf, file->event, true);
    return 0;
}

static int64_t use_file(struct perf *perf, struct perf_file *file, const struct perf_call *call)
{
    switch (call->kind) {
    case CALL_READ:
        return read_file(perf, file, call->numbers[0]);
    case CALL_IOCTL:
        return control(perf, file, call->numbers[0], call->numbers[1]);
    case CALL_MAP:
        return map_file(perf, file, call->numbers);
    case CALL_ASYNC:
        file->is_async = call->numbers[0];
        return 0;
    case CALL_CLOSE:
        if (file->socket < 0 || poll(&(struct pollfd){ file->socket, 0, 0 }, 1, 0) > 0)
            perf_close(perf, file);
        return 0;
    default:
        return -EINVAL;
    }
}

static void change_owned(const struct perf *perf, const struct perf_task *owner, change *apply)
{
    for (size_t i = 0; i < perf->files.count; i++)
        if (perf->files.items[i]->owner == owner)
            change_all(perf, perf->files.items[i], false, apply, 0);
}

static void send_answer(const struct perf *perf, int slip, size_t value_bytes, int fd)
{
    parcel_send(slip, &perf->answer, offsetof(struct perf_answer, values) + value_bytes, fd,
                MSG_DONTWAIT);
}

void perf_reply(struct perf *perf, int slip, int64_t result)
{
    perf->answer.result = result;
    send_answer(perf, slip, 0, -1);
}

void perf_serve_call(struct perf *perf, struct perf_task *caller, int slip,
                     const struct perf_call *call)
{
    struct perf_file *file = perf_find_file(perf, call->event);
    int64_t result = 0;

    if (call->kind == CALL_OPEN)
        result = perf_open(perf, caller, call, slip);
    else if (call->kind == CALL_PRCTL)
        change_owned(perf, caller, call->numbers[0] ? enable : disable);
    else
        result = file ? use_file(perf, file, call) : -EBADF;
    perf->answer.result = result;
    perf->answer.pace = perf_pace(perf, caller);
    send_answer(perf, slip, call->kind == CALL_READ && result > 0 ? (size_t)result : 0,
                call->kind == CALL_MAP && file && !result ? file->ring->memory : -1);
    if (call->kind != CALL_OPEN || result)
        close(slip);
}
