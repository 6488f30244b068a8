/* The rules that must hold on the hosts themselves, after every step. */
#include <math.h>

#include "tests/faults/trial.h"

#define TOLERANCE_W 1e-6
/* After this, a VM's last move has been heard of and listed. */
#define VM_SETTLED_S (10 * MINUTE_S)

typedef struct {
    int cores;
    double memory_gib;
    double busy_w;
} HostLoad;

/* A job that is out of reach cannot be held down yet, so the lesser of the two paces counts. */
static void add_run(const Trial *trial, const Run *run, HostLoad *loads)
{
    const JobRow *row = &trial->store.jobs[run->job->id];
    bool is_current = row->attempt.number == run->number && job_state_has_attempt(row->state);
    int cores = is_current ? MIN(run->cores, row_task_cores(trial, run->job->id)) : run->cores;
    double ghz =
        is_current ? MIN(run->frequency_ghz, row->placement.frequency_ghz) : run->frequency_ghz;
    FOR_EACH_HOST(host, trial)
    {
        int tasks = run_tasks_on(run, host);
        if (tasks > 0) {
            const ServerModel *model = fleet_pool_of(trial->fleet, host)->model;
            double core_w = (server_power_w(model, 1) - server_idle_w(model)) / model->cores;
            loads[host].cores += tasks * cores;
            loads[host].memory_gib += tasks * run->job->spec.memory_gib;
            loads[host].busy_w += tasks * cores * core_w * server_dvfs_ratio(model, ghz);
        }
    }
}

static void check_capacity(const Trial *trial, int host, HostLoad load)
{
    const ServerModel *model = fleet_pool_of(trial->fleet, host)->model;
    for (const WebVm *vm = trial->vms; vm < trial->vms + trial->vm_count; vm++) {
        load.memory_gib += web_vm_is_on(vm, host) ? vm->vm->memory_gib : 0;
    }
    REQUIRE(trial, load.cores <= model->cores, "capacity: jobs hold %d cores of %s", load.cores,
            host_name(trial, host));
    REQUIRE(trial, load.memory_gib <= model->memory_gib, "capacity: %g GiB of %s are in use",
            load.memory_gib, host_name(trial, host));
}

static void check_power(const Trial *trial, int index, const HostLoad *loads)
{
    const Site *site = &trial->fleet->sites[index];
    const Plant *plant = cooling_plant(site->cooling);
    double it_w = 0;
    FOR_EACH_HOST(host, trial)
    {
        const Pool *pool = fleet_pool_of(trial->fleet, host);
        it_w += pool->site == index ? server_idle_w(pool->model) + loads[host].busy_w : 0;
    }
    REQUIRE(trial, !plant || it_w <= plant->rated_it_w + TOLERANCE_W,
            "heat: site %s has to cool %.0f W", site->name, it_w);
    double facility_w = plant ? 0 : cooling_at(site->cooling, trial->now, it_w).facility_w;
    REQUIRE(trial, facility_w <= site->power_cap_w + TOLERANCE_W, "power: site %s draws %.0f W",
            site->name, facility_w);
}

static bool is_running(const Run *run)
{
    return run->has_tasks_running && !run->is_on_disk && hosts_of(run->tasks);
}

static void check_runs_once(const Trial *trial)
{
    const Run *running[JOB_LIMIT + 1] = {0};
    for (guint i = 0; i < trial->runs->len; i++) {
        const Run *run = trial->runs->pdata[i];
        if (is_running(run) && !(run->is_abandoned && run->job->spec.rerunnable)) {
            const Run *other = running[run->job->id];
            REQUIRE(trial, !other, "twice: job %" PRId64 " runs as attempts %d and %d",
                    run->job->id, other->number, run->number);
            running[run->job->id] = run;
        }
    }
}

void check_hosts(const Trial *trial)
{
    HostLoad loads[HOST_LIMIT] = {0};
    for (guint i = 0; i < trial->runs->len; i++) {
        const Run *run = trial->runs->pdata[i];
        if (!run->is_abandoned) {
            add_run(trial, run, loads);
        }
    }
    FOR_EACH_HOST(host, trial)
    {
        check_capacity(trial, host, loads[host]);
    }
    for (int site = 0; site < trial->fleet->site_count; site++) {
        check_power(trial, site, loads);
    }
    check_runs_once(trial);
}

void check_move(const Trial *trial, const WebVm *vm, int to)
{
    const VmRules *rules = &vm->vm->rules;
    const char *site = trial->fleet->sites[fleet_pool_of(trial->fleet, to)->site].name;
    REQUIRE(trial, rules->managed && (!rules->sites || g_str_equal(*rules->sites, site)),
            "rule: %s may not move to %s", vm->vm->name, host_name(trial, to));
    for (const WebVm *other = trial->vms; other < trial->vms + trial->vm_count; other++) {
        REQUIRE(trial,
                !rules->anti_affinity || !other->vm->rules.anti_affinity ||
                    !web_vm_is_on(other, to),
                "rule: %s joins %s on %s", vm->vm->name, other->vm->name, host_name(trial, to));
    }
}

void check_vms_are_known(const Trial *trial)
{
    for (const WebVm *vm = trial->vms; vm < trial->vms + trial->vm_count; vm++) {
        const json_t *json = store_record(&trial->store, "vms", vm->uuid.text);
        g_autoptr(VmRecord) record = json ? vm_record_from_json(json, trial->fleet, NULL) : NULL;
        REQUIRE(trial,
                trial->now < vm->moved_at + VM_SETTLED_S ||
                    (record && record->host == vm->host && record->also_on == NO_INDEX &&
                     record->state == VM_RUNNING),
                "lost: %s is not known to run on %s alone", vm->vm->name,
                host_name(trial, vm->host));
    }
}
