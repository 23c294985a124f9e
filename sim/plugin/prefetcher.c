/* A plug-in as a cache's prefetcher. */
#include "plugin/instance.h"

struct open_port {
    struct pmusim_port port;
    const struct instance *instance;
    uint64_t address; /* of the access */
    prefetch_issuer *issue;
    void *cache;
};

/* A physical address says nothing of where the next page lies, and no process has another's. */
static bool prefetch(struct pmusim_port *port, uint64_t address)
{
    const struct open_port *open = CONTAINER_OF(port, struct open_port, port);
    const struct instance *instance = open->instance;
    uint64_t reach = instance->pages ? bit(ADDRESS_BITS) : instance->place.page_size;

    if ((address ^ open->address) >= reach)
        return false;
    if (instance->translates)
        address = physical_address(instance->pages, address);
    return open->issue(open->cache, address >> instance->line_shift);
}

static void observe(void *state, const struct prefetch_event *event, prefetch_issuer *issue,
                    void *cache)
{
    const struct instance *instance = state;
    uint64_t address =
        instance->translates ? virtual_address(instance->pages, event->address) : event->address;
    struct open_port open = { { prefetch }, instance, address, issue, cache };
    struct requester by = { event->pc, event->core, event->port, event->cause, event->kind };
    struct pmusim_access access = instance_access(instance, by, address, event->hit);

    access.prefetched = event->was_prefetched;
    instance->hooks.observe(instance->state, &access, &open.port);
}

static struct pmusim_line line_at(const struct instance *instance, uint64_t line, bool prefetched)
{
    uint64_t address = line << instance->line_shift;

    return (struct pmusim_line){ instance->pages ? virtual_address(instance->pages, address)
                                                 : address,
                                 instance_cycle(instance), prefetched };
}

static void arrived(void *state, uint64_t number, bool prefetched)
{
    const struct instance *instance = state;
    struct pmusim_line line = line_at(instance, number, prefetched);

    instance->hooks.arrived(instance->state, &line);
}

static void leaving(void *state, uint64_t number, bool prefetched)
{
    const struct instance *instance = state;
    struct pmusim_line line = line_at(instance, number, prefetched);

    instance->hooks.evicted(instance->state, &line);
}

void instance_prefetch_for(struct instance *instance, struct prefetch_policy *policy)
{
    *policy = (struct prefetch_policy){ .observe = observe,
                                        .state = instance,
                                        .arrived = instance->hooks.arrived ? arrived : NULL,
                                        .leaving = instance->hooks.evicted ? leaving : NULL };
}
