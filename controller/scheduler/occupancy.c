#include "controller/scheduler/occupancy.h"

#define WORD_BITS 64

typedef struct {
    int cores;
    int busy_cores;
} HostUse;

struct Occupancy {
    const Fleet *fleet;
    HostUse *hosts;
    /* A bit per host that is up and has room, so that a pick skips 64 full hosts at a time. */
    uint64_t *partly_used;
    uint64_t *empty;
};

Occupancy *occupancy_new(const Fleet *fleet)
{
    Occupancy *occupancy = g_new(Occupancy, 1);
    int words = fleet->host_count / WORD_BITS + 1;
    *occupancy = (Occupancy){fleet, g_new0(HostUse, fleet->host_count), g_new0(uint64_t, words),
                             g_new0(uint64_t, words)};
    return occupancy;
}

void occupancy_free(Occupancy *occupancy)
{
    if (occupancy) {
        g_free(occupancy->hosts);
        g_free(occupancy->partly_used);
        g_free(occupancy->empty);
        g_free(occupancy);
    }
}

static void set_bit(uint64_t *bits, unsigned host, bool value)
{
    uint64_t *word = &bits[host / WORD_BITS];
    *word = (*word & ~(UINT64_C(1) << host % WORD_BITS)) | (uint64_t)value << host % WORD_BITS;
}

void occupancy_take(Occupancy *occupancy, int host, int cores)
{
    HostUse *use = &occupancy->hosts[host];
    use->busy_cores += cores;
    bool has_room = use->busy_cores < use->cores;
    set_bit(occupancy->empty, host, has_room && use->busy_cores == 0);
    set_bit(occupancy->partly_used, host, has_room && use->busy_cores > 0);
}

void occupancy_set_cores(Occupancy *occupancy, int host, int cores)
{
    occupancy->hosts[host].cores = cores;
    occupancy_take(occupancy, host, 0);
}

int occupancy_busy_cores(const Occupancy *occupancy, int host)
{
    return occupancy->hosts[host].busy_cores;
}

/* Returns the tasks that are left over. */
static int pick_among(const Occupancy *occupancy, const uint64_t *bits, const Pool *pool, int tasks,
                      GArray *shares)
{
    int end = pool->first_host + pool->host_count;
    for (int host = pool->first_host; tasks > 0 && host < end;) {
        uint64_t ahead = bits[host / WORD_BITS] >> host % WORD_BITS;
        if (!ahead) {
            host += WORD_BITS - host % WORD_BITS;
            continue;
        }
        host += __builtin_ctzll(ahead);
        if (host < end) {
            const HostUse *use = &occupancy->hosts[host];
            Share share = {host, MIN(tasks, use->cores - use->busy_cores)};
            g_array_append_val(shares, share);
            tasks -= share.tasks;
            host++;
        }
    }
    return tasks;
}

void occupancy_pick(const Occupancy *occupancy, int pool, int tasks, GArray *shares)
{
    const Pool *hosts = &occupancy->fleet->pools[pool];
    tasks = pick_among(occupancy, occupancy->partly_used, hosts, tasks, shares);
    tasks = pick_among(occupancy, occupancy->empty, hosts, tasks, shares);
    g_assert(tasks == 0);
}
