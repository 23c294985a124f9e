#include "pmu/event_text.h"

#include "base/nearest.h"
#include "base/quantity.h"
#include "pmu/crayx2.h"
#include "pmu/ibs.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DEFAULT_IBS_PERIOD = 16384, SHORTEST_OP_PERIOD = 144 };

struct draft {
    const struct bank_set *banks;
    struct request request;
    struct ibs_request *ibs; /* instead, for an IBS event */
    const char *ibs_flag;
    const struct event *event; /* NULL unless it was given by its own name */
    bool has_event, has_mask, has_rings;
    bool perf_letters; /* in which e is not edge */
};

/* The selector fields that a term can set. */
static const struct {
    const char *names[3];
    unsigned lsb, width;
} fields[] = {
#define FIELD(name) SEL_##name##_LSB, SEL_##name##_WIDTH
    { { "u" }, FIELD(USR) },
    { { "k" }, FIELD(OS) },
    { { "e", "edge" }, FIELD(EDGE) },
    { { "i", "inv" }, FIELD(INV) },
    { { "c", "cmask" }, FIELD(CMASK) },
    { { "g" }, FIELD(GUEST_ONLY) },
    { { "h" }, FIELD(HOST_ONLY) },
    { { "skip_banks" }, FIELD(SKIP_BANKS) },
    { { "skip_cores" }, FIELD(SKIP_CORES) },
#undef FIELD
};

static bool is_one_of(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count && names[i]; i++)
        if (!strcasecmp(name, names[i]))
            return true;
    return false;
}

static const struct bank_type *find_bank(const struct bank_set *banks, const char *name)
{
    if (!strcasecmp(name, "cpu"))
        return own_bank(banks);
    for (const struct bank_type *const *type = banks->types; *type; type++)
        if (!strcasecmp(name, (*type)->name) ||
            is_one_of(name, (*type)->other_names, ARRAY_LEN((*type)->other_names)))
            return *type;
    return NULL;
}

static enum status refuse_bank(const struct bank_set *banks, const char *name, struct error *error)
{
    struct nearest nearest = { .wanted = name };

    for (const struct bank_type *const *type = banks->choices; *type; type++)
        if (!strcasecmp(name, (*type)->name))
            return bad_input(error, "this machine has no %s bank: pmu.bank=%s has one",
                             (*type)->name, (*type)->setting);
    for (const struct bank_type *const *type = banks->types; *type; type++)
        nearest_offer(&nearest, (*type)->name);
    return bad_input(error, "no bank '%s'; the nearest is '%s'", name, nearest.best);
}

static const struct event_mask *find_mask(const struct event *event, const char *name)
{
    for (const struct event_mask *mask = event ? event->masks : NULL; mask && mask->name; mask++)
        if (!strcasecmp(name, mask->name))
            return mask;
    return NULL;
}

static const struct event_mask *stand_ins(const struct bank_type *type)
{
    return bank_stand_in(type) ? bank_stand_in(type)->masks : NULL;
}

static bool take_generic(struct draft *draft, const struct bank_type *type, const char *name)
{
    const uint64_t selector = bank_generic_selector(type, name);

    if (!selector)
        return false;
    draft->request.selector = selector;
    draft->has_mask = draft->perf_letters = true;
    return true;
}

static bool take_from_bank(struct draft *draft, const struct bank_type *type, const char *name)
{
    if (take_generic(draft, type, name))
        return true;
    for (unsigned i = 0; i < type->named_count; i++) {
        const struct named_event *named = &type->named[i];

        if (!strcasecmp(name, named->name)) {
            draft->request.selector = selector_for(named->code, named->mask);
            draft->has_mask = named->mask != FULL_UMASK; /* all controllers is only a default */
            return true;
        }
    }
    for (const struct event *event = type->events; event < type->events + type->event_count;
         event++) {
        if (is_one_of(name, (const char *[]){ event->name, event->other_name }, 2)) {
            draft->request.selector = selector_for(event->code, 0);
            draft->event = event;
            return true;
        }
    }
    return false;
}

static unsigned largest_code(const struct bank_type *type)
{
    return type->has_short_codes ? LARGEST_P6_CODE : LARGEST_AMD_CODE;
}

/* As in perf, a raw value gives only the event, the mask, edge, inv and cmask. */
static bool take_raw(struct draft *draft, const struct bank_type *type, const char *name)
{
    uint64_t honoured =
        (type->modifiers & ~SEL_RINGS) | selector_for(largest_code(type), FULL_UMASK);
    char *rest;

    if (tolower((unsigned char)name[0]) != 'r' || !isxdigit((unsigned char)name[1]))
        return false;
    draft->request.selector = (strtoull(name + 1, &rest, 16) & honoured) | REG_MASK(SEL_EN);
    if (*rest)
        return false;
    draft->has_mask = draft->perf_letters = true;
    return true;
}

static enum status refuse_event(const struct bank_set *banks, const struct bank_type *only,
                                const char *name, struct error *error)
{
    struct nearest nearest = { .wanted = name };
    const char *bank = "";

    for (const struct bank_type *const *type = banks->choices; *type; type++)
        if ((*type)->setting && (!only || !strcmp(only->name, (*type)->name)) &&
            take_from_bank(&(struct draft){ .banks = banks }, *type, name))
            return bad_input(error, "this machine has no event '%s': pmu.bank=%s has it", name,
                             (*type)->setting);
    nearest_offer(&nearest, only ? only->events[0].name : "ibs_fetch");
    nearest_offer(&nearest, only ? only->events[0].name : "ibs_op");
    for (const struct bank_type *const *type = banks->types; *type; type++) {
        const char *before = nearest.best;

        for (unsigned i = 0; i < (*type)->event_count && (!only || only == *type); i++)
            nearest_offer(&nearest, (*type)->events[i].name);
        for (unsigned i = 0; i < (*type)->named_count && (!only || only == *type); i++)
            nearest_offer(&nearest, (*type)->named[i].name);
        for (unsigned i = 0; i < (*type)->generic_count && (!only || only == *type); i++)
            nearest_offer(&nearest, (*type)->generic[i].name);
        for (const struct event_mask *mask = stand_ins(*type); mask && mask->name; mask++)
            if (!only || only == *type)
                nearest_offer(&nearest, mask->name);
        if (nearest.best != before || only == *type)
            bank = (*type)->name;
    }
    return bad_input(error, "unknown event '%s'; the nearest is %s%s%s (see pmusim list events)",
                     name, bank, *bank ? "::" : "", nearest.best);
}

/* With no bank given, the first that has the name takes it. */
static enum status take_event(struct draft *draft, const char *name, struct error *error)
{
    const struct bank_set *banks = draft->banks;
    const struct bank_type *only = draft->request.type;

    for (const struct bank_type *const *type = banks->types; *type; type++) {
        if ((!only || only == *type) && !(*type)->wired &&
            (take_from_bank(draft, *type, name) || take_raw(draft, *type, name))) {
            draft->request.type = *type;
            draft->has_event = true;
            return STATUS_OK;
        }
    }
    return refuse_event(banks, only, name, error);
}

/* A dot ends an event's name, unless the machine's own bank has a name with that dot in it. */
static char *cut_name(const struct draft *draft, char **text)
{
    const struct bank_type *own = own_bank(draft->banks);
    size_t length = strcspn(*text, ":");

    for (const struct named_event *named = own->generic; named < own->generic + own->generic_count;
         named++)
        if (!strncasecmp(*text, named->name, length) && !named->name[length])
            return strsep(text, ":");
    return strsep(text, ":.");
}

static enum status parse_field(const char *name, const char *text, uint64_t most, uint64_t *value,
                               struct error *error)
{
    *value = 1;
    if (text && quantity_parse(QUANTITY_COUNT, text, value, error) != STATUS_OK)
        return error_locate(error, "%s", name);
    return *value <= most ? STATUS_OK : bad_input(error, "%s is at most %" PRIu64, name, most);
}

static enum status add_mask(struct draft *draft, uint64_t bits, struct error *error)
{
    if (draft->has_mask && draft->event && draft->event->exclusive_masks)
        return bad_input(error, "%s takes only one unit mask", draft->event->name);
    if (!draft->has_mask)
        draft->request.selector &= ~REG_MASK(SEL_UMASK);
    draft->request.selector |= REG_MAKE(SEL_UMASK, bits);
    draft->has_mask = true;
    return STATUS_OK;
}

static enum status refuse_term(const struct draft *draft, const char *cause, const char *name,
                               struct error *error)
{
    const struct event_mask *masks = draft->event ? draft->event->masks : NULL;

    (void)bad_input(error, "%s%s%s", cause, name, *name ? "'" : "");
    for (const struct event_mask *mask = masks; mask && mask->name; mask++)
        error_append(error, "%s%s", mask == masks ? "; its masks are " : ", ", mask->name);
    return STATUS_BAD_INPUT;
}

/* perf's event.mask, between slashes. */
static enum status take_dotted_event(struct draft *draft, char *rest, struct error *error)
{
    const struct event_mask *mask;

    TRY(take_event(draft, cut_name(draft, &rest), error));
    if (!rest)
        return STATUS_OK;
    mask = find_mask(draft->event, rest);
    return mask ? add_mask(draft, mask->bits, error)
                : refuse_term(draft, "unknown mask '", rest, error);
}

static enum status set_field(struct draft *draft, const char *name, const char *text,
                             struct error *error)
{
    for (size_t i = 0; i < ARRAY_LEN(fields); i++) {
        uint64_t mask = low_bits(fields[i].width) << fields[i].lsb, value;

        if (!is_one_of(name, fields[i].names, ARRAY_LEN(fields[i].names)))
            continue;
        if (!(draft->request.type->modifiers & mask))
            return bad_input(error, "the %s bank has no '%s'", draft->request.type->name, name);
        if (!text && fields[i].width > 1)
            return bad_input(error, "%s needs a value, as in %s=1", name, name);
        TRY(parse_field(name, text, low_bits(fields[i].width), &value, error));
        draft->request.selector = (draft->request.selector & ~mask) | value << fields[i].lsb;
        draft->has_rings |= (mask & (SEL_RINGS | REG_MASK(SEL_HOST_ONLY))) != 0;
        return STATUS_OK;
    }
    return refuse_term(draft, "unknown mask or modifier '", name, error);
}

static enum status take_letters(struct draft *draft, const char *letters, struct error *error)
{
    for (; *letters; letters++) {
        char letter[2] = { (char)tolower((unsigned char)*letters) };

        if (*letter == 'd' && !draft->ibs)
            draft->request.pinned = true;
        else if (strchr("uk", *letter) && !draft->ibs)
            TRY(set_field(draft, letter, NULL, error));
        else if (*letter == 'p')
            return bad_input(error, "p is not needed: a sample is precise unless pmu.skid is set");
        else
            return bad_input(error, "%s modifier '%c'%s", draft->ibs ? "IBS has no" : "unknown",
                             *letters, draft->ibs ? "" : ": perf's spelling takes u, k and D");
    }
    return STATUS_OK;
}

static enum status take_ibs_term(struct draft *draft, const char *name, const char *text,
                                 struct error *error)
{
    bool is_filter = !strcasecmp(name, "l3missonly");
    bool has_filter = own_bank(draft->banks)->ibs == IBS_ZEN4;
    uint64_t value;

    if (is_filter && !has_filter)
        return bad_input(error, "l3missonly came with Zen 4: it needs pmu.bank=zen4 or zen5");
    if (!is_filter && strcasecmp(name, draft->ibs_flag) != 0)
        return bad_input(error, "unknown term '%s': it takes period%s and %s", name,
                         has_filter ? ", l3missonly" : "", draft->ibs_flag);
    TRY(parse_field(name, text, 1, &value, error));
    *(is_filter ? &draft->ibs->l3_misses_only : &draft->ibs->flag) = value;
    return STATUS_OK;
}

static enum status take_term(struct draft *draft, char *name, bool in_slashes, struct error *error)
{
    const char *text = strchr(name, '=') ? strchr(name, '=') + 1 : NULL;
    struct request *request = &draft->request;
    const struct event_mask *mask = text ? NULL : find_mask(draft->event, name);
    uint64_t value;

    name[strcspn(name, "=")] = '\0';
    if (text && !strcasecmp(name, "period")) {
        TRY(parse_field(name, text, UINT64_MAX, &request->period, error));
        return request->period ? STATUS_OK : bad_input(error, "a period must be at least 1");
    }
    if (draft->ibs)
        return take_ibs_term(draft, name, text, error);
    if (text && !strcasecmp(name, "name")) {
        snprintf(request->name.text, sizeof request->name.text, "%s", text);
        return STATUS_OK;
    }
    if (text && !strcasecmp(name, "event") && !draft->has_event) {
        TRY(parse_field(name, text, largest_code(request->type), &value, error));
        request->selector |= selector_for((unsigned)value, 0);
        draft->has_event = true;
        return STATUS_OK;
    }
    if (in_slashes && !strcasecmp(name, "pc") && request->type &&
        request->type->has_pin) { /* perf's alone */
        TRY(parse_field(name, text, 1, &value, error));
        request->selector |= REG_MAKE(SEL_PC, value);
        return STATUS_OK;
    }
    if (mask)
        return add_mask(draft, mask->bits, error);
    if (text ? !strcasecmp(name, "umask") : isdigit((unsigned char)*name)) {
        TRY(parse_field("a unit mask", text ? text : name, FULL_UMASK, &value, error));
        return add_mask(draft, value, error);
    }
    if (!text && draft->event && draft->event->masks && !draft->event->exclusive_masks &&
        !strcasecmp(name, "ALL"))
        return add_mask(draft, default_mask(draft->event), error);
    if (!text && !draft->has_event && strcasecmp(name, "edge") != 0 &&
        strcasecmp(name, "inv") != 0) {
        value = request->selector;
        TRY(take_dotted_event(draft, name, error));
        request->selector |= value;
        return STATUS_OK;
    }
    if (!text && !in_slashes && (draft->perf_letters || !name[strspn(name, "ukdUKD")]))
        return take_letters(draft, name, error);
    return set_field(draft, name, text, error);
}

static enum status take_terms(struct draft *draft, char *terms, bool in_slashes,
                              struct error *error)
{
    for (char *term; (term = strsep(&terms, in_slashes ? "," : ":."));)
        if (*term)
            TRY(take_term(draft, term, in_slashes, error));
    return STATUS_OK;
}

/* All that comes before any slash: a bank alone, or an event with its libpfm modifiers. */
static enum status take_head(struct draft *draft, struct requests *requests, char *head,
                             bool has_slashes, struct error *error)
{
    char *colons = strstr(head, "::"), *name;

    if (colons) {
        *colons = '\0';
        draft->request.type = find_bank(draft->banks, head);
        if (!draft->request.type)
            return refuse_bank(draft->banks, head, error);
        head = colons + 2;
    } else if (has_slashes && find_bank(draft->banks, head)) {
        draft->request.type = find_bank(draft->banks, head);
        return draft->request.type->wired
                   ? bad_input(error, "perf has no spelling for it: write %s::EVENT", head)
                   : STATUS_OK;
    }
    name = cut_name(draft, &head);
    if (!strcasecmp(name, "ibs_fetch")) {
        draft->ibs = &requests->ibs_fetch;
        draft->ibs_flag = "rand_en";
    } else if (!strcasecmp(name, "ibs_op")) {
        draft->ibs = &requests->ibs_op;
        draft->ibs_flag = "cnt_ctl";
    } else {
        TRY(take_event(draft, name, error));
    }
    if (draft->ibs && draft->ibs->period)
        return bad_input(error, "a core has only one %s", name);
    if (draft->ibs == &requests->ibs_fetch) /* unlike perf, or samples fall in step with loops */
        draft->ibs->flag = true;
    return take_terms(draft, head, false, error);
}

static enum status finish_ibs(const struct draft *draft, bool is_fetch, struct error *error)
{
    uint64_t period = draft->request.period ? draft->request.period : DEFAULT_IBS_PERIOD;
    uint64_t least = is_fetch ? 16 : SHORTEST_OP_PERIOD;
    uint64_t most = bit(is_fetch ? IBS_FETCH_COUNTER_BITS : IBS_OP_COUNTER_BITS) - 16;

    if (period % 16 || period < least || period > most)
        return bad_input(error, "the period must be a multiple of 16 from %" PRIu64 " to %" PRIu64,
                         least, most);
    draft->ibs->period = period;
    return STATUS_OK;
}

static enum status finish_counter(struct draft *draft, struct error *error)
{
    struct request *request = &draft->request;
    const struct bank_type *type = request->type;

    if (!draft->has_event)
        return bad_input(error, "no event is named");
    if (draft->event && !draft->has_mask) {
        if (draft->event->mask_required)
            return refuse_term(draft, "it needs a unit mask", "", error);
        request->selector |= REG_MAKE(SEL_UMASK, default_mask(draft->event));
    }
    if (!draft->has_rings)
        request->selector |= type->modifiers & SEL_RINGS;
    if (type->longest_period) /* as Linux does, to keep a full-width count */
        request->selector |= REG_MASK(SEL_INT);
    if (!request_counters(type, request->selector))
        return bad_input(error, "no counter can count that: event 0 is for the fixed counters, "
                                "which have no c, e or i");
    if (request->period && type->first_metric &&
        request_counters(type, request->selector) >> type->first_metric)
        return bad_input(error, "a top-down metric only counts: it cannot take samples");
    if (request->period && !type->longest_period)
        return bad_input(error, "the %s bank only counts: it cannot take samples", type->name);
    if (request->period > type->longest_period)
        return bad_input(error, "the period is at most %" PRIu64, type->longest_period);
    return STATUS_OK;
}

/* The X2 has its own spelling. Returns what follows the bank's name, or NULL for another bank. */
static const char *crayx2_part(const struct bank_set *banks, const char *text)
{
    size_t length = strlen(CRAYX2_NAME "::");
    struct draft other = { .banks = banks };
    struct event_name name;
    struct error ignored;

    if (!strncasecmp(text, CRAYX2_NAME "::", length))
        return text + length;
    if (strstr(text, "::") || !crayx2_has_event(text))
        return NULL;
    snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(text, ":./"), text);
    return take_event(&other, name.text, &ignored) == STATUS_OK ? NULL : text;
}

enum status request_parse_event(struct requests *requests, const char *text, unsigned group,
                                struct error *error)
{
    struct draft draft = { .banks = requests->banks, .request.group = group };
    const char *colons = strstr(text, "::"), *crayx2 = crayx2_part(requests->banks, text);
    struct event_name copy;
    char *rest = copy.text, *head, *terms;

    if (snprintf(copy.text, sizeof copy.text, "%s", text) >= (int)sizeof copy.text)
        return bad_input(error, "an event is at most %zu characters", sizeof copy.text - 1);
    if (crayx2)
        return crayx2_parse_event(requests, crayx2, error);
    snprintf(draft.request.name.text, sizeof copy.text, "%s", colons ? colons + 2 : text);
    head = strsep(&rest, "/");
    terms = strsep(&rest, "/");
    if (terms && !rest)
        return bad_input(error, "the closing / is missing");
    TRY(take_head(&draft, requests, head, terms != NULL, error));
    if (terms) {
        TRY(take_terms(&draft, terms, true, error));
        TRY(take_letters(&draft, rest + (*rest == ':'), error));
    }
    if (draft.ibs)
        return finish_ibs(&draft, draft.ibs == &requests->ibs_fetch, error);
    TRY(finish_counter(&draft, error));
    if (requests->scheduled_count++ == MAX_SCHEDULED_REQUESTS)
        return bad_input(error, "more than %d events", MAX_SCHEDULED_REQUESTS);
    requests->counters[requests->count++] = draft.request;
    return STATUS_OK;
}
