#include "pmu/signal.h"

#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void add_term(struct signal *signal, unsigned index, long weight)
{
    assert(signal->term_count < MAX_TERMS);
    signal->terms[signal->term_count].index = (uint16_t)index;
    signal->terms[signal->term_count++].weight = (int16_t)weight;
}

static bool add_from_group(struct signal *signal, const struct signal_group *group,
                           const char *name, size_t length, long weight, uint32_t slices)
{
    size_t prefix = strlen(group->prefix);

    if (strncmp(name, group->prefix, prefix) != 0)
        return false;
    for (unsigned stat = 0; stat < group->set->count; stat++) {
        const struct stat_info *info = &group->set->stats[stat];

        if (strncmp(info->name, name + prefix, length - prefix) != 0 || info->name[length - prefix])
            continue;
        signal->needs |= info->needs & ~(unsigned)(UNLISTED | (signal->term_count ? CODE_PART : 0));
        if (!(info->needs & CODE_PART))
            signal->needs &= ~(unsigned)CODE_PART;
        signal->outlasts_halt |= group->outlasts_halt;
        if (group->always_zero)
            return true;
        if (group->scale)
            weight *= group->scale;
        if (!group->slices)
            add_term(signal, group->first + stat, weight);
        for (unsigned slice = 0; slice < group->slices; slice++)
            if (slices >> slice & 1)
                add_term(signal, group->first + slice * group->set->count + stat, weight);
        return true;
    }
    return false;
}

void signal_add(struct signal *signal, const struct signal_map *map, const char *text,
                uint32_t slices)
{
    while (*text) {
        long weight = *text == '-' ? -1 : 1;
        bool found = false;
        size_t length;
        char *rest;

        text += strspn(text, "+- ");
        if (isdigit((unsigned char)*text)) {
            weight *= strtol(text, &rest, 10);
            text = rest + 1;
        }
        length = strcspn(text, " ");
        for (unsigned i = 0; i < map->count && !found; i++)
            found = add_from_group(signal, &map->groups[i], text, length, weight, slices);
        assert(found);
        text += length + strspn(text + length, " ");
    }
}
