#include "datacenter/agent/leases.h"

#include <math.h>

#include "datacenter/agent/layout.h"

#define BUSY_UTILISATION 0.5 /* an idle core's frequency says nothing */
#define FREQUENCY_TOLERANCE 0.05
#define MISS_LIMIT 3
#define DISTRUST_S HOUR_S

struct Leases {
    const Cpus *cpus;
    const Guests *guests;
    Journal *journal;
    GArray *list;  /* Lease */
    char *failure; /* the latest */
    double failed_s;
};

static Lease *lease_at(const Leases *leases, guint index)
{
    return &g_array_index(leases->list, Lease, index);
}

static void lease_clear(void *data)
{
    Lease *lease = data;
    g_free(lease->order.job);
    g_strfreev(lease->order.domains);
    g_free(lease->reason);
}

static GArray *list_new(void)
{
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Lease));
    g_array_set_clear_func(list, lease_clear);
    return list;
}

Leases *leases_new(const Cpus *cpus, const Guests *guests, Journal *journal)
{
    Leases *leases = g_new(Leases, 1);
    *leases = (Leases){.cpus = cpus, .guests = guests, .journal = journal, .list = list_new()};
    return leases;
}

void leases_free(Leases *leases)
{
    if (leases) {
        g_array_unref(leases->list);
        g_free(leases->failure);
        g_free(leases);
    }
}

static void give_up(Leases *leases, Lease *lease, const char *reason)
{
    g_warning("job %s runs at the host's own frequency: %s", lease->order.job, reason);
    lease->state = LEASE_FAILED;
    lease->reason = g_strdup(reason);
    lease->grant = (CpuGrant){0};
    g_free(leases->failure);
    leases->failure = g_strdup(reason);
    leases->failed_s = uptime_s();
}

static void lay_out(Leases *leases)
{
    journal_undo(leases->journal);
    layout_plan(leases->list, leases->cpus, leases->guests, leases->journal);
    g_autoptr(GError) error = NULL;
    bool committed = journal_commit(leases->journal, &error);
    for (guint i = 0; i < leases->list->len; i++) {
        Lease *lease = lease_at(leases, i);
        if (!committed && lease_is_in_force(lease)) {
            give_up(leases, lease, error->message);
        }
    }
}

/* Moves the lease for this order out of the list, or makes one. */
static Lease take_lease(Leases *leases, const LeaseOrder *order)
{
    for (guint i = 0; i < leases->list->len; i++) {
        Lease known = *lease_at(leases, i);
        if (known.order.job && lease_order_equal(&known.order, order)) {
            *lease_at(leases, i) = (Lease){0};
            return known;
        }
    }
    return (Lease){
        .order = {g_strdup(order->job), order->cores, order->frequency_ghz,
                  g_strdupv(order->domains)},
        .seen_ghz = NAN,
    };
}

bool leases_order(Leases *leases, const GArray *orders)
{
    bool same = orders->len == leases->list->len;
    for (guint i = 0; same && i < orders->len; i++) {
        same =
            lease_order_equal(&lease_at(leases, i)->order, &g_array_index(orders, LeaseOrder, i));
    }
    if (same) {
        return false;
    }
    GArray *list = list_new();
    for (guint i = 0; i < orders->len; i++) {
        Lease lease = take_lease(leases, &g_array_index(orders, LeaseOrder, i));
        g_array_append_val(list, lease);
    }
    g_array_unref(leases->list);
    leases->list = list;
    lay_out(leases);
    return true;
}

static void read_back(Leases *leases, Lease *lease, bool power_limited)
{
    double ghz = cpus_frequency_ghz(leases->cpus, &lease->grant.cpus, BUSY_UTILISATION);
    bool slow = ghz < lease->lowest_ghz * (1 - FREQUENCY_TOLERANCE);
    bool fast = ghz > lease->highest_ghz * (1 + FREQUENCY_TOLERANCE);
    g_autofree char *fault = NULL;
    lease->seen_ghz = isnan(ghz) ? lease->seen_ghz : ghz;
    if (fast || (slow && !power_limited)) {
        fault = g_strdup_printf("cores set to %g GHz ran at %.2f GHz", lease->highest_ghz, ghz);
    } else if (!isnan(ghz)) {
        lease->state = slow ? lease->state : LEASE_HELD;
    } else if (!layout_limits_hold(lease, leases->cpus)) {
        fault = g_strdup_printf("scaling_max_freq did not stay at %g GHz", lease->highest_ghz);
    }
    lease->misses = fault ? lease->misses + 1 : 0;
    if (lease->misses >= MISS_LIMIT) {
        give_up(leases, lease, fault);
    }
}

bool leases_watch(Leases *leases, bool guests_changed, bool power_limited)
{
    bool changed = false;
    bool in_force = false;
    bool stale = guests_changed || journal_pins_moved(leases->journal);
    for (guint i = 0; i < leases->list->len; i++) {
        Lease *lease = lease_at(leases, i);
        if (lease_is_in_force(lease)) {
            LeaseState before = lease->state;
            read_back(leases, lease, power_limited);
            changed |= lease->state != before;
            stale |= lease->state == LEASE_FAILED;
            in_force = true;
        }
    }
    if (stale) {
        lay_out(leases);
    } else if (!in_force) {
        journal_undo(leases->journal);
    }
    return changed || (stale && leases->list->len > 0);
}

void leases_describe(const Leases *leases, HostReport *report)
{
    bool distrusted = uptime_s() < leases->failed_s + DISTRUST_S;
    cpus_describe(leases->cpus, distrusted ? leases->failure : NULL, report);
    for (guint i = 0; i < leases->list->len; i++) {
        const Lease *lease = lease_at(leases, i);
        LeaseStatus status = {
            .job = g_strdup(lease->order.job),
            .state = lease->state,
            .cpus = lease_is_in_force(lease) ? cpu_set_to_list(&lease->grant.cpus) : NULL,
            .frequency_ghz = lease->seen_ghz,
            .reason = g_strdup(lease->reason),
        };
        g_array_append_val(report->leases, status);
    }
}
