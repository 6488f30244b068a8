#include "datacenter/libvirt/mover.h"

#include "datacenter/libvirt/disk_copy.h"
#include "datacenter/libvirt/trip.h"

#define CONNECTION_INTERVAL (250 * G_TIME_SPAN_MILLISECOND)

struct Mover {
    const Fleet *fleet;
    const char *installation;
    const GPtrArray *hypervisors;
    Workers *workers;
    Reporter *reporter;
    GMutex lock;          /* guards the tables */
    GHashTable *journeys; /* Journey, by the migration's id */
    GHashTable *purges;   /* Purge, likewise */
};

typedef struct {
    Mover *mover;
    int id;
    Trip *trip;
} Journey;

typedef struct {
    Mover *mover;
    int id;
    Hypervisor *hypervisor;
    GPtrArray *sharers; /* the Hypervisors that see its storage, itself among them */
    char *uuid;
    char **paths;
    GError *error;
    Work work;
} Purge;

static void journey_free(void *data)
{
    Journey *journey = data;
    trip_free(journey->trip);
    g_free(journey);
}

static void purge_free(void *data)
{
    Purge *purge = data;
    g_clear_error(&purge->error);
    g_ptr_array_unref(purge->sharers);
    g_strfreev(purge->paths);
    g_free(purge->uuid);
    g_free(purge);
}

Mover *mover_new(const Fleet *fleet, const char *installation, const GPtrArray *hypervisors,
                 Workers *workers, Reporter *reporter)
{
    Mover *mover = g_new(Mover, 1);
    *mover = (Mover){
        .fleet = fleet,
        .installation = installation,
        .hypervisors = hypervisors,
        .workers = workers,
        .reporter = reporter,
        .journeys = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, journey_free),
        .purges = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, purge_free),
    };
    g_mutex_init(&mover->lock);
    return mover;
}

void mover_free(Mover *mover)
{
    if (mover) {
        g_hash_table_unref(mover->journeys);
        g_hash_table_unref(mover->purges);
        g_mutex_clear(&mover->lock);
        g_free(mover);
    }
}

static void finish_journey(void *context)
{
    Journey *journey = context;
    Mover *mover = journey->mover;
    LOCK_UNTIL_RETURN(&mover->lock);
    g_hash_table_remove(mover->journeys, &journey->id);
}

static Journey *add_journey(Mover *mover, const Migration *migration)
{
    Move *move = move_new(move_order_make(mover->fleet, mover->installation, migration),
                          mover->hypervisors->pdata[migration->from],
                          mover->hypervisors->pdata[migration->to], mover->reporter);
    Journey *journey = g_new(Journey, 1);
    *journey = (Journey){mover, migration->id, trip_new(move, finish_journey, journey)};
    g_hash_table_insert(mover->journeys, &journey->id, journey);
    return journey;
}

static void pursue(Mover *mover, const Migration *migration, bool aborts)
{
    LOCK_UNTIL_RETURN(&mover->lock);
    const Journey *journey = g_hash_table_lookup(mover->journeys, &migration->id);
    Trip *trip = (journey ? journey : add_journey(mover, migration))->trip;
    if (aborts) {
        move_break_off(trip->move);
    }
    if (migration->fenced != NO_INDEX) {
        move_fence(trip->move, mover->hypervisors->pdata[migration->fenced]);
    }
    trip_wake(trip, mover->workers);
}

void mover_migrate(Mover *mover, const Migration *migration)
{
    pursue(mover, migration, false);
}

void mover_abort(Mover *mover, const Migration *migration)
{
    pursue(mover, migration, true);
}

static bool act_on(Purge *purge, Hypervisor *hypervisor, bool deletes)
{
    g_autoptr(virConnect) connection = hypervisor_connection(hypervisor);
    bool going = connection || fail(&purge->error, ERROR_UNAVAILABLE,
                                    "it does not answer, and its domains may use the disks");
    for (char **path = purge->paths; going && path && *path; path++) {
        going = deletes ? disk_purge(connection, *path, purge->uuid, &purge->error)
                        : disk_check_unused(connection, *path, &purge->error);
    }
    g_prefix_error(&purge->error, "%s: ", hypervisor_name(hypervisor));
    return going;
}

static GTimeSpan step_purge(void *context)
{
    Purge *purge = context;
    for (guint i = 0; i < purge->sharers->len; i++) {
        Hypervisor *sharer = purge->sharers->pdata[i];
        if (!hypervisor_was_ever_up(sharer) && !hypervisor_is_reported_down(sharer)) {
            return CONNECTION_INTERVAL;
        }
        if (!act_on(purge, sharer, false)) {
            return WORK_FINISHED;
        }
    }
    act_on(purge, purge->hypervisor, true);
    return WORK_FINISHED;
}

static GPtrArray *find_sharers(const Mover *mover, int host)
{
    const Host *hosts = mover->fleet->hosts;
    GPtrArray *sharers = g_ptr_array_new();
    for (int other = 0; other < mover->fleet->host_count; other++) {
        bool shares =
            hosts[host].storage != NO_INDEX && hosts[other].storage == hosts[host].storage;
        if ((shares || other == host) && mover->hypervisors->pdata[other]) {
            g_ptr_array_add(sharers, mover->hypervisors->pdata[other]);
        }
    }
    return sharers;
}

static void finish_purge(void *context)
{
    Purge *purge = context;
    Mover *mover = purge->mover;
    g_mutex_lock(&mover->lock);
    g_hash_table_steal(mover->purges, &purge->id);
    g_mutex_unlock(&mover->lock);
    Event event = {
        .kind = EVENT_PURGE_ENDED,
        .migration = purge->id,
        .failed = purge->error != NULL,
        .message = purge->error ? purge->error->message : NULL,
    };
    reporter_event(mover->reporter, &event);
    purge_free(purge);
}

void mover_purge(Mover *mover, const Migration *migration)
{
    LOCK_UNTIL_RETURN(&mover->lock);
    if (g_hash_table_contains(mover->purges, &migration->id)) {
        return;
    }
    Hypervisor *hypervisor = mover->hypervisors->pdata[migration->from];
    Purge *purge = g_new(Purge, 1);
    *purge = (Purge){
        .mover = mover,
        .id = migration->id,
        .hypervisor = hypervisor,
        .sharers = find_sharers(mover, migration->from),
        .uuid = g_strdup(migration->vm_uuid),
        .paths = g_strdupv(migration->kept_disks),
        .work = {.lane = hypervisor_lane(hypervisor),
                 .step = step_purge,
                 .finished = finish_purge,
                 .context = purge},
    };
    g_hash_table_insert(mover->purges, &purge->id, purge);
    workers_wake(mover->workers, &purge->work);
}
