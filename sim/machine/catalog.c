#include "machine/catalog.h"

#include "base/text.h"
#include "machine/machine.h"
#include "pmu/banks/banks.h"
#include "settings/presets.h"
#include "settings/setting_table.h"
#include "stats/gpu_stats.h"

#include <stdio.h>
#include <string.h>

struct walk {
    catalog_visitor *visit;
    void *context;
    char name[128], facts[1024], meaning[1024];
};

#define ADD(walk, part, ...) TEXT_APPEND((walk)->part, __VA_ARGS__)

static void emit(struct walk *walk)
{
    walk->visit(walk->context, &(struct catalog_entry){ walk->name, walk->facts, walk->meaning });
    *walk->name = *walk->facts = *walk->meaning = '\0';
}

static const char *fidelity_of(const struct event *event)
{
    static const char *const words[] = { [EXACT] = "exact",
                                         [MODELLED] = "modelled",
                                         [APPROXIMATE] = "approximate",
                                         [NOT_MODELLED] = "not modelled" };

    return words[event->fidelity];
}

static void list_event(struct walk *walk, const struct bank_type *type, const struct event *event)
{
    ADD(walk, name, "%s::%s", type->name, event->name);
    ADD(walk, facts, "event 0x%02x, %s", event->code, fidelity_of(event));
    if (type->wired)
        ADD(walk, facts, ", %s counter %u",
            type->home == HOME_CORE ? "processor"
            : type->home == HOME_L2 ? "cache"
                                    : "memory",
            lowest_bit(event->only_counters));
    else if (event->only_counters)
        ADD(walk, facts, ", counter %u only", lowest_bit(event->only_counters));
    ADD(walk, meaning, "%s.", event->meaning);
    if (type->chips)
        ADD(walk, meaning, " @0 to @%u picks a chip.", type->chips - 1);
    if (event->other_name)
        ADD(walk, meaning, " Also spelt %s.", event->other_name);
    if (event->signal)
        ADD(walk, meaning, " Counts %s.", event->signal);
    for (const struct event_mask *mask = event->masks; mask && mask->name; mask++)
        ADD(walk, meaning, "%s%s=0x%02x%s%s", mask == event->masks ? " Masks: " : ", ", mask->name,
            mask->bits, mask->signal || event->fidelity == NOT_MODELLED ? "" : " (not modelled)",
            mask[1].name ? "" : ".");
    emit(walk);
}

static void list_named(struct walk *walk, const struct bank_type *type,
                       const struct named_event *named)
{
    const struct event *event = bank_event(type, named->code);

    ADD(walk, name, "%s", named->name);
    ADD(walk, facts, "event 0x%02x, mask 0x%02x, %s", named->code, named->mask, fidelity_of(event));
    if (strcmp(named->name, event->name) != 0)
        ADD(walk, meaning, "%s::%s: ", type->name, event->name);
    ADD(walk, meaning, "%s.", named->meaning);
    emit(walk);
}

static bool has_generic(const struct bank_type *type, const char *name)
{
    for (unsigned i = 0; i < type->generic_count; i++)
        if (!strcmp(type->generic[i].name, name))
            return true;
    return false;
}

static bool stands_in_for(const struct bank_type *type, const char *name)
{
    const struct event *event = bank_stand_in(type);

    for (const struct event_mask *mask = event ? event->masks : NULL; mask && mask->name; mask++)
        if (!strcmp(mask->name, name))
            return true;
    return false;
}

/* Whether a generic name goes to a bank before `type`. */
static bool is_taken(const struct bank_set *banks, const struct bank_type *type, const char *name)
{
    for (const struct bank_type *const *earlier = banks->types; *earlier != type; earlier++)
        if (has_generic(*earlier, name) || stands_in_for(*earlier, name))
            return true;
    return false;
}

static void list_generic(struct walk *walk, const struct bank_set *banks,
                         const struct bank_type *type)
{
    const struct event *event = bank_stand_in(type);

    for (unsigned i = 0; i < type->generic_count; i++)
        if (!is_taken(banks, type, type->generic[i].name))
            list_named(walk, type, &type->generic[i]);
    for (const struct event_mask *mask = event ? event->masks : NULL; mask && mask->name; mask++) {
        if (has_generic(type, mask->name) || is_taken(banks, type, mask->name))
            continue;
        ADD(walk, name, "%s", mask->name);
        ADD(walk, facts, "event 0x%02x, mask 0x%02x, %s", event->code, mask->bits,
            mask->signal ? fidelity_of(event) : "not modelled");
        ADD(walk, meaning, "%s::%s: perf's generic event, under a code of ours.", type->name,
            event->name);
        if (mask->signal)
            ADD(walk, meaning, " Counts %s.", mask->signal);
        emit(walk);
    }
}

static bool is_named(const struct bank_type *type, const struct event *event)
{
    for (unsigned i = 0; i < type->named_count; i++)
        if (!strcmp(type->named[i].name, event->name))
            return true;
    return false;
}

/* An X2 event may fill all of a counter's slots. */
static bool is_repeat(const struct bank_type *type, unsigned index)
{
    return index && !strcmp(type->events[index].name, type->events[index - 1].name);
}

static void list_events(struct walk *walk, const struct settings *settings)
{
    const struct bank_set banks = banks_with_own((enum own_bank)settings->pmu.bank);
    static const struct catalog_entry ibs[] = {
        { "ibs_fetch/period=N,rand_en=1/", "MSR 0xc0011030, modelled",
          "Samples every so many fetches, into the table ibs_fetch." },
        { "ibs_op/period=N,cnt_ctl=1/", "MSR 0xc0011033, modelled",
          "Samples an op every so many cycles, or with cnt_ctl ops, into the table ibs_op." },
    };

    for (const struct bank_type *const *type = banks.types; *type; type++) {
        for (unsigned i = 0; i < (*type)->event_count; i++)
            if (!is_named(*type, &(*type)->events[i]) && !is_repeat(*type, i) &&
                &(*type)->events[i] != bank_stand_in(*type))
                list_event(walk, *type, &(*type)->events[i]);
        for (unsigned i = 0; i < (*type)->named_count; i++) {
            ADD(walk, name, "%s::", (*type)->name);
            ADD(walk, facts, "index %u, ", i + 1);
            list_named(walk, *type, &(*type)->named[i]);
        }
        list_generic(walk, &banks, *type);
    }
    for (size_t i = 0; i < ARRAY_LEN(ibs); i++)
        walk->visit(walk->context, &ibs[i]);
}

static void list_plugin_stats(struct walk *walk, const struct settings *settings)
{
    static const char *const owners[PLUGIN_LEVELS] = { "core", "core", "l2", "l3 or mem", "core" };

    for (struct candidate each = { 0 }; next_candidate(settings, &each);) {
        for (unsigned i = 0; i < each.policy->statistic_count; i++) {
            const struct pmusim_policy_statistic *stat = &each.policy->declared->statistics[i];

            ADD(walk, name, "%s", candidate_key(each, stat->name).text);
            ADD(walk, facts, "%s, in %s", owners[each.slot->level],
                stat->unit ? stat->unit : "events");
            if (stat->meaning)
                ADD(walk, meaning, "%s.", stat->meaning);
            emit(walk);
        }
    }
}

static void list_stats(struct walk *walk, const struct settings *settings)
{
    static const struct stat_set *const sets[] = { &core_stat_set,       &l2_stat_set,
                                                   &l3_stat_set,         &northbridge_stat_set,
                                                   &controller_stat_set, &gpu_stat_set,
                                                   &soc_stat_set };

    for (size_t i = 0; i < ARRAY_LEN(sets); i++) {
        for (const struct stat_info *stat = sets[i]->stats; stat < sets[i]->stats + sets[i]->count;
             stat++) {
            if (stat->needs & UNLISTED)
                continue;
            ADD(walk, name, "%s", stat->name);
            ADD(walk, facts, "%s, in %s%s", sets[i]->owner, stat->unit,
                stat->needs & TIMING ? ", timed modes only" : "");
            ADD(walk, meaning, "%s.", stat->meaning);
            emit(walk);
        }
    }
    list_plugin_stats(walk, settings);
}

static void list_plugin_settings(struct walk *walk, const struct settings *settings)
{
    for (struct plugin_setting each = { 0 }; next_plugin_setting(settings, &each);) {
        ADD(walk, name, "%s", plugin_setting_key(each).text);
        ADD(walk, facts, "%s; %s", plugin_setting_value(settings, each).text,
            plugin_setting_range(each.declared).text);
        if (each.declared->meaning)
            ADD(walk, meaning, "%s.", each.declared->meaning);
        emit(walk);
    }
}

static void add_policies(struct walk *walk, const struct settings *settings,
                         const struct policy_slot *slot)
{
    ADD(walk, facts, "%s", policy_names(settings, slot).text);
    for (struct candidate each = { 0 }; next_candidate(settings, &each);)
        if (each.slot == slot && each.policy->declared->meaning)
            ADD(walk, meaning, " %s: %s.", each.policy->declared->name,
                each.policy->declared->meaning);
}

static void list_settings(struct walk *walk, const struct settings *settings)
{
    for (size_t setting = 0; setting < SETTING_COUNT; setting++) {
        ADD(walk, name, "%s", setting_key(setting).text);
        ADD(walk, facts, "%s; %s", setting_value(settings, setting).text,
            setting_range(setting).text);
        ADD(walk, meaning, "%s.", setting_meaning(setting));
        if (policy_slot_of(setting))
            add_policies(walk, settings, policy_slot_of(setting));
        emit(walk);
    }
    list_plugin_settings(walk, settings);
}

static void list_machines(struct walk *walk)
{
    for (const struct preset *preset = presets; preset->name; preset++) {
        const char *title = preset->text + strspn(preset->text, "# ");

        ADD(walk, name, "%s", preset->name);
        ADD(walk, facts, "%s", strcmp(preset->name, DEFAULT_MACHINE) ? "preset" : "the default");
        ADD(walk, meaning, "%.*s.", (int)strcspn(title, "\n"), title);
        emit(walk);
    }
}

void catalog_walk(enum catalog catalog, const struct settings *settings, catalog_visitor *visit,
                  void *context)
{
    struct walk walk = { .visit = visit, .context = context };

    if (catalog == CATALOG_EVENTS)
        list_events(&walk, settings);
    else if (catalog == CATALOG_STATS)
        list_stats(&walk, settings);
    else if (catalog == CATALOG_SETTINGS)
        list_settings(&walk, settings);
    else
        list_machines(&walk);
}
