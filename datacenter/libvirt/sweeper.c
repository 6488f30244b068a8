#include "datacenter/libvirt/sweeper.h"

#include "datacenter/libvirt/domain.h"
#include "datacenter/libvirt/storage.h"

typedef struct {
    char name[DOMAIN_NAME_SIZE];
    bool with_overlay;
} Stray;

typedef struct {
    Work work;
    const char *installation;
    Hypervisor *hypervisor;
    GAsyncQueue *strays;
} Broom;

struct Sweeper {
    Workers *workers;
    Broom *brooms; /* by host */
    guint count;
};

/* The overlay goes first, since only the domain leads to it. */
static void sweep_domain(const Broom *broom, virConnect *connection, const Stray *stray)
{
    g_autoptr(virDomain) domain = virDomainLookupByName(connection, stray->name);
    DomainIdentity identity;
    if (!domain || !domain_identify(domain, broom->installation, &identity)) {
        return;
    }
    Storage storage = {broom->hypervisor, connection, broom->installation, NULL};
    const char *host = hypervisor_name(broom->hypervisor);
    g_autoptr(GError) error = NULL;
    if ((!stray->with_overlay || storage_remove_overlay(&storage, identity.name, &error)) &&
        domain_remove(connection, &identity, &error)) {
        g_message("host %s: %s belonged to no open attempt, and is removed", host, stray->name);
    } else {
        g_warning("host %s: the stray %s stays for now: %s", host, stray->name, error->message);
    }
}

static GTimeSpan sweep_next(void *context)
{
    const Broom *broom = context;
    g_autofree Stray *stray = g_async_queue_try_pop(broom->strays);
    g_autoptr(virConnect) connection = hypervisor_connection(broom->hypervisor);
    if (stray && connection) {
        sweep_domain(broom, connection, stray);
    }
    return stray ? 0 : WORK_SLEEP;
}

Sweeper *sweeper_new(const char *installation, const GPtrArray *hypervisors, Workers *workers)
{
    Sweeper *sweeper = g_new(Sweeper, 1);
    *sweeper = (Sweeper){workers, g_new0(Broom, hypervisors->len), hypervisors->len};
    for (guint i = 0; i < hypervisors->len; i++) {
        Hypervisor *hypervisor = hypervisors->pdata[i];
        Broom *broom = &sweeper->brooms[i];
        if (hypervisor) {
            *broom = (Broom){
                {.lane = hypervisor_lane(hypervisor), .step = sweep_next, .context = broom},
                installation,
                hypervisor,
                g_async_queue_new_full(g_free),
            };
        }
    }
    return sweeper;
}

void sweeper_free(Sweeper *sweeper)
{
    if (sweeper) {
        for (guint i = 0; i < sweeper->count; i++) {
            g_clear_pointer(&sweeper->brooms[i].strays, g_async_queue_unref);
        }
        g_free(sweeper->brooms);
        g_free(sweeper);
    }
}

void sweeper_add(Sweeper *sweeper, int host, const char *domain, bool with_overlay)
{
    Broom *broom = &sweeper->brooms[host];
    Stray *stray = g_new(Stray, 1);
    g_strlcpy(stray->name, domain, sizeof stray->name);
    stray->with_overlay = with_overlay;
    g_async_queue_push(broom->strays, stray);
    workers_wake(sweeper->workers, &broom->work);
}
