#include "datacenter/agent/layout.h"

#include <math.h>

/* A driver rounds a limit to its own steps. */
#define LIMIT_TOLERANCE_GHZ 0.1

typedef struct {
    const Guest *guest;
    GArray *threads;    /* GuestThread */
    const Lease *lease; /* NULL unless it has CPUs of its own */
} Tenant;

typedef struct {
    const Cpus *cpus;
    Journal *journal;
    GArray *tenants;
    cpu_set_t held;
} Layout;

bool lease_is_in_force(const Lease *lease)
{
    return lease->state == LEASE_SET || lease->state == LEASE_HELD;
}

static bool belongs_to(const Tenant *tenant, const Lease *lease)
{
    return !tenant->lease && tenant->guest->uuid && tenant->threads->len > 0 &&
           g_strv_contains((const char *const *)lease->order.domains, tenant->guest->uuid);
}

static const CpuPolicy *policy_of(const Lease *lease, const Cpus *cpus, guint index)
{
    const CpuPolicy *policy = &g_array_index(cpus->policies, CpuPolicy, index);
    return cpu_set_within(&policy->cpus, &lease->grant.cpus) ? policy : NULL;
}

static int64_t step_khz(const Lease *lease, const CpuPolicy *policy)
{
    return policy_step_khz(policy, llround(lease->order.frequency_ghz * KHZ_PER_GHZ));
}

/* False if none of the job's domains runs. */
static bool request_for(const Layout *layout, const Lease *lease, CpuRequest *request)
{
    *request = (CpuRequest){.allowed = cpu_set_without(&layout->cpus->online, &layout->held),
                            .previous = lease->grant.cpus};
    for (guint i = 0; i < layout->tenants->len; i++) {
        const Tenant *tenant = &g_array_index(layout->tenants, Tenant, i);
        for (guint j = 0; belongs_to(tenant, lease) && j < tenant->threads->len; j++) {
            CPU_AND(&request->allowed, &request->allowed,
                    &g_array_index(tenant->threads, GuestThread, j).cpus);
        }
        request->vcpus += belongs_to(tenant, lease) ? tenant->guest->vcpus : 0;
    }
    for (guint i = 0; i < layout->tenants->len; i++) {
        const Tenant *tenant = &g_array_index(layout->tenants, Tenant, i);
        if (tenant->lease || belongs_to(tenant, lease)) {
            continue;
        }
        request->other_vcpus += tenant->guest->vcpus;
        for (guint j = 0; j < tenant->threads->len; j++) {
            const cpu_set_t *own = &g_array_index(tenant->threads, GuestThread, j).cpus;
            if (!cpu_set_within(&request->allowed, own)) {
                CPU_OR(&request->reserved, &request->reserved, own);
            }
        }
    }
    bool runs = request->vcpus > 0;
    request->vcpus = MAX(request->vcpus, lease->order.cores);
    return runs;
}

static bool check_frequency(const Layout *layout, Lease *lease, GError **error)
{
    lease->lowest_ghz = INFINITY;
    lease->highest_ghz = 0;
    for (guint i = 0; i < layout->cpus->policies->len; i++) {
        const CpuPolicy *policy = policy_of(lease, layout->cpus, i);
        if (!policy) {
            continue;
        }
        double step_ghz = (double)step_khz(lease, policy) / KHZ_PER_GHZ;
        double own_ghz =
            (double)journal_original(layout->journal, policy->directory, "scaling_max_freq") /
            KHZ_PER_GHZ;
        if (step_ghz > own_ghz) {
            return fail(error, ERROR_CONFLICT, "the host's own limit, %g GHz, is below %g GHz",
                        own_ghz, step_ghz);
        }
        lease->lowest_ghz = fmin(lease->lowest_ghz, step_ghz);
        lease->highest_ghz = fmax(lease->highest_ghz, step_ghz);
    }
    return true;
}

static void decide(Layout *layout, Lease *lease)
{
    CpuRequest request;
    bool runs = request_for(layout, lease, &request);
    g_clear_pointer(&lease->reason, g_free);
    g_autoptr(GError) error = NULL;
    if (!runs || !allocate_cpus(layout->cpus->groups, &request, &lease->grant, &error) ||
        !check_frequency(layout, lease, &error)) {
        lease->state = error ? LEASE_REFUSED : LEASE_WAITING;
        lease->reason = error ? g_strdup(error->message) : NULL;
        lease->grant = (CpuGrant){0};
        return;
    }
    bool stays = lease->state == LEASE_HELD && CPU_EQUAL(&request.previous, &lease->grant.cpus);
    lease->state = stays ? LEASE_HELD : LEASE_SET;
    CPU_OR(&layout->held, &layout->held, &lease->grant.cpus);
    for (guint i = 0; i < layout->tenants->len; i++) {
        Tenant *tenant = &g_array_index(layout->tenants, Tenant, i);
        tenant->lease = belongs_to(tenant, lease) ? lease : tenant->lease;
    }
}

/* With equal limits every driver and governor has one choice. The lower limit goes first, as older
 * kernels refuse limits that cross. */
static void plan_limits(const Layout *layout, const Lease *lease)
{
    for (guint i = 0; i < layout->cpus->policies->len; i++) {
        const CpuPolicy *policy = policy_of(lease, layout->cpus, i);
        if (policy) {
            int64_t khz = step_khz(lease, policy);
            journal_plan_setting(layout->journal, policy->directory, "scaling_min_freq", khz);
            journal_plan_setting(layout->journal, policy->directory, "scaling_max_freq", khz);
        }
    }
}

/* `taken` collects the seats that vCPUs have been given. */
static void plan_pins(const Layout *layout, const Tenant *tenant, cpu_set_t *taken)
{
    for (guint i = 0; i < tenant->threads->len; i++) {
        const GuestThread *thread = &g_array_index(tenant->threads, GuestThread, i);
        cpu_set_t cpus = cpu_set_without(&thread->cpus, &layout->held);
        if (tenant->lease) {
            cpu_set_t vacant = cpu_set_without(&tenant->lease->grant.seats, taken);
            cpus = tenant->lease->grant.cpus;
            if (thread->is_vcpu && CPU_COUNT(&vacant) > 0) {
                CPU_ZERO(&cpus);
                CPU_SET(cpu_set_next(&vacant, 0), &cpus);
                CPU_OR(taken, taken, &cpus);
            }
        }
        journal_plan_pin(layout->journal, tenant->guest, thread, &cpus);
    }
}

static void tenant_clear(void *tenant)
{
    g_array_unref(((Tenant *)tenant)->threads);
}

void layout_plan(GArray *leases, const Cpus *cpus, const Guests *guests, Journal *journal)
{
    g_autoptr(GArray) tenants = g_array_new(FALSE, FALSE, sizeof(Tenant));
    g_array_set_clear_func(tenants, tenant_clear);
    for (guint i = 0; leases->len > 0 && i < guests->list->len; i++) {
        const Guest *guest = &g_array_index(guests->list, Guest, i);
        g_array_append_vals(tenants, &(Tenant){guest, guest_threads(guest->pid), NULL}, 1);
    }
    Layout layout = {.cpus = cpus, .journal = journal, .tenants = tenants};
    for (guint i = 0; i < leases->len; i++) {
        Lease *lease = &g_array_index(leases, Lease, i);
        if (lease->state != LEASE_FAILED) {
            decide(&layout, lease);
            plan_limits(&layout, lease);
        }
    }
    cpu_set_t taken = {0};
    for (guint i = 0; CPU_COUNT(&layout.held) > 0 && i < tenants->len; i++) {
        plan_pins(&layout, &g_array_index(tenants, Tenant, i), &taken);
    }
}

bool layout_limits_hold(const Lease *lease, const Cpus *cpus)
{
    for (guint i = 0; i < cpus->policies->len; i++) {
        const CpuPolicy *policy = policy_of(lease, cpus, i);
        if (policy) {
            double ghz = (double)kernel_number(policy->directory, "scaling_max_freq") / KHZ_PER_GHZ;
            if (ghz < lease->lowest_ghz - LIMIT_TOLERANCE_GHZ ||
                ghz > lease->highest_ghz + LIMIT_TOLERANCE_GHZ) {
                return false;
            }
        }
    }
    return true;
}
