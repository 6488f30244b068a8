/* What each project has used, and has been let in to use. */
#pragma once

#include "models/figures.h"
#include "models/sharing.h"

/* The kinds of record that the core stores beside its jobs. */
#define STANDING_PROJECT "project"
#define STANDING_RESERVATION "reservation"
#define STANDING_PEAK "peak"

typedef struct {
    char *name; /* "" for the jobs that have no project */
    const Project *project;
    double recent_core_hours; /* fades with the half-life */
    Time recent_at;
    BillingPeriod period;
    Use used;              /* in the period */
    Use committed;         /* what its running and planned jobs are still expected to use */
    int interactive_cores; /* of its open jobs that may use the interactive share */
    bool has_changed;
    guint pass; /* the last in which it had jobs waiting */
} Standing;

typedef struct {
    const Sharing *sharing;
    GHashTable *by_name;
    GPtrArray *changed;
} Standings;

void standings_init(Standings *standings, const Sharing *sharing);
void standings_clear(Standings *standings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Standings, standings_clear)

/* Made at the first call for a project, which may be NULL. */
Standing *standings_get(Standings *standings, const char *project);

/* Fades the recent use, and begins a new period if one is due. */
void standing_set_time(Standing *standing, const Sharing *sharing, Time now);

/* Counts what was used from `time` on. */
void standings_note_use(Standings *standings, Standing *standing, const Use *use, Time time);

/* The core-hours that fair share goes by. */
double standing_load(const Standing *standing);

/* Whether a budget needs more to go by than core-hours. */
bool project_budgets_energy(const Project *project);

/* The first budget that `wanted` would pass on top of `spent`, or USE_KIND_COUNT. */
UseKind project_overspends(const Project *project, const Use *spent, const Use *wanted);

Use use_of(double core_s, const Figures *figures);
void use_add(Use *sum, const Use *part, double factor);

/* What outlasts a restart. */
json_t *standing_to_json(const Standing *standing);
bool standing_from_json(const json_t *json, const Sharing *sharing, Standing *standing,
                        GError **error);
