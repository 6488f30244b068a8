#include "controller/daemon/follower.h"

#include "controller/core/reprice.h"
#include "models/fleet_view.h"
#include "models/slurm.h"
#include "sql/corrections.h"

Follower follower_new(const Fleet *fleet)
{
    return (Follower){.fleet = fleet_view_new(fleet), .settled_version = fleet->series_version};
}

void follower_clear(Follower *follower)
{
    fleet_free(follower->fleet);
    fleet_free(follower->latest);
    g_free(follower->last_key);
}

void follower_offer(Follower *follower, const Fleet *latest)
{
    fleet_free(follower->latest);
    follower->latest = fleet_share(latest);
}

bool follower_catch_up(Follower *follower, Core *core)
{
    g_autoptr(Fleet) latest = g_steal_pointer(&follower->latest);
    if (latest) {
        fleet_view_follow(follower->fleet, latest);
        core_handle(core, &(Event){.kind = EVENT_SERIES_CHANGED});
    }
    return latest != NULL;
}

/* The part of the hour that an entry stands for. */
static Period period_of(Time launched, Time ended, Time hour, Time settled_until)
{
    Time from = launched == TIME_NEVER ? hour : CLAMP(launched, hour, hour + HOUR_S - 1);
    Time to = ended == TIME_NEVER ? settled_until : ended;
    return (Period){from, CLAMP(to, from + 1, hour + HOUR_S)};
}

static void reprice_all(const Fleet *fleet, const Correction *correction, Time settled_until,
                        GArray *entries)
{
    g_autofree double *site_it_w = g_new(double, fleet->site_count);
    Period whole = period_of(TIME_NEVER, TIME_NEVER, correction->hour, settled_until);
    for (int site = 0; site < fleet->site_count; site++) {
        site_it_w[site] = correction->site_it_j[site] / (double)(whole.to - whole.from);
    }
    for (guint i = 0; i < entries->len; i++) {
        StoredEntry *entry = &g_array_index(entries, StoredEntry, i);
        if (entry->job && job_is_on_slurm(fleet, entry->job) &&
            entry->attempt.started != TIME_NEVER) {
            /* It was charged only while its command ran. */
            entry->attempt.launched = entry->attempt.started;
            entry->attempt.ended = entry->attempt.exited;
        }
        Repricing repricing = {
            .site = entry->site,
            .period = period_of(entry->attempt.launched, entry->attempt.ended, correction->hour,
                                settled_until),
            .stale = correction->stale[entry->site],
            .job = entry->job,
            .comparison = entry->comparison,
            .site_it_w = site_it_w,
        };
        reprice_figures(fleet, &repricing, &entry->figures);
        if (repricing.stale) {
            entry->estimated = site_is_estimated(&fleet->sites[entry->site], repricing.period);
        }
    }
}

bool follower_correct(Follower *follower, Database *database, Time settled_until, GError **error)
{
    if (follower->sweep_version == follower->corrected_version) {
        follower->sweep_version = follower->settled_version;
    }
    g_auto(Correction) correction = {0};
    if (!database_begin(database, error) ||
        !corrections_find(database, follower->fleet, follower->sweep_version, &correction, error)) {
        return false;
    }
    if (correction.hour == TIME_NEVER) {
        follower->corrected_version = follower->sweep_version;
        return database_commit(database, error);
    }
    g_autoptr(GArray) entries =
        corrections_read(database, follower->fleet, &correction, &follower->last_key, error);
    if (!entries) {
        return false;
    }
    reprice_all(follower->fleet, &correction, settled_until, entries);
    return corrections_save(database, entries, error) &&
           (follower->last_key || corrections_finish_hour(database, &correction, error)) &&
           database_commit(database, error);
}
