/*
 * An op is heard of when it retires, and cores run ahead of each other. So passages wait here until
 * none can come that was fetched sooner, and then go on in order of fetch.
 */
#include "pipeview/pipeview.h"

#include "base/list.h"
#include "pipeview/kanata.h"
#include "pipeview/timeline.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH = 1024 };

struct pipeview {
    struct passage_listener listener;
    struct pool pool;
    const struct wiring *wiring;
    struct labeller labellers[MAX_PROCESSES];
    LIST(struct passage) waiting;
    size_t batch_end; /* the count of those at which they are next looked at */
    struct output output;
    struct kanata *kanata;     /* or NULL */
    struct timeline *timeline; /* or NULL */
};

static int by_fetch(const void *first, const void *second)
{
    const struct passage *a = first, *b = second;

    if (a->cycles[AT_FETCH] != b->cycles[AT_FETCH])
        return a->cycles[AT_FETCH] < b->cycles[AT_FETCH] ? -1 : 1;
    if (a->core != b->core)
        return a->core - b->core;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return a->kind - b->kind;
}

static bool wants_more(const struct pipeview *self)
{
    return self->kanata || !self->timeline->has_more;
}

static enum status pass_on_before(struct pipeview *self, uint64_t cycle, struct error *error)
{
    struct passage *waiting = self->waiting.items;
    size_t count = 0;

    if (!self->waiting.count)
        return STATUS_OK;
    qsort(waiting, self->waiting.count, sizeof *waiting, by_fetch);
    for (; count < self->waiting.count && waiting[count].cycles[AT_FETCH] < cycle; count++) {
        const struct passage *passage = &waiting[count];
        struct label label;

        if (!labeller_describe(&self->labellers[passage->process], passage, &label))
            return out_of_memory(error);
        if (self->timeline)
            timeline_add(self->timeline, passage, &label);
        if (self->kanata)
            TRY(kanata_add(self->kanata, passage, &label, error));
    }
    self->waiting.count -= count;
    memmove(waiting, waiting + count, self->waiting.count * sizeof *waiting);
    return STATUS_OK;
}

/* Every passage that starts before this cycle has been heard of. */
static uint64_t settled_until(const struct wiring *wiring)
{
    uint64_t cycle =
        cycle_at_time(&wiring->measurement->core_clock, fabric_rear(wiring->workload->fabric));

    for (unsigned i = 0; i < wiring->core_count; i++)
        cycle = min_u64(cycle, passage_oldest_fetch(core_at(wiring, i)->passages));
    return cycle;
}

static enum status take(struct pipeview *self, const struct passage *passage, struct error *error)
{
    if (!LIST_ADD(self->waiting, *passage))
        return out_of_memory(error);
    if (self->waiting.count < self->batch_end)
        return STATUS_OK;
    TRY(pass_on_before(self, settled_until(self->wiring), error));
    self->batch_end = 2 * self->waiting.count + BATCH;
    /* Once a lone timeline is full, the run goes on at its usual speed. */
    for (unsigned i = 0; !wants_more(self) && i < self->wiring->core_count; i++)
        core_at(self->wiring, i)->passages = NULL;
    return STATUS_OK;
}

static void on_passage(struct passage_listener *listener, const struct passage *passage)
{
    struct pipeview *self = CONTAINER_OF(listener, struct pipeview, listener);
    struct fabric *fabric = self->wiring->workload->fabric;
    struct error error;

    if (wants_more(self) && !fabric_has_failed(fabric) && take(self, passage, &error) != STATUS_OK)
        fabric_fail(fabric, &error);
}

enum status pipeview_open(struct pipeview **opened, const char *path, bool has_timeline,
                          const volatile sig_atomic_t *stop, struct error *error)
{
    struct pipeview *self = *opened = calloc(1, sizeof *self);

    if (!self)
        return out_of_memory(error);
    self->listener.on_passage = on_passage;
    self->output.fd = -1;
    if (has_timeline && !(self->timeline = POOL_NEW(&self->pool, struct timeline, 1)))
        return out_of_memory(error);
    if (!path)
        return STATUS_OK;
    TRY(output_open(&self->output, path, OUTPUT_USUAL_MODE, error));
    self->output.stop = stop;
    return (self->kanata = kanata_new(&self->output)) ? STATUS_OK : out_of_memory(error);
}

enum status pipeview_attach(struct pipeview *self, const struct wiring *wiring,
                            struct trace *const *traces, size_t trace_count, struct error *error)
{
    self->wiring = wiring;
    for (size_t i = 0; i < trace_count; i++)
        self->labellers[i].trace = traces[i];
    for (unsigned i = 0; i < wiring->core_count; i++) {
        if (!passage_watch_start(core_at(wiring, i), &self->listener, &self->pool))
            return out_of_memory(error);
    }
    return STATUS_OK;
}

enum status pipeview_finish(struct pipeview *self, FILE *out, struct error *error)
{
    TRY(pass_on_before(self, NEVER, error));
    if (self->kanata) {
        TRY(kanata_finish(self->kanata, error));
        TRY(output_publish(&self->output, error));
    }
    if (self->timeline)
        timeline_write(self->timeline, out);
    return STATUS_OK;
}

void pipeview_free(struct pipeview *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < ARRAY_LEN(self->labellers); i++)
        labeller_free(&self->labellers[i]);
    free(self->waiting.items);
    kanata_free(self->kanata);
    output_close(&self->output);
    pool_free(&self->pool);
    free(self);
}
