#include "cache/ideal.h"

#include "base/random.h"

bool ideal_gives_line(const struct uplink *uplink, enum port port, const struct access *access,
                      uint64_t line, uint64_t fills)
{
    struct ideal_core *ideal = uplink->ideal;
    bool is_data = port == PORT_DATA;
    struct given_lines *given = is_data ? &ideal->data : &ideal->code;
    size_t place = hash_to_bits(line, lowest_bit(GIVEN_LINES));

    if (given->lines[place].line != line || given->lines[place].until <= fills + given->count) {
        if (!is_ideal(uplink, is_data ? IDEAL_memory : IDEAL_fetch, access->pc,
                      virtual_address(&ideal->pages, access->address)))
            return false;
        given->count++;
    }
    given->lines[place].line = line;
    given->lines[place].until =
        fills + given->count + (is_data ? ideal->data_lines : ideal->code_lines);
    return true;
}
