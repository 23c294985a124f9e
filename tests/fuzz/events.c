/* The text of -e. Events that are accepted are then counted. */
#include "fuzz.h"
#include "pmu/request.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct requests requests;
    char *text = strndup((const char *)data, size);
    const char *const texts[] = { text };
    struct replay_options options = { .mode = size % 4 ? MODE_TIMED : MODE_FUNCTIONAL,
                                      .events = texts,
                                      .event_count = 1 };
    struct error error = { 0 };

    if (fuzz_accepted(requests_parse(&requests, texts, 1, &error), &error))
        fuzz_replay_sample(fuzz_machine(), options);
    free(text);
    return 0;
}
