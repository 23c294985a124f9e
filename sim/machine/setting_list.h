#include <stdint.h>
struct settings {
    uint64_t clock;
};
