#include "models/standing.h"

#include <float.h>
#include <math.h>

/* So that jobs which add up to a budget exactly fit it. */
#define BUDGET_TOLERANCE 1e-9

typedef struct {
    Standing standing;
    Numbers used;
} StandingEntry;

static const Field standing_fields[] = {
    {FIELD(Standing, recent_core_hours, FIELD_NUMBER), .max = DBL_MAX},
    {FIELD(Standing, recent_at, FIELD_TIME)},
    {FIELD(StandingEntry, used, FIELD_NUMBERS), .min = -DBL_MAX, .max = DBL_MAX},
    {0},
};

static void standing_free(void *standing)
{
    g_free(((Standing *)standing)->name);
    g_free(standing);
}

void standings_init(Standings *standings, const Sharing *sharing)
{
    *standings =
        (Standings){sharing, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, standing_free),
                    g_ptr_array_new()};
}

void standings_clear(Standings *standings)
{
    g_hash_table_unref(standings->by_name);
    g_ptr_array_unref(standings->changed);
}

Standing *standings_get(Standings *standings, const char *project)
{
    const char *name = project ? project : "";
    Standing *standing = g_hash_table_lookup(standings->by_name, name);
    if (!standing) {
        standing = g_new(Standing, 1);
        *standing = (Standing){.name = g_strdup(name),
                               .project = sharing_project(standings->sharing, project)};
        g_hash_table_insert(standings->by_name, standing->name, standing);
    }
    return standing;
}

void standing_set_time(Standing *standing, const Sharing *sharing, Time now)
{
    if (now > standing->recent_at) {
        standing->recent_core_hours *=
            exp2((double)(standing->recent_at - now) / sharing->half_life_s);
        standing->recent_at = now;
    }
    if (now >= standing->period.end) {
        standing->period = billing_period_at(standing->project->budget_period, sharing->zone, now);
        standing->used = (Use){0};
    }
}

void standings_note_use(Standings *standings, Standing *standing, const Use *use, Time time)
{
    standing_set_time(standing, standings->sharing, time);
    standing->recent_core_hours += use->of[USE_CORE_HOURS];
    use_add(&standing->used, use, time >= standing->period.start);
    if (!standing->has_changed) {
        standing->has_changed = true;
        g_ptr_array_add(standings->changed, standing);
    }
}

double standing_load(const Standing *standing)
{
    return standing->recent_core_hours + MAX(standing->committed.of[USE_CORE_HOURS], 0);
}

bool project_budgets_energy(const Project *project)
{
    const double *budget = project->budget.of;
    return !isnan(budget[USE_CARBON_KG]) || !isnan(budget[USE_COST]) || !isnan(budget[USE_BILLED]);
}

UseKind project_overspends(const Project *project, const Use *spent, const Use *wanted)
{
    UseKind kind = 0;
    while (kind < USE_KIND_COUNT && !(spent->of[kind] + wanted->of[kind] >
                                      project->budget.of[kind] * (1 + BUDGET_TOLERANCE))) {
        kind++;
    }
    return kind;
}

Use use_of(double core_s, const Figures *figures)
{
    return (Use){{
        [USE_CORE_HOURS] = core_s / HOUR_S,
        [USE_CARBON_KG] = figures->carbon_g / G_PER_KG,
        [USE_COST] = figures->energy_cost + figures->carbon_tax + figures->operating_cost,
        [USE_BILLED] = figures->revenue,
    }};
}

void use_add(Use *sum, const Use *part, double factor)
{
    for (UseKind kind = 0; kind < USE_KIND_COUNT; kind++) {
        sum->of[kind] += factor * part->of[kind];
    }
}

json_t *standing_to_json(const Standing *standing)
{
    StandingEntry entry = {.standing = *standing};
    entry.used = (Numbers){entry.standing.used.of, USE_KIND_COUNT};
    return codec_encode(standing_fields, &entry);
}

bool standing_from_json(const json_t *json, const Sharing *sharing, Standing *standing,
                        GError **error)
{
    StandingEntry entry = {.standing = *standing};
    bool decoded = codec_decode(standing_fields, json, "", &entry, error);
    *standing = entry.standing;
    for (int kind = 0; kind < MIN(entry.used.count, USE_KIND_COUNT); kind++) {
        standing->used.of[kind] = entry.used.values[kind];
    }
    codec_clear(standing_fields, &entry);
    /* The project may have another kind of period by now, which takes the use over. */
    standing->period =
        billing_period_at(standing->project->budget_period, sharing->zone, standing->recent_at);
    return decoded;
}
