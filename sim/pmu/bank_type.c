#include "pmu/bank_type.h"

#include "base/text.h"

#include <string.h>
#include <strings.h>

int msr_index(const struct msr_range *range, uint64_t msr)
{
    uint64_t offset = msr - range->first;

    if (range->list) {
        for (uint32_t i = 0; i < range->count; i++)
            if (range->list[i] == msr)
                return (int)i;
        return -1;
    }
    return offset % range->stride == 0 && offset / range->stride < range->count
               ? (int)(offset / range->stride)
               : -1;
}

int msr_chip(const struct bank_type *type, uint64_t msr)
{
    struct msr_range all = type->counters;
    int index;

    all.count *= type->chips ? type->chips : 1;
    index = msr_index(&all, msr);
    return index < 0 ? -1 : index / (int)type->counters.count;
}

const struct bank_type *bank_type_with_msr(const struct bank_set *banks, uint64_t msr)
{
    for (const struct bank_type *const *type = banks->types; *type; type++)
        if (msr_index(&(*type)->controls, msr) >= 0 || msr_chip(*type, msr) >= 0)
            return *type;
    return NULL;
}

int bank_rdpmc_counter(const struct bank_type *type, uint64_t number)
{
    if (type->counter_at)
        return type->counter_at(number);
    number -= type->first_rdpmc;
    return !type->wired && number < type->counters.count ? (int)number : -1;
}

const struct event *bank_event(const struct bank_type *type, unsigned code)
{
    for (unsigned i = 0; i < type->event_count; i++)
        if (type->events[i].code == code)
            return &type->events[i];
    return NULL;
}

const struct event *bank_stand_in(const struct bank_type *type)
{
    for (unsigned i = 0; i < type->event_count; i++)
        if (!strcmp(type->events[i].name, STAND_IN_NAME))
            return &type->events[i];
    return NULL;
}

uint64_t bank_generic_selector(const struct bank_type *type, const char *name)
{
    const struct event *stand_in = bank_stand_in(type);

    for (unsigned i = 0; i < type->generic_count; i++)
        if (!strcasecmp(name, type->generic[i].name))
            return selector_for(type->generic[i].code, type->generic[i].mask);
    for (const struct event_mask *mask = stand_in ? stand_in->masks : NULL; mask && mask->name;
         mask++)
        if (!strcasecmp(name, mask->name))
            return selector_for(stand_in->code, mask->bits);
    return 0;
}

uint8_t default_mask(const struct event *event)
{
    uint8_t all = event->default_mask;

    for (const struct event_mask *mask = event->masks; mask && mask->name; mask++) {
        all |= mask->bits;
        if (event->exclusive_masks)
            break;
    }
    return all;
}

bool mask_is_selected(const struct event *event, const struct event_mask *mask, unsigned bits)
{
    return event->exclusive_masks ? bits == mask->bits : (bits & mask->bits) == mask->bits;
}

void bank_configuration(const struct bank_type *type, const uint32_t indexes[CONFIGURED_COUNTERS],
                        uint64_t selectors[CONFIGURED_COUNTERS])
{
    for (unsigned i = 0; i < CONFIGURED_COUNTERS; i++) {
        selectors[i] = 0;
        if (indexes[i]) {
            const struct named_event *named = &type->named[indexes[i] - 1];

            selectors[i] = selector_for(named->code, named->mask) | (type->modifiers & SEL_RINGS);
        }
    }
    if (type->adjust_configuration)
        type->adjust_configuration(selectors);
}

static void add_perfs_mask(struct event_name *name, const struct event_mask *mask, unsigned bits)
{
    while (mask->name && mask->bits != bits)
        mask++;
    if (mask->name)
        TEXT_APPEND(name->text, ".%s", mask->name);
    else
        TEXT_APPEND(name->text, ":0x%x", bits);
}

static void add_event(struct event_name *name, const struct bank_type *type, unsigned code,
                      unsigned bits)
{
    const struct event *event = bank_event(type, code);

    for (unsigned i = 0; i < type->named_count; i++) {
        if (type->named[i].code == code && type->named[i].mask == bits) {
            TEXT_APPEND(name->text, "%s", type->named[i].name);
            return;
        }
    }
    if (!event) {
        TEXT_APPEND(name->text, "r%llx",
                    (unsigned long long)(selector_for(code, bits) & ~REG_MASK(SEL_EN)));
        return;
    }
    TEXT_APPEND(name->text, "%s", event->name);
    if (event->masks && type->has_perfs_names) {
        add_perfs_mask(name, event->masks, bits);
        return;
    }
    if (!event->masks && bits)
        TEXT_APPEND(name->text, ":0x%x", bits);
    for (const struct event_mask *mask = event->masks; mask && mask->name; mask++)
        if (mask_is_selected(event, mask, bits))
            TEXT_APPEND(name->text, ":%s", mask->name);
}

struct event_name selection_name(const struct bank_type *type, const struct selection *selection)
{
    struct event_name name = { "" };

    add_event(&name, type, selection->code, selection->mask);
    if (selection->rings != ALL_RINGS)
        TEXT_APPEND(name.text, "%s%s", selection->rings & RING_3 ? ":u" : "",
                    selection->rings & RING_0 || !(selection->rings & RING_3) ? ":k" : "");
    if (selection->threshold)
        TEXT_APPEND(name.text, ":c=%u%s", selection->threshold, selection->invert ? ":i=1" : "");
    if (selection->edge)
        TEXT_APPEND(name.text, ":e=1");
    if (REG_GET(selection->selector, SEL_SKIP_BANKS))
        TEXT_APPEND(name.text, ":skip_banks=%u",
                    (unsigned)REG_GET(selection->selector, SEL_SKIP_BANKS));
    if (REG_GET(selection->selector, SEL_SKIP_CORES))
        TEXT_APPEND(name.text, ":skip_cores=%u",
                    (unsigned)REG_GET(selection->selector, SEL_SKIP_CORES));
    return name;
}
