#include "datacenter/formats/jobs_linked.h"

#include <math.h>

#include "datacenter/formats/file.h"
#include "datacenter/formats/wfformat.h"
#include "datacenter/formats/workflow_file.h"

static bool takes_output_of_a_job(const JobData *data)
{
    for (int i = 0; i < job_file_count(data, DIRECTION_INPUT); i++) {
        if (job_file(data, DIRECTION_INPUT, i)->job) {
            return true;
        }
    }
    return false;
}

bool jobs_are_linked(const GArray *jobs)
{
    for (guint i = 0; i < jobs->len; i++) {
        const JobSpec *spec = &g_array_index(jobs, WorkloadJob, i).spec;
        if (spec->array || (spec->after && spec->after[0]) || takes_output_of_a_job(spec->data)) {
            return true;
        }
    }
    return false;
}

static void give_slack(Workflow *workflow, const JobsSettings *settings)
{
    workflow_time(workflow, &settings->pace);
    for (guint i = 0; i < workflow->members->len; i++) {
        Member *member = workflow_member(workflow, i);
        StepTiming last = member_timing(member, member_job_count(member) - 1, &settings->pace);
        WorkloadJob job = {member->spec, .submit = member->submitted + (Time)last.head_s};
        member->spec.deadline = jobs_deadline(&job, settings->slack_s);
    }
}

/* A job's id is its place in the workload, from 1. */
static Cohort *make_cohort(const Workflow *workflow, const Member *member)
{
    const Wait *wait = member_wait(workflow, member);
    g_autoptr(GArray) parents = g_array_new(FALSE, FALSE, sizeof(Parent));
    for (guint i = 0; wait && i < wait->links->len; i++) {
        const Member *parent = workflow_member(workflow, g_array_index(wait->links, int64_t, i));
        for (int task = 0; task < member_job_count(parent); task++) {
            Parent entry = {parent->first_job + task + 1, JOB_QUEUED, NO_INDEX, TIME_NEVER};
            g_array_append_val(parents, entry);
        }
    }
    return cohort_copy(&(Cohort){member->first_job + 1, (Parent *)parents->data, (int)parents->len,
                                 .array = member->array});
}

typedef struct {
    Workflow *workflow;
    const JobsSettings *settings;
    GPtrArray *shared; /* a Cohort for each wait, once it is made */
    int64_t *ids;
    GArray *jobs;
} Expansion;

static Cohort *cohort_of(const Expansion *expansion, const Member *member)
{
    if (member->array.count > 0 || member->wait == NO_INDEX) {
        return make_cohort(expansion->workflow, member);
    }
    Cohort **shared = (Cohort **)&expansion->shared->pdata[member->wait];
    return *shared ? cohort_ref(*shared) : (*shared = make_cohort(expansion->workflow, member));
}

static void expand_member(const Expansion *expansion, Member *member, WorkloadJob job)
{
    g_autoptr(Cohort) cohort = cohort_of(expansion, member);
    g_autoptr(GArray) indices = member_indices(member);
    JobSpec *spec = &member->spec;
    workflow_number_inputs(expansion->workflow, member, expansion->ids);
    g_clear_pointer(&spec->script, g_free);
    g_clear_pointer(&spec->after, g_strfreev);
    g_autofree char *name =
        spec->name ? g_strdup(spec->name) : g_strdup_printf("%d", member->first_job + 1);
    job.submit = member->submitted;
    for (int task = 0; task < member_job_count(member); task++) {
        int index = indices ? g_array_index(indices, int, task) : 0;
        StepTiming timing = member_timing(member, task, &expansion->settings->pace);
        job.spec = job_spec_copy(spec);
        g_free(job.spec.name);
        job.spec.name = indices ? g_strdup_printf("%s_%d", name, index) : g_strdup(name);
        job.step = step_new(cohort_ref(cohort), 0, index, &timing);
        g_array_append_val(expansion->jobs, job);
    }
}

/* `rows` holds what else is known of each member, or is NULL. */
static bool expand(Workflow *workflow, const JobsSettings *settings, const WorkloadJob *rows,
                   GArray *jobs, GError **error)
{
    if (!workflow_link(workflow, error)) {
        g_prefix_error(error, "%s: ", settings->file);
        return false;
    }
    if (!isnan(settings->slack_s)) {
        give_slack(workflow, settings);
    }
    workflow_time(workflow, &settings->pace);
    g_autoptr(GPtrArray) shared = g_ptr_array_new();
    g_ptr_array_set_size(shared, (int)workflow->waits->len);
    g_autofree int64_t *ids = g_new(int64_t, workflow->job_count);
    for (int i = 0; i < workflow->job_count; i++) {
        ids[i] = i + 1;
    }
    Expansion expansion = {workflow, settings, shared, ids, jobs};
    for (guint i = 0; i < workflow->order->len; i++) {
        Member *member = workflow_in_order(workflow, i);
        WorkloadJob estimated = {.actual_runtime_s = member->spec.runtime_s, .actual_wait_s = NAN};
        expand_member(&expansion, member, rows ? rows[member->position] : estimated);
    }
    return true;
}

bool jobs_link(const JobsSettings *settings, GArray *jobs, GError **error)
{
    g_autoptr(Workflow) workflow = workflow_new();
    gsize count;
    g_autofree WorkloadJob *rows = g_array_steal(jobs, &count);
    for (int i = 0; i < (int)count; i++) {
        workflow_add(workflow, 0, i, rows[i].submit)->spec = rows[i].spec;
    }
    return expand(workflow, settings, rows, jobs, error);
}

bool jobs_is_workflow(const char *path)
{
    return g_regex_match_simple("\\.(json|ya?ml)(\\.gz)?$", path, G_REGEX_CASELESS, 0);
}

static Workflow *read_workflow(const JobsSettings *settings, json_t *json, GError **error)
{
    json_auto_t *document = wfformat_is(json)
                                ? wfformat_to_workflow(json, WFFORMAT_TO_SIMULATE, error)
                                : json_incref(json);
    json_auto_t *defaults =
        json_pack("{s[s] sf}", "command", "true", "cpu_bound", settings->cpu_bound);
    json_object_update_missing(document, defaults);
    return document ? workflow_from_json(document, settings->start, error) : NULL;
}

bool jobs_workflow_read(const JobsSettings *settings, GArray *jobs, GError **error)
{
    if (settings->start == TIME_NEVER) {
        return fail_field(error, "workload.jobs", "start",
                          "is required for a workflow: the time at which it is submitted");
    }
    if (settings->shift_s != 0) {
        return fail_field(error, "workload.jobs", "shift_s", "is for logs; move start instead");
    }
    json_auto_t *json = workflow_file_read(settings->file, error);
    if (!json) {
        return false;
    }
    g_autoptr(Workflow) workflow = read_workflow(settings, json, error);
    if (!workflow) {
        g_prefix_error(error, "%s: ", settings->file);
    }
    return workflow && expand(workflow, settings, NULL, jobs, error);
}
