#include "trace/input.h"

#include "base/bits.h"
#include "trace/unpack.h"

#include <inttypes.h>
#include <string.h>

enum status input_open(struct input *input, const char *path, const volatile sig_atomic_t *stop,
                       struct error *error)
{
    size_t count;

    input->path = strcmp(path, "-") != 0 ? path : "standard input";
    input->next = input->end = input->window;
    if (source_open(&input->source, path, stop, error) ||
        source_read(&input->source, input->window, UNPACK_MAGIC_BYTES, UNPACK_MAGIC_BYTES, &count,
                    error) ||
        unpack_open(&input->source, input->window, count, &input->unpacker, error)) {
        input->failed = true;
        return error_locate(error, "%s", input->path);
    }
    if (!input->unpacker) {
        input->end += count;
        input->end_offset = count;
    }
    return STATUS_OK;
}

void input_close(struct input *input)
{
    unpack_close(input->unpacker);
    source_close(&input->source);
}

static enum status read_some(struct input *input, uint8_t *bytes, size_t room, size_t *count,
                             struct error *error)
{
    enum status status;

    if (!input->unpacker)
        status = source_read(&input->source, bytes, 1, room, count, error);
    else if (source_stopped(&input->source) || input->source.abandoned)
        status = failure(error, "interrupted"); /* one chunk can unpack to a great deal */
    else
        status = unpack_read(input->unpacker, bytes, room, count, error);
    if (status) {
        input->failed = true;
        return error_locate(error, "%s", input->path);
    }
    input->end_offset += *count;
    input->ended = !*count;
    return STATUS_OK;
}

enum status input_fill(struct input *input, size_t wanted, struct error *error)
{
    size_t held = input_available(input);

    if (held >= wanted || input->ended)
        return STATUS_OK;
    memmove(input->window, input->next, held);
    input->next = input->window;
    input->end = input->window + held;
    while (held < wanted && !input->ended) {
        size_t count = 0;

        TRY(read_some(input, input->window + held, INPUT_WINDOW_BYTES - held, &count, error));
        held += count;
        input->end += count;
    }
    return STATUS_OK;
}

enum status input_take(struct input *input, uint8_t *bytes, size_t room, size_t *count,
                       struct error *error)
{
    *count = min_u64(input_available(input), room);
    memcpy(bytes, input->next, *count);
    input->next += *count;
    while (*count < room && !input->ended) {
        size_t more = 0;

        TRY(read_some(input, bytes + *count, room - *count, &more, error));
        *count += more;
    }
    return STATUS_OK;
}

enum status input_locate(const struct input *input, uint64_t offset, struct error *error)
{
    return error_locate(error, "%s: offset %" PRIu64 "%s", input->path, offset,
                        input->unpacker ? " (decompressed)" : "");
}

double input_progress(const struct input *input)
{
    uint64_t size = input->source.size;
    uint64_t used = input->unpacker ? unpack_offset(input->unpacker) : input_offset(input);

    return size ? (double)min_u64(used, size) / (double)size : -1;
}

void input_find_root_cause(struct input *input, struct error *error)
{
    uint64_t limit = input_offset(input) + INPUT_ROOT_CAUSE_BYTES;
    struct error cause;

    /* A pipe might keep us waiting. */
    if (!input->unpacker || !input->source.is_file || error->status != STATUS_BAD_INPUT)
        return;
    while (!input->failed && !input->ended && input->end_offset < limit) {
        input->next = input->end;
        if (input_fill(input, 1, &cause) == STATUS_BAD_INPUT)
            *error = cause;
    }
}
