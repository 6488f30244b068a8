#include "datacenter/libvirt/libvirt_driver.h"

#include "datacenter/libvirt/census.h"
#include "datacenter/libvirt/host_power.h"
#include "datacenter/libvirt/mover.h"
#include "datacenter/libvirt/runner.h"
#include "datacenter/libvirt/sweeper.h"

/* How long `free` waits for calls in flight, before it leaves the rest to a thread. */
#define CLOSE_TIME (2 * G_TIME_SPAN_SECOND)

typedef struct {
    Driver driver;
    Fleet *fleet; /* held, since the workers may outlive the driver's owner */
    char *installation;
    Reporter reporter;
    Workers *workers;
    BootImage *images; /* as in the fleet */
    int image_count;
    GPtrArray *hypervisors; /* as in the fleet; NULL for other drivers' hosts */
    GPtrArray *powers;      /* HostPower, likewise */
    Census *census;
    Mover *mover;
    Runner *runner;
    Sweeper *sweeper;
    GAsyncQueue *freed;
} LibvirtDriver;

static void pursue(Driver *base, const Job *job)
{
    runner_pursue(((LibvirtDriver *)base)->runner, job);
}

static void throttle(Driver *base, const Job *job)
{
    runner_throttle(((LibvirtDriver *)base)->runner, job);
}

static void stop(Driver *base, const Job *job)
{
    runner_stop(((LibvirtDriver *)base)->runner, job);
}

static void disown(Driver *base, int host, const char *domain, bool has_ended)
{
    LibvirtDriver *driver = (LibvirtDriver *)base;
    bool shares_storage = driver->fleet->hosts[host].storage != NO_INDEX;
    sweeper_add(driver->sweeper, host, domain, has_ended || !shares_storage);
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
    runner_free(driver->runner);
    sweeper_free(driver->sweeper);
    mover_free(driver->mover);
    census_free(driver->census);
    g_ptr_array_unref(driver->powers);
    g_ptr_array_unref(driver->hypervisors);
    for (int i = 0; i < driver->image_count; i++) {
        boot_files_clear(&driver->images[i].files);
    }
    g_free(driver->images);
    reporter_clear(&driver->reporter);
    g_free(driver->installation);
    fleet_free(driver->fleet);
    g_free(driver);
    g_async_queue_push(freed, GINT_TO_POINTER(true));
    return NULL;
}

static void free_driver(Driver *base)
{
    LibvirtDriver *driver = (LibvirtDriver *)base;
    reporter_close(&driver->reporter);
    runner_interrupt(driver->runner);

    g_autoptr(GAsyncQueue) freed = g_async_queue_ref(driver->freed);
    GThread *thread = g_thread_new("libvirt-close", dispose, driver);
    if (g_async_queue_timeout_pop(freed, CLOSE_TIME)) {
        g_thread_join(thread);
    } else {
        g_thread_unref(thread);
    }
}

static bool locate_images(LibvirtDriver *driver, const Fleet *fleet, GError **error)
{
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

static bool may_act(void *reporter)
{
    return reporter_may_act(reporter);
}

Driver *libvirt_driver_new(const Fleet *fleet, const char *installation, const DriverSink *sink,
                           GError **error)
{
    LibvirtDriver *driver = g_new(LibvirtDriver, 1);
    *driver = (LibvirtDriver){
        .driver = {.start = pursue,
                   .stop = stop,
                   .save = pursue,
                   .resume = pursue,
                   .move = pursue,
                   .throttle = throttle,
                   .disown = disown,
                   .migrate = migrate,
                   .abort = abort_migration,
                   .purge = purge,
                   .set_power = set_power,
                   .free = free_driver},
        .fleet = fleet_share(fleet),
        .installation = g_strdup(installation),
        .workers = workers_new(),
        .hypervisors = g_ptr_array_new_with_free_func(free_hypervisor),
        .powers = g_ptr_array_new_with_free_func((GDestroyNotify)host_power_free),
        .freed = g_async_queue_new(),
    };
    reporter_init(&driver->reporter, sink);
    workers_set_gate(driver->workers, may_act, &driver->reporter);
    g_ptr_array_set_size(driver->hypervisors, fleet->host_count);
    g_ptr_array_set_size(driver->powers, fleet->host_count);
    for (int host = 0; host < fleet->host_count; host++) {
        if (!fleet->hosts[host].uri) {
            continue;
        }
        if (!driver->images && !locate_images(driver, fleet, error)) {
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
    driver->sweeper = sweeper_new(driver->installation, driver->hypervisors, driver->workers);
    driver->runner =
        runner_new(&(RunnerHome){fleet, driver->installation, driver->images, driver->hypervisors,
                                 driver->workers, &driver->reporter});
    return &driver->driver;
}
