#include "trace/names.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct name {
    const char *text;
    size_t length;
    uint32_t number;
    char storage[];
};

static int compare(const void *left, const void *right)
{
    const struct name *a = left, *b = right;

    if (a->length != b->length)
        return a->length < b->length ? -1 : 1;
    return memcmp(a->text, b->text, a->length);
}

enum status names_add(struct names *names, const char *text, size_t length, uint32_t *number,
                      struct error *error)
{
    struct name wanted = { .text = text, .length = length }, *name;
    struct name **known = tfind(&wanted, &names->tree, compare);

    if (known) {
        *number = (*known)->number;
        return STATUS_OK;
    }
    if (length > MAX_NAME_LENGTH)
        return bad_input(error, "a name may be at most %d bytes long", MAX_NAME_LENGTH);
    if (names->count == MAX_NAMES)
        return bad_input(error, "a trace may have at most %d different names", MAX_NAMES);
    if (!names->by_number) /* pages that stay untouched cost nothing */
        names->by_number = calloc(MAX_NAMES, sizeof(struct name *));
    if (!names->by_number || !(name = calloc(1, sizeof *name + length + 1)))
        return out_of_memory(error);
    name->text = memcpy(name->storage, text, length);
    name->length = length;
    if (!tsearch(name, &names->tree, compare)) {
        free(name);
        return out_of_memory(error);
    }
    names->by_number[names->count++] = name;
    *number = name->number = names->count;
    return STATUS_OK;
}

const char *names_text(const struct names *names, uint32_t number)
{
    return number && number <= names->count ? names->by_number[number - 1]->text : NULL;
}

void names_free(struct names *names)
{
    tdestroy(names->tree, free);
    free(names->by_number);
}
