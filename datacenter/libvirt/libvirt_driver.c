#include "datacenter/libvirt/libvirt_driver.h"

#include "datacenter/libvirt/census.h"
#include "datacenter/libvirt/guest_command.h"
#include "datacenter/libvirt/host_power.h"
#include "datacenter/libvirt/mover.h"
#include "datacenter/libvirt/task.h"
#include "models/admission.h"

/* How long `free` waits for calls in flight, before it leaves the rest to a thread. */
#define CLOSE_TIME (2 * G_TIME_SPAN_SECOND)

typedef struct {
    Driver driver;
    const Fleet *fleet; /* not for the workers, which may outlive it */
    char *installation;
    Time created;
    Reporter reporter;
    Workers *workers;
    BootImage *images; /* as in the fleet */
    int image_count;
    GPtrArray *hypervisors; /* as in the fleet; NULL for other drivers' hosts */
    GPtrArray *powers;      /* HostPower, likewise */
    Census *census;
    Mover *mover;
    GAsyncQueue *freed;
    GMutex lock;      /* guards `runs` and their `remaining` */
    GHashTable *runs; /* the set of Run */
} LibvirtDriver;

typedef struct Run Run;

typedef struct {
    Work work;
    Task *task;
    Run *run;
} Member;

/* An attempt that has been started or stopped, and is not gone yet. */
struct Run {
    Gang gang;
    TaskOrder order;
    LibvirtDriver *driver;
    Member *members; /* by rank */
    int remaining;
};

static guint run_hash(const void *run)
{
    return g_int64_hash(&((const Run *)run)->gang.job_id);
}

static gboolean run_equal(const void *first, const void *second)
{
    const Gang *one = &((const Run *)first)->gang;
    const Gang *other = &((const Run *)second)->gang;
    return one->job_id == other->job_id && one->attempt == other->attempt;
}

static void run_free(void *data)
{
    Run *run = data;
    for (int i = 0; i < run->gang.tasks; i++) {
        task_free(run->members[i].task);
    }
    g_free(run->members);
    g_string_free(run->order.argv, TRUE);
    gang_clear(&run->gang);
    g_free(run);
}

static void finish_run(Run *run)
{
    LibvirtDriver *driver = run->driver;
    Event event = {
        .kind = EVENT_ATTEMPT_GONE,
        .job_id = run->gang.job_id,
        .attempt = run->gang.attempt,
        .time = wall_time(),
    };
    g_hash_table_remove(driver->runs, run);
    reporter_event(&driver->reporter, &event);
}

static GTimeSpan step_member(void *member)
{
    return task_step(((Member *)member)->task);
}

static void finish_member(void *member)
{
    Run *run = ((Member *)member)->run;
    LOCK_UNTIL_RETURN(&run->driver->lock);
    if (--run->remaining == 0) {
        finish_run(run);
    }
}

/* The core launches only on hosts that this driver has reported up, which a clock that was set back
 * cannot fake. */
static bool is_inherited(const LibvirtDriver *driver, const Attempt *attempt)
{
    for (int i = 0; i < attempt->share_count; i++) {
        if (!hypervisor_was_ever_up(driver->hypervisors->pdata[attempt->shares[i].host])) {
            return true;
        }
    }
    return attempt->launched <= driver->created || attempt->started != TIME_NEVER ||
           attempt->outcome != OUTCOME_NONE;
}

static void add_members(Run *run, const Attempt *attempt)
{
    run->members = g_new0(Member, run->gang.tasks);
    run->remaining = run->gang.tasks;
    int rank = 0;
    for (const Share *share = attempt->shares; rank < run->gang.tasks; share++) {
        Hypervisor *hypervisor = run->driver->hypervisors->pdata[share->host];
        for (int end = rank + share->tasks; rank < end; rank++) {
            Member *member = &run->members[rank];
            *member = (Member){
                .work = {.lane = hypervisor_lane(hypervisor),
                         .step = step_member,
                         .finished = finish_member,
                         .context = member},
                .task = task_new(&run->order, &run->gang, rank, hypervisor),
                .run = run,
            };
        }
    }
}

static Run *add_run(LibvirtDriver *driver, const Job *job, bool inherited)
{
    const Fleet *fleet = driver->fleet;
    const Image *image = fleet_find_image(fleet, job->spec.image);
    Run *run = g_new0(Run, 1);
    run->driver = driver;
    gang_init(&run->gang, job, inherited, &driver->reporter);
    run->order = (TaskOrder){
        .installation = driver->installation,
        .image = image ? &driver->images[image - fleet->images] : NULL,
        .argv = guest_command_pack(job->spec.command),
        .cores = job->spec.cores_per_task,
        .memory_mib =
            admission_task_memory_mib(fleet, &(Pool){.driver = DRIVER_LIBVIRT}, &job->spec),
        .launched = job->attempt.launched,
        .started = job->attempt.started != TIME_NEVER,
    };
    add_members(run, &job->attempt);
    g_hash_table_add(driver->runs, run);
    return run;
}

static Run *find_run(const LibvirtDriver *driver, const Job *job)
{
    const Run key = {.gang = {.job_id = job->id, .attempt = job->attempt.number}};
    return g_hash_table_lookup(driver->runs, &key);
}

static void wake_members(Run *run)
{
    for (int i = 0; i < run->gang.tasks; i++) {
        workers_wake(run->driver->workers, &run->members[i].work);
    }
}

static void start(Driver *base, const Job *job)
{
    LibvirtDriver *driver = (LibvirtDriver *)base;
    LOCK_UNTIL_RETURN(&driver->lock);
    if (find_run(driver, job)) {
        return;
    }
    wake_members(add_run(driver, job, is_inherited(driver, &job->attempt)));
}

static void stop(Driver *base, const Job *job)
{
    LibvirtDriver *driver = (LibvirtDriver *)base;
    LOCK_UNTIL_RETURN(&driver->lock);
    Run *run = find_run(driver, job);
    if (!run) {
        run = add_run(driver, job, true);
    }
    g_atomic_int_set(&run->order.stopping, true);
    gang_interrupt(&run->gang);
    wake_members(run);
}

static void migrate(Driver *base, const Migration *migration)
{
    mover_migrate(((LibvirtDriver *)base)->mover, migration);
}

static void abort_migration(Driver *base, const Migration *migration)
{
    mover_abort(((LibvirtDriver *)base)->mover, migration);
}

static void purge(Driver *base, const Migration *migration)
{
    mover_purge(((LibvirtDriver *)base)->mover, migration);
}

static void set_power(Driver *base, int host, bool on)
{
    host_power_set(((LibvirtDriver *)base)->powers->pdata[host], on);
}

static void *dispose(void *data)
{
    LibvirtDriver *driver = data;
    g_autoptr(GAsyncQueue) freed = driver->freed;
    workers_free(driver->workers);
    g_hash_table_unref(driver->runs);
    mover_free(driver->mover);
    census_free(driver->census);
    g_ptr_array_unref(driver->powers);
    g_ptr_array_unref(driver->hypervisors);
    for (int i = 0; i < driver->image_count; i++) {
        boot_files_clear(&driver->images[i].files);
    }
    g_free(driver->images);
    reporter_clear(&driver->reporter);
    g_mutex_clear(&driver->lock);
    g_free(driver->installation);
    g_free(driver);
    g_async_queue_push(freed, GINT_TO_POINTER(true));
    return NULL;
}

static void interrupt_run(void *run, G_GNUC_UNUSED void *value, G_GNUC_UNUSED void *unused)
{
    gang_interrupt(&((Run *)run)->gang);
}

static void free_driver(Driver *base)
{
    LibvirtDriver *driver = (LibvirtDriver *)base;
    reporter_close(&driver->reporter);
    g_mutex_lock(&driver->lock);
    g_hash_table_foreach(driver->runs, interrupt_run, NULL);
    g_mutex_unlock(&driver->lock);

    g_autoptr(GAsyncQueue) freed = g_async_queue_ref(driver->freed);
    GThread *thread = g_thread_new("libvirt-close", dispose, driver);
    if (g_async_queue_timeout_pop(freed, CLOSE_TIME)) {
        g_thread_join(thread);
    } else {
        g_thread_unref(thread);
    }
}

static bool locate_images(LibvirtDriver *driver, GError **error)
{
    const Fleet *fleet = driver->fleet;
    driver->image_count = fleet->image_count;
    driver->images = g_new0(BootImage, fleet->image_count);
    for (int i = 0; i < fleet->image_count; i++) {
        driver->images[i].boot_timeout_s = fleet->images[i].boot_timeout_s;
        if (!boot_files_locate(&fleet->images[i], &driver->images[i].files, error)) {
            return false;
        }
    }
    return true;
}

static void free_hypervisor(void *hypervisor)
{
    hypervisor_free(hypervisor);
}

Driver *libvirt_driver_new(const Fleet *fleet, const char *installation, const DriverSink *sink,
                           GError **error)
{
    LibvirtDriver *driver = g_new(LibvirtDriver, 1);
    *driver = (LibvirtDriver){
        .driver = {.start = start,
                   .stop = stop,
                   .migrate = migrate,
                   .abort = abort_migration,
                   .purge = purge,
                   .set_power = set_power,
                   .free = free_driver},
        .fleet = fleet,
        .installation = g_strdup(installation),
        .created = wall_time(),
        .workers = workers_new(),
        .hypervisors = g_ptr_array_new_with_free_func(free_hypervisor),
        .powers = g_ptr_array_new_with_free_func((GDestroyNotify)host_power_free),
        .freed = g_async_queue_new(),
        .runs = g_hash_table_new_full(run_hash, run_equal, run_free, NULL),
    };
    g_mutex_init(&driver->lock);
    reporter_init(&driver->reporter, sink);
    g_ptr_array_set_size(driver->hypervisors, fleet->host_count);
    g_ptr_array_set_size(driver->powers, fleet->host_count);
    for (int host = 0; host < fleet->host_count; host++) {
        if (!fleet->hosts[host].uri) {
            continue;
        }
        if (!driver->images && !locate_images(driver, error)) {
            dispose(driver);
            return NULL;
        }
        libvirt_initialize();
        driver->hypervisors->pdata[host] =
            hypervisor_new(fleet, host, driver->workers, &driver->reporter);
        driver->powers->pdata[host] = host_power_new(fleet, host, driver->hypervisors->pdata[host],
                                                     driver->workers, &driver->reporter);
    }
    driver->census = census_new(fleet, driver->installation, driver->hypervisors, driver->workers,
                                &driver->reporter);
    driver->mover = mover_new(fleet, driver->installation, driver->hypervisors, driver->workers,
                              &driver->reporter);
    return &driver->driver;
}
