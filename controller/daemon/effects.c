#include "controller/daemon/effects.h"

#include "controller/core/round.h"
#include "controller/scheduler/replan.h"
#include "datacenter/libvirt/libvirt_driver.h"
#include "datacenter/simulated/simulated.h"
#include "datacenter/slurm/slurm_driver.h"

struct Effects {
    const Fleet *fleet;
    const DriverSink *sink;
    Driver *drivers[DRIVER_KIND_COUNT]; /* NULL for a kind that no host has */
    GThreadPool *planner;
    GThreadPool *balancer; /* its own, so that a long round holds up no job */
    atomic_bool is_ending; /* a large replan takes minutes, and nobody would read it */
    int planning;          /* atomic: how many of the two kinds are under way */
};

static void make_plan(void *replan, void *context)
{
    const DriverSink *sink = ((Effects *)context)->sink;
    replan_run(replan);
    g_atomic_int_add(&((Effects *)context)->planning, -1);
    sink->event(sink->context, &(Event){.kind = EVENT_PLAN_READY, .replan = replan});
}

static void run_round(void *round, void *context)
{
    const DriverSink *sink = ((Effects *)context)->sink;
    round_run(round);
    g_atomic_int_add(&((Effects *)context)->planning, -1);
    sink->event(sink->context, &(Event){.kind = EVENT_ROUND_READY, .round = round});
}

Effects *effects_new(const Fleet *fleet, const char *installation, const DriverSink *sink,
                     GError **error)
{
    Effects *effects = g_new0(Effects, 1);
    effects->fleet = fleet;
    effects->sink = sink;
    effects->planner = g_thread_pool_new(make_plan, effects, 1, TRUE, NULL);
    effects->balancer = g_thread_pool_new(run_round, effects, 1, TRUE, NULL);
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
    g_thread_pool_free(effects->planner, FALSE, TRUE);
    g_thread_pool_free(effects->balancer, FALSE, TRUE);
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
        g_atomic_int_inc(&effects->planning);
        replan_heed(command->replan, &effects->is_ending);
        g_thread_pool_push(effects->planner, command->replan, NULL);
    } else if (command->kind == COMMAND_BALANCE) {
        g_atomic_int_inc(&effects->planning);
        g_thread_pool_push(effects->balancer, command->round, NULL);
    } else {
        drivers_carry_out(effects->drivers, effects->fleet, command);
    }
}

bool effects_are_planning(const Effects *effects)
{
    return g_atomic_int_get(&effects->planning) > 0;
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
