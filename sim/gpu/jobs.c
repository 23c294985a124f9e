/* Draws and PIPE_CONTROLs (Ironlake PRM volume 2 part 1, 2.7.4) start and finish in order. */
#include "gpu/parts.h"

#include <string.h>

/* clang-format off */
#define CONTROL_FIELDS(X)                                                                          \
    X(CONTROL, TEXTURE_FLUSH, 10, 1) X(CONTROL, WRITE_FLUSH, 12, 1) X(CONTROL, DEPTH_STALL, 13, 1) \
    X(CONTROL, POST_SYNC, 14, 2) X(CONTROL1, ADDRESS, 3, 29)
/* clang-format on */

enum { CONTROL_FIELDS(REG_DECLARE) };
enum post_sync { WRITE_NOTHING, WRITE_IMMEDIATE, WRITE_DEPTH_COUNT, WRITE_TIMESTAMP };

bool jobs_have_room(const struct gpu *gpu)
{
    return gpu->jobs_started - gpu->jobs_retired < MAX_JOBS;
}

bool jobs_are_done(const struct gpu *gpu)
{
    return gpu->jobs_started == gpu->jobs_retired;
}

static bool holds_up_stores(const struct job *job)
{
    return !job->is_draw &&
           job->dwords[0] & (REG_MASK(CONTROL_WRITE_FLUSH) | REG_MASK(CONTROL_DEPTH_STALL));
}

enum status jobs_add(struct gpu *gpu, const struct packet *packet, struct error *error)
{
    struct job *job = &gpu->jobs[gpu->jobs_started % MAX_JOBS];

    *job = (struct job){ .address = packet->address,
                         .is_draw = packet->kind == PACKET_3DPRIMITIVE,
                         .started_at = gpu->unit.now };
    memcpy(job->dwords, packet->dwords, sizeof job->dwords);
    if (job->is_draw)
        TRY(state_make_draw(&gpu->streamer.state, gpu->space, &gpu->batch->shaders, packet,
                            &job->draw, error));
    gpu->stats[STAT_gpu_draws] += job->is_draw;
    gpu->streamer.flushes_due += holds_up_stores(job);
    gpu->jobs_started++;
    return STATUS_OK;
}

static enum status write_after_sync(struct gpu *gpu, const struct job *job, struct error *error)
{
    enum post_sync what = (enum post_sync)REG_GET(job->dwords[0], CONTROL_POST_SYNC);
    uint32_t address = job->dwords[1] & REG_MASK(CONTROL1_ADDRESS);
    uint64_t value = what == WRITE_TIMESTAMP     ? gpu_timestamp(gpu)
                     : what == WRITE_DEPTH_COUNT ? job->depth_count
                                                 : job->dwords[2] | (uint64_t)job->dwords[3] << 32;

    if (what == WRITE_NOTHING)
        return STATUS_OK;
    TRY(port_store(gpu, address, &value, sizeof value, error));
    if (what == WRITE_TIMESTAMP && !gpu_has_time(gpu))
        space_mark_timeless(gpu->space, address + DWORD);
    return STATUS_OK;
}

static bool finish_control(struct gpu *gpu, const struct job *job)
{
    uint32_t header = job->dwords[0];
    bool flushes = REG_GET(header, CONTROL_WRITE_FLUSH) && !REG_GET(header, CONTROL_DEPTH_STALL);
    struct error error;

    if (!port_has_room(gpu) || (flushes && !port_flush(gpu)))
        return false;
    if (REG_GET(header, CONTROL_TEXTURE_FLUSH))
        port_invalidate(gpu, CACHE_SAMPLER);
    if (write_after_sync(gpu, job, &error) != STATUS_OK)
        gpu_fail(gpu, job->address, header, &error);
    gpu->streamer.flushes_due -= holds_up_stores(job);
    return true;
}

void jobs_retire(struct gpu *gpu)
{
    const struct job *job = &gpu->jobs[gpu->jobs_retired % MAX_JOBS];

    if (jobs_are_done(gpu) || !job->rasterised || job->threads)
        return;
    if (job->is_draw)
        report_draw(gpu, job);
    else if (!finish_control(gpu, job))
        return;
    gpu->jobs_retired++;
}
