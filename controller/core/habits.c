#include "controller/core/habits.h"

#include <string.h>

#include "controller/core/job_profile.h"
#include "models/shape.h"

#define GENERATION_SIZE 10000
#define HASH_MULTIPLIER 31

typedef struct {
    char *name;
    char *project;
    int tasks;
    int cores_per_task;
    double runtime_s;
} Kind;

typedef struct {
    Kind kind; /* first, as it is the key */
    JobProfile profile;
} Habit;

static Kind kind_of(const JobSpec *spec)
{
    return (Kind){spec->name, spec->project, spec->tasks, spec->cores_per_task, spec->runtime_s};
}

static guint kind_hash(const void *key)
{
    const Kind *kind = key;
    return g_str_hash(kind->name) * HASH_MULTIPLIER + (guint)kind->runtime_s;
}

static gboolean kind_equal(const void *first, const void *second)
{
    const Kind *left = first;
    const Kind *right = second;
    return left->runtime_s == right->runtime_s && left->tasks == right->tasks &&
           left->cores_per_task == right->cores_per_task && g_str_equal(left->name, right->name) &&
           g_strcmp0(left->project, right->project) == 0;
}

static void habit_free(void *data)
{
    Habit *habit = data;
    g_free(habit->kind.name);
    g_free(habit->kind.project);
    g_free(habit);
}

void habits_clear(Habits *habits)
{
    g_clear_pointer(&habits->recent, g_hash_table_unref);
    g_clear_pointer(&habits->older, g_hash_table_unref);
}

/* A runtime that depends on the model or on a chosen size is not one that runs could share,
 * and a name that is a number is an id, as in a log. */
static bool can_learn(const JobSpec *spec)
{
    return spec->name && spec->name[strspn(spec->name, G_CSET_DIGITS)] &&
           !spec->runtime_s_by_model && !spec->shape;
}

static Habit *find(GHashTable *generation, const Kind *kind)
{
    return generation ? g_hash_table_lookup(generation, kind) : NULL;
}

static Habit *add(Habits *habits, const Kind *kind)
{
    const Habit *old = find(habits->older, kind);
    Habit *habit = g_new(Habit, 1);
    *habit = old ? *old : (Habit){.kind = *kind};
    habit->kind.name = g_strdup(kind->name);
    habit->kind.project = g_strdup(kind->project);
    if (!habits->recent || g_hash_table_size(habits->recent) >= GENERATION_SIZE) {
        g_clear_pointer(&habits->older, g_hash_table_unref);
        habits->older = habits->recent;
        habits->recent = g_hash_table_new_full(kind_hash, kind_equal, habit_free, NULL);
    }
    g_hash_table_add(habits->recent, habit);
    return habit;
}

void habits_observe(Habits *habits, const JobSpec *spec, double runtime_s, double slowdown)
{
    if (can_learn(spec)) {
        Kind kind = kind_of(spec);
        Habit *habit = find(habits->recent, &kind);
        job_profile_observe(&(habit ? habit : add(habits, &kind))->profile, runtime_s, slowdown);
    }
}

void habits_observe_job(Habits *habits, const Fleet *fleet, const Job *job)
{
    const Attempt *attempt = &job->attempt;
    if (job->state == JOB_SUCCEEDED && !job->course && attempt->started != TIME_NEVER &&
        job->placement.pool != NO_INDEX) {
        habits_observe(
            habits, &job->spec, (double)(attempt_command_end(attempt) - attempt->started),
            server_top_ghz(fleet->pools[job->placement.pool].model) / job->placement.frequency_ghz);
    }
}

Demand *habits_demand(const Habits *habits, const Fleet *fleet, int64_t id, const JobSpec *spec,
                      Time submitted)
{
    const Habit *habit = NULL;
    if (can_learn(spec) && !job_is_flexible(spec)) {
        Kind kind = kind_of(spec);
        habit = find(habits->recent, &kind);
        habit = habit ? habit : find(habits->older, &kind);
    }
    if (!habit) {
        return demand_new(fleet, id, spec, submitted);
    }
    JobSpec taught = *spec;
    job_profile_teach(&habit->profile, &taught);
    return demand_new(fleet, id, &taught, submitted);
}
