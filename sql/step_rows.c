#include "sql/step_rows.h"

#include <string.h>

#include "models/step.h"

enum {
    FACT_ID,
    FACT_STATE,
    FACT_ENDED,
    FACT_SITE,
    FACT_COUNT,
};

static Parent read_parent(const char *text, const Fleet *fleet)
{
    g_auto(GStrv) facts = g_strsplit(text, " ", FACT_COUNT);
    Parent parent = {g_ascii_strtoll(facts[FACT_ID], NULL, 10), JOB_QUEUED, NO_INDEX, TIME_NEVER};
    for (JobState state = 0; job_state_names[state]; state++) {
        parent.state =
            g_str_equal(facts[FACT_STATE], job_state_names[state]) ? state : parent.state;
    }
    if (parent.state == JOB_SUCCEEDED) {
        parent.site = fleet_find_site(fleet, facts[FACT_SITE]);
        parent.ended = g_ascii_strtoll(facts[FACT_ENDED], NULL, 10);
    }
    return parent;
}

static Cohort *row_cohort(Row row, int64_t id, const Fleet *fleet)
{
    const char *text = row_text(row, "parent_facts");
    g_auto(GStrv) parents = g_strsplit(text ? text : "", ",", -1);
    Cohort *cohort = cohort_new(id, (int)g_strv_length(parents));
    for (int i = 0; i < cohort->parent_count; i++) {
        cohort->parents[i] = read_parent(parents[i], fleet);
    }
    return cohort;
}

static Cohort *read_cohort(Database *database, int64_t id, const Fleet *fleet, GError **error)
{
    static const char sql[] =
        "SELECT shared, " PARENT_FACTS("cohorts.parents") " FROM cohorts WHERE id = $1";
    g_autoptr(PGresult) rows = query(database, sql, VALUES(as_int(id)), error);
    if (!rows_found(rows, "cohort", id, error)) {
        return NULL;
    }
    Row row = {rows, 0};
    g_autoptr(Cohort) cohort = row_cohort(row, id, fleet);
    json_auto_t *shared = row_json(row, "shared");
    const char *array = json_string_value(json_object_get(shared, "array"));
    cohort->script = g_strdup(json_string_value(json_object_get(shared, "script")));
    cohort->env = json_incref(json_object_get(shared, "env"));
    return !array || job_array_parse(array, &cohort->array, NULL, error) ? g_steal_pointer(&cohort)
                                                                         : NULL;
}

bool row_step(Database *database, Row row, const JobReader *reader, Job *job, GError **error)
{
    if (!reader->find_cohort || !row_has(row, "head_s")) {
        return true;
    }
    int64_t id = row_int(row, "cohort_id");
    Cohort *known = id ? reader->find_cohort(reader->context, id) : NULL;
    Cohort *cohort = known ? cohort_ref(known)
                     : id  ? read_cohort(database, id, reader->fleet, error)
                           : row_cohort(row, job->id, reader->fleet);
    if (cohort) {
        StepTiming timing = {row_number(row, "head_s"), row_number(row, "tail_s"),
                             row_time(row, "due")};
        job->step = step_new(cohort, row_int(row, "workflow_id"), (int)row_int(row, "array_index"),
                             &timing);
    }
    return cohort != NULL;
}

char *row_whole_spec(Row row)
{
    if (!row_has(row, "head_s")) {
        return g_strdup(row_text(row, "spec"));
    }
    json_auto_t *stored = row_json(row, "spec");
    g_auto(JobSpec) spec;
    json_auto_t *whole =
        job_spec_from_json(stored, &spec, NULL) ? job_spec_to_json(&spec) : json_copy(stored);
    json_object_set(whole, "after", json_object_get(stored, "after"));
    return json_to_text(whole);
}
