/* Makes the ops of a block's run from its template. */
#ifndef PMUSIM_FORMATS_NATIVE_PATCHING_H
#define PMUSIM_FORMATS_NATIVE_PATCHING_H

#include "formats/native/reader.h"

static inline void copy_block(const struct block_template *template, uint64_t flag, struct op *out)
{
    const struct op *from = template->ops, *end = from + template->op_count;
    uint64_t all_ones_if_flagged = -flag; /* the host could not predict a branch on it */
    struct op *to = out;

    do {
        memcpy(to, from, COPY_OPS * sizeof *to);
        to += COPY_OPS;
        from += COPY_OPS;
    } while (from < end);
    out[template->flagged_op].flags =
        template->ops[template->flagged_op].flags | (template->flags & all_ones_if_flagged);
}

static inline void patch_run(const struct block_template *template, const uint64_t *run,
                             struct op *out)
{
    copy_block(template, *run & RUN_TOKEN_FLAG, out);
    for (uint32_t i = 0; i < template->patch_count; i++) {
        const struct patch *patch = &block_patches(template)[i];
        uint64_t value = run[1 + patch->slot] + patch->offset;

        memcpy((uint8_t *)out + patch->place, &value, sizeof value);
    }
}

static inline void drop_instructions(struct stream *stream, uint64_t count)
{
    for (; stream->next < stream->end && (count || stream->next->flags & OP_NOT_FIRST);
         stream->next++)
        count -= !(stream->next->flags & OP_NOT_FIRST);
}

#endif
