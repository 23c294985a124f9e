/*
 * The command streamer: Ironlake PRM volume 1 part 3. It parses a dword a cycle. Commands that
 * concern the display or interrupts pass without effect. The flush that the kernel puts after each
 * batch is part of MI_BATCH_BUFFER_END here.
 */
#include "gpu/parts.h"

#include <inttypes.h>
#include <string.h>

/* clang-format off */
#define MI_FIELDS(X)                                                                               \
    X(NOOP, ID, 0, 22) X(NOOP, SETS_ID, 22, 1) X(FLUSH, KEEPS_RENDER_CACHE, 2, 1)                  \
    X(FLUSH, RESETS_STATISTICS, 3, 1) X(STORE, GLOBAL, 22, 1) X(LOAD, BYTE_DISABLES, 8, 4)         \
    X(MI, ADDRESS, 2, 30)
/* clang-format on */

enum { MI_FIELDS(REG_DECLARE) };
enum { PREFETCH_BYTES = 512, NOPID = 0x2094, FIRST_STATISTIC = 0x2310, TIMESTAMP = 0x2358 };

static bool is_secure(const struct gpu *gpu)
{
    return !gpu->batch->exec.value;
}

/* NULL for TIMESTAMP and for what is not the render ring's. */
static void *find_register(struct streamer *streamer, uint32_t offset)
{
    if (offset - FIRST_STATISTIC < sizeof streamer->statistics)
        return (char *)streamer->statistics + (offset - FIRST_STATISTIC);
    if (offset - FIRST_REGISTER < REGISTER_BYTES && offset - TIMESTAMP >= sizeof(uint64_t))
        return &streamer->registers[(offset - FIRST_REGISTER) / DWORD];
    return NULL;
}

static void load_registers(struct streamer *streamer, const struct packet *packet)
{
    uint64_t enabled = ~REG_GET(packet->dwords[0], LOAD_BYTE_DISABLES) & low_bits(DWORD);

    for (const uint32_t *dw = packet->dwords + 1; dw < packet->dwords + packet->length; dw += 2) {
        uint8_t *bytes = find_register(streamer, dw[0] & REG_MASK(MI_ADDRESS));

        FOR_EACH_BIT (byte, bytes ? enabled : 0)
            bytes[byte] = (uint8_t)(dw[1] >> 8 * byte);
    }
}

static enum status store_register(struct gpu *gpu, const uint32_t *dw, struct error *error)
{
    uint32_t offset = dw[1] & REG_MASK(MI_ADDRESS), address = dw[2] & REG_MASK(MI_ADDRESS);
    const void *held = find_register(&gpu->streamer, offset);
    bool is_time = offset == TIMESTAMP + DWORD;
    uint32_t value = is_time ? gpu_timestamp(gpu) >> 32 : 0;

    TRY(port_store(gpu, address, held ? held : &value, DWORD, error));
    if (is_time && !gpu_has_time(gpu))
        space_mark_timeless(gpu->space, address);
    return STATUS_OK;
}

static enum status store_data(struct gpu *gpu, const struct packet *packet, struct error *error)
{
    uint32_t address = packet->dwords[2] & REG_MASK(MI_ADDRESS);
    uint32_t size = (packet->length - 3) * DWORD;

    if (address % size)
        return bad_input(error, "misaligned store: 0x%08" PRIx32 " is not a multiple of 8",
                         address);
    if (!is_secure(gpu) && REG_GET(packet->dwords[0], STORE_GLOBAL))
        return STATUS_OK;
    return port_store(gpu, address, packet->dwords + 3, size, error);
}

void streamer_start(struct gpu *gpu)
{
    struct streamer *streamer = &gpu->streamer;

    streamer->prefetched_to = streamer->address - streamer->address % GPU_LINE;
    port_invalidate(gpu, CACHE_COMMANDS);
    space_visit(gpu->space, streamer->address, gpu->finished + 1);
}

/* No command is conditional, so a chain that comes to a place twice would do so for ever. */
static enum status chain(struct gpu *gpu, uint32_t target, struct error *error)
{
    if (space_visit(gpu->space, target, gpu->finished + 1))
        return bad_input(error, "the chain loops: it has been to 0x%08" PRIx32 " before", target);
    gpu->streamer.address = target;
    streamer_start(gpu);
    return STATUS_OK;
}

static bool flush(struct gpu *gpu, bool render_cache)
{
    if (!jobs_are_done(gpu) || (render_cache && !port_flush(gpu)))
        return false;
    port_invalidate(gpu, CACHE_VERTICES);
    port_invalidate(gpu, CACHE_SAMPLER);
    return true;
}

/* Blits and draws share the render cache, which is flushed between the one kind and the other. */
static bool switch_engine(struct gpu *gpu, bool to_blitter)
{
    if (gpu->streamer.was_blitting != to_blitter && !flush(gpu, true))
        return false;
    gpu->streamer.was_blitting = to_blitter;
    return true;
}

static bool may_execute(struct gpu *gpu, const struct packet *packet)
{
    switch (packet->kind) {
    case PACKET_MI_FLUSH:
        return flush(gpu, !REG_GET(packet->dwords[0], FLUSH_KEEPS_RENDER_CACHE));
    case PACKET_MI_BATCH_BUFFER_END:
        return flush(gpu, true) && port_is_idle(gpu);
    case PACKET_MI_REPORT_PERF_COUNT:
    case PACKET_MI_STORE_REGISTER_MEM:
    case PACKET_MI_STORE_DATA_IMM:
        return !gpu->streamer.flushes_due && port_has_room(gpu);
    case PACKET_XY_COLOR_BLT:
    case PACKET_XY_SRC_COPY_BLT:
        return jobs_are_done(gpu) && switch_engine(gpu, true);
    case PACKET_3DPRIMITIVE:
        return jobs_have_room(gpu) && switch_engine(gpu, false);
    case PACKET_PIPE_CONTROL:
        return jobs_have_room(gpu);
    default:
        return !packet_is_non_pipelined(packet) || jobs_are_done(gpu);
    }
}

static enum status execute(struct gpu *gpu, const struct packet *packet, bool *done,
                           struct error *error)
{
    struct streamer *streamer = &gpu->streamer;
    const uint32_t *dw = packet->dwords;

    switch (packet->kind) {
    case PACKET_MI_NOOP:
        if (REG_GET(dw[0], NOOP_SETS_ID))
            streamer->registers[(NOPID - FIRST_REGISTER) / DWORD] = REG_GET(dw[0], NOOP_ID);
        return STATUS_OK;
    case PACKET_MI_FLUSH:
        if (REG_GET(dw[0], FLUSH_RESETS_STATISTICS))
            memset(streamer->statistics, 0, sizeof streamer->statistics);
        return STATUS_OK;
    case PACKET_MI_LOAD_REGISTER_IMM:
        if (is_secure(gpu))
            load_registers(streamer, packet);
        return STATUS_OK;
    case PACKET_MI_STORE_REGISTER_MEM:
        return is_secure(gpu) ? store_register(gpu, dw, error) : STATUS_OK;
    case PACKET_MI_STORE_DATA_IMM:
        return store_data(gpu, packet, error);
    case PACKET_MI_REPORT_PERF_COUNT:
        return report_counters(gpu, packet, error);
    case PACKET_MI_BATCH_BUFFER_START:
        return chain(gpu, packet_jump_target(packet), error);
    case PACKET_XY_COLOR_BLT:
    case PACKET_XY_SRC_COPY_BLT:
        return blit_step(gpu, packet, done, error);
    case PACKET_3DPRIMITIVE:
    case PACKET_PIPE_CONTROL:
        return jobs_add(gpu, packet, error);
    default:
        return state_apply(&streamer->state, packet, error);
    }
}

static void prefetch(struct gpu *gpu)
{
    struct streamer *streamer = &gpu->streamer;
    uint32_t line_start = streamer->address - streamer->address % GPU_LINE;
    uint64_t ticket = 0;

    if (streamer->prefetched_to - line_start < PREFETCH_BYTES && port_has_room(gpu)) {
        port_read(gpu, CACHE_COMMANDS, streamer->prefetched_to, 1, &ticket);
        streamer->prefetched_to += GPU_LINE;
    }
}

static enum status parse(struct gpu *gpu, struct error *error)
{
    struct streamer *streamer = &gpu->streamer;
    struct packet *packet = &streamer->packet;
    uint32_t size;
    uint64_t ticket = 0;

    TRY(packet_read(gpu->space, streamer->address, packet, error));
    size = packet->length * DWORD;
    if ((int32_t)(streamer->prefetched_to - packet->address) >= (int32_t)size)
        port_read(gpu, CACHE_COMMANDS, packet->address, size, &ticket);
    else
        ticket = UINT64_MAX;
    if (!has_arrived(gpu, ticket)) {
        gpu->stats[STAT_gpu_cs_starved]++;
        return STATUS_OK;
    }
    streamer->has_packet = true;
    streamer->address += size;
    streamer->busy_until = gpu->now + packet->length - 1;
    return STATUS_OK;
}

static enum status step(struct gpu *gpu, bool *ended, struct error *error)
{
    struct streamer *streamer = &gpu->streamer;
    const struct packet *packet = &streamer->packet;
    bool done;

    if (!streamer->has_packet || packet->kind != PACKET_MI_BATCH_BUFFER_END)
        prefetch(gpu);
    if (!streamer->has_packet)
        TRY(parse(gpu, error));
    if (!streamer->has_packet || gpu->now < streamer->busy_until)
        return STATUS_OK;
    done = may_execute(gpu, packet);
    if (done)
        TRY(execute(gpu, packet, &done, error));
    gpu->stats[done ? STAT_gpu_packets : STAT_gpu_cs_stalled]++;
    streamer->has_packet = !done;
    *ended = done && packet->kind == PACKET_MI_BATCH_BUFFER_END;
    return STATUS_OK;
}

bool streamer_step(struct gpu *gpu)
{
    const struct packet *packet = &gpu->streamer.packet;
    struct error error;
    bool ended = false;

    if (step(gpu, &ended, &error) != STATUS_OK)
        gpu_fail(gpu, packet->address, packet->dwords[0], &error);
    return ended;
}
