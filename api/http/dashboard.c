/* Carbon and profit over a period. Both give all the figures, and differ in how they rank. */
#include <string.h>

#include "api/http/documents.h"
#include "api/http/duration.h"
#include "api/http/handlers.h"
#include "models/compare.h"
#include "sql/vms.h"

#define WEEK_S (7 * DAY_S)
#define STEP_LIMIT_S (100.0 * YEAR_S)
#define DEFAULT_STEP_COUNT_LIMIT 200
#define ROW_LIMIT 50000
#define OWNER_GROUPS_DEFAULT 100
#define OWNER_GROUPS_LIMIT 10000

typedef struct {
    Time from;
    Time to;
    char *step;
    LedgerGrouping group_by;
    char *site;
    double job;
    char *vm;
    int limit;
} DashboardQuery;

static const char *const grouping_names[] = {"time", "site", "project", "job", "vm", NULL};

static const Field query_fields[] = {
    {FIELD(DashboardQuery, from, FIELD_TIME)},
    {FIELD(DashboardQuery, to, FIELD_TIME)},
    {FIELD(DashboardQuery, step, FIELD_TEXT)},
    {FIELD(DashboardQuery, group_by, FIELD_CHOICE), .choices = grouping_names},
    {FIELD(DashboardQuery, site, FIELD_NAME)},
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
    plan->from = time_floor(query->from, HOUR_S);
    plan->to = time_ceil(query->to, HOUR_S);
    plan->step_s = time_ceil(duration_ceil_s(step_s), HOUR_S);
    plan->group_by = query->group_by;
    plan->site = query->site;
    plan->job_id = (int64_t)query->job;
    plan->group_limit = query->limit;
    *widened = plan->from != query->from || plan->to != query->to || plan->step_s != step_s;
    return true;
}

static json_t *group_name(const LedgerRow *row, LedgerGrouping grouping)
{
    if (grouping == GROUP_BY_JOB) {
        return json_integer(g_ascii_strtoll(row->group, NULL, 10));
    }
    return json_string(grouping == GROUP_BY_VM ? row->vm : row->group);
}

/* Names the group under its own key, or only by `kind` if it is no job, VM or project. */
static json_t *labelled(json_t *json, LedgerGrouping grouping, const LedgerRow *row)
{
    if (grouping == GROUP_BY_NONE) {
        return json;
    }
    const char *group = row->group;
    bool is_kind = *group == GROUP_KIND_MARK;
    put(json, grouping_names[grouping], *group && !is_kind ? group_name(row, grouping) : NULL);
    if (grouping == GROUP_BY_VM) {
        put(json, "vm_uuid", is_kind ? NULL : json_string(group));
    }
    put(json, "kind",
        is_kind ? json_stringn(group + 1, strlen(group) - strlen("()"))
                : json_string(grouping_names[grouping]));
    return json;
}

static json_t *series_to_json(const GArray *rows, const LedgerQuery *plan, const Tally *total)
{
    json_t *series = json_array();
    for (guint i = 0; i < rows->len; i++) {
        const LedgerRow *row = &g_array_index(rows, LedgerRow, i);
        json_t *json = tally_to_json(&row->tally, total);
        put(json, "start", time_to_json(MAX(row->start, plan->from)));
        put(json, "end", time_to_json(MIN(row->start + plan->step_s, plan->to)));
        json_array_append_new(series, labelled(json, plan->group_by, row));
    }
    return series;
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
static json_t *groups_to_json(const GArray *rows, const LedgerQuery *plan, const Tally *total)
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
    json_t *list = json_array();
    for (guint i = 0; i < groups->len; i++) {
        const LedgerRow *group = groups->pdata[i];
        json_array_append_new(list,
                              labelled(tally_to_json(&group->tally, total), plan->group_by, group));
    }
    return list;
}

static json_t *report_to_json(const GArray *rows, const LedgerQuery *plan, const Fleet *fleet,
                              bool widened)
{
    Tally total = {0};
    for (guint i = 0; i < rows->len; i++) {
        tally_add(&total, &g_array_index(rows, LedgerRow, i).tally);
    }
    json_t *json = json_object();
    put(json, "from", time_to_json(plan->from));
    put(json, "to", time_to_json(plan->to));
    put(json, "step_s", json_integer(plan->step_s));
    put(json, "widened", json_boolean(widened));
    put(json, "group_by", json_string(grouping_names[plan->group_by]));
    put(json, "currency", json_string(fleet->currency));
    put(json, "synthetic", json_boolean(total.synthetic));
    put(json, "totals", tally_to_json(&total, &total));
    put(json, "groups", groups_to_json(rows, plan, &total));
    put(json, "series", series_to_json(rows, plan, &total));
    return json;
}

/* A name that matches nothing would otherwise read as no emissions. A site that has left the
 * fleet is still found where it has figures. */
static bool check_filters(const Request *request, const LedgerQuery *plan, GError **error)
{
    if (plan->site && fleet_find_site(request->fleet, plan->site) == NO_INDEX) {
        return fail_field(error, "", "site", "no site is named \"%s\"", plan->site);
    }
    g_auto(JobRecord) job = {0};
    return !plan->job_id || jobs_read(request->database, plan->job_id, &job, error);
}

static bool report(Request *request, bool rank_by_revenue, GError **error)
{
    g_auto(DashboardQuery) query = {
        .from = TIME_NEVER, .to = TIME_NEVER, .limit = OWNER_GROUPS_DEFAULT};
    LedgerQuery plan = {.rank_by_revenue = rank_by_revenue, .row_limit = ROW_LIMIT + 1};
    bool widened = false;
    json_auto_t *vm = NULL;
    if (!request_query(request, query_fields, &query, error) ||
        !plan_report(&query, &plan, &widened, error) ||
        (query.vm && !(vm = vms_find(request->database, query.vm, error)))) {
        return false;
    }
    plan.vm_uuid = text_in(vm, "uuid");
    g_autoptr(GArray) rows = ledger_read(request->database, &plan, error);
    if (!rows || (rows->len == 0 && !check_filters(request, &plan, error))) {
        return false;
    }
    if (rows->len > ROW_LIMIT) {
        return fail_field(error, "", "step",
                          "gives more than %d rows; take a longer step or a shorter period",
                          ROW_LIMIT);
    }
    return reply_json(request, MHD_HTTP_OK, report_to_json(rows, &plan, request->fleet, widened));
}

bool get_carbon(Request *request, GError **error)
{
    return report(request, false, error);
}

bool get_profit(Request *request, GError **error)
{
    return report(request, true, error);
}
