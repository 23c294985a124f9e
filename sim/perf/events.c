/* The life of an event: opening it, handing it down to new threads, reading it and closing it. */
#include "perf/model.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { KNOWN_FLAGS = PERF_FLAG_FD_NO_GROUP | PERF_FLAG_FD_OUTPUT | PERF_FLAG_FD_CLOEXEC };
enum { MOST_FILES = 4096 };
enum { SWEEP_GAP = 256 }; /* a sweep at each of thousands of opens would take minutes */

_Static_assert((int)PERF_MOST_READ_VALUES <= (int)MOST_ANSWER_VALUES, "a read fits its answer");

struct perf_file *perf_find_file(const struct perf *perf, uint64_t handle)
{
    for (size_t i = perf->files.count; i--;)
        if (perf->files.items[i]->handle == handle)
            return perf->files.items[i];
    return NULL;
}

/*
 * NULL when out of memory. As in Linux its counter starts far below zero, so that the page's offset
 * stays positive after a reset, which some readers rely on.
 */
static struct perf_event *add_event(struct perf *perf, struct perf_file *file,
                                    struct perf_context *context, struct perf_event *leader)
{
    struct perf_event *event = perf_allocate(perf, sizeof *event), **end = &context->first;

    if (!event)
        return NULL;
    *event = (struct perf_event){ .file = file,
                                  .context = context,
                                  .leader = leader ? leader : event,
                                  .id = ++perf->last_id,
                                  .counter = NO_COUNTER,
                                  .seen = bit(perf->hardware.type->width - 1) + 1 };
    if (leader)
        leader->has_members = true;
    while (*end)
        end = &(*end)->next;
    return *end = event;
}

/* The rest of its group go on alone. */
static void remove_event(struct perf_event *event)
{
    struct perf_context *context = event->context;
    struct perf_event **link = &event->file->event;

    while (*link && *link != event)
        link = &(*link)->next_heir;
    *link = event->next_heir;
    FOR_EACH_MEMBER (member, event)
        member->leader = member;
    for (link = &context->first; *link; link = &(*link)->next) {
        if (*link == event) {
            *link = event->next;
            break;
        }
    }
    free(event);
}

static int64_t find_context(struct perf *perf, struct perf_task *caller, int pid, int cpu,
                            struct perf_context **context)
{
    struct perf_task *task = caller;

    if (cpu < ANY_CPU || cpu >= (int)perf->hardware.cores || (pid == -1 && cpu == ANY_CPU))
        return -EINVAL;
    if (pid > 0 && !(task = perf_find_task(perf, (uint32_t)pid)) && caller == &perf->outsider.task)
        task = perf_outside_task(perf, (uint32_t)pid);
    if (!task || pid < -1)
        return -ESRCH;
    *context = pid == -1 ? &perf->cpus[cpu].context : &task->context;
    return 0;
}

static unsigned group_read_values(uint64_t format, unsigned members)
{
    const uint64_t once = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    const uint64_t each = PERF_FORMAT_ID | PERF_FORMAT_LOST_RECORDS;

    return 1 + count_bits(format & once) + members * (1 + count_bits(format & each));
}

/* As in Linux, a group may grow until a read of it would pass 16 KB. */
static int64_t check_group(const struct perf_file *file, const struct perf_context *context,
                           const struct perf_event *leader)
{
    const struct perf_event_attr *attr = &file->attr, *leading = &leader->file->attr;
    uint64_t format = attr->read_format;
    unsigned members = 1;

    if (leader->leader != leader || leader->context != context || leader->file->cpu != file->cpu ||
        attr->exclusive || attr->pinned || attr->inherit != leading->inherit ||
        attr->use_clockid != leading->use_clockid || !perf_group_fits(leader, &file->source))
        return -EINVAL;
    FOR_EACH_MEMBER (member, leader) {
        format |= member->file->attr.read_format;
        members++;
    }
    return group_read_values(format, members) <= PERF_MOST_READ_VALUES ? 0 : -E2BIG;
}

int64_t perf_redirect(struct perf_file *file, const struct perf_file *target)
{
    if (file->is_mapped)
        return -EBUSY;
    if (target && (target == file || target->cpu != file->cpu || !target->ring ||
                   (file->cpu == ANY_CPU && target->event->context != file->event->context) ||
                   target->attr.write_backward != file->attr.write_backward))
        return -EINVAL;
    if (target)
        target->ring->users++;
    perf_ring_release(file->ring);
    file->ring = target ? target->ring : NULL;
    return 0;
}

/* perf then falls back to `:u`, and does not go looking for the host kernel's symbols. */
static bool samples_kernel(const struct perf_file *file)
{
    return is_sampling(file) && !file->attr.exclude_kernel && file->source.unit != UNIT_SOFTWARE;
}

static int64_t add_file(struct perf *perf, struct perf_file made, struct perf_context *context,
                        struct perf_event *leader)
{
    struct perf_file *file = perf_allocate(perf, sizeof *file);
    struct perf_event *event;

    if (!file || !LIST_ADD(perf->files, file)) {
        free(file);
        return -ENOMEM;
    }
    *file = made;
    perf_catch_up(context->cpu);
    if (!context->task)
        context->cpu->time_seen = perf_present(perf);
    if (!(event = file->event = add_event(perf, file, context, leader))) {
        free(perf->files.items[--perf->files.count]);
        return -ENOMEM;
    }
    event->state = file->attr.disabled ? EVENT_OFF : EVENT_INACTIVE;
    event->awaits_exec = file->attr.enable_on_exec;
    perf_start_period(perf, event, file->attr.sample_period);
    perf_schedule(context->cpu);
    return 0;
}

int64_t perf_open(struct perf *perf, struct perf_task *caller, const struct perf_call *call,
                  int slip)
{
    const uint64_t flags = call->numbers[3];
    struct perf_file made = { .attr = call->attr,
                              .handle = call->event,
                              .socket = slip,
                              .cpu = (int)call->numbers[1],
                              .owner = caller };
    const struct perf_file *group;
    struct perf_file *file;
    struct perf_context *context;
    struct perf_event *leader;
    bool is_member;
    int64_t error;

    if (perf->files.count < SWEEP_GAP || perf->files.count % SWEEP_GAP == 0)
        perf_close_abandoned(perf);
    group = perf_find_file(perf, call->numbers[2]);
    is_member = group && !(flags & PERF_FLAG_FD_NO_GROUP);
    leader = is_member ? group->event : NULL;
    if (!perf->has_events)
        return -ENOENT;
    if (caller == &perf->outsider.task && perf->outsider.samples_memory &&
        made.attr.type == PERF_TYPE_IBS_OP)
        made.attr.config |= REG_MASK(OP_CTL_CNT_CTL);
    if (flags & ~(uint64_t)KNOWN_FLAGS)
        return -EINVAL;
    if (perf->files.count == MOST_FILES)
        return -EMFILE;
    if (call->numbers[2] && !group)
        return -EBADF;
    if ((error = find_context(perf, caller, (int)call->numbers[0], made.cpu, &context)) ||
        (error = perf_find_source(&perf->hardware, &made.attr, &made.source)) ||
        (is_member && (error = check_group(&made, context, leader))))
        return error;
    if (caller == &perf->outsider.task && samples_kernel(&made))
        return -EACCES;
    if ((error = add_file(perf, made, context, leader)) || !group || !(flags & PERF_FLAG_FD_OUTPUT))
        return error;
    file = perf->files.items[perf->files.count - 1];
    if ((error = perf_redirect(file, group))) {
        file->socket = -1; /* which stays the caller's */
        perf_close(perf, file);
    }
    return error;
}

void perf_close(struct perf *perf, struct perf_file *file)
{
    size_t place = 0;

    while (file->event) {
        struct perf_context *context = file->event->context;

        perf_catch_up(context->cpu);
        if (context->cpu)
            perf_deactivate(context->cpu, context);
        file->is_mapped = false;
        remove_event(file->event);
        perf_schedule(context->cpu);
    }
    while (perf->files.items[place] != file)
        place++;
    perf->files.items[place] = perf->files.items[--perf->files.count];
    if (file->socket >= 0)
        close(file->socket);
    perf_ring_release(file->ring);
    free(file);
}

/* A descriptor may also go with dup2(), exec() or its process. */
void perf_close_abandoned(struct perf *perf)
{
    for (size_t i = perf->files.count; i--;)
        if (poll(&(struct pollfd){ perf->files.items[i]->socket, 0, 0 }, 1, 0) > 0)
            perf_close(perf, perf->files.items[i]);
}

static struct perf_event *heir_in(const struct perf_context *context, const struct perf_file *file)
{
    FOR_EACH_EVENT (event, context)
        if (event->file == file)
            return event;
    return NULL;
}

/* The parent may have an exec before this that replay has yet to reach. */
void perf_inherit(struct perf *perf, const struct perf_task *parent, struct perf_task *child)
{
    const bool is_thread = child->first_thread != child, follows_exec = parent->execs_queued;

    FOR_EACH_EVENT (event, &parent->context) {
        struct perf_file *file = event->file;
        struct perf_event *heir;

        if (!file->attr.inherit || (file->attr.inherit_thread && !is_thread) ||
            event->state == EVENT_ENDED || (follows_exec && file->attr.remove_on_exec))
            continue;
        heir =
            add_event(perf, file, &child->context, heir_in(&child->context, event->leader->file));
        if (!heir)
            return;
        heir->state = event->state >= EVENT_INACTIVE || (follows_exec && event->awaits_exec)
                          ? EVENT_INACTIVE
                          : EVENT_OFF;
        heir->awaits_exec = event->awaits_exec && !follows_exec;
        heir->period = heir->last_period = event->period;
        heir->left = (int64_t)event->period;
        heir->next_heir = file->event->next_heir;
        file->event->next_heir = heir;
    }
}

static void add_totals(struct perf_totals *sum, const struct perf_totals *part)
{
    sum->count += part->count;
    sum->enabled += part->enabled;
    sum->running += part->running;
}

static void tell_heirs_count(struct perf *perf, const struct perf_event *heir)
{
    const struct perf_draft draft = perf_draft(perf, heir, heir->context->task);
    uint64_t values[PERF_MOST_READ_VALUES];

    perf_record_values(&draft, values, perf_read_values(perf, heir, false, values));
    perf_write(perf, heir, &draft);
}

/* That is how poll() hears that nothing is left to watch. It would also raise a stray signal. */
void perf_hang_up_if_over(struct perf_file *file)
{
    if (file->event->state != EVENT_ENDED || file->event->next_heir || file->is_async ||
        file->socket < 0)
        return;
    close(file->socket);
    file->socket = -1;
}

void perf_drop_events(struct perf *perf, struct perf_task *task, bool only_for_exec)
{
    for (struct perf_event *event = task->context.first, *next; event; event = next) {
        struct perf_file *file = event->file;

        next = event->next;
        if (only_for_exec && !file->attr.remove_on_exec)
            continue;
        if (event == file->event) {
            event->state = EVENT_ENDED;
            perf_show_page(perf, event, true);
        } else {
            if (file->attr.inherit_stat)
                tell_heirs_count(perf, event);
            add_totals(&file->departed, &event->totals);
            remove_event(event);
        }
        if (file->owner != &perf->outsider.task)
            perf_hang_up_if_over(file);
    }
}

static struct perf_totals totals_of(const struct perf *perf, const struct perf_event *event,
                                    bool with_heirs)
{
    struct perf_totals sum = with_heirs ? event->file->departed : event->totals;

    for (const struct perf_event *heir = event; with_heirs && heir; heir = heir->next_heir)
        add_totals(&sum, &heir->totals);
    if (event->file->source.unit == UNIT_CLOCK)
        sum.count = perf_nanoseconds(perf, sum.count);
    return sum;
}

static uint64_t *add_identity(uint64_t *next, uint64_t format, const struct perf_file *file)
{
    if (format & PERF_FORMAT_ID)
        *next++ = file->event->id;
    if (format & PERF_FORMAT_LOST_RECORDS)
        *next++ = file->lost;
    return next;
}

size_t perf_read_values(const struct perf *perf, const struct perf_event *event, bool with_heirs,
                        uint64_t *values)
{
    const uint64_t format = event->file->attr.read_format;
    const bool is_group = format & PERF_FORMAT_GROUP;
    const struct perf_totals totals = totals_of(perf, is_group ? event->leader : event, with_heirs);
    uint64_t *next = values;

    *next++ = is_group ? 0 : totals.count;
    if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
        *next++ = perf_nanoseconds(perf, totals.enabled);
    if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
        *next++ = perf_nanoseconds(perf, totals.running);
    if (!is_group)
        return (size_t)(add_identity(next, format, event->file) - values);
    FOR_EACH_MEMBER (member, event->leader) {
        ++*values;
        *next++ = totals_of(perf, member, with_heirs).count;
        next = add_identity(next, format, member->file);
    }
    return (size_t)(next - values);
}
