#include "controller/daemon/effects.h"

#include <sys/resource.h>
#include <unistd.h>

#include "controller/core/round.h"
#include "controller/scheduler/replan.h"
#include "datacenter/libvirt/libvirt_driver.h"
#include "datacenter/simulated/simulated.h"
#include "datacenter/slurm/slurm_driver.h"

#define PLANNING_NICENESS 10 /* so that requests and turns go first */

/* Makes one plan at a time, each on a new thread, since a pool would pass its niceness on. */
typedef struct {
    Effects *effects;
    GThread *thread;
    Event result;
} Planning;

struct Effects {
    const Fleet *fleet;
    const DriverSink *sink;
    Driver *drivers[DRIVER_KIND_COUNT]; /* NULL for a kind that no host has */
    Planning planner;
    Planning balancer;     /* its own, so that a long round holds up no job */
    atomic_bool is_ending; /* a large replan takes minutes, and nobody would read it */
    atomic_int planning;   /* how many of the two are under way */
};

static void *make_plan(void *context)
{
    const Planning *planning = context;
    Effects *effects = planning->effects;
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, 0) + PLANNING_NICENESS);
    if (planning->result.replan) {
        replan_run(planning->result.replan);
    } else {
        round_run(planning->result.round);
    }
    effects->planning--;
    effects->sink->event(effects->sink->context, &planning->result);
    return NULL;
}

static void start_planning(Effects *effects, Planning *planning, Event result)
{
    g_clear_pointer(&planning->thread, g_thread_join);
    *planning = (Planning){effects, .result = result};
    effects->planning++;
    planning->thread = g_thread_new("plan", make_plan, planning);
}

Effects *effects_new(const Fleet *fleet, const char *installation, const DriverSink *sink,
                     GError **error)
{
    Effects *effects = g_new0(Effects, 1);
    effects->fleet = fleet;
    effects->sink = sink;
    for (const Pool *pool = fleet->pools; pool < fleet->pools + fleet->pool_count; pool++) {
        Driver **driver = &effects->drivers[pool->driver];
        if (!*driver) {
            *driver = pool->driver == DRIVER_LIBVIRT
                          ? libvirt_driver_new(fleet, installation, sink, error)
                      : pool->driver == DRIVER_SLURM
                          ? slurm_driver_new(fleet, installation, sink, error)
                          : simulated_driver_new(fleet, sink, NULL);
        }
        if (!*driver) {
            effects_free(effects);
            return NULL;
        }
    }
    return effects;
}

void effects_free(Effects *effects)
{
    effects->is_ending = true;
    for (int kind = 0; kind < DRIVER_KIND_COUNT; kind++) {
        if (effects->drivers[kind]) {
            effects->drivers[kind]->free(effects->drivers[kind]);
        }
    }
    g_clear_pointer(&effects->planner.thread, g_thread_join);
    g_clear_pointer(&effects->balancer.thread, g_thread_join);
    g_free(effects);
}

void effects_disown(Effects *effects, int host, const char *domain, bool has_ended)
{
    Driver *driver = effects->drivers[fleet_pool_of(effects->fleet, host)->driver];
    driver->disown(driver, host, domain, has_ended);
}

void effects_carry_out(Effects *effects, const Command *command)
{
    if (command->kind == COMMAND_REPLAN) {
        replan_heed(command->replan, &effects->is_ending);
        start_planning(effects, &effects->planner,
                       (Event){.kind = EVENT_PLAN_READY, .replan = command->replan});
    } else if (command->kind == COMMAND_BALANCE) {
        start_planning(effects, &effects->balancer,
                       (Event){.kind = EVENT_ROUND_READY, .round = command->round});
    } else {
        drivers_carry_out(effects->drivers, effects->fleet, command);
    }
}

bool effects_are_planning(const Effects *effects)
{
    return effects->planning > 0;
}

void effects_drop(const Command *command)
{
    if (command->kind == COMMAND_REPLAN) {
        replan_free(command->replan);
    } else if (command->kind == COMMAND_BALANCE) {
        round_free(command->round);
    }
}

Time effects_advance(Effects *effects, Time now)
{
    Time next = TIME_NEVER;
    for (int kind = 0; kind < DRIVER_KIND_COUNT; kind++) {
        Driver *driver = effects->drivers[kind];
        if (driver && driver->advance) {
            Time due = driver->advance(driver, now);
            next = MIN(next, due);
        }
    }
    return next;
}
