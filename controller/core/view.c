/* The border with the two planners: what the balancer sees, and what VMs leave to jobs. */
#include "controller/core/core_private.h"

#include "models/admission.h"

/* Usage alone does not make the view stale, or a large fleet would rebuild it all the time. */
#define VIEW_LIFE_S MINUTE_S

#define CORE_TOLERANCE 1e-9
#define GENERATION_STEPS 16

static bool is_moving(const Guest *guest)
{
    return guest->move && guest->move->state == MIGRATION_RUNNING;
}

void view_offer_host(Core *core, int index)
{
    const HostState *host = &core->vms.hosts[index];
    planner_set_host(core->planner, index,
                     &(HostOffer){power_is_usable(host) && !host->record.drained, host->vm_cores,
                                  host->vm_memory_mib, !power_is_usable(host), host->vm_power_w});
}

static void add_load(Load *hosts, int host, const Load *load)
{
    if (host != NO_INDEX) {
        hosts[host].mean_ghz += load->mean_ghz;
        hosts[host].variance += load->variance;
        hosts[host].shared_ghz += load->shared_ghz;
        hosts[host].cpu_ghz += load->cpu_ghz;
        hosts[host].memory_gib += load->memory_gib;
    }
}

static Load *predict_host_loads(const Core *core)
{
    const GPtrArray *all = core->vms.guests;
    g_autofree const Guest **guests = g_new(const Guest *, all->len);
    g_autofree const UsageHistory **histories = g_new(const UsageHistory *, all->len);
    g_autofree Load *loads = g_new(Load, all->len);
    int count = 0;
    for (guint i = 0; i < all->len; i++) {
        const Guest *guest = all->pdata[i];
        if (guest_takes_room(guest)) {
            const Vm *vm = guest->record->vm;
            guests[count] = guest;
            histories[count] = &guest->usage;
            loads[count++] = (Load){.cpu_ghz = vm->cpu_ghz, .memory_gib = vm->memory_gib};
        }
    }
    usage_predict(histories, loads, count);
    Load *hosts = g_new0(Load, core->fleet->host_count);
    for (int i = 0; i < count; i++) {
        add_load(hosts, guests[i]->record->host, &loads[i]);
        add_load(hosts, guests[i]->record->also_on, &loads[i]);
        add_load(hosts, is_moving(guests[i]) ? guests[i]->move->to : NO_INDEX, &loads[i]);
    }
    return hosts;
}

static double added_power_w(const Pool *pool, const Load *load)
{
    const ServerModel *model = pool->model;
    double ratio = MIN(load->mean_ghz / (model->cores * server_top_ghz(model)), 1);
    double empty_w = pool->sleeps ? model->sleep_w : server_idle_w(model);
    return load->cpu_ghz > 0 ? server_power_w(model, ratio) - empty_w : 0;
}

/* VMs keep the cores that their likely peak needs, and at least those that cpu_overcommit asks. */
void view_refresh_offers(Core *core)
{
    if (!core->vms.offers_are_stale || core->vms.guests->len == 0) {
        return;
    }
    core->vms.offers_are_stale = false;
    const Policy *policy = &core->fleet->policy;
    double deviations = usage_deviations(policy->max_overload_ratio);
    g_autofree Load *loads = predict_host_loads(core);
    for (int index = 0; index < core->fleet->host_count; index++) {
        const ServerModel *model = fleet_pool_of(core->fleet, index)->model;
        const Load *load = &loads[index];
        double peak_ghz = load->mean_ghz +
                          deviations * sqrt(load->variance + load->shared_ghz * load->shared_ghz);
        double ghz = MAX(MIN(peak_ghz, load->cpu_ghz), load->cpu_ghz / policy->cpu_overcommit);
        HostState *host = &core->vms.hosts[index];
        host->vm_cores = (int)MIN(ceil(ghz / server_top_ghz(model) - CORE_TOLERANCE), model->cores);
        host->vm_memory_mib =
            (int)MIN(ceil(load->memory_gib * MIB_PER_GIB), server_memory_mib(model));
        host->vm_power_w = added_power_w(fleet_pool_of(core->fleet, index), load);
        view_offer_host(core, index);
    }
}

static bool may_limit_power(const Fleet *fleet)
{
    for (int site = 0; site < fleet->site_count; site++) {
        if (isfinite(fleet->sites[site].power_cap_w) || cooling_plant(fleet->sites[site].cooling)) {
            return true;
        }
    }
    return false;
}

static void add_hosts(Core *core, Snapshot *snapshot)
{
    const Fleet *fleet = core->fleet;
    g_autofree Amount *claims = g_new0(Amount, fleet->host_count);
    if (g_hash_table_size(core->jobs) > 0 || may_limit_power(fleet)) {
        view_refresh_offers(core);
        planner_job_claims(core->planner, claims);
    }
    for (int index = 0; index < fleet->host_count; index++) {
        const HostState *host = &core->vms.hosts[index];
        snapshot->hosts[index] = (SnapshotHost){
            .up = power_is_usable(host),
            .drained = host->record.drained,
            .sleeps = fleet->hosts[index].sleeps,
            .rack = fleet->hosts[index].rack,
            .job_cores = (int)claims[index].units,
            .job_memory_gib = (double)claims[index].memory / MIB_PER_GIB,
            .storage = fleet->hosts[index].storage,
        };
    }
}

/* What is spare under the cap and the heat limit, and what the hosts with VMs are already counted
 * at. */
static double power_limit_w(const Core *core, const Snapshot *snapshot, int site)
{
    const Fleet *fleet = core->fleet;
    double facility_w = planner_spare_power_w(core->planner, site);
    double heat_w = planner_spare_heat_w(core->planner, site);
    double idle_w = 0;
    HostRange hosts = site_hosts(fleet, site);
    for (int index = hosts.first; isfinite(MIN(facility_w, heat_w)) && index < hosts.end; index++) {
        const Pool *pool = fleet_pool_of(fleet, index);
        int vm_cores = core->vms.hosts[index].vm_cores;
        if (vm_cores > 0) {
            double job_load = (double)snapshot->hosts[index].job_cores / pool->model->cores;
            facility_w +=
                vm_cores * admission_core_power_w(fleet, pool, server_top_ghz(pool->model));
            heat_w += vm_cores * admission_core_heat_w(pool, server_top_ghz(pool->model));
            idle_w += server_idle_w(pool->model) * (1 - job_load);
        }
    }
    return MIN(facility_w / cooling_bound(fleet->sites[site].cooling).pue, heat_w) + idle_w;
}

/* The least that the site is expected to generate while a round's moves pay back. */
static double least_generation_w(const Core *core, const Site *site)
{
    if (!site->generation.series) {
        return 0;
    }
    ForecastWindow window = {fleet_signals_known_at(core->fleet, core->now), core->now,
                             MAX(core->fleet->limits.payback_s / GENERATION_STEPS, 1),
                             GENERATION_STEPS};
    double generated_w[GENERATION_STEPS];
    forecast_means(site->generation.series, &window, generated_w);
    double least_w = INFINITY;
    for (int step = 0; step < GENERATION_STEPS; step++) {
        least_w = MIN(least_w, generated_w[step]);
    }
    return least_w;
}

/* As with a job, a round bears one day's part of what a higher peak adds to the bill. */
static void add_peak(Core *core, int index, SnapshotSite *seen)
{
    const Site *site = &core->fleet->sites[index];
    PeakMeter meter = *ledger_peak(core->ledger, index);
    peak_meter_add(&meter, &site->demand_charge, core->now, core->now + 1, 0);
    CoolingState now = cooling_at(site->cooling, core->now, ledger_site_it_w(core->ledger, index));
    double room_w = meter.peak_w + least_generation_w(core, site) - now.facility_w;
    seen->peak_room_w = MAX(room_w, 0) / now.marginal_pue;
    seen->peak_cost_per_w =
        peak_meter_daily_cost_per_w(&meter, &site->demand_charge) * now.marginal_pue;
}

static void add_sites(Core *core, Snapshot *snapshot)
{
    const Outlook *outlook = planner_outlook(core->planner);
    int payback_s = snapshot->limits.payback_s;
    Time from_s = core->now - outlook->start;
    for (int site = 0; site < core->fleet->site_count; site++) {
        const SiteOutlook *rates = &outlook->sites[site];
        snapshot->sites[site] = (SnapshotSite){
            .cost_per_j = curve_sum(&rates->objective, from_s, from_s + payback_s) / payback_s,
            .carbon_g_per_j = curve_sum(&rates->carbon_g, from_s, from_s + payback_s) / payback_s,
            .power_limit_w = power_limit_w(core, snapshot, site),
        };
        if (core->fleet->sites[site].demand_charge.per_kw > 0) {
            add_peak(core, site, &snapshot->sites[site]);
        }
    }
}

/* The balancer leaves alone a VM that looks unmanaged. */
static const Vm *vm_as_seen(const Guest *guest)
{
    const Vm *vm = guest->record->vm;
    if (!vm->rules.managed || !guest_blocker(guest).rule) {
        return vm_ref(vm);
    }
    Vm *copy = vm_copy(vm);
    copy->rules.managed = false;
    return copy;
}

static void forbid(Snapshot *snapshot, int vm, int host)
{
    if (host != NO_INDEX) {
        g_array_append_vals(snapshot->failed_pairs, &(FailedPair){vm, host}, 1);
    }
}

static void add_vms(const Core *core, Snapshot *snapshot, const GPtrArray *guests)
{
    for (guint i = 0; i < guests->len; i++) {
        Guest *guest = guests->pdata[i];
        const VmRecord *record = guest->record;
        bool is_second_copy = i > 0 && guests->pdata[i - 1] == guest;
        guest->index = is_second_copy ? guest->index : (int)i;
        snapshot->vms[i] = (SnapshotVm){
            .vm = vm_as_seen(guest),
            .host = is_second_copy ? record->also_on : record->host,
            .moving_to = is_moving(guest) && !is_second_copy ? guest->move->to : NO_INDEX,
            .usage = guest->usage,
            .moved_at = record->moved,
        };
        for (char **name = record->failed_hosts; name && *name; name++) {
            forbid(snapshot, (int)i, fleet_find_host(core->fleet, *name));
        }
    }
}

/* The number of the example that is like `example`, which is added if there is none. */
static int classify(const Core *core, GPtrArray *examples, void *example,
                    bool (*alike)(const Core *, const void *, const void *))
{
    for (guint i = 0; i < examples->len; i++) {
        if (alike(core, examples->pdata[i], example)) {
            return (int)i;
        }
    }
    g_ptr_array_add(examples, example);
    return (int)examples->len - 1;
}

static bool same_driver(const Core *core, int host, int other)
{
    return fleet_pool_of(core->fleet, host)->driver == fleet_pool_of(core->fleet, other)->driver;
}

static bool guests_alike(const Core *core, const void *one, const void *other)
{
    const VmRecord *left = one;
    const VmRecord *right = other;
    return same_driver(core, left->host, right->host) &&
           g_strcmp0(left->cpu_class, right->cpu_class) == 0;
}

static bool hosts_alike(const Core *core, const void *one, const void *other)
{
    const HostRecord *left = one;
    const HostRecord *right = other;
    return same_driver(core, left->host, right->host) &&
           same_texts(left->cpu_classes, right->cpu_classes);
}

static bool runs_on(const Core *core, const VmRecord *vm, const HostRecord *host)
{
    return same_driver(core, vm->host, host->host) &&
           (!vm->cpu_class || !host->cpu_classes ||
            g_strv_contains((const char *const *)host->cpu_classes, vm->cpu_class));
}

static void add_cpu_classes(const Core *core, Snapshot *snapshot, const GPtrArray *guests)
{
    g_autoptr(GPtrArray) vms = g_ptr_array_new();
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    for (guint i = 0; i < guests->len; i++) {
        snapshot->vms[i].cpu_class =
            classify(core, vms, ((Guest *)guests->pdata[i])->record, guests_alike);
    }
    for (int host = 0; host < core->fleet->host_count; host++) {
        snapshot->hosts[host].cpu_class =
            classify(core, hosts, &core->vms.hosts[host].record, hosts_alike);
    }
    size_t count = MAX(vms->len, hosts->len);
    snapshot->cpu_class_count = (int)count;
    snapshot->cpu_runs_on = g_new0(bool, (count * count));
    for (guint vm = 0; vm < vms->len; vm++) {
        for (guint host = 0; host < hosts->len; host++) {
            snapshot->cpu_runs_on[vm * count + host] =
                runs_on(core, vms->pdata[vm], hosts->pdata[host]);
        }
    }
}

Snapshot *view_take_snapshot(Core *core, GPtrArray *guests)
{
    const Fleet *fleet = core->fleet;
    for (guint i = 0; i < core->vms.guests->len; i++) {
        Guest *guest = core->vms.guests->pdata[i];
        if (guest_takes_room(guest)) {
            g_ptr_array_add(guests, guest);
        }
        if (guest->record->also_on != NO_INDEX) {
            g_ptr_array_add(guests, guest);
        }
    }
    Snapshot *snapshot = snapshot_new(fleet, fleet->network, &fleet->limits, (int)guests->len);
    snapshot->now = core->now;
    snapshot->moves_left = moves_left_today(core, snapshot->vm_count);
    guests_roll_record(core);
    for (int hour = 0; hour < RECORD_HOURS; hour++) {
        snapshot->awake_s += core->vms.control.awake_s.values[hour];
        snapshot->overloaded_s += core->vms.control.overloaded_s.values[hour];
    }
    add_hosts(core, snapshot);
    add_sites(core, snapshot);
    add_vms(core, snapshot, guests);
    if (fleet_has_driver(fleet, DRIVER_LIBVIRT) || fleet_has_driver(fleet, DRIVER_SLURM)) {
        add_cpu_classes(core, snapshot, guests);
    }
    return snapshot;
}

void view_clear(View *view)
{
    g_clear_pointer(&view->guard, guard_free);
    g_clear_pointer(&view->snapshot, snapshot_free);
}

Guard *view_guard(Core *core)
{
    View *view = &core->vms.view;
    if (!view->guard || view->is_stale || core->now >= view->snapshot->now + VIEW_LIFE_S) {
        view_clear(view);
        g_autoptr(GPtrArray) guests = g_ptr_array_new();
        view->snapshot = view_take_snapshot(core, guests);
        view->guard = guard_new(view->snapshot);
        view->is_stale = false;
    }
    return view->guard;
}
