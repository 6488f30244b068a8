#include "datacenter/libvirt/sweeper.h"

#include <inttypes.h>

#include "datacenter/libvirt/domain.h"
#include "datacenter/libvirt/storage.h"

#define RETRY_DELAY G_TIME_SPAN_SECOND

typedef struct {
    Work work;
    Sweeper *sweeper;
    Hypervisor *hypervisor;
} Broom;

struct Sweeper {
    const char *installation;
    Workers *workers;
    GPtrArray *brooms;
    GMutex lock;          /* guards `attempts` */
    GHashTable *attempts; /* the set of their keys */
};

static char *attempt_key(int64_t job_id, int attempt)
{
    return g_strdup_printf("%" PRId64 "-%d", job_id, attempt);
}

static bool is_abandoned(Sweeper *sweeper, const DomainIdentity *identity)
{
    g_autofree char *key = attempt_key(identity->job_id, identity->attempt);
    LOCK_UNTIL_RETURN(&sweeper->lock);
    return g_hash_table_contains(sweeper->attempts, key);
}

/* The overlay goes first, since only the domain leads to it. */
static bool sweep_domain(const Broom *broom, virDomain *domain)
{
    const char *installation = broom->sweeper->installation;
    Storage storage = {broom->hypervisor, virDomainGetConnect(domain), installation, NULL};
    DomainIdentity identity;
    return !domain_identify(domain, installation, &identity) ||
           !is_abandoned(broom->sweeper, &identity) ||
           (storage_remove_overlay(&storage, identity.name, NULL) &&
            domain_remove(storage.connection, &identity, NULL));
}

static GTimeSpan sweep_host(void *context)
{
    const Broom *broom = context;
    g_autoptr(virConnect) connection = hypervisor_connection(broom->hypervisor);
    g_autofree virDomain **domains = NULL;
    int count = connection ? virConnectListAllDomains(connection, &domains, 0) : -1;
    bool is_clean = count >= 0;
    for (int i = 0; i < count; i++) {
        is_clean &= sweep_domain(broom, domains[i]);
        virDomainFree(domains[i]);
    }
    return is_clean ? WORK_SLEEP : RETRY_DELAY;
}

Sweeper *sweeper_new(const char *installation, const GPtrArray *hypervisors, Workers *workers)
{
    Sweeper *sweeper = g_new(Sweeper, 1);
    *sweeper = (Sweeper){
        .installation = installation,
        .workers = workers,
        .brooms = g_ptr_array_new_with_free_func(g_free),
        .attempts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    g_mutex_init(&sweeper->lock);
    for (guint i = 0; i < hypervisors->len; i++) {
        Hypervisor *hypervisor = hypervisors->pdata[i];
        if (hypervisor) {
            Broom *broom = g_new(Broom, 1);
            *broom = (Broom){
                {.lane = hypervisor_lane(hypervisor), .step = sweep_host, .context = broom},
                sweeper,
                hypervisor,
            };
            g_ptr_array_add(sweeper->brooms, broom);
        }
    }
    return sweeper;
}

void sweeper_free(Sweeper *sweeper)
{
    if (sweeper) {
        g_ptr_array_unref(sweeper->brooms);
        g_hash_table_unref(sweeper->attempts);
        g_mutex_clear(&sweeper->lock);
        g_free(sweeper);
    }
}

void sweeper_add(Sweeper *sweeper, int64_t job_id, int attempt)
{
    LOCK_UNTIL_RETURN(&sweeper->lock);
    g_hash_table_add(sweeper->attempts, attempt_key(job_id, attempt));
    for (guint i = 0; i < sweeper->brooms->len; i++) {
        workers_wake(sweeper->workers, &((Broom *)sweeper->brooms->pdata[i])->work);
    }
}
