/* POST /v1/jobs: checked on the server's thread, then committed with whatever else is waiting. */
#include <inttypes.h>
#include <string.h>

#include "api/http/data.h"
#include "api/http/handlers.h"
#include "api/http/job_document.h"
#include "api/http/workflows.h"
#include "models/admission.h"
#include "models/workflow.h"

#define KEY_LENGTH_LIMIT 255

static const Field query_fields[] = {{.name = "dry_run", .kind = FIELD_BOOL}, {0}};

bool submission_options(const Request *request, bool *dry_run, GError **error)
{
    const char *key = request_header(request, IDEMPOTENCY_HEADER);
    *dry_run = false;
    if (!request_query(request, query_fields, dry_run, error)) {
        return false;
    }
    return !key || (*key && strlen(key) <= KEY_LENGTH_LIMIT && g_str_is_ascii(key)) ||
           fail_field(error, "", IDEMPOTENCY_HEADER, "must be 1 to %d ASCII characters",
                      KEY_LENGTH_LIMIT);
}

char *submission_key(const Request *request, const char *project)
{
    const char *key = request_header(request, IDEMPOTENCY_HEADER);
    return key && project ? g_strconcat(project, "\n", key, NULL) : g_strdup(key);
}

bool reply_location(Request *request, const char *collection, int64_t id, bool replayed)
{
    g_autofree char *location = g_strdup_printf("/v1/%s/%" PRId64, collection, id);
    reply_header(request, MHD_HTTP_HEADER_LOCATION, location);
    if (replayed) {
        reply_header(request, "Idempotent-Replayed", "true");
    }
    return true;
}

bool reply_stored_job(Request *request, int64_t id, bool replayed, GError **error)
{
    g_auto(JobRecord) record = {0};
    return jobs_read(request->database, id, &record, error) &&
           reply_job(request, MHD_HTTP_CREATED, &record) &&
           reply_location(request, "jobs", id, replayed);
}

static bool quote_job(Request *request, GError **error)
{
    json_t *explanation = calls_make(request->database, CALL_QUOTE, request->spec,
                                     request->leader_deadline_us, error);
    return explanation && reply_json(request, MHD_HTTP_OK, explanation);
}

/* Looking inputs or a reservation up may block, so such a job is committed on its own, in another
 * lane. */
static bool measure_job(Request *request, GError **error)
{
    g_auto(JobSpec) spec = {0};
    if (!job_spec_from_json(request->spec, &spec, error) ||
        (spec.reservation && !reservation_check_job(request, &spec, error)) ||
        !inputs_measure(request, &spec, NULL, error)) {
        return false;
    }
    json_decref(request->spec);
    request->spec = job_spec_to_json(&spec);
    g_free(request->submission.spec_json);
    request->submission.spec_json = json_dumps(request->spec, JSON_STYLE | JSON_COMPACT);
    return request->route.lane == LANE_ASK
               ? quote_job(request, error)
               : commit_jobs(&request, 1, error) && post_job(request, error);
}

bool prepare_job(Request *request, GError **error)
{
    bool dry_run;
    json_auto_t *json =
        submission_options(request, &dry_run, error) ? request_json(request, error) : NULL;
    if (workflow_is_needed(json)) {
        request->route.lane = LANE_SLOW;
        request->route.handle = post_workflow;
        return true;
    }
    job_json_tidy_script(json);
    g_auto(JobSpec) spec = {0};
    if (!json || !job_spec_from_json(json, &spec, error) ||
        !caller_settle_project(request->caller, &spec.project, error) ||
        !admission_check(request->fleet, &spec, error)) {
        return false;
    }
    request->spec = job_spec_to_json(&spec);
    request->submission = (Submission){
        .spec_json = json_dumps(request->spec, JSON_STYLE | JSON_COMPACT),
        .idempotency_key = submission_key(request, spec.project),
        .project = g_strdup(spec.project),
        .deadline = spec.deadline,
        .submitted = wall_clock(),
    };
    if (dry_run) {
        request->route.lane = LANE_ASK;
        request->route.handle = quote_job;
    }
    if (job_file_count(spec.data, DIRECTION_INPUT) > 0 || spec.reservation) {
        request->route.lane = dry_run ? LANE_ASK : LANE_SLOW;
        request->route.handle = measure_job;
    }
    return true;
}

bool commit_jobs(Request *const *requests, size_t count, GError **error)
{
    g_autofree Submission **submissions = g_new(Submission *, count);
    for (size_t i = 0; i < count; i++) {
        submissions[i] = &requests[i]->submission;
    }
    return jobs_submit(requests[0]->database, submissions, count, error);
}

bool post_job(Request *request, GError **error)
{
    Submission *submission = &request->submission;
    if (submission->id == 0) {
        return jobs_find_by_key(request->database, submission, error) &&
               reply_stored_job(request, submission->id, true, error);
    }
    JobRecord record = {
        .id = submission->id,
        .spec = submission->spec_json,
        .submitted = submission->submitted,
        .deadline = submission->deadline,
    };
    return reply_job(request, MHD_HTTP_CREATED, &record) &&
           reply_location(request, "jobs", record.id, false);
}
