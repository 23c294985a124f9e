/* A raw batch buffer, run on the GPU. Its state and vertices can lie in its own bytes. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct fuzz_file file;
    struct replay_options options = { .mode = size / 4 % 2 ? MODE_TIMED : MODE_FUNCTIONAL };

    fuzz_replay(fuzz_machine(), options, fuzz_write(&file, data, size), "batch");
    return 0;
}
