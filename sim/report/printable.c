#include "report/printable.h"

#include <stdbool.h>
#include <stdint.h>

/* Returns the length of the UTF-8 character at `bytes`, or 0 if there is none. */
static unsigned decode(const unsigned char *bytes, uint32_t *character)
{
    static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
    unsigned length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t code = bytes[0] & 0x7fU >> length;

    *character = bytes[0];
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return bytes[0] < 0x80;
    for (unsigned i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return 0;
    *character = code;
    return length;
}

void printable_write(FILE *out, const char *text, enum printable_style style)
{
    while (*text) {
        uint32_t character;
        unsigned length = decode((const unsigned char *)text, &character);
        bool control = character < 0x20 || (character >= 0x7f && character < 0xa0);

        if (length && (!control || (character == '\n' && style != PRINTABLE_LINE)))
            fwrite(text, 1, length, out);
        else
            fprintf(out, style == PRINTABLE_JSON ? "\\u%04x" : "\\x%02x", character);
        text += length ? length : 1;
    }
}
