#include <inttypes.h>

#include "api/http/documents.h"
#include "api/http/handlers.h"
#include "api/http/job_document.h"
#include "api/http/ledger_filter.h"
#include "api/http/page.h"
#include "api/http/workflows.h"
#include "sql/job_details.h"

static const Field list_fields[] = {
    PAGE_FIELDS,
    {FIELD(ListQuery, state, FIELD_TEXT), .min = 1},
    {FIELD(ListQuery, project, FIELD_NAME)},
    {FIELD(ListQuery, workflow, FIELD_NUMBER), .min = 1, .max = 1e15},
    {FIELD(ListQuery, name, FIELD_TEXT), .min = 1},
    {FIELD(ListQuery, at_risk, FIELD_BOOL)},
    {0},
};

static bool reply_jobs(Request *request, const GArray *records, bool more)
{
    Sheet sheet;
    sheet_begin_reply(&sheet);
    sheet_open(&sheet, "jobs", '[');
    int64_t last_id = 0;
    for (guint i = 0; i < records->len; i++) {
        const JobRecord *record = &g_array_index(records, JobRecord, i);
        sheet_open_row(&sheet);
        sheet_job(&sheet, record, request->fleet);
        sheet_close_row(&sheet);
        last_id = record->id;
    }
    sheet_close(&sheet, ']');
    g_autofree char *cursor = more ? g_strdup_printf("%" PRId64, last_id) : NULL;
    sheet_text(&sheet, "next_cursor", cursor);
    return reply_sheet(request, MHD_HTTP_OK, &sheet);
}

/* For a filter that found nothing, where a mistyped id would read as a workflow without such jobs.
 */
static bool check_workflow(const Request *request, int64_t id, GError **error)
{
    json_auto_t *workflow = request_workflow(request, id, error);
    return workflow != NULL;
}

bool get_jobs(Request *request, GError **error)
{
    g_auto(ListQuery) query = {.limit = PAGE_DEFAULT};
    JobPage page;
    g_autofree char *projects = NULL;
    if (!request_query(request, list_fields, &query, error) ||
        !list_query_states(&query, job_state_names, &page.states, error) ||
        !list_query_below_id(&query, &page.below_id, error) ||
        !filter_projects(request, query.project, &projects, error)) {
        return false;
    }
    page.projects = projects;
    page.workflow = (int64_t)query.workflow;
    page.name_prefix = query.name;
    page.only_at_risk = query.at_risk;
    page.limit = query.limit;
    bool more;
    g_autoptr(GArray) records = jobs_list(request->database, &page, &more, error);
    return records &&
           (records->len > 0 || !page.workflow || check_workflow(request, page.workflow, error)) &&
           reply_jobs(request, records, more);
}

bool get_job(Request *request, GError **error)
{
    g_auto(JobRecord) record = {0};
    return request_no_query(request, error) &&
           jobs_read(request->database, request->id, &record, error) &&
           (!record.is_step || job_details_add(request->database, &record, error)) &&
           reply_job(request, MHD_HTTP_OK, &record);
}

bool delete_job(Request *request, GError **error)
{
    return request_no_query(request, error) && jobs_cancel(request->database, request->id, error) &&
           get_job(request, error);
}

bool get_explanation(Request *request, GError **error)
{
    json_t *explanation = request_no_query(request, error)
                              ? jobs_explanation(request->database, request->id, error)
                              : NULL;
    if (explanation && !json_is_object(explanation)) {
        json_auto_t *reason = explanation;
        explanation = bare_explanation(json_is_null(reason)
                                           ? "The scheduler has made no decision on this job."
                                           : json_string_value(reason));
    }
    return explanation && reply_json(request, MHD_HTTP_OK, explanation);
}
