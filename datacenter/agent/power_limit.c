#include "datacenter/agent/power_limit.h"

#include <math.h>
#include <unistd.h>

#define ROUNDING_W 1 /* the hardware keeps a limit in steps of its own */

/* NAN unless each package has a limit that is switched on. */
static double read_back_w(const GArray *places)
{
    double sum_w = 0;
    for (guint i = 0; i < places->len; i++) {
        const RaplLimit *place = &g_array_index(places, RaplLimit, i);
        int64_t limit_uw = kernel_number(place->directory, place->file);
        bool enabled = kernel_number(place->directory, "enabled") == 1;
        sum_w += enabled && limit_uw > 0 ? (double)limit_uw * MICRO : NAN;
    }
    return sum_w;
}

static bool impose(PowerLimit *limit, const GArray *places, GError **error)
{
    for (guint i = 0; i < places->len; i++) {
        const RaplLimit *place = &g_array_index(places, RaplLimit, i);
        int64_t share_uw = llround(limit->ordered_w / places->len / MICRO);
        int64_t own_uw = journal_original(limit->journal, place->directory, place->file);
        bool enabled = journal_original(limit->journal, place->directory, "enabled") == 1;
        journal_plan_setting(limit->journal, place->directory, place->file,
                             enabled && own_uw > 0 ? MIN(share_uw, own_uw) : share_uw);
        if (!enabled) {
            journal_plan_setting(limit->journal, place->directory, "enabled", 1);
        }
    }
    return journal_commit(limit->journal, error) &&
           (read_back_w(places) <= limit->ordered_w + ROUNDING_W * places->len ||
            fail(error, ERROR_FAILED, "the limit did not take"));
}

bool power_limit_order(PowerLimit *limit, double package_w)
{
    double ordered_w = limit->allowed && package_w > 0 ? package_w : 0;
    bool is_new = ordered_w != limit->ordered_w;
    limit->ordered_w = ordered_w;
    if (is_new || ordered_w == 0) {
        journal_undo(limit->journal);
    }
    if (is_new && ordered_w > 0) {
        g_autoptr(GArray) places = rapl_limits(limit->rapl);
        g_autoptr(GError) error = NULL;
        g_clear_pointer(&limit->failure, g_free);
        if (!impose(limit, places, &error)) {
            journal_undo(limit->journal);
            limit->failure = g_strdup_printf("%s; the firmware may have locked it", error->message);
            g_warning("%s", limit->failure);
        }
    }
    return is_new;
}

bool power_limit_is_in_force(const PowerLimit *limit)
{
    return limit->ordered_w > 0 && !limit->failure && !journal_is_empty(limit->journal);
}

void power_limit_describe(const PowerLimit *limit, HostReport *report)
{
    g_autoptr(GArray) places = rapl_limits(limit->rapl);
    if (places->len == 0 || !limit->allowed) {
        host_report_add_ability(report, ABILITY_POWER_LIMIT, ABILITY_ABSENT, NULL,
                                places->len == 0
                                    ? "no RAPL zone takes a limit"
                                    : "to allow one, start the agent with --allow-power-limit");
        return;
    }
    const RaplLimit *first = &g_array_index(places, RaplLimit, 0);
    g_autofree char *path = g_build_filename(first->directory, first->file, NULL);
    const char *hint = access(path, W_OK) == 0
                           ? limit->failure
                           : "the limit cannot be written; run the agent as root";
    host_report_add_ability(report, ABILITY_POWER_LIMIT, hint ? ABILITY_BROKEN : ABILITY_WORKS,
                            NULL, hint);
    report->package_limit_w = power_limit_is_in_force(limit) ? read_back_w(places) : NAN;
}
