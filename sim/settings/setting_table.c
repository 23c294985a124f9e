#include "settings/setting_table.h"

#include "base/bits.h"
#include "base/nearest.h"
#include "base/quantity.h"
#include "base/text.h"
#include "settings/forms_choice.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

struct field {
    const char *name, *meaning;
    unsigned needs;    /* follows `meaning`, as in a row */
    const char *words; /* separated by spaces. The value is an index, or for a set a mask */
    uint64_t least, most;
    enum quantity quantity;
    bool power_of_two, is_set, names_forms;
};

#define RANGE(kind, low, high) .quantity = QUANTITY_##kind, .least = (low), .most = (high)
#define COUNT(low, high) RANGE(COUNT, low, high)
#define COUNT_POWER(low, high) RANGE(COUNT, low, high), .power_of_two = true
#define BYTES(low, high) RANGE(BYTES, low, high)
#define BYTES_POWER(low, high) RANGE(BYTES, low, high), .power_of_two = true
#define FREQUENCY(low, high) RANGE(FREQUENCY, low, high)
#define TIME(low, high) RANGE(TIME, low, high)
#define BANDWIDTH(low, high) RANGE(BANDWIDTH, low, high)
#define CHOICE(list) .words = list
#define SWITCH_WORDS "off on"
#define SWITCH CHOICE(SWITCH_WORDS)
#define SET(list) .words = list, .is_set = true
#define FORMS .names_forms = true

#define X(field_name, type, ...) { type, .name = #field_name, .meaning = __VA_ARGS__ },
static const struct field machine_fields[] = { MACHINE_SETTINGS(X) },
                          core_fields[] = { CORE_SETTINGS(X) },
                          fetch_fields[] = { FETCH_SETTINGS(X) },
                          branch_fields[] = { BRANCH_SETTINGS(X) },
                          form_fields[] = { FORM_SETTINGS(X) }, op_fields[] = { OP_SETTINGS(X) },
                          cache_fields[] = { CACHE_SETTINGS(X) },
                          l1i_fields[] = { L1I_SETTINGS(X) }, l1d_fields[] = { L1D_SETTINGS(X) },
                          prefetch_fields[] = { PREFETCH_SETTINGS(X) },
                          l2_fields[] = { L2_SETTINGS(X) }, l3_fields[] = { L3_SETTINGS(X) },
                          tlb_fields[] = { TLB_SETTINGS(X) }, page_fields[] = { PAGE_SETTINGS(X) },
                          northbridge_fields[] = { NORTHBRIDGE_SETTINGS(X) },
                          memory_fields[] = { MEMORY_SETTINGS(X) },
                          scheduler_fields[] = { SCHEDULER_SETTINGS(X) },
                          kernel_fields[] = { KERNEL_SETTINGS(X) },
                          gpu_fields[] = { GPU_SETTINGS(X) },
                          profile_fields[] = { PROFILE_SETTINGS(X) },
                          pmu_fields[] = { PMU_SETTINGS(X) };
#undef X

/* In the order of struct settings, which starts with nothing but uint64_t: setting n is its nth
 * word. */
static const struct group {
    const char *prefix;
    const struct field *fields;
    size_t count;
    unsigned needs;
} groups[] = {
#define X(prefix, list, member, needs) { prefix, list##_fields, ARRAY_LEN(list##_fields), needs },
    SETTING_GROUPS(X)
#undef X
#define X(id, name, ...) \
    { "op." #name ".", op_fields, ARRAY_LEN(op_fields), IF_TIMED | IF_CLASS_RUNS },
        OP_CLASSES(X)
#undef X
};

static const struct field *field_of(size_t setting, const struct group **owner)
{
    const struct group *group = groups;

    assert(setting < SETTING_COUNT);
    for (; setting >= group->count; group++)
        setting -= group->count;
    if (owner)
        *owner = group;
    return &group->fields[setting];
}

struct setting_text setting_key(size_t setting)
{
    struct setting_text key;
    const struct group *group;
    const struct field *field = field_of(setting, &group);

    snprintf(key.text, sizeof key.text, "%s%s", group->prefix, field->name);
    return key;
}

const char *setting_meaning(size_t setting)
{
    return field_of(setting, NULL)->meaning;
}

unsigned setting_needs(size_t setting)
{
    const struct group *group;
    const struct field *field = field_of(setting, &group);

    return group->needs | field->needs;
}

uint64_t setting_number(const struct settings *settings, size_t setting)
{
    uint64_t value;

    memcpy(&value, (const char *)settings + setting * sizeof value, sizeof value);
    return value;
}

static const char *next_word(const char *word, const char *separators)
{
    word += strcspn(word, separators);
    return word + strspn(word, separators);
}

static struct setting_text join_words(const char *words, uint64_t chosen, const char *separator)
{
    struct setting_text out = { "none" };
    size_t used = 0;

    for (const char *word = words; *word; word = next_word(word, " "), chosen >>= 1)
        if (chosen & 1)
            used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%.*s",
                                     used ? separator : "", (int)strcspn(word, " "), word);
    return out;
}

/* A predictor may leave a part of its work to a built-in one, as in tage+gshare. */
static struct setting_text spell_policy(const struct settings *settings, size_t setting)
{
    uint64_t built_in = built_in_part(setting_number(settings, setting));
    struct setting_text out = { "" };

    if (built_in)
        TEXT_APPEND(out.text, "%s+",
                    join_words(field_of(setting, NULL)->words, bit(built_in), "").text);
    TEXT_APPEND(out.text, "%s", chosen_policy(settings, policy_slot_of(setting))->declared->name);
    return out;
}

bool setting_is_number(size_t setting)
{
    const struct field *field = field_of(setting, NULL);

    return field->words ? !strcmp(field->words, SWITCH_WORDS) : !field->names_forms;
}

struct setting_text setting_value(const struct settings *settings, size_t setting)
{
    const struct field *field = field_of(setting, NULL);
    struct setting_text out;
    uint64_t value = setting_number(settings, setting);

    if (field->names_forms)
        return settings->forms_name;
    if (policy_slot_of(setting) && is_plugin(value))
        return spell_policy(settings, setting);
    if (field->words)
        return join_words(field->words, field->is_set ? value : bit(value), "+");
    snprintf(out.text, sizeof out.text, "%s", quantity_format(field->quantity, value).text);
    return out;
}

static struct setting_text range_of(const struct field *field)
{
    struct setting_text out;

    if (field->names_forms)
        return forms_choices();
    if (field->words)
        return join_words(field->words, UINT64_MAX, field->is_set ? "+" : " or ");
    snprintf(out.text, sizeof out.text, "%s%s to %s",
             field->power_of_two ? "a power of two from " : "",
             quantity_format(field->quantity, field->least).text,
             quantity_format(field->quantity, field->most).text);
    return out;
}

struct setting_text setting_range(size_t setting)
{
    return range_of(field_of(setting, NULL));
}

static struct field plugin_field(const struct pmusim_policy_setting *setting)
{
    return (struct field){ COUNT(setting->least, setting->most),
                           .power_of_two = setting->power_of_two };
}

struct setting_text plugin_setting_range(const struct pmusim_policy_setting *setting)
{
    const struct field field = plugin_field(setting);

    return range_of(&field);
}

static bool find_word(const char *words, const char *text, size_t length, uint64_t *index)
{
    *index = 0;
    for (const char *word = words; *word; word = next_word(word, " "), ++*index)
        if (strcspn(word, " ") == length && !strncasecmp(word, text, length))
            return true;
    return false;
}

static bool parse_words(const struct field *field, const char *text, uint64_t *value)
{
    uint64_t index;

    if (!field->is_set)
        return find_word(field->words, text, strlen(text), value);
    *value = 0;
    if (!strcasecmp(text, "none"))
        return true;
    for (const char *word = text; *word; word = next_word(word, "+, ")) {
        if (!find_word(field->words, word, strcspn(word, "+, "), &index))
            return false;
        *value |= bit(index);
    }
    return *value != 0;
}

bool names_built_in_policy(const char *name)
{
    uint64_t index;

    for (size_t setting = 0; setting < SETTING_COUNT; setting++)
        if (policy_slot_of(setting) &&
            find_word(field_of(setting, NULL)->words, name, strlen(name), &index))
            return true;
    return false;
}

static enum status parse_value(const struct field *field, const char *text, uint64_t *value,
                               struct error *error)
{
    if (field->words) {
        if (parse_words(field, text, value))
            return STATUS_OK;
    } else {
        TRY(quantity_parse(field->quantity, text, value, error));
        if (*value >= field->least && *value <= field->most &&
            (!field->power_of_two || is_power_of_two(*value)))
            return STATUS_OK;
    }
    return bad_input(error, "'%s' is not allowed: use %s%s", text,
                     field->is_set ? "none, or some of " : "", range_of(field).text);
}

static enum status parse_policy(const struct settings *settings, size_t setting, const char *text,
                                uint64_t *value, struct error *error)
{
    const struct policy_slot *slot = policy_slot_of(setting);
    const struct field *field = field_of(setting, NULL);
    const char *plus = slot->kind == PMUSIM_PREDICTOR ? strchr(text, '+') : NULL;
    struct setting_text names = policy_names(settings, slot);
    uint64_t choice = policy_choice(settings, slot, plus ? plus + 1 : text), built_in = 0;

    if (choice && (!plus || find_word(field->words, text, (size_t)(plus - text), &built_in))) {
        *value = choice | built_in;
        return STATUS_OK;
    }
    if (parse_value(field, text, value, error) == STATUS_OK)
        return STATUS_OK;
    if (*names.text)
        error_append(error, ",%s", names.text);
    else
        error_append(error, ", or load a %s with --plugin", policy_kind_name(slot->kind));
    return error->status;
}

static void offer_key(struct nearest *nearest, struct setting_text *best, struct setting_text key)
{
    nearest_offer(nearest, key.text);
    if (nearest->best == key.text) {
        *best = key;
        nearest->best = best->text;
    }
}

/* `settings` may be NULL. */
static enum status refuse_key(const struct settings *settings, const char *key, struct error *error)
{
    struct nearest nearest = { .wanted = key };
    struct setting_text best;

    for (size_t setting = 0; setting < SETTING_COUNT; setting++)
        offer_key(&nearest, &best, setting_key(setting));
    for (struct plugin_setting each = { 0 }; settings && next_plugin_setting(settings, &each);)
        offer_key(&nearest, &best, plugin_setting_key(each));
    return bad_input(error, "unknown setting '%s'; the nearest is '%s' (see pmusim list settings)",
                     key, nearest.best);
}

static bool find_key(const char *key, size_t *setting)
{
    size_t first = 0;

    for (const struct group *group = groups; first < SETTING_COUNT; first += group++->count) {
        size_t length = strlen(group->prefix);

        if (strncasecmp(key, group->prefix, length) != 0)
            continue;
        for (size_t i = 0; i < group->count; i++) {
            if (!strcasecmp(key + length, group->fields[i].name)) {
                *setting = first + i;
                return true;
            }
        }
    }
    return false;
}

enum status setting_find(const char *key, size_t *setting, struct error *error)
{
    return find_key(key, setting) ? STATUS_OK : refuse_key(NULL, key, error);
}

enum status setting_get(const struct settings *settings, const char *key,
                        struct setting_text *proper_key, struct setting_text *value,
                        struct error *error)
{
    struct plugin_setting added;
    size_t setting;

    if (find_key(key, &setting)) {
        *proper_key = setting_key(setting);
        *value = setting_value(settings, setting);
    } else if (plugin_setting_find(settings, key, &added)) {
        *proper_key = plugin_setting_key(added);
        *value = plugin_setting_value(settings, added);
    } else {
        return refuse_key(settings, key, error);
    }
    return STATUS_OK;
}

static enum status set_for_plugin(struct settings *settings, const char *key, const char *text,
                                  struct error *error)
{
    struct plugin_setting setting;
    struct field field;
    uint64_t value;

    if (!plugin_setting_find(settings, key, &setting))
        return refuse_key(settings, key, error);
    field = plugin_field(setting.declared);
    if (parse_value(&field, text, &value, error) != STATUS_OK)
        return error_locate(error, "%s", key);
    plugin_setting_put(settings, setting, value);
    return STATUS_OK;
}

enum status setting_set(struct settings *settings, const char *key, const char *text,
                        struct error *error)
{
    const struct field *field;
    size_t setting = 0;
    uint64_t value;

    if (!find_key(key, &setting))
        return set_for_plugin(settings, key, text, error);
    field = field_of(setting, NULL);
    if ((field->names_forms        ? forms_choose(text, &settings->forms_name, &value, error)
         : policy_slot_of(setting) ? parse_policy(settings, setting, text, &value, error)
                                   : parse_value(field, text, &value, error)) != STATUS_OK)
        return error_locate(error, "%s", key);
    memcpy((char *)settings + setting * sizeof value, &value, sizeof value);
    return STATUS_OK;
}
