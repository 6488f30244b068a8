#include "datacenter/libvirt/census.h"

#include "datacenter/libvirt/domain.h"
#include "datacenter/libvirt/resident.h"

#define SHORTEST_INTERVAL G_TIME_SPAN_SECOND

typedef struct {
    Census *census;
    int host;
    Hypervisor *hypervisor;
    ResidentHome home;
    Lane lane;
    Work work;
    Bell *bell;             /* rung for whatever calls for an inventory before its time */
    virConnect *connection; /* the one that `callback` is registered on */
    int callback;
    GHashTable *residents; /* Resident, by UUID */
    GPtrArray *runnable;   /* names, of the first `judged` CPU needs */
    guint judged;
    gint64 rests_until_us;
    Time sampled;
} Roll;

struct Census {
    Reporter *reporter;
    GTimeSpan interval;
    GPtrArray *rolls;
    GMutex lock;          /* guards what follows */
    GPtrArray *cpu_needs; /* each CpuNeed seen on any host; it only grows */
};

static void note_change(G_GNUC_UNUSED virConnect *connection, virDomain *domain,
                        G_GNUC_UNUSED int event, G_GNUC_UNUSED int detail, void *bell)
{
    if (!domain_has_task_name(domain)) {
        bell_ring(bell);
    }
}

static void leave_connection(Roll *roll)
{
    if (roll->connection && roll->callback >= 0) {
        virConnectDomainEventDeregisterAny(roll->connection, roll->callback);
    }
    g_clear_pointer(&roll->connection, virConnectClose);
}

/* The host may have been rebooted, or replaced. */
static void join_connection(Roll *roll, virConnect *connection)
{
    leave_connection(roll);
    virConnectRef(connection);
    roll->connection = connection;
    roll->callback = virConnectDomainEventRegisterAny(
        connection, NULL, VIR_DOMAIN_EVENT_ID_LIFECYCLE, VIR_DOMAIN_EVENT_CALLBACK(note_change),
        bell_ref(roll->bell), bell_unref);
    if (roll->callback < 0) {
        bell_unref(roll->bell);
    }
    g_hash_table_remove_all(roll->residents);
    g_ptr_array_set_size(roll->runnable, 0);
    roll->judged = 0;
    roll->rests_until_us = 0;
    roll->sampled = TIME_NEVER;
}

static gboolean is_same_need(const void *first, const void *second)
{
    return g_str_equal(((const CpuNeed *)first)->name, ((const CpuNeed *)second)->name);
}

static void register_need(Census *census, CpuNeed *need)
{
    LOCK_UNTIL_RETURN(&census->lock);
    if (g_ptr_array_find_with_equal_func(census->cpu_needs, need, is_same_need, NULL)) {
        cpu_need_free(need);
        return;
    }
    g_ptr_array_add(census->cpu_needs, need);
    for (guint i = 0; i < census->rolls->len; i++) {
        bell_ring(((Roll *)census->rolls->pdata[i])->bell);
    }
}

static const CpuNeed *next_need(Roll *roll)
{
    LOCK_UNTIL_RETURN(&roll->census->lock);
    const GPtrArray *needs = roll->census->cpu_needs;
    return roll->judged < needs->len ? needs->pdata[roll->judged] : NULL;
}

/* One that cannot be judged counts as runnable, since each move checks again. */
static char **list_runnable(Roll *roll)
{
    for (const CpuNeed *need; (need = next_need(roll)); roll->judged++) {
        g_autoptr(GError) error = NULL;
        cpu_need_check(need, roll->connection, &error);
        if (!g_error_matches(error, SUNWARD_ERROR, ERROR_CONFLICT)) {
            g_ptr_array_add(roll->runnable, need->name);
        }
    }
    if (roll->runnable->len == roll->judged) {
        return NULL;
    }
    char **names = g_new0(char *, roll->runnable->len + 1);
    for (guint i = 0; i < roll->runnable->len; i++) {
        names[i] = g_strdup(roll->runnable->pdata[i]);
    }
    return names;
}

static GHashTable *residents_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)resident_free);
}

static bool count_in(Roll *roll, virDomainStatsRecord **records, gint64 read_us,
                     Inventory *inventory)
{
    g_autoptr(GHashTable) known = g_steal_pointer(&roll->residents);
    roll->residents = residents_new();
    for (virDomainStatsRecord **record = records; *record; record++) {
        Uuid uuid;
        virDomainGetUUIDString((*record)->dom, uuid.text);
        Resident *resident = g_hash_table_lookup(known, uuid.text);
        g_hash_table_steal(known, uuid.text);
        resident = resident ? resident : resident_new(uuid);
        g_hash_table_insert(roll->residents, resident->report.uuid.text, resident);
        if (!resident_observe(resident, &roll->home, *record, read_us)) {
            return false;
        }
        if (resident->new_cpu_need) {
            register_need(roll->census, g_steal_pointer(&resident->new_cpu_need));
        }
        DomainReport report = resident_report(resident);
        g_array_append_val(inventory->domains, report);
    }
    return true;
}

/* It does not wait for a domain that is busy with a job, such as an incoming one. */
static bool take_inventory(Roll *roll)
{
    Inventory *inventory = inventory_new(wall_time());
    virDomainStatsRecord **records = NULL;
    bool whole = virConnectGetAllDomainStats(
                     roll->connection, VIR_DOMAIN_STATS_STATE | VIR_DOMAIN_STATS_CPU_TOTAL,
                     &records, VIR_CONNECT_GET_ALL_DOMAINS_STATS_NOWAIT) >= 0 &&
                 (!records || count_in(roll, records, g_get_monotonic_time(), inventory));
    virDomainStatsRecordListFree(records);
    if (whole) {
        inventory->used_from = MIN(roll->sampled, inventory->listed_at);
        inventory->cpu_classes = list_runnable(roll);
        Event event = {.kind = EVENT_INVENTORY, .host = roll->host, .inventory = inventory};
        reporter_event(roll->census->reporter, &event);
    }
    roll->sampled = inventory->listed_at;
    inventory_unref(inventory);
    return whole;
}

static GTimeSpan watch(void *context)
{
    Roll *roll = context;
    g_autoptr(virConnect) connection = hypervisor_connection(roll->hypervisor);
    if (!connection || !hypervisor_is_reported_up(roll->hypervisor)) {
        return WORK_SLEEP;
    }
    if (connection != roll->connection) {
        join_connection(roll, connection);
    }
    gint64 now_us = g_get_monotonic_time();
    if (now_us < roll->rests_until_us) {
        return roll->rests_until_us - now_us;
    }
    roll->rests_until_us = now_us + SHORTEST_INTERVAL;
    return take_inventory(roll) ? roll->census->interval : SHORTEST_INTERVAL;
}

static void roll_free(void *data)
{
    Roll *roll = data;
    leave_connection(roll);
    bell_unref(roll->bell);
    g_hash_table_unref(roll->residents);
    g_ptr_array_unref(roll->runnable);
    g_free(roll);
}

Census *census_new(const Fleet *fleet, const char *installation, const GPtrArray *hypervisors,
                   Workers *workers, Reporter *reporter)
{
    Census *census = g_new(Census, 1);
    *census = (Census){
        .reporter = reporter,
        .interval = fleet->policy.inventory_interval_s * G_TIME_SPAN_SECOND,
        .rolls = g_ptr_array_new_with_free_func(roll_free),
        .cpu_needs = g_ptr_array_new_with_free_func((GDestroyNotify)cpu_need_free),
    };
    g_mutex_init(&census->lock);
    for (int host = 0; host < fleet->host_count; host++) {
        if (!hypervisors->pdata[host]) {
            continue;
        }
        Roll *roll = g_new(Roll, 1);
        *roll = (Roll){
            .census = census,
            .host = host,
            .hypervisor = hypervisors->pdata[host],
            .home = {.installation = installation,
                     .top_ghz = server_top_ghz(fleet_pool_of(fleet, host)->model),
                     .shares_storage = fleet->hosts[host].storage != NO_INDEX},
            .lane = {.free_slots = 1, .is_routine = true},
            .work = {.lane = &roll->lane, .step = watch, .context = roll},
            .bell = bell_new(workers, &roll->work),
            .residents = residents_new(),
            .runnable = g_ptr_array_new(),
        };
        g_ptr_array_add(census->rolls, roll);
    }
    for (guint i = 0; i < census->rolls->len; i++) {
        Roll *roll = census->rolls->pdata[i];
        hypervisor_ring_when_up(roll->hypervisor, roll->bell);
        bell_ring(roll->bell);
    }
    return census;
}

void census_free(Census *census)
{
    if (census) {
        g_ptr_array_unref(census->rolls);
        g_ptr_array_unref(census->cpu_needs);
        g_mutex_clear(&census->lock);
        g_free(census);
    }
}
