/* The records that say what samples mean: threads, their names and their mappings. */
#include "perf/model.h"

#include <sys/mman.h>

enum news_kind { NEWS_NOTE, NEWS_FORK, NEWS_EXIT, NEWS_SWITCH };

struct news {
    enum news_kind kind;
    const uint64_t *words; /* of a note */
    struct perf_kinship kinship;
    uint16_t misc;
};

static bool wants_mappings(const struct perf_event_attr *attr, bool of_code)
{
    return of_code ? attr->mmap || attr->mmap2 : attr->mmap_data;
}

static bool wants(const struct perf_event_attr *attr, const struct news *news)
{
    if (news->kind == NEWS_SWITCH)
        return attr->context_switch;
    if (news->kind == NEWS_NOTE && news->words[0] == NOTE_SLEPT)
        return attr->context_switch ||
               (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES);
    if (news->kind != NEWS_NOTE || news->words[0] == NOTE_CHILD)
        return attr->task || attr->comm || attr->mmap || attr->mmap2 || attr->mmap_data;
    if (news->words[0] == NOTE_MAPPING)
        return wants_mappings(attr, news->words[MAPPING_PROTECTION] & PROT_EXEC);
    return attr->comm;
}

static bool context_wants(const struct perf_context *context, const struct news *news)
{
    FOR_EACH_EVENT (event, context)
        if (wants(&event->file->attr, news) ||
            (news->words[0] == NOTE_EXEC &&
             (event->awaits_exec || event->file->attr.remove_on_exec)))
            return true;
    return false;
}

bool perf_wants_note(const struct perf *perf, const struct perf_task *task, const uint64_t *words)
{
    const struct news news = { NEWS_NOTE, .words = words };
    bool is_wanted = context_wants(&task->context, &news);

    for (unsigned cpu = 0; cpu < perf->hardware.cores && perf->files.count; cpu++)
        is_wanted |= context_wants(&perf->cpus[cpu].context, &news);
    return is_wanted;
}

static void record_note(const struct perf_draft *draft, const uint64_t *words)
{
    if (words[0] != NOTE_MAPPING) {
        perf_record_name(draft, (const char *)(words + 1), words[0] == NOTE_EXEC);
        return;
    }
    perf_record_mapping(draft,
                        &(struct perf_mapping){ .start = words[MAPPING_START],
                                                .size = words[MAPPING_SIZE],
                                                .offset = words[MAPPING_OFFSET],
                                                .protection = (uint32_t)words[MAPPING_PROTECTION],
                                                .flags = (uint32_t)words[MAPPING_FLAGS],
                                                .device = words[MAPPING_DEVICE],
                                                .inode = words[MAPPING_INODE],
                                                .path = (const char *)(words + MAPPING_PATH) });
}

static void tell_context(struct perf *perf, const struct perf_context *context,
                         const struct perf_task *task, const struct news *news)
{
    FOR_EACH_EVENT (event, context) {
        struct perf_draft draft;

        if (event->state < EVENT_INACTIVE || !event->file->ring ||
            !may_run_on(event, task->last_cpu) || !wants(&event->file->attr, news))
            continue;
        draft = perf_draft(perf, event, task);
        if (news->kind == NEWS_NOTE)
            record_note(&draft, news->words);
        else if (news->kind == NEWS_SWITCH)
            perf_record_switch(&draft, news->misc);
        else
            perf_record_task(&draft, news->kind == NEWS_FORK ? PERF_RECORD_FORK : PERF_RECORD_EXIT,
                             news->kinship);
        perf_write(perf, event, &draft);
    }
}

static void tell(struct perf *perf, const struct perf_task *task, const struct news *news)
{
    if (!task->last_cpu)
        return;
    tell_context(perf, &task->last_cpu->context, task, news);
    tell_context(perf, &task->context, task, news);
}

/* The child may be on its way before its parent's call has returned. Its parent may have ended. */
void perf_announce(struct perf *perf, struct perf_task *task)
{
    const struct perf_task *parent = task->parent;

    if (task->is_announced || !parent || !task->tid)
        return;
    task->is_announced = true;
    tell(
        perf, parent->has_ended ? task : parent,
        &(struct news){ NEWS_FORK, .kinship = { task->pid, parent->pid, task->tid, parent->tid } });
}

void perf_tell_note(struct perf *perf, struct perf_task *task, const uint64_t *words)
{
    perf_announce(perf, task);
    tell(perf, task, &(struct news){ NEWS_NOTE, .words = words });
}

void perf_tell_end(struct perf *perf, struct perf_task *task)
{
    const struct perf_task *parent = task->first_thread->parent;
    const uint32_t parent_id = parent ? parent->pid : perf->outsider.task.pid;

    perf_announce(perf, task);
    tell(perf, task,
         &(struct news){ NEWS_EXIT, .kinship = { task->pid, parent_id, task->tid, parent_id } });
}

void perf_tell_switch(struct perf *perf, struct perf_task *task, uint16_t misc)
{
    if (task->tid)
        tell(perf, task, &(struct news){ NEWS_SWITCH, .misc = misc });
}
