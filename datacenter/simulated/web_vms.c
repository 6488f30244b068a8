#include "datacenter/simulated/web_vms.h"

#include "models/declared_vms.h"
#include "models/heap.h"
#include "models/route.h"

#define OVERLOAD_TOLERANCE_GHZ 1e-9

typedef struct {
    const Vm *vm;
    Uuid uuid;
    int host;
    double demand_ghz;
    /* Its move, while `timer` is set: */
    int migration;
    int to;
    Time started;
    Time ends;
    bool arrives;
    bool leaves_disk;
    MigrationEstimate estimate;
    HeapNode timer;
} WebVm;

typedef struct {
    int vm_count;
    int job_cores;
    double demand_ghz;
    Time counted_until;
    bool is_recalled;     /* it is always listed, even if its VMs are no longer declared */
    Inventory *inventory; /* while they are being made */
} HostLoad;

struct WebVms {
    const Fleet *fleet;
    DriverSink sink;
    const VmWorkload *workload;
    VmWorkload *declared; /* the same, where it is owned */
    WebVm *vms;
    int count;
    GHashTable *by_uuid;
    HostLoad *hosts;
    Heap timers;
    Time now;
    int next_sample;
    Time sampled_at;
    Time next_listing;
    Service service;
};

/* The same on every start, like a real domain's. */
static Uuid derive_uuid(const char *host, const char *name)
{
    g_autofree char *key = g_strconcat(host, "/", name, NULL);
    g_autofree char *hex = g_compute_checksum_for_string(G_CHECKSUM_MD5, key, -1);
    Uuid uuid;
    g_snprintf(uuid.text, sizeof uuid.text, "%.8s-%.4s-3%.3s-8%.3s-%.12s", hex, hex + 8, hex + 13,
               hex + 17, hex + 20);
    return uuid;
}

WebVms *web_vms_new(const Fleet *fleet, const DriverSink *sink, const VmWorkload *workload)
{
    WebVms *self = g_new(WebVms, 1);
    VmWorkload *declared = workload ? NULL : declared_vms_decode(fleet, NULL);
    workload = workload ? workload : declared;
    *self = (WebVms){
        .fleet = fleet,
        .sink = *sink,
        .workload = workload,
        .declared = declared,
        .vms = g_new(WebVm, workload->vms->len),
        .count = (int)workload->vms->len,
        .by_uuid = g_hash_table_new(g_str_hash, g_str_equal),
        .hosts = g_new0(HostLoad, fleet->host_count),
        .sampled_at = TIME_NEVER,
        .next_listing = declared ? TIME_NEVER : workload->times[0],
    };
    for (int i = 0; i < self->count; i++) {
        const WorkloadVm *entry = vm_workload_at(workload, i);
        const char *origin =
            json_string_value(json_object_get(json_array_get(fleet->simulated_vms, i), "origin"));
        self->vms[i] = (WebVm){
            .vm = entry->vm,
            .uuid = derive_uuid(origin ? origin : fleet->hosts[entry->host].name, entry->vm->name),
            .host = entry->host,
            .timer = {.order = i, .owner = &self->vms[i]},
        };
        g_hash_table_insert(self->by_uuid, self->vms[i].uuid.text, &self->vms[i]);
    }
    return self;
}

void web_vms_free(WebVms *self)
{
    heap_clear(&self->timers);
    g_hash_table_unref(self->by_uuid);
    vm_workload_free(self->declared);
    g_free(self->hosts);
    g_free(self->vms);
    g_free(self);
}

static void report(const WebVms *self, Event event)
{
    self->sink.event(self->sink.context, &event);
}

void web_vms_recall(WebVms *self, const GPtrArray *records)
{
    for (guint i = 0; i < records->len; i++) {
        const VmRecord *record = records->pdata[i];
        WebVm *vm = g_hash_table_lookup(self->by_uuid, record->uuid);
        if (record->host == NO_INDEX ||
            fleet_pool_of(self->fleet, record->host)->driver != DRIVER_SIMULATED) {
            continue;
        }
        if (vm) {
            vm->host = record->host;
        }
        self->hosts[record->host].is_recalled = true;
    }
    self->next_listing = self->now;
}

/* Call before a host's load changes. */
static HostLoad *count_service(WebVms *self, int index)
{
    HostLoad *host = &self->hosts[index];
    double seconds = (double)(self->now - host->counted_until);
    host->counted_until = self->now;
    if (host->vm_count > 0) {
        const ServerModel *model = fleet_pool_of(self->fleet, index)->model;
        double excess_ghz =
            MAX(host->demand_ghz - (model->cores - host->job_cores) * server_top_ghz(model), 0);
        self->service.awake_s += seconds;
        self->service.overloaded_s += excess_ghz > OVERLOAD_TOLERANCE_GHZ ? seconds : 0;
        self->service.demand_ghz_s += host->demand_ghz * seconds;
        self->service.unserved_ghz_s += excess_ghz * seconds;
    }
    return host;
}

void web_vms_yield_cores(WebVms *self, int host, int cores)
{
    count_service(self, host)->job_cores += cores;
}

Service web_vms_service(WebVms *self)
{
    for (int host = 0; host < self->fleet->host_count; host++) {
        count_service(self, host);
    }
    return self->service;
}

static void add_load(WebVms *self, const WebVm *vm, int sign)
{
    HostLoad *host = count_service(self, vm->host);
    host->vm_count += sign;
    host->demand_ghz += sign * vm->demand_ghz;
}

static Event move_event(const WebVms *self, const WebVm *vm, EventKind kind)
{
    const MigrationEstimate *estimate = &vm->estimate;
    double elapsed_s = MIN((double)(self->now - vm->started), estimate->duration_s);
    double total_bytes = estimate->traffic_gb * BYTES_PER_GB;
    double sent_bytes =
        estimate->duration_s > 0 ? total_bytes * (elapsed_s / estimate->duration_s) : 0;
    return (Event){kind, .migration = vm->migration, .time = self->now,
                   .figures = {total_bytes, sent_bytes, total_bytes - sent_bytes, elapsed_s, NAN}};
}

static void end_move(WebVms *self, WebVm *vm, const char *failure)
{
    heap_remove(&self->timers, &vm->timer);
    Event event = move_event(self, vm, EVENT_MIGRATION_ENDED);
    event.message = failure;
    event.arrived = !failure;
    g_autofree char *disk =
        vm->leaves_disk ? g_strdup_printf("simulated/%s.qcow2", vm->uuid.text) : NULL;
    char *disks[] = {disk, NULL};
    if (event.arrived) {
        event.figures.downtime_s = vm->estimate.downtime_s;
        event.kept_disks = disk ? disks : NULL;
        add_load(self, vm, -1);
        vm->host = vm->to;
        add_load(self, vm, 1);
    }
    report(self, event);
}

static Inventory *inventory_of(WebVms *self, int index, bool is_over)
{
    HostLoad *host = &self->hosts[index];
    if (!host->inventory) {
        /* The last list outranks a move that ended in the same second. */
        host->inventory = inventory_new(self->now + is_over);
        host->inventory->used_from = MIN(self->sampled_at, self->now);
        host->inventory->used_until = self->now;
        host->inventory->knows_present_use = true;
    }
    return host->inventory;
}

static void list_vm(WebVms *self, int index, int sample)
{
    WebVm *vm = &self->vms[index];
    DomainReport domain = {
        .uuid = vm->uuid,
        .vm = vm_ref(vm->vm),
        .used_ghz = self->sampled_at == TIME_NEVER ? NAN : vm->demand_ghz,
        .present_ghz = vm_workload_demand_ghz(self->workload, sample, index),
    };
    vm->demand_ghz = domain.present_ghz;
    g_array_append_val(inventory_of(self, vm->host, false)->domains, domain);
    add_load(self, vm, 1);
}

/* Reports the sample that has just ended and begins the next. After the last, the VMs are gone. */
static void list_hosts(WebVms *self)
{
    int sample = self->declared ? 0 : self->next_sample++;
    bool is_over = sample == self->workload->sample_count;
    for (WebVm *vm; is_over && (vm = heap_due(&self->timers, TIME_NEVER - 1));) {
        end_move(self, vm, "the VM's usage data ended");
    }
    for (int index = 0; index < self->fleet->host_count; index++) {
        if (self->hosts[index].vm_count > 0 || self->hosts[index].is_recalled) {
            HostLoad *host = count_service(self, index);
            host->vm_count = 0;
            host->demand_ghz = 0;
            inventory_of(self, index, is_over);
        }
    }
    for (int i = 0; !is_over && i < self->count; i++) {
        list_vm(self, i, sample);
    }
    for (int index = 0; index < self->fleet->host_count; index++) {
        g_autoptr(Inventory) inventory = g_steal_pointer(&self->hosts[index].inventory);
        if (inventory) {
            report(self, (Event){EVENT_INVENTORY, .host = index, .inventory = inventory});
        }
    }
    self->sampled_at = self->now;
    if (self->declared) {
        self->next_listing = self->now + self->fleet->policy.inventory_interval_s;
    } else {
        self->next_listing = is_over ? TIME_NEVER : self->workload->times[sample + 1];
    }
}

static void follow_move(WebVms *self, WebVm *vm)
{
    if (self->now >= vm->ends) {
        end_move(self, vm, vm->arrives ? NULL : "the copy did not converge before the deadline");
    } else {
        heap_set(&self->timers, &vm->timer, self->now + 1);
        report(self, move_event(self, vm, EVENT_MIGRATION_PROGRESS));
    }
}

static void begin_move(WebVms *self, WebVm *vm, const Migration *migration)
{
    MigrationPath path = route_between(self->fleet, migration->from, migration->to);
    vm->migration = migration->id;
    vm->to = migration->to;
    vm->started = migration->started;
    vm->estimate = migration_estimate(vm->vm, &path);
    vm->ends = vm->started + MAX((Time)ceil(vm->estimate.duration_s), 1);
    vm->arrives = vm->estimate.converges && vm->ends <= migration->deadline;
    vm->ends = vm->arrives ? vm->ends : migration->deadline;
    vm->leaves_disk = self->declared && path.copies_disk && vm->vm->disk_gib > 0;
}

void web_vms_migrate(WebVms *self, const Migration *migration, bool aborts)
{
    WebVm *vm = g_hash_table_lookup(self->by_uuid, migration->vm_uuid);
    if (!vm || vm->host == migration->to) {
        report(self, (Event){EVENT_MIGRATION_ENDED, .migration = migration->id, .time = self->now,
                             .figures = MIGRATION_FIGURES_UNKNOWN, .arrived = vm != NULL,
                             .message = vm ? NULL : "the VM no longer exists"});
        return;
    }
    begin_move(self, vm, migration);
    if (aborts) {
        end_move(self, vm, "it was aborted");
    } else {
        /* Only a served fleet has someone to watch the progress. */
        heap_set(&self->timers, &vm->timer, self->declared ? self->now : vm->ends);
    }
}

Time web_vms_advance(WebVms *self, Time now)
{
    self->now = MAX(self->now, now);
    for (WebVm *vm; (vm = heap_due(&self->timers, now));) {
        follow_move(self, vm);
    }
    if (self->next_listing <= now) {
        list_hosts(self);
    }
    return MIN(self->next_listing, heap_first_time(&self->timers));
}
