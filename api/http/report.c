/* GET /v1/report: every group of a period, as JSON or CSV. */
#include "api/http/handlers.h"
#include "api/http/ledger_filter.h"
#include "api/http/report_rows.h"
#include "api/http/spool.h"
#include "datacenter/formats/stamp.h"
#include "models/named_period.h"
#include "sql/installation.h"
#include "sql/ledger_scan.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF" /* without which some spreadsheets do not read UTF-8 */

typedef struct {
    char *period;
    char *from;
    char *to;
    char *timezone;
    int group_by; /* a LedgerGrouping, counted from GROUP_BY_SITE */
    char *site;
    char *project;
    SheetFormat format;
} ReportQuery;

static const char *const format_names[] = {"json", "csv", NULL};

static const Field query_fields[] = {
    {FIELD(ReportQuery, period, FIELD_TEXT)},
    {FIELD(ReportQuery, from, FIELD_TEXT)},
    {FIELD(ReportQuery, to, FIELD_TEXT)},
    {FIELD(ReportQuery, timezone, FIELD_TEXT), .min = 1},
    {FIELD(ReportQuery, group_by, FIELD_CHOICE), .choices = grouping_names + GROUP_BY_SITE},
    {FIELD(ReportQuery, site, FIELD_NAME)},
    {FIELD(ReportQuery, project, FIELD_NAME)},
    {FIELD(ReportQuery, format, FIELD_CHOICE), .choices = format_names},
    {0},
};

typedef struct {
    ReportQuery query;
    const Fleet *fleet;
    LedgerFilter filter;
    LedgerGrouping group_by;
    char *projects;
    bool rounded;
    bool has_market;
    Time settled_until;
    CarbonInventory *inventory;
    Sheet sheet;
} Report;

static void report_clear(Report *report)
{
    g_clear_pointer(&report->inventory, carbon_inventory_free);
    g_free(report->projects);
    codec_clear(query_fields, &report->query);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Report, report_clear)

static bool read_edge(const char *key, const char *text, GTimeZone *zone, Time *time,
                      GError **error)
{
    return named_period_start(text, zone, wall_clock(), time) ||
           fail_field(error, "", key, "must be a date such as 2030-01-15, or a time, not \"%s\"",
                      text);
}

static bool read_period(const ReportQuery *query, BillingPeriod *period, GError **error)
{
    if (!stamp_settings_check(&(StampSettings){.timezone = query->timezone}, "", error)) {
        return false;
    }
    g_autoptr(GTimeZone) zone = stamp_find_zone(query->timezone);
    if (!query->from && !query->to) {
        const char *name = query->period ? query->period : "this month";
        return named_period_parse(name, zone, wall_clock(), period) ||
               fail_field(error, "", "period", "must be such as " PERIOD_EXAMPLES ", not \"%s\"",
                          name);
    }
    if (query->period) {
        return fail_field(error, "", "period", "cannot go together with from or to");
    }
    period->end = wall_clock() + 1;
    return (query->from || fail_field(error, "", "from", "is required with to")) &&
           read_edge("from", query->from, zone, &period->start, error) &&
           (!query->to || read_edge("to", query->to, zone, &period->end, error));
}

static bool has_market(const Fleet *fleet)
{
    for (const Site *site = fleet->sites; site < fleet->sites + fleet->site_count; site++) {
        if (site->reporting &&
            (site->reporting->contracts->len > 0 || site->reporting->residual_mix.source)) {
            return true;
        }
    }
    return false;
}

/* An hour belongs to the period in which it starts, so that adjoining reports share none. */
static bool plan_report(const Request *request, Report *report, GError **error)
{
    ReportQuery *query = &report->query;
    BillingPeriod period = {0};
    if (!request_query(request, query_fields, query, error) ||
        !read_period(query, &period, error) ||
        !filter_projects(request, query->project, &report->projects, error)) {
        return false;
    }
    LedgerFilter *filter = &report->filter;
    *filter = (LedgerFilter){time_ceil(period.start, HOUR_S), time_ceil(period.end, HOUR_S),
                             query->site, report->projects};
    report->rounded = filter->from != period.start || filter->to != period.end;
    report->group_by = GROUP_BY_SITE + query->group_by;
    report->has_market = has_market(request->fleet);
    return filter->from < filter->to ||
           fail_field(error, "", "from", "must leave the start of an hour before to, which is %s",
                      time_format(period.end).text);
}

static bool check_names(const Request *request, const Report *report, GError **error)
{
    const InventoryRow *total = carbon_inventory_total(report->inventory);
    const char *project = report->query.project;
    bool known = !project || request->caller->projects;
    if (total && total->tally.traits) {
        return true;
    }
    return filter_check_site(request, report->query.site, error) &&
           (known || ledger_knows_project(request->database, project, &known, error)) &&
           (known || fail_field(error, "", "project", "no job has had the project %s", project));
}

static bool is_complete(const Report *report)
{
    return carbon_inventory_ledger_start(report->inventory) <= report->filter.from &&
           report->settled_until != TIME_NEVER && report->settled_until >= report->filter.to;
}

static void write_period(Report *report)
{
    Sheet *sheet = &report->sheet;
    sheet_time(sheet, "from", report->filter.from);
    sheet_time(sheet, "to", report->filter.to);
    sheet_flag(sheet, "complete", is_complete(report));
    sheet_text(sheet, "currency", report->fleet->currency);
}

static void write_row(const InventoryRow *row, void *context)
{
    Report *report = context;
    const InventoryRow *total = carbon_inventory_total(report->inventory);
    sheet_open_row(&report->sheet);
    report_write_names(&report->sheet, row, report->group_by);
    report_write_figures(&report->sheet, row, total ? total : row, report->has_market);
    if (report->sheet.format != SHEET_JSON) {
        write_period(report);
    }
    sheet_close_row(&report->sheet);
}

static bool write_csv(Report *report, GError **error)
{
    fputs(BYTE_ORDER_MARK, report->sheet.file);
    report->sheet.format = SHEET_CSV_HEADER;
    write_row(&(InventoryRow){0}, report);
    report->sheet.format = SHEET_CSV;
    const InventoryRow *total = carbon_inventory_total(report->inventory);
    bool is_written = carbon_inventory_each(report->inventory, write_row, report, error);
    if (total) {
        write_row(total, report);
    }
    return is_written;
}

static void write_heading(Report *report)
{
    Sheet *sheet = &report->sheet;
    write_period(report);
    sheet_text(sheet, "timezone", report->query.timezone);
    sheet_flag(sheet, "rounded", report->rounded);
    sheet_time(sheet, "ledger_start", carbon_inventory_ledger_start(report->inventory));
    sheet_time(sheet, "settled_until", report->settled_until);
    sheet_text(sheet, "group_by", grouping_names[report->group_by]);
    sheet_text(sheet, "site", report->filter.site);
    sheet_text(sheet, "projects", report->projects);
}

static bool write_json(Report *report, GError **error)
{
    Sheet *sheet = &report->sheet;
    const InventoryRow *total = carbon_inventory_total(report->inventory);
    sheet_open(sheet, NULL, '{');
    write_heading(report);
    if (total) {
        sheet_open(sheet, "totals", '{');
        report_write_figures(sheet, total, total, report->has_market);
        sheet_close(sheet, '}');
    } else {
        sheet_text(sheet, "totals", NULL);
    }
    sheet_open(sheet, "rows", '[');
    bool is_written = carbon_inventory_each(report->inventory, write_row, report, error);
    fputs("\n]}\n", sheet->file);
    return is_written;
}

static bool reply_report(Request *request, Report *report, GError **error)
{
    g_autoptr(FILE) spool = spool_open(error);
    report->sheet.file = spool;
    if (!spool || report->query.format == SHEET_JSON) {
        return spool && write_json(report, error) &&
               reply_spool(request, "application/json", spool, error);
    }
    if (!write_csv(report, error) ||
        !reply_spool(request, "text/csv; charset=utf-8", spool, error)) {
        return false;
    }
    reply_header(request, MHD_HTTP_HEADER_CONTENT_DISPOSITION,
                 "attachment; filename=sunward-report.csv");
    return true;
}

bool get_report(Request *request, GError **error)
{
    g_auto(Report) report = {
        .query = {.timezone = g_strdup("UTC"), .group_by = GROUP_BY_PROJECT - GROUP_BY_SITE},
        .fleet = request->fleet,
    };
    Installation installation;
    if (!plan_report(request, &report, error) ||
        !installation_read(request->database, &installation, error) ||
        !(report.inventory = carbon_inventory_new(request->database, request->fleet, &report.filter,
                                                  report.group_by, error)) ||
        !check_names(request, &report, error)) {
        return false;
    }
    report.settled_until = installation.settled_until;
    return reply_report(request, &report, error);
}
