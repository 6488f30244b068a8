#include "controller/daemon/herald.h"

#include <inttypes.h>

#include "sql/events.h"

#define KEPT_S DAY_S

typedef enum {
    SUBJECT_JOB,
    SUBJECT_MIGRATION,
    SUBJECT_PLAN,
    SUBJECT_HOST,
    SUBJECT_COUNT,
} Subject;

static const char *const subject_names[] = {"job", "migration", "plan", "host"};

typedef struct {
    Subject subject;
    int64_t id;
    const char *state; /* a constant */
    bool is_final;
    const char *project;
} Change;

struct Herald {
    const Fleet *fleet;
    Database *database;
    GHashTable *told[SUBJECT_COUNT]; /* the last state of what has not ended, by id */
    EventCounts counts;
    GString *lines;
    TimeText now;
    Time next_forgetting;
};

Herald *herald_new(const Fleet *fleet, Database *database, GError **error)
{
    EventCounts counts;
    if (!events_read_counts(database, &counts, error)) {
        return NULL;
    }
    Herald *herald = g_new(Herald, 1);
    *herald = (Herald){fleet, database, .counts = counts, .lines = g_string_new(NULL)};
    for (Subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        herald->told[subject] = g_hash_table_new(NULL, NULL);
    }
    return herald;
}

void herald_free(Herald *herald)
{
    for (Subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        g_hash_table_unref(herald->told[subject]);
    }
    g_string_free(herald->lines, TRUE);
    g_free(herald);
}

/* Starts a line, unless the state is the one last told. */
static bool begin(Herald *herald, const Change *change)
{
    GHashTable *told = herald->told[change->subject];
    void *key = GSIZE_TO_POINTER(change->id);
    if (g_hash_table_lookup(told, key) == change->state) {
        return false;
    }
    if (change->is_final) {
        g_hash_table_remove(told, key);
    } else {
        g_hash_table_insert(told, key, (void *)change->state);
    }
    herald->counts.last_id++;
    g_string_append_printf(herald->lines, "%s\t%s\t{\"time\":\"%s\",\"state\":\"%s\"",
                           change->project ? change->project : "", subject_names[change->subject],
                           herald->now.text, change->state);
    return true;
}

/* The names of sites, hosts and projects need no escaping, so jobs can do without a json_t. */
static void tell_job(Herald *herald, const Job *job)
{
    JobState state = job->state;
    if (!begin(herald, &(Change){SUBJECT_JOB, job->id, job_state_names[state],
                                 job_state_is_final(state), job->spec.project})) {
        return;
    }
    herald->counts.jobs_succeeded += state == JOB_SUCCEEDED;
    herald->counts.jobs_failed += state == JOB_FAILED;
    const Fleet *fleet = herald->fleet;
    if (job->placement.pool != NO_INDEX) {
        g_string_append_printf(herald->lines, ",\"site\":\"%s\"",
                               fleet->sites[fleet->pools[job->placement.pool].site].name);
    }
    g_string_append_printf(herald->lines, ",\"id\":%" PRId64 "}\n", job->id);
}

static void tell_migration(Herald *herald, const Migration *migration)
{
    /* One that has ended changes again when its disks are purged, which is no news. */
    bool has_ended = migration->ended != TIME_NEVER;
    if (begin(herald,
              &(Change){SUBJECT_MIGRATION, migration->id, migration_state_names[migration->state],
                        .is_final = has_ended && !migration->kept_disks})) {
        g_string_append_printf(herald->lines, ",\"id\":%d}\n", migration->id);
    }
}

static void tell_plan(Herald *herald, const Plan *plan)
{
    if (begin(herald, &(Change){SUBJECT_PLAN, plan->id, plan_state_names[plan->state],
                                .is_final = plan->state >= PLAN_DONE})) {
        g_string_append_printf(herald->lines, ",\"id\":%d}\n", plan->id);
    }
}

static void tell_host(Herald *herald, const Event *event)
{
    static const char *const states[] = {"down", "up"};
    if ((event->kind == EVENT_HOST_UP || event->kind == EVENT_HOST_DOWN) &&
        begin(herald, &(Change){SUBJECT_HOST, event->host,
                                .state = states[event->kind == EVENT_HOST_UP]})) {
        g_string_append_printf(herald->lines, ",\"name\":\"%s\"}\n",
                               herald->fleet->hosts[event->host].name);
    }
}

static bool forget_if_due(Herald *herald, Time now, GError **error)
{
    if (now < herald->next_forgetting) {
        return true;
    }
    herald->next_forgetting = now + MINUTE_S;
    return events_forget_before(herald->database, now - KEPT_S, error);
}

bool herald_store(Herald *herald, const CoreOutput *output, const GArray *events,
                  GHashTable *withdrawn, GError **error)
{
    Time now = wall_clock();
    int64_t last_id = herald->counts.last_id;
    herald->now = time_format(now);
    g_string_truncate(herald->lines, 0);
    for (guint i = 0; i < events->len; i++) {
        tell_host(herald, &g_array_index(events, Event, i));
    }
    for (guint i = 0; i < output->jobs->len; i++) {
        const Job *job = output->jobs->pdata[i];
        if (job_state_is_final(job->state) || !g_hash_table_contains(withdrawn, job)) {
            tell_job(herald, job);
        }
    }
    for (guint i = 0; i < output->plans->len; i++) {
        tell_plan(herald, output->plans->pdata[i]);
    }
    for (guint i = 0; i < output->migrations->len; i++) {
        tell_migration(herald, output->migrations->pdata[i]);
    }
    int count = (int)(herald->counts.last_id - last_id);
    return count == 0 ||
           (events_append(herald->database, herald->lines->str, count, &herald->counts, error) &&
            forget_if_due(herald, now, error));
}
