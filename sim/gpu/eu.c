/*
 * The execution units and the functions that they share: sampler, data port and math. A shader is
 * only its cost. Its instructions are spread evenly round its messages, which come in the order
 * reads, samples, math, and last the write of its result. An EU runs a thread as far as its next
 * message, and then turns to another.
 */
#include "gpu/parts.h"

enum { SIMD8 = 8, SIMD16 = 16, EU_LANES = 4, TEXEL_BYTES = 4, READ_BYTES = 32 };
enum { SUBSPAN_TEXELS = 4, VERTEX_TEXELS = 2 };

static uint32_t cost(const struct gpu *gpu, const struct eu_thread *thread, enum shader_cost which)
{
    return gpu_field(gpu->batch->shaders.costs[thread->work.shader], which);
}

static uint32_t messages_before_result(const struct gpu *gpu, const struct eu_thread *thread)
{
    return cost(gpu, thread, COST_READS) + cost(gpu, thread, COST_SAMPLES) +
           cost(gpu, thread, COST_MATH);
}

static unsigned channels(const struct eu_thread *thread)
{
    return thread->work.subspan_count > THREAD_SUBSPANS / 2 ? SIMD16 : SIMD8;
}

bool eus_have_room(const struct gpu *gpu)
{
    return gpu->array.full != low_bits((unsigned)gpu->settings.eus);
}

/* The first of `candidates` after `last`, going round. */
static unsigned next_in_turn(uint64_t candidates, unsigned last)
{
    uint64_t later = candidates & ~low_bits(last + 1);

    return lowest_bit(later ? later : candidates);
}

void eus_dispatch(struct gpu *gpu, const struct thread_work *work)
{
    struct eu_array *array = &gpu->array;
    unsigned index =
        next_in_turn(low_bits((unsigned)gpu->settings.eus) & ~array->full, array->last_chosen);
    struct eu *eu = &array->eus[index];
    unsigned slot = lowest_bit(~eu->resident);

    eu->threads[slot] = (struct eu_thread){ .work = *work };
    eu->resident |= bit(slot);
    array->last_chosen = index;
    array->loaded |= bit(index);
    if (eu->resident == low_bits((unsigned)gpu->settings.eu_threads))
        array->full |= bit(index);
    array->threads[work->shader]++;
    work->job->threads++;
    gpu->stats[STAT_gpu_threads]++;
}

static void end_thread(struct gpu *gpu, unsigned index, unsigned slot)
{
    struct eu *eu = &gpu->array.eus[index];
    const struct thread_work *work = &eu->threads[slot].work;

    if (work->item)
        work->item->is_running = false;
    gpu->array.threads[work->shader]--;
    work->job->threads--;
    eu->resident &= ~bit(slot);
    gpu->array.full &= ~bit(index);
    if (!eu->resident)
        gpu->array.loaded &= ~bit(index);
}

static void enqueue(struct message_queue *queue, struct eu_thread *thread)
{
    queue->threads[queue->tail++ % THREAD_SLOTS] = thread;
    thread->wake_at = NEVER;
    thread->progress = 0;
}

static void send_message(struct gpu *gpu, unsigned index, struct eu_thread *thread)
{
    struct eu_array *array = &gpu->array;
    uint32_t step = thread->step++, reads = cost(gpu, thread, COST_READS);

    if (step < reads + cost(gpu, thread, COST_SAMPLES)) {
        enqueue(step < reads ? &array->to_dataport : &array->to_sampler, thread);
    } else if (step < messages_before_result(gpu, thread)) {
        uint64_t *free_at = &array->math_free_at[index / EUS_IN_A_ROW];

        *free_at = max_u64(*free_at, gpu->now) + channels(thread);
        thread->wake_at = *free_at + gpu->settings.math_latency;
        thread->awaits_math = true;
    } else if (thread->work.shader == SHADER_PS && thread->work.job->draw.target.pixel) {
        enqueue(&array->to_dataport, thread);
    }
}

/* Sending the message is one more instruction. */
static void resume(struct gpu *gpu, struct eu *eu, unsigned slot)
{
    struct eu_thread *thread = &eu->threads[slot];
    uint64_t total = cost(gpu, thread, COST_INSTRUCTIONS);
    uint64_t parts = messages_before_result(gpu, thread) + 1;
    uint64_t instructions = total * (thread->step + 1) / parts - total * thread->step / parts + 1;

    thread->awaits_math = false;
    eu->running = thread;
    eu->last_slot = slot;
    eu->busy_until = gpu->now + instructions * channels(thread) / EU_LANES;
}

/* Returns whether the EU is left idle with a thread that waits for math. */
static bool choose_thread(struct gpu *gpu, unsigned index)
{
    struct eu *eu = &gpu->array.eus[index];
    uint64_t ready = 0;
    bool awaits_math = false;

    FOR_EACH_BIT (slot, eu->resident) {
        const struct eu_thread *thread = &eu->threads[slot];

        if (thread->wake_at > gpu->now || !has_arrived(gpu, thread->work.ticket))
            awaits_math |= thread->awaits_math;
        else if (thread->step > messages_before_result(gpu, thread))
            end_thread(gpu, index, (unsigned)slot);
        else
            ready |= bit(slot);
    }
    if (ready)
        resume(gpu, eu, next_in_turn(ready, eu->last_slot));
    return awaits_math && !ready;
}

static struct eu_thread *first_message(const struct message_queue *queue)
{
    return queue->head == queue->tail ? NULL : queue->threads[queue->head % THREAD_SLOTS];
}

static void finish_message(struct message_queue *queue, uint64_t wake_at)
{
    queue->threads[queue->head++ % THREAD_SLOTS]->wake_at = wake_at;
}

/*
 * A pixel takes the 2x2 texels at its own place on the screen, times the step. Each of a shader's
 * samples reads its own band of the texture.
 */
static void filter_subspan(struct gpu *gpu, struct eu_thread *thread, struct subspan subspan)
{
    const struct shaders *shaders = &gpu->batch->shaders;
    uint32_t width = gpu_field(shaders->texture, TEXTURE_WIDTH);
    uint32_t height = gpu_field(shaders->texture, TEXTURE_HEIGHT);
    uint32_t step = gpu_field(shaders->texture, TEXTURE_STEP);
    uint32_t sample = thread->step - 1 - cost(gpu, thread, COST_READS);
    uint32_t band = sample * height / cost(gpu, thread, COST_SAMPLES);
    uint32_t tiled_width = (width * TEXEL_BYTES + Y_TILE_WIDTH - 1) / Y_TILE_WIDTH * Y_TILE_WIDTH;
    struct surface texture = { shaders->texture_address, tiled_width, TEXEL_BYTES, TILING_Y };
    uint32_t xs[4], ys[4], last_line = UINT32_MAX;
    uint64_t lines_before = gpu->port.reads_sent;

    for (uint32_t i = 0; i < ARRAY_LEN(xs); i++) {
        xs[i] = ((subspan.x + i / 2) * step + i % 2) % width;
        ys[i] = ((subspan.y + i / 2) * step + i % 2 + band) % height;
    }
    for (unsigned i = 0; i < ARRAY_LEN(xs) * ARRAY_LEN(ys); i++) {
        uint32_t address = surface_pixel(&texture, xs[i / ARRAY_LEN(ys)], ys[i % ARRAY_LEN(ys)]);

        if (address / GPU_LINE != last_line)
            port_read(gpu, CACHE_SAMPLER, address, 1, &thread->work.ticket);
        last_line = address / GPU_LINE;
    }
    gpu->stats[STAT_gpu_texture_bytes] += (gpu->port.reads_sent - lines_before) * GPU_LINE;
}

/* A subspan a cycle. A thread that has no pixels samples at the texture's corner. */
static void run_sampler(struct gpu *gpu)
{
    struct message_queue *queue = &gpu->array.to_sampler;
    struct eu_thread *thread = first_message(queue);

    if (!thread)
        return;
    if (port_has_room(gpu)) {
        filter_subspan(gpu, thread, thread->work.subspans[thread->progress++]);
        gpu->stats[STAT_gpu_filtering]++;
        gpu->stats[STAT_gpu_texels] += thread->work.subspan_count ? SUBSPAN_TEXELS : VERTEX_TEXELS;
        if (thread->progress >= thread->work.subspan_count)
            finish_message(queue, gpu->now + gpu->settings.sampler_latency);
    }
    thread = first_message(queue);
    gpu->stats[STAT_gpu_masf_sampler_wait] +=
        thread && (!thread->progress || queue->tail - queue->head > 1);
}

static void write_subspan(struct gpu *gpu, struct thread_work *work, struct subspan subspan)
{
    const struct draw *draw = &work->job->draw;

    for (uint32_t row = 0; row < 2; row++) {
        uint32_t address = surface_pixel(&draw->target, subspan.x, subspan.y + row);

        if (draw->blends)
            port_read(gpu, CACHE_RENDER, address, 1, &work->ticket);
        port_write(gpu, address);
    }
    work->job->subspans++;
    gpu->stats[STAT_gpu_subspans]++;
}

/* A read, of the constant buffer by way of the sampler's cache, or a subspan's write a cycle. */
static void run_dataport(struct gpu *gpu)
{
    struct message_queue *queue = &gpu->array.to_dataport;
    struct eu_thread *thread = first_message(queue);
    struct thread_work *work;

    if (!thread || !port_has_room(gpu))
        return;
    work = &thread->work;
    if (thread->step <= cost(gpu, thread, COST_READS)) {
        port_read(gpu, CACHE_SAMPLER, work->job->draw.constants + (thread->step - 1) * READ_BYTES,
                  READ_BYTES, &work->ticket);
        gpu->stats[STAT_gpu_dataport_reads]++;
        finish_message(queue, gpu->now + gpu->settings.sampler_latency);
        return;
    }
    write_subspan(gpu, work, work->subspans[thread->progress++]);
    if (thread->progress == work->subspan_count)
        finish_message(queue, gpu->now);
}

void eus_step(struct gpu *gpu)
{
    struct eu_array *array = &gpu->array;
    uint64_t *stats = gpu->stats;
    bool stalled_for_math = false;

    if (!array->loaded)
        return;
    stats[STAT_gpu_masf_valid] +=
        first_message(&array->to_sampler) || first_message(&array->to_dataport);
    run_dataport(gpu);
    run_sampler(gpu);
    FOR_EACH_BIT (index, array->loaded) {
        struct eu *eu = &array->eus[index];

        if (eu->running && eu->busy_until <= gpu->now) {
            send_message(gpu, (unsigned)index, eu->running);
            eu->running = NULL;
        }
        if (!eu->running)
            stalled_for_math |= choose_thread(gpu, (unsigned)index);
        if (eu->running) {
            stats[STAT_gpu_eu_active]++;
            stats[STAT_gpu_ps_active] += eu->running->work.shader == SHADER_PS;
        } else {
            stats[STAT_gpu_eu_suspended] += eu->resident != 0;
        }
    }
    stats[STAT_gpu_eus_loaded] += array->loaded == low_bits((unsigned)gpu->settings.eus);
    stats[STAT_gpu_math_stalled] += stalled_for_math;
}
