#include <inttypes.h>

#include "api/http/documents.h"
#include "api/http/handlers.h"

#define PAGE_DEFAULT 50
#define PAGE_LIMIT 1000

typedef struct {
    char *state;
    char *cursor;
    int limit;
} ListQuery;

static const Field list_fields[] = {
    {FIELD(ListQuery, state, FIELD_TEXT), .min = 1},
    {FIELD(ListQuery, cursor, FIELD_TEXT)},
    {FIELD(ListQuery, limit, FIELD_INT), .min = 1, .max = PAGE_LIMIT},
    {0},
};

static bool parse_states(const char *list, unsigned *states, GError **error)
{
    static const Field field = {"state", 0, FIELD_CHOICE, .choices = job_state_names};
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    *states = 0;
    for (char **name = names; *name; name++) {
        JobState state;
        if (!codec_decode_text(&field, *name, &state, error)) {
            return false;
        }
        *states |= 1U << state;
    }
    return true;
}

static bool parse_cursor(const char *cursor, int64_t *below_id, GError **error)
{
    return g_ascii_string_to_signed(cursor, 10, 1, INT64_MAX, below_id, NULL) ||
           fail_field(error, "", "cursor", "must be the next_cursor of an earlier page");
}

static bool parse_page(const Request *request, JobPage *page, GError **error)
{
    ListQuery query = {.limit = PAGE_DEFAULT};
    *page = (JobPage){.states = UINT_MAX, .below_id = INT64_MAX};
    bool valid =
        request_query(request, list_fields, &query, error) &&
        (!query.state || parse_states(query.state, &page->states, error)) &&
        (!query.cursor || !*query.cursor || parse_cursor(query.cursor, &page->below_id, error));
    page->limit = query.limit;
    codec_clear(list_fields, &query);
    return valid;
}

bool get_jobs(Request *request, GError **error)
{
    JobPage page;
    bool more;
    g_autoptr(GArray) records = parse_page(request, &page, error)
                                    ? jobs_list(request->database, &page, &more, error)
                                    : NULL;
    if (!records) {
        return false;
    }
    json_t *jobs = json_array();
    int64_t last_id = 0;
    for (guint i = 0; i < records->len; i++) {
        const JobRecord *record = &g_array_index(records, JobRecord, i);
        json_array_append_new(jobs, job_record_to_json(record, request->fleet));
        last_id = record->id;
    }
    json_t *cursor = more ? json_sprintf("%" PRId64, last_id) : NULL;
    return reply_json(request, MHD_HTTP_OK,
                      json_pack("{so so?}", "jobs", jobs, "next_cursor", cursor));
}

bool get_job(Request *request, GError **error)
{
    g_auto(JobRecord) record = {0};
    return request_no_query(request, error) &&
           jobs_read(request->database, request->id, &record, error) &&
           reply_json(request, MHD_HTTP_OK, job_record_to_json(&record, request->fleet));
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
    if (json_is_null(explanation)) {
        explanation = json_pack("{ss sn sn s[] s[]}", "summary",
                                "The scheduler has made no decision on this job.", "chosen",
                                "run_now", "alternatives", "ruled_out");
    }
    return explanation && reply_json(request, MHD_HTTP_OK, explanation);
}
