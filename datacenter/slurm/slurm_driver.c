#include "datacenter/slurm/slurm_driver.h"

#include "datacenter/slurm/partition.h"

/* The core never asks it to change a job's course or to move a VM. */
typedef struct {
    Driver driver;
    const Fleet *fleet;
    const DriverSink *sink;
    char *installation;
    Partition **partitions; /* by pool; NULL for one of another driver */
} SlurmDriver;

static void follow(SlurmDriver *self, const Job *job, bool should_stop)
{
    int pool = self->fleet->hosts[job->attempt.shares[0].host].pool;
    partition_follow(self->partitions[pool], order_new(self->fleet, self->installation, job),
                     should_stop);
}

static void start(Driver *driver, const Job *job)
{
    follow((SlurmDriver *)driver, job, false);
}

static void stop(Driver *driver, const Job *job)
{
    follow((SlurmDriver *)driver, job, true);
}

/* Asked only of a host that was asleep when it had another driver. */
static void set_power(Driver *driver, int host, bool on)
{
    const DriverSink *sink = ((SlurmDriver *)driver)->sink;
    sink->event(sink->context, &(Event){on ? EVENT_HOST_AWAKE : EVENT_POWER_FAILED, .host = host,
                                        .message = "Slurm looks after its nodes' power"});
}

static void free_driver(Driver *driver)
{
    SlurmDriver *self = (SlurmDriver *)driver;
    for (int pool = 0; pool < self->fleet->pool_count; pool++) {
        g_clear_pointer(&self->partitions[pool], partition_close);
    }
    g_free(self->partitions);
    g_free(self->installation);
    g_free(self);
}

bool slurm_driver_check(const Fleet *fleet, GError **error)
{
    for (const Pool *pool = fleet->pools; pool < fleet->pools + fleet->pool_count; pool++) {
        if (pool_is_slurm(pool)) {
            Tools *tools = tools_new(pool->slurm, error);
            if (!tools) {
                g_prefix_error(error, "site %s: ", fleet->sites[pool->site].name);
                return false;
            }
            tools_free(tools);
        }
    }
    return true;
}

Driver *slurm_driver_new(const Fleet *fleet, const char *installation, const DriverSink *sink,
                         GError **error)
{
    SlurmDriver *self = g_new(SlurmDriver, 1);
    *self = (SlurmDriver){
        .driver = {.start = start, .stop = stop, .set_power = set_power, .free = free_driver},
        .fleet = fleet,
        .sink = sink,
        .installation = g_strdup(installation),
        .partitions = g_new0(Partition *, fleet->pool_count),
    };
    for (int index = 0; index < fleet->pool_count; index++) {
        const Pool *pool = &fleet->pools[index];
        if (!pool_is_slurm(pool)) {
            continue;
        }
        self->partitions[index] = partition_new(fleet, pool, sink, error);
        if (!self->partitions[index]) {
            free_driver(&self->driver);
            return NULL;
        }
    }
    return &self->driver;
}
