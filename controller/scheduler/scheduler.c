#include "controller/scheduler/scheduler.h"

#include "controller/scheduler/planner_private.h"

/* The first is the default. */
static const Scheduler schedulers[] = {
    {"cpa", .weighs_cost = true, .replans = true, .place_waiting = reserve_waiting},
    {"cpa-greedy", .weighs_cost = true, .place_waiting = reserve_waiting},
    {"earliest", .place_waiting = reserve_waiting},
    {"easy", .place_waiting = backfill_waiting},
};

const Scheduler *scheduler_find(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(schedulers); i++) {
        if (!name || g_str_equal(name, schedulers[i].name)) {
            return &schedulers[i];
        }
        g_string_append_printf(names, "%s%s", i ? ", " : "", schedulers[i].name);
    }
    fail_field(error, "policy", "scheduler", "must be one of %s, not \"%s\"", names->str, name);
    return NULL;
}
