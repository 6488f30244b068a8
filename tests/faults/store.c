/* What PostgreSQL keeps, by the rules of sql/progress_*.c, and a restart as in daemon/restore.c. */
#include "controller/core/sharing.h"
#include "models/compare.h"
#include "tests/faults/trial.h"

/* An array's cohort has an id that no job has. */
#define COHORT_OFFSET 1000

void store_init(Trial *trial)
{
    trial->store = (Store){
        .records = draw_json("{'control': {}, 'hosts': {}, 'vms': {}, 'migrations': {},"
                             " 'plans': {}, 'standings': {}}"),
        .settled_until = trial->start,
    };
}

void store_clear(Store *store)
{
    for (JobRow *row = store->jobs + 1; row <= store->jobs + store->job_count; row++) {
        g_free(row->attempt.shares);
        g_free(row->reason);
        course_free(row->course);
    }
    json_decref(store->records);
    g_free(store->bandwidths.links);
}

void store_submit(Trial *trial)
{
    const Submission *job = &trial->jobs[++trial->store.job_count];
    trial->store.jobs[job->id] = (JobRow){
        .submitted = trial_clock(trial),
        .placement = PLACEMENT_NONE,
        .attempt = {0, NULL, 0, TIME_NEVER, TIME_NEVER, TIME_NEVER, TIME_NEVER,
                    .ended = TIME_NEVER},
    };
    trial->tallies[TALLY_JOBS]++;
    g_autofree char *text = trial->traces ? json_dumps(job->json, 0) : NULL;
    TRACE(trial,
          "job %" PRId64 " is accepted: %s, takes %g s, array %" PRId64 "%%%d, after %" PRId64
          " %" PRId64,
          job->id, text, job->actual_s, job->array, job->array_shape.limit, job->parents[0],
          job->parent_count > 1 ? job->parents[1] : 0);
}

void store_cancel(Trial *trial, int64_t id)
{
    JobRow *row = &trial->store.jobs[id];
    if (!job_state_is_final(row->state) && !row->cancel_requested) {
        TRACE(trial, "job %" PRId64 " is cancelled while %s", id, job_state_names[row->state]);
        row->cancel_requested = true;
        row->state = job_state_has_attempt(row->state) ? row->state : JOB_CANCELLED;
    }
}

static Course *pass_through_codec(const Fleet *fleet, const Course *course)
{
    json_auto_t *json = course_to_json(fleet, course);
    g_autoptr(GError) error = NULL;
    Course *copy = course_from_json(fleet, json, &error);
    g_assert_no_error(error);
    return copy;
}

static Parent read_parent(const Trial *trial, int64_t id)
{
    const JobRow *row = &trial->store.jobs[id];
    Job job = {id, .state = row->state, .placement = row->placement, .attempt = row->attempt};
    return job_as_parent(trial->fleet, &job);
}

static JobStep *read_step(const Trial *trial, const Submission *job)
{
    int64_t id = job->array ? job->array + COHORT_OFFSET : job->id;
    Cohort *known = job->array ? core_find_cohort(trial->core, id) : NULL;
    Cohort *cohort = known ? cohort_ref(known) : cohort_new(id, job->parent_count);
    cohort->array = job->array_shape;
    for (int i = 0; !known && i < job->parent_count; i++) {
        cohort->parents[i] = read_parent(trial, job->parents[i]);
    }
    return step_new(cohort, job->array ? id : 0, job->array ? (int)(job->id - job->array) : 0,
                    &(StepTiming){.due = TIME_NEVER});
}

Job *store_read_job(const Trial *trial, int64_t id)
{
    const Submission *submission = &trial->jobs[id];
    const JobRow *row = &trial->store.jobs[id];
    JobSpec spec;
    g_assert_true(job_spec_from_json(submission->json, &spec, NULL));
    Job *job = job_new(id, &spec, row->submitted);
    job->state = row->state;
    job->placement = row->placement;
    job->reason = g_strdup(row->reason);
    job->attempt = row->attempt;
    job->attempt.shares = g_memdup2(row->attempt.shares, row->attempt.share_count * sizeof(Share));
    job->course = row->course ? pass_through_codec(trial->fleet, row->course) : NULL;
    if (submission->array || submission->parent_count > 0) {
        job->step = read_step(trial, submission);
    }
    return job;
}

static void trace_job(const Trial *trial, const Job *job)
{
    g_autoptr(GString) hosts = g_string_new(NULL);
    for (int i = 0; job_state_has_attempt(job->state) && i < job->attempt.share_count; i++) {
        g_string_append_printf(hosts, " %s:%dx%d", host_name(trial, job->attempt.shares[i].host),
                               job->attempt.shares[i].tasks, job_task_cores(job));
    }
    bool is_placed = job->placement.pool != NO_INDEX;
    TRACE(trial,
          "  stored: job %" PRId64 ".%d %s%s, outcome %s, pool %d from %" PRId64 " to %" PRId64
          " at %g GHz, %.0f s done. %s",
          job->id, job->attempt.number, job_state_names[job->state], hosts->str,
          outcome_names[job->attempt.outcome], job->placement.pool,
          is_placed ? job->placement.start - trial->start : 0,
          is_placed ? job->placement.end - trial->start : 0, job->placement.frequency_ghz,
          job->course ? job->course->done_s : 0, job->reason ? job->reason : "");
}

static void save_job(Trial *trial, const Job *job)
{
    JobRow *row = &trial->store.jobs[job->id];
    if (row->state == JOB_CANCELLED) {
        return;
    }
    if (trial->traces) {
        trace_job(trial, job);
    }
    check_job_change(trial, job);
    row->state = job->state;
    row->placement = job->placement;
    g_free(row->reason);
    row->reason = g_strdup(job->reason);
    if (job->attempt.number != row->attempt.number || row->attempt.ended == TIME_NEVER) {
        g_free(row->attempt.shares);
        row->attempt = job->attempt;
        row->attempt.shares =
            g_memdup2(job->attempt.shares, job->attempt.share_count * sizeof(Share));
    }
    course_free(row->course);
    row->course = job->course ? pass_through_codec(trial->fleet, job->course) : NULL;
}

static void put(Store *store, const char *kind, const char *key, json_t *record)
{
    json_object_set_new(json_object_get(store->records, kind), key, record);
}

static void put_by_id(Store *store, const char *kind, int id, json_t *record)
{
    g_autofree char *key = g_strdup_printf("%d", id);
    put(store, kind, key, record);
}

const json_t *store_record(const Store *store, const char *kind, const char *key)
{
    return json_object_get(json_object_get(store->records, kind), key);
}

static void save_hosts(Trial *trial, const GPtrArray *hosts)
{
    for (guint i = 0; i < hosts->len; i++) {
        const HostRecord *host = hosts->pdata[i];
        TRACE(trial, "  stored: %s %s%s%s%s", host_name(trial, host->host),
              power_state_names[host->power], host->known ? "" : ", unknown",
              host->drained ? ", drained" : "", host->fenced ? ", fenced" : "");
        put(&trial->store, "hosts", host_name(trial, host->host),
            host_record_to_json(host, trial->fleet));
        trial->store.hosts[host->host] =
            (HostRecord){.power = host->power, .drained = host->drained, .fenced = host->fenced};
    }
}

static void save_balancing(Trial *trial, const CoreOutput *output)
{
    Store *store = &trial->store;
    for (guint i = 0; i < output->vms->len; i++) {
        const VmRecord *record = output->vms->pdata[i];
        TRACE(trial, "  stored: %s %s on %s", record->vm->name, vm_state_names[record->state],
              host_name(trial, record->host));
        store->vm_hosts[web_vm_index(trial, record->uuid)] = (Hosts)(record->state == VM_RUNNING)
                                                             << record->host;
        put(store, "vms", record->uuid, vm_record_to_json(record, trial->fleet));
    }
    for (guint i = 0; i < output->migrations->len; i++) {
        const Migration *migration = output->migrations->pdata[i];
        put_by_id(store, "migrations", migration->id, migration_to_json(migration, trial->fleet));
    }
    for (guint i = 0; i < output->plans->len; i++) {
        const Plan *plan = output->plans->pdata[i];
        put_by_id(store, "plans", plan->id,
                  plan->state <= PLAN_RUNNING ? plan_to_json(plan, trial->fleet) : json_null());
    }
    if (output->control) {
        put(store, "control", "", control_to_json(output->control));
    }
}

static void save_standings(Store *store, const json_t *standings)
{
    for (size_t i = 0; i < json_array_size(standings); i++) {
        json_t *row = json_array_get(standings, i);
        g_autofree char *key = g_strconcat(json_string_value(json_object_get(row, "kind")), "/",
                                           json_string_value(json_object_get(row, "name")), NULL);
        bool is_gone = json_is_null(json_object_get(row, "record"));
        put(store, "standings", key, is_gone ? json_null() : json_incref(row));
    }
}

static Bandwidths copy_bandwidths(const Fleet *fleet, const Bandwidths *bandwidths)
{
    size_t size = sizeof *bandwidths->links * fleet->site_count * fleet->site_count;
    return (Bandwidths){.links = g_memdup2(bandwidths->links, size)};
}

void store_commit(Trial *trial, const CoreOutput *output, const json_t *standings)
{
    Store *store = &trial->store;
    save_hosts(trial, output->hosts);
    for (guint i = 0; i < output->jobs->len; i++) {
        save_job(trial, output->jobs->pdata[i]);
    }
    save_balancing(trial, output);
    save_standings(store, standings);
    if (output->bandwidths) {
        g_free(store->bandwidths.links);
        store->bandwidths = copy_bandwidths(trial->fleet, output->bandwidths);
    }
    store->settled_until = output->settled_until;
}

static void restore_all(Trial *trial, const char *kind,
                        bool (*restore)(Core *, const json_t *, GError **))
{
    const char *key;
    json_t *record;
    json_object_foreach (json_object_get(trial->store.records, kind), key, record) {
        g_autoptr(GError) error = NULL;
        REQUIRE(trial, json_is_null(record) || restore(trial->core, record, &error),
                "restart: %s %s cannot be read back: %s", kind, key, error->message);
    }
}

static Time held_since(const JobRow *row)
{
    if (!job_state_has_attempt(row->state)) {
        return TIME_NEVER;
    }
    return row->course ? MAX(row->course->held_since, row->attempt.launched)
                       : row->attempt.launched;
}

static int compare_rows(const void *a, const void *b)
{
    return COMPARE(held_since(*(JobRow *const *)a), held_since(*(JobRow *const *)b));
}

static void restore_jobs(Trial *trial)
{
    Store *store = &trial->store;
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (JobRow *row = store->jobs + 1; row <= store->jobs + store->job_count; row++) {
        if (row->is_claimed && !job_state_is_final(row->state)) {
            row->cancel_claimed = false;
            g_ptr_array_add(open, row);
        }
    }
    g_ptr_array_sort(open, compare_rows);
    for (guint i = 0; i < open->len; i++) {
        core_restore(trial->core, store_read_job(trial, (JobRow *)open->pdata[i] - store->jobs));
    }
    for (int id = 1; id <= store->job_count; id++) {
        if (store->jobs[id].is_claimed) {
            core_recall_arrival(trial->core, &trial->jobs[id].spec, store->jobs[id].submitted);
        }
    }
}

void store_restore(Trial *trial)
{
    const Store *store = &trial->store;
    trial->core = core_new(trial->fleet, store->settled_until, trial->explains, NULL);
    restore_all(trial, "control", core_restore_control);
    restore_all(trial, "hosts", core_restore_host);
    restore_all(trial, "vms", core_restore_vm);
    restore_all(trial, "migrations", core_restore_migration);
    restore_all(trial, "plans", core_restore_plan);
    Bandwidths bandwidths = copy_bandwidths(trial->fleet, &store->bandwidths);
    core_restore_bandwidths(trial->core, &bandwidths);
    restore_all(trial, "standings", core_restore_standing);
    restore_jobs(trial);
}
