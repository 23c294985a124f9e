/*
 * Layouts are those of the Ironlake PRM, volume 2 part 1, and Mesa's gen5.xml. Stencil, stipples,
 * HiZ, the URB's fences and thread limits are not modelled, nor is the traffic of reading state.
 */
#include "gpu/state.h"

#include <inttypes.h>
#include <string.h>

/* clang-format off */
#define STATE_FIELDS(X) /* VS6 is dword 6 of VS_STATE */                                          \
    X(BUFFER, PITCH, 0, 12) X(BUFFER, IS_NULL, 13, 1) X(BUFFER, PER_INSTANCE, 26, 1)               \
    X(BUFFER, INDEX, 27, 5) X(INDICES, FORMAT, 8, 2) X(INDICES, CUT, 10, 1)                        \
    X(ELEMENT, OFFSET, 0, 11) X(ELEMENT, FORMAT, 16, 9) X(ELEMENT, VALID, 26, 1)                   \
    X(ELEMENT, BUFFER, 27, 5) X(ELEMENT1, CONTROL_0, 28, 3)                                        \
    X(BASE, MODIFY, 0, 1) X(BASE, ADDRESS, 12, 20) X(POINTER, ENABLE, 0, 1)                        \
    X(POINTER, OFFSET, 5, 27) X(CONSTANTS, ADDRESS, 6, 26) X(VF, STATISTICS, 0, 1)                 \
    X(DEPTH1, PITCH, 0, 17) X(DEPTH1, FORMAT, 18, 3) X(DEPTH1, TILED, 27, 1) X(DEPTH1, TYPE, 29, 3) \
    X(UNIT4, STATISTICS, 10, 1) X(VS6, ENABLE, 0, 1) X(VS6, NO_CACHE, 1, 1) X(CLIP5, MODE, 13, 3)  \
    X(SF5, ANTICLOCKWISE, 0, 1) X(SF5, TRANSFORM, 1, 1) X(SF6, SCISSOR, 17, 1) X(SF6, CULL, 29, 2) \
    X(WM4, STATISTICS, 0, 1) X(CC2, LOGIC_OP, 0, 1) X(CC2, DEPTH_WRITE, 11, 1)                     \
    X(CC2, DEPTH_FUNCTION, 12, 3) X(CC2, DEPTH_TEST, 15, 1) X(CC3, BLEND, 12, 1)                   \
    X(SURFACE0, FORMAT, 18, 9) X(SURFACE0, TYPE, 29, 3) X(SURFACE3, Y_MAJOR, 0, 1)                 \
    X(SURFACE3, TILED, 1, 1) X(SURFACE3, PITCH, 3, 17) X(POINT, COLUMN, 0, 16) X(POINT, ROW, 16, 16)
/* clang-format on */

enum { STATE_FIELDS(REG_DECLARE) };

enum { STORE_SOURCE = 1, SURFACE_NULL = 7, INDEX_FORMATS = 3, WM_BINDING_TABLE = 5 };
enum { CLIP_ALL = 1, CLIP_NON_REJECTED, CLIP_REJECT_ALL };
enum { XYZW_FLOAT = 0x000, XYZ_FLOAT = 0x040, XY_FLOAT = 0x085, XY_SSCALED = 0x0f6 };
enum { BLOCK_DWORDS = 8, VIEWPORT_SCISSOR = 6 };

/* For a draw whose render target has no SURFACE_STATE. */
static const struct surface assumed_target = { 0xe0000000, 8192 * 4, 4, TILING_X };

struct block {
    uint32_t dwords[BLOCK_DWORDS];
    bool is_written[BLOCK_DWORDS];
};

/* Formats are numbered in groups of one size, up to the compressed and packed ones. */
static uint8_t format_size(uint64_t format)
{
    static const uint8_t sizes[] = { 16, 12, 8, 4, 2, 1, 4, 4 };

    return sizes[format / 64];
}

static enum position_format position_format(uint64_t format)
{
    return format == XYZW_FLOAT || format == XYZ_FLOAT ? POSITION_XYZ
           : format == XY_FLOAT                        ? POSITION_XY
           : format == XY_SSCALED                      ? POSITION_XY_SHORT
                                                       : POSITION_UNKNOWN;
}

static void set_buffers(struct vertex_layout *layout, const struct packet *packet)
{
    for (const uint32_t *dw = packet->dwords + 1; dw < packet->dwords + packet->length; dw += 4)
        layout->buffers[REG_GET(dw[0], BUFFER_INDEX)] = (struct vertex_buffer){
            .start = dw[1],
            .last = dw[2],
            .pitch = REG_GET(dw[0], BUFFER_PITCH),
            .step_rate = dw[3],
            .per_instance = REG_GET(dw[0], BUFFER_PER_INSTANCE),
            .is_null = REG_GET(dw[0], BUFFER_IS_NULL),
        };
}

static void set_elements(struct vertex_layout *layout, const struct packet *packet)
{
    layout->element_count = 0;
    layout->position = POSITION_UNKNOWN;
    for (const uint32_t *dw = packet->dwords + 1; dw < packet->dwords + packet->length; dw += 2) {
        uint64_t format = REG_GET(dw[0], ELEMENT_FORMAT);

        if (!REG_GET(dw[0], ELEMENT_VALID) || REG_GET(dw[1], ELEMENT1_CONTROL_0) > STORE_SOURCE)
            continue;
        if (!layout->element_count)
            layout->position = position_format(format);
        layout->elements[layout->element_count++] =
            (struct vertex_element){ REG_GET(dw[0], ELEMENT_OFFSET), REG_GET(dw[0], ELEMENT_BUFFER),
                                     format_size(format) };
    }
}

static enum status set_indices(struct vertex_layout *layout, const uint32_t *dw,
                               struct error *error)
{
    if (REG_GET(dw[0], INDICES_FORMAT) >= INDEX_FORMATS)
        return bad_input(error, "index format 3 is reserved");
    layout->indices = (struct vertex_buffer){ .start = dw[1],
                                              .last = dw[2],
                                              .pitch = 1U << REG_GET(dw[0], INDICES_FORMAT) };
    layout->has_cut_index = REG_GET(dw[0], INDICES_CUT);
    return STATUS_OK;
}

static void set_base(uint32_t *base, uint32_t dword)
{
    if (REG_GET(dword, BASE_MODIFY))
        *base = dword & REG_MASK(BASE_ADDRESS);
}

enum status state_apply(struct render_state *state, const struct packet *packet,
                        struct error *error)
{
    const uint32_t *dw = packet->dwords;

    switch (packet->kind) {
    case PACKET_STATE_BASE_ADDRESS:
        set_base(&state->general_base, dw[1]);
        set_base(&state->surface_base, dw[2]);
        break;
    case PACKET_CONSTANT_BUFFER:
        state->constants = dw[1] & REG_MASK(CONSTANTS_ADDRESS);
        break;
    case PACKET_3DSTATE_VF_STATISTICS:
        state->counts_vertices = REG_GET(dw[0], VF_STATISTICS);
        break;
    case PACKET_3DSTATE_PIPELINED_POINTERS:
        memcpy(state->blocks, dw + 1, sizeof state->blocks);
        state->has_blocks = true;
        break;
    case PACKET_3DSTATE_BINDING_TABLE_POINTERS:
        state->binding_table = dw[WM_BINDING_TABLE];
        state->has_binding_table = true;
        break;
    case PACKET_3DSTATE_VERTEX_BUFFERS:
        set_buffers(&state->layout, packet);
        break;
    case PACKET_3DSTATE_VERTEX_ELEMENTS:
        set_elements(&state->layout, packet);
        break;
    case PACKET_3DSTATE_INDEX_BUFFER:
        return set_indices(&state->layout, dw, error);
    case PACKET_3DSTATE_DRAWING_RECTANGLE:
        memcpy(state->rectangle, dw + 1, sizeof state->rectangle);
        break;
    case PACKET_3DSTATE_DEPTH_BUFFER:
        memcpy(state->depth_buffer, dw + 1, sizeof state->depth_buffer);
        break;
    default:
        break;
    }
    return STATUS_OK;
}

static struct block read_block(const struct gpu_space *space, uint32_t base, uint32_t pointer)
{
    uint32_t address = base + (pointer & REG_MASK(POINTER_OFFSET));
    struct block block;

    space_read_bytes(space, address, block.dwords, sizeof block.dwords);
    for (uint32_t i = 0; i < BLOCK_DWORDS; i++)
        block.is_written[i] = space_is_written(space, address + i * DWORD);
    return block;
}

/* From two corners that are both inside. */
static struct box box_between(const uint32_t *corners)
{
    return (struct box){ (int32_t)REG_GET(corners[0], POINT_COLUMN),
                         (int32_t)REG_GET(corners[0], POINT_ROW),
                         (int32_t)REG_GET(corners[1], POINT_COLUMN) + 1,
                         (int32_t)REG_GET(corners[1], POINT_ROW) + 1 };
}

static void scissor(struct box *bounds, struct box box, int32_t x, int32_t y)
{
    bounds->left = bounds->left > box.left + x ? bounds->left : box.left + x;
    bounds->top = bounds->top > box.top + y ? bounds->top : box.top + y;
    bounds->right = bounds->right < box.right + x ? bounds->right : box.right + x;
    bounds->bottom = bounds->bottom < box.bottom + y ? bounds->bottom : box.bottom + y;
}

static void set_up_rasteriser(struct draw *draw, const struct render_state *state,
                              const struct gpu_space *space, const struct block *sf)
{
    struct block viewport = read_block(space, state->general_base, sf->dwords[5]);
    int16_t x = (int16_t)REG_GET(state->rectangle[2], POINT_COLUMN);
    int16_t y = (int16_t)REG_GET(state->rectangle[2], POINT_ROW);

    draw->scale[0] = draw->scale[1] = draw->scale[2] = 1;
    if (REG_GET(sf->dwords[5], SF5_TRANSFORM)) {
        memcpy(draw->scale, viewport.dwords, sizeof draw->scale);
        memcpy(draw->offset, viewport.dwords + ARRAY_LEN(draw->scale), sizeof draw->offset);
    }
    draw->offset[0] += (float)x;
    draw->offset[1] += (float)y;
    draw->bounds = box_between(state->rectangle);
    if (REG_GET(sf->dwords[6], SF6_SCISSOR))
        scissor(&draw->bounds, box_between(viewport.dwords + VIEWPORT_SCISSOR), x, y);
    /* Zero would cull every triangle of a batch that comes without its state. */
    draw->cull = sf->is_written[6] ? (enum cull_mode)REG_GET(sf->dwords[6], SF6_CULL) : CULL_NONE;
    draw->front_is_anticlockwise = REG_GET(sf->dwords[5], SF5_ANTICLOCKWISE);
}

/* Drivers put the render target first in the pixel shader's binding table. */
static struct surface find_target(const struct render_state *state, const struct gpu_space *space)
{
    struct block table = read_block(space, state->surface_base, state->binding_table);
    struct block surface = read_block(space, state->surface_base, table.dwords[0]);
    const uint32_t *dw = surface.dwords;

    if (!state->has_binding_table || !table.is_written[0] || !surface.is_written[0])
        return assumed_target;
    if (REG_GET(dw[0], SURFACE0_TYPE) == SURFACE_NULL)
        return (struct surface){ 0 };
    return (struct surface){ dw[1], REG_GET(dw[3], SURFACE3_PITCH) + 1,
                             format_size(REG_GET(dw[0], SURFACE0_FORMAT)),
                             !REG_GET(dw[3], SURFACE3_TILED)    ? TILING_NONE
                             : REG_GET(dw[3], SURFACE3_Y_MAJOR) ? TILING_Y
                                                                : TILING_X };
}

static void set_up_depth(struct draw *draw, const uint32_t *buffer, const struct block *cc)
{
    enum depth_format format = (enum depth_format)REG_GET(buffer[0], DEPTH1_FORMAT);

    if (!REG_GET(cc->dwords[2], CC2_DEPTH_TEST) || REG_GET(buffer[0], DEPTH1_TYPE) == SURFACE_NULL)
        return;
    draw->depth = (struct surface){ buffer[1], REG_GET(buffer[0], DEPTH1_PITCH) + 1,
                                    format == D32_FLOAT_S8 ? 8
                                    : format == D16        ? 2
                                                           : 4,
                                    REG_GET(buffer[0], DEPTH1_TILED) ? TILING_Y : TILING_NONE };
    draw->depth_format = format;
    draw->depth_test = (enum comparison)REG_GET(cc->dwords[2], CC2_DEPTH_FUNCTION);
    draw->writes_depth = REG_GET(cc->dwords[2], CC2_DEPTH_WRITE);
}

static unsigned enabled_statistics(const struct render_state *state, const struct block *blocks)
{
    uint64_t enabled = 0;

    if (state->counts_vertices)
        enabled |= bit(IA_VERTICES_COUNT) | bit(IA_PRIMITIVES_COUNT);
    if (REG_GET(blocks[BLOCK_VS].dwords[4], UNIT4_STATISTICS))
        enabled |= bit(VS_INVOCATION_COUNT);
    if (REG_GET(blocks[BLOCK_GS].dwords[4], UNIT4_STATISTICS))
        enabled |= bit(GS_INVOCATION_COUNT) | bit(GS_PRIMITIVES_COUNT);
    if (REG_GET(blocks[BLOCK_CLIP].dwords[4], UNIT4_STATISTICS))
        enabled |= bit(CL_INVOCATION_COUNT);
    if (REG_GET(blocks[BLOCK_SF].dwords[4], UNIT4_STATISTICS))
        enabled |= bit(CL_PRIMITIVES_COUNT);
    if (REG_GET(blocks[BLOCK_WM].dwords[4], WM4_STATISTICS))
        enabled |= bit(PS_INVOCATION_COUNT) | bit(PS_DEPTH_COUNT);
    return (unsigned)enabled;
}

static void set_up_geometry(struct draw *draw, const struct render_state *state,
                            const struct block *blocks, bool assumes_vs)
{
    bool has_vs = REG_GET(blocks[BLOCK_VS].dwords[6], VS6_ENABLE);
    uint64_t clip_mode = REG_GET(state->blocks[BLOCK_CLIP], POINTER_ENABLE)
                             ? REG_GET(blocks[BLOCK_CLIP].dwords[5], CLIP5_MODE)
                             : 0;

    if (has_vs) /* it would move the vertices */
        draw->layout.position = POSITION_UNKNOWN;
    draw->runs[SHADER_VS] = has_vs || assumes_vs;
    draw->runs[SHADER_GS] = REG_GET(state->blocks[BLOCK_GS], POINTER_ENABLE);
    draw->runs[SHADER_CLIP] = clip_mode == CLIP_ALL || clip_mode == CLIP_NON_REJECTED;
    draw->runs[SHADER_SF] = draw->runs[SHADER_PS] = true;
    draw->rejects_all = clip_mode == CLIP_REJECT_ALL;
    draw->caches_vertices = draw->indexed && !REG_GET(blocks[BLOCK_VS].dwords[6], VS6_NO_CACHE);
}

enum status state_make_draw(const struct render_state *state, const struct gpu_space *space,
                            const struct shaders *shaders, const struct packet *primitive,
                            struct draw *draw, struct error *error)
{
    const uint32_t *dw = primitive->dwords;
    struct block blocks[STATE_BLOCKS] = { 0 };
    const struct block *cc = &blocks[BLOCK_CC];

    *draw = (struct draw){
        .topology = topology_with_code(REG_GET(dw[0], PRIMITIVE_TOPOLOGY)),
        .indexed = REG_GET(dw[0], PRIMITIVE_INDEXED),
        .vertex_count = REG_GET(dw[0], PRIMITIVE_INDIRECT) ? space_read(space, dw[1]) : dw[1],
        .first_vertex = dw[2],
        .instance_count = dw[3] ? dw[3] : 1,
        .first_instance = dw[4],
        .base_vertex = dw[5],
        .layout = state->layout,
        .constants = state->constants,
        .target = find_target(state, space),
    };
    if (!draw->topology)
        return bad_input(error, "topology %" PRIu64 " is reserved",
                         REG_GET(dw[0], PRIMITIVE_TOPOLOGY));
    if (draw->indexed && !draw->layout.indices.pitch)
        return bad_input(error, "an indexed draw needs a 3DSTATE_INDEX_BUFFER before it");
    if ((uint64_t)draw->vertex_count * draw->instance_count > MAX_DRAW_VERTICES)
        return bad_input(error,
                         "%" PRIu32 " vertices times %" PRIu32
                         " instances is over the limit of %d for a draw",
                         draw->vertex_count, draw->instance_count, MAX_DRAW_VERTICES);
    /* Without pointers, whatever lies at address 0 would pass for every block. */
    for (unsigned i = 0; i < STATE_BLOCKS && state->has_blocks; i++)
        blocks[i] = read_block(space, state->general_base, state->blocks[i]);
    draw->statistics = enabled_statistics(state, blocks);
    draw->blends = REG_GET(cc->dwords[3], CC3_BLEND) || REG_GET(cc->dwords[2], CC2_LOGIC_OP);
    set_up_geometry(draw, state, blocks, shaders->has_vs && !blocks[BLOCK_VS].is_written[6]);
    set_up_rasteriser(draw, state, space, &blocks[BLOCK_SF]);
    set_up_depth(draw, state->depth_buffer, cc);
    return STATUS_OK;
}
