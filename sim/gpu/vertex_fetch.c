/* VF: Ironlake PRM volume 2 part 1. It starts a vertex a cycle, and does not wait for its data. */
#include "gpu/parts.h"

#include <assert.h>

enum { INDEX_PREFETCH = 2 * GPU_LINE };

/* False if the bytes are not in the buffer, and so read as zero. */
static bool locate(const struct vertex_buffer *buffer, uint64_t entry, uint32_t offset,
                   uint32_t size, uint32_t *address)
{
    uint64_t first = buffer->start + entry * buffer->pitch + offset;

    *address = (uint32_t)first;
    return !buffer->is_null && first + size - 1 <= buffer->last;
}

/* False until the index has come from memory. */
static bool read_index(struct gpu *gpu, const struct vertex_buffer *indices, uint64_t entry,
                       uint32_t *index)
{
    uint64_t ticket = 0, later = 0;
    uint32_t address, ahead;

    *index = 0;
    if (!locate(indices, entry, 0, indices->pitch, &address))
        return true;
    port_read(gpu, CACHE_VERTICES, address, indices->pitch, &ticket);
    if (locate(indices, entry, INDEX_PREFETCH, 1, &ahead))
        port_read(gpu, CACHE_VERTICES, ahead, 1, &later);
    space_read_bytes(gpu->space, address, index, indices->pitch);
    return has_arrived(gpu, ticket);
}

static bool locate_element(const struct gpu *gpu, const struct draw *draw,
                           const struct vertex_element *element, uint32_t index, uint32_t *address)
{
    const struct vertex_buffer *buffer = &draw->layout.buffers[element->buffer];

    if (buffer->per_instance)
        index = draw->first_instance +
                (buffer->step_rate ? gpu->fetch.instance / buffer->step_rate : 0);
    return locate(buffer, index, element->offset, element->size, address);
}

static struct vertex read_position(const struct gpu *gpu, const struct draw *draw, uint32_t index)
{
    const struct vertex_element *element = &draw->layout.elements[0];
    enum position_format format = draw->layout.position;
    float position[3] = { 0 };
    uint32_t address;
    bool is_inside;

    if (format == POSITION_UNKNOWN)
        return (struct vertex){ .is_known = false };
    is_inside = locate_element(gpu, draw, element, index, &address);
    if (!space_is_written(gpu->space,
                          is_inside ? address : draw->layout.buffers[element->buffer].start))
        return (struct vertex){ .is_known = false };
    if (is_inside && format == POSITION_XY_SHORT) {
        int16_t shorts[2];

        space_read_bytes(gpu->space, address, shorts, sizeof shorts);
        position[0] = shorts[0];
        position[1] = shorts[1];
    } else if (is_inside) {
        space_read_bytes(gpu->space, address, position, min_u64(element->size, sizeof position));
    }
    return raster_place(draw, position);
}

/* The vertex cache is first in, first out. */
static bool look_up(struct gpu *gpu, uint32_t index)
{
    struct vertex_fetch *fetch = &gpu->fetch;
    uint64_t size = gpu->settings.vertex_cache;

    assert(size > 0);
    for (uint64_t i = 0; i < min_u64(fetch->misses, size); i++)
        if (fetch->cached[i] == index)
            return true;
    fetch->cached[fetch->misses++ % size] = index;
    return false;
}

static void emit_vertex(struct gpu *gpu, struct job *job, uint32_t index)
{
    const struct draw *draw = &job->draw;
    struct item item = { .kind = ITEM_VERTEX,
                         .job = job,
                         .was_cached = draw->caches_vertices && look_up(gpu, index),
                         .object.corners = { read_position(gpu, draw, index) } };

    for (unsigned i = 0; i < draw->layout.element_count && !item.was_cached; i++) {
        const struct vertex_element *element = &draw->layout.elements[i];
        uint32_t address;

        if (locate_element(gpu, draw, element, index, &address))
            port_read(gpu, CACHE_VERTICES, address, element->size, &item.ticket);
    }
    stage_emit(gpu, STAGE_VF, &item);
    job->vertices++;
    gpu->stats[STAT_gpu_vertices]++;
    count_statistic(gpu, job, IA_VERTICES_COUNT, 1);
}

static void fetch_next(struct gpu *gpu, struct job *job)
{
    const struct draw *draw = &job->draw;
    const struct vertex_buffer *indices = &draw->layout.indices;
    uint64_t entry = (uint64_t)draw->first_vertex + gpu->fetch.vertex;
    uint32_t index;

    if (!draw->indexed)
        emit_vertex(gpu, job, (uint32_t)entry);
    else if (!read_index(gpu, indices, entry, &index))
        return;
    else if (draw->layout.has_cut_index && index == low_bits(8 * indices->pitch))
        stage_emit(gpu, STAGE_VF, &(struct item){ .kind = ITEM_CUT, .job = job });
    else
        emit_vertex(gpu, job, index + draw->base_vertex);
    gpu->fetch.vertex++;
}

void vertex_fetch_step(struct gpu *gpu)
{
    struct vertex_fetch *fetch = &gpu->fetch;
    struct job *job = &gpu->jobs[fetch->job % MAX_JOBS];

    if (stage_is_full(gpu, STAGE_VF))
        return;
    if (fetch->job == gpu->jobs_started) {
        count_starved(gpu, STAGE_VF);
    } else if (!job->draw.vertex_count || fetch->instance == job->draw.instance_count) {
        stage_emit(gpu, STAGE_VF, &(struct item){ .kind = ITEM_END, .job = job });
        fetch->instance = 0;
        fetch->job++;
    } else if (fetch->vertex == job->draw.vertex_count) {
        stage_emit(gpu, STAGE_VF, &(struct item){ .kind = ITEM_CUT, .job = job });
        fetch->vertex = 0;
        fetch->misses = 0;
        fetch->instance++;
    } else if (port_has_room(gpu)) {
        fetch_next(gpu, job);
    }
}
