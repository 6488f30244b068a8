#include "controller/scheduler/scheduler.h"

#include "controller/scheduler/line.h"

/* The first is the default. The build declares each `place_waiting` in scheduler_placers.h. */
static const Scheduler schedulers[] = {
    {"cpa", .weighs_cost = true, .replans = true, .place_waiting = reserve_waiting},
    {"cpa-greedy", .weighs_cost = true, .place_waiting = reserve_waiting},
    {"earliest", .place_waiting = reserve_waiting},
};

static const struct {
    const char *name;
    const Part *parts;
} kinds[PART_KIND_COUNT] = {
    [PART_ORDER] = {"order", order_parts},
    [PART_PLACEMENT] = {"placement", placement_parts},
    [PART_BACKFILLING] = {"backfilling", backfilling_parts},
};

static bool refuse_name(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(schedulers); i++) {
        g_string_append_printf(names, "%s, ", schedulers[i].name);
    }
    g_string_append(names, "or up to one each, joined by +, of");
    for (int kind = 0; kind < PART_KIND_COUNT; kind++) {
        g_string_append_printf(names, "%s %s", kind ? "," : "", kinds[kind].name);
        for (const Part *part = kinds[kind].parts; part->name; part++) {
            g_string_append_printf(names, "%s%s%s", part == kinds[kind].parts ? " (" : ", ",
                                   part->name, part[1].name ? "" : ")");
        }
    }
    return fail_field(error, "policy", "scheduler", "must be one of %s, not \"%s\"", names->str,
                      name);
}

static bool add_part(Scheduler *scheduler, const char *name, GError **error)
{
    for (int kind = 0; kind < PART_KIND_COUNT; kind++) {
        for (const Part *part = kinds[kind].parts; part->name; part++) {
            if (!g_str_equal(part->name, name)) {
                continue;
            }
            const Part *other = scheduler->parts[kind];
            scheduler->parts[kind] = part;
            return !other || fail_field(error, "policy", "scheduler",
                                        "%s and %s are each a kind of %s; name one of them",
                                        other->name, name, kinds[kind].name);
        }
    }
    return refuse_name(name, error);
}

bool scheduler_from_name(const char *name, Scheduler *scheduler, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(schedulers); i++) {
        if (!name || g_str_equal(name, schedulers[i].name)) {
            *scheduler = schedulers[i];
            return true;
        }
    }
    *scheduler = (Scheduler){.place_waiting = line_place_waiting};
    g_snprintf(scheduler->name, sizeof scheduler->name, "%s", name);
    g_auto(GStrv) names = g_strsplit(name, "+", -1);
    for (char **part = names; *part; part++) {
        if (!add_part(scheduler, *part, error)) {
            return false;
        }
    }
    for (int kind = 0; kind < PART_KIND_COUNT; kind++) {
        scheduler->parts[kind] =
            scheduler->parts[kind] ? scheduler->parts[kind] : kinds[kind].parts;
    }
    return *name || refuse_name(name, error);
}
