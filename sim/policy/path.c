#include "policy/path.h"

/* They are found with integers, so that every host has the same. */
void windows_init(struct windows *windows, int count, uint64_t shortest, uint64_t longest)
{
    enum { UNIT = 1 << 12 };
    uint64_t ratio = UNIT, length;

    for (;; ratio += UNIT / 256) {
        length = shortest * UNIT;
        for (int i = 1; i < count; i++)
            length = length * ratio / UNIT;
        if (count == 1 || length >= longest * UNIT)
            break;
    }
    length = shortest * UNIT;
    for (int i = count - 1; i >= 0; i--, length = length * ratio / UNIT) {
        uint64_t branches = i ? min_u64((length + UNIT / 2) / UNIT, longest) : longest;
        uint32_t tag = 1, place = 1;

        for (uint64_t power = 0; power < branches; power++) {
            tag *= TAG_MULTIPLIER;
            place *= PLACE_MULTIPLIER;
        }
        windows->starts[i] = -(int64_t)branches;
        windows->weights[i] = (struct path_hash){ (uint16_t)tag, (uint16_t)place };
    }
}
