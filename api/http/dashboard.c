/* Carbon and profit over a period. Both give all the figures, and differ in how they rank. */
#include <math.h>
#include <string.h>

#include "api/http/documents.h"
#include "api/http/duration.h"
#include "api/http/handlers.h"
#include "api/http/ledger_filter.h"
#include "api/http/sheet.h"
#include "models/compare.h"
#include "sql/job_owners.h"
#include "sql/ledger_steps.h"
#include "sql/vms.h"

#define STEP_LIMIT_S (100.0 * YEAR_S)
#define DEFAULT_STEP_COUNT_LIMIT 200
#define OWNER_GROUPS_DEFAULT 100
#define OWNER_GROUPS_LIMIT 10000

typedef struct {
    Time from;
    Time to;
    char *step;
    LedgerGrouping group_by;
    char *site;
    char *project;
    double job;
    char *vm;
    int limit;
} DashboardQuery;

static const Field query_fields[] = {
    {FIELD(DashboardQuery, from, FIELD_TIME)},
    {FIELD(DashboardQuery, to, FIELD_TIME)},
    {FIELD(DashboardQuery, step, FIELD_TEXT)},
    {FIELD(DashboardQuery, group_by, FIELD_CHOICE), .choices = grouping_names},
    {FIELD(DashboardQuery, site, FIELD_NAME)},
    {FIELD(DashboardQuery, project, FIELD_NAME)},
    {FIELD(DashboardQuery, job, FIELD_NUMBER), .min = 1, .max = 9e15},
    {FIELD(DashboardQuery, vm, FIELD_TEXT), .min = 1},
    {FIELD(DashboardQuery, limit, FIELD_INT), .min = 1, .max = OWNER_GROUPS_LIMIT},
    {0},
};

static void query_clear(DashboardQuery *query)
{
    codec_clear(query_fields, query);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DashboardQuery, query_clear)

static Time default_step_s(Time period_s)
{
    if (period_s <= DEFAULT_STEP_COUNT_LIMIT * HOUR_S) {
        return HOUR_S;
    }
    return period_s <= DEFAULT_STEP_COUNT_LIMIT * DAY_S ? DAY_S : WEEK_S;
}

/* The ledger is kept by the hour, so the period and the step widen to whole hours. */
static bool plan_report(DashboardQuery *query, LedgerQuery *plan, bool *widened, GError **error)
{
    if (query->to == TIME_NEVER) {
        query->to = wall_clock() + 1;
    }
    if (query->from == TIME_NEVER) {
        query->from = MAX(query->to - DAY_S, 0);
    }
    if (query->from >= query->to) {
        return fail_field(error, "", "from", "must be earlier than to, which is %s",
                          time_format(query->to).text);
    }
    double step_s = default_step_s(query->to - query->from);
    if (query->step &&
        (!duration_parse(query->step, &step_s) || step_s < 1 || step_s > STEP_LIMIT_S)) {
        return fail_field(error, "", "step", "must be a duration such as 3600, 6h or 1d");
    }
    if (query->job != (double)(int64_t)query->job) {
        return fail_field(error, "", "job", "must be a job's id");
    }
    if (query->job && query->vm) {
        return fail_field(error, "", "vm", "cannot go together with job");
    }
    plan->filter.from = time_floor(query->from, HOUR_S);
    plan->filter.to = time_ceil(query->to, HOUR_S);
    plan->step_s = time_ceil(duration_ceil_s(step_s), HOUR_S);
    plan->group_by = query->group_by;
    plan->filter.site = query->site;
    plan->job_id = (int64_t)query->job;
    plan->group_limit = query->limit;
    *widened =
        plan->filter.from != query->from || plan->filter.to != query->to || plan->step_s != step_s;
    return true;
}

/* Names the group under its own key, or only by `kind` if it is no job, VM or project. */
static void write_group(Sheet *sheet, const LedgerRow *row, LedgerGrouping grouping)
{
    const char *key = grouping_names[grouping];
    const char *group = *row->group && *row->group != GROUP_KIND_MARK ? row->group : NULL;
    if (grouping == GROUP_BY_JOB) {
        sheet_number(sheet, key, group ? g_ascii_strtod(group, NULL) : NAN);
    } else if (grouping == GROUP_BY_VM) {
        sheet_text(sheet, key, group ? row->vm : NULL);
        sheet_text(sheet, "vm_uuid", group);
    } else {
        sheet_text(sheet, key, group);
    }
    sheet_kind(sheet, row->group, key);
}

static void write_series(Sheet *sheet, const GArray *rows, const LedgerQuery *plan,
                         const Tally *total)
{
    sheet_open(sheet, "series", '[');
    for (guint i = 0; i < rows->len; i++) {
        const LedgerRow *row = &g_array_index(rows, LedgerRow, i);
        sheet_open_row(sheet);
        sheet_tally(sheet, &row->tally, total);
        sheet_time(sheet, "start", MAX(row->start, plan->filter.from));
        sheet_time(sheet, "end", MIN(row->start + plan->step_s, plan->filter.to));
        if (plan->group_by != GROUP_BY_NONE) {
            write_group(sheet, row, plan->group_by);
        }
        sheet_close_row(sheet);
    }
    sheet_close(sheet, ']');
}

static int compare_groups(const void *left_element, const void *right_element, void *plan)
{
    const LedgerRow *left = *(LedgerRow *const *)left_element;
    const LedgerRow *right = *(LedgerRow *const *)right_element;
    double difference = ((const LedgerQuery *)plan)->rank_by_revenue
                            ? right->tally.figures.revenue - left->tally.figures.revenue
                            : right->tally.figures.carbon_g - left->tally.figures.carbon_g;
    return difference == 0 ? strcmp(left->group, right->group) : COMPARE(difference, 0);
}

/* Each group over the whole period, the largest first. */
static void write_groups(Sheet *sheet, const GArray *rows, const LedgerQuery *plan,
                         const Tally *total)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; plan->group_by != GROUP_BY_NONE && i < rows->len; i++) {
        const LedgerRow *row = &g_array_index(rows, LedgerRow, i);
        LedgerRow *group = g_hash_table_lookup(by_name, row->group);
        if (group) {
            tally_add(&group->tally, &row->tally);
        } else {
            group = g_memdup2(row, sizeof *row);
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_name, group->group, group);
        }
    }
    g_ptr_array_sort_with_data(groups, compare_groups, (void *)plan);
    sheet_open(sheet, "groups", '[');
    for (guint i = 0; i < groups->len; i++) {
        const LedgerRow *group = groups->pdata[i];
        sheet_open_row(sheet);
        sheet_tally(sheet, &group->tally, total);
        write_group(sheet, group, plan->group_by);
        sheet_close_row(sheet);
    }
    sheet_close(sheet, ']');
}

static bool reply_rows(Request *request, const GArray *rows, const LedgerQuery *plan, bool widened)
{
    Tally total = {0};
    for (guint i = 0; i < rows->len; i++) {
        tally_add(&total, &g_array_index(rows, LedgerRow, i).tally);
    }
    Sheet sheet;
    sheet_begin_reply(&sheet);
    sheet_time(&sheet, "from", plan->filter.from);
    sheet_time(&sheet, "to", plan->filter.to);
    sheet_number(&sheet, "step_s", (double)plan->step_s);
    sheet_flag(&sheet, "widened", widened);
    sheet_text(&sheet, "group_by", grouping_names[plan->group_by]);
    sheet_text(&sheet, "currency", request->fleet->currency);
    sheet_flag(&sheet, "synthetic", total.synthetic);
    sheet_open(&sheet, "totals", '{');
    sheet_tally(&sheet, &total, &total);
    sheet_close(&sheet, '}');
    write_groups(&sheet, rows, plan, &total);
    write_series(&sheet, rows, plan, &total);
    return reply_sheet(request, MHD_HTTP_OK, &sheet);
}

/* A name that matches nothing would otherwise read as no emissions. */
static bool check_filters(const Request *request, const LedgerQuery *plan, GError **error)
{
    g_auto(JobRecord) job = {0};
    return filter_check_site(request, plan->filter.site, error) &&
           (!plan->job_id ||
            (job_owners_check(request->database, plan->job_id, request->caller, error) &&
             jobs_read(request->database, plan->job_id, &job, error)));
}

static json_t *find_vm(const Request *request, const char *name, GError **error)
{
    if (request->caller->projects) {
        fail(error, ERROR_FORBIDDEN, "web VMs are the fleet's, and the token is held to projects");
        return NULL;
    }
    return vms_find(request->database, name, error);
}

static bool report(Request *request, bool rank_by_revenue, GError **error)
{
    g_auto(DashboardQuery) query = {
        .from = TIME_NEVER, .to = TIME_NEVER, .limit = OWNER_GROUPS_DEFAULT};
    LedgerQuery plan = {.rank_by_revenue = rank_by_revenue};
    bool widened = false;
    json_auto_t *vm = NULL;
    g_autofree char *projects = NULL;
    if (!request_query(request, query_fields, &query, error) ||
        !plan_report(&query, &plan, &widened, error) ||
        !filter_projects(request, query.project, &projects, error) ||
        (query.vm && !(vm = find_vm(request, query.vm, error)))) {
        return false;
    }
    plan.filter.projects = projects;
    plan.vm_uuid = text_in(vm, "uuid");
    g_autoptr(GArray) rows = ledger_read(request->database, &plan, error);
    return rows && (rows->len > 0 || check_filters(request, &plan, error)) &&
           reply_rows(request, rows, &plan, widened);
}

bool get_carbon(Request *request, GError **error)
{
    return report(request, false, error);
}

bool get_profit(Request *request, GError **error)
{
    return report(request, true, error);
}
