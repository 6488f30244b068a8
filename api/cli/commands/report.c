#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "api/cli/client.h"
#include "api/cli/display.h"
#include "api/cli/table.h"

static struct {
    char *group_by;
    char *from;
    char *to;
    char *timezone;
    char *site;
    char *project;
    gboolean csv;
} given;

static const GOptionEntry options[] = {
    {"by", 0, 0, G_OPTION_ARG_STRING, &given.group_by, "project (the default), site, job or vm",
     "GROUP"},
    {"from", 0, 0, G_OPTION_ARG_STRING, &given.from, "In place of a period, from this date or time",
     "TIME"},
    {"to", 0, 0, G_OPTION_ARG_STRING, &given.to, "Up to, and without, this one; by default now",
     "TIME"},
    {"timezone", 0, 0, G_OPTION_ARG_STRING, &given.timezone, "Where days begin; by default UTC",
     "ZONE"},
    {"site", 0, 0, G_OPTION_ARG_STRING, &given.site, "Only this site", "NAME"},
    {"project", 0, 0, G_OPTION_ARG_STRING, &given.project, "Only this project", "NAME"},
    {"csv", 0, 0, G_OPTION_ARG_NONE, &given.csv, "Print every figure as CSV", NULL},
    {0},
};

static char *report_path(const CliCall *call)
{
    g_autofree char *period = *call->arguments ? g_strjoinv(" ", call->arguments) : NULL;
    const char *const parameters[][2] = {
        {"period", period},           {"group_by", given.group_by},
        {"from", given.from},         {"to", given.to},
        {"site", given.site},         {"project", given.project},
        {"timezone", given.timezone},
    };
    GString *path = g_string_new(given.csv ? "/v1/report?format=csv" : "/v1/report?format=json");
    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++) {
        if (parameters[i][1]) {
            g_string_append_printf(path, "&%s=", parameters[i][0]);
            g_string_append_uri_escaped(path, parameters[i][1], NULL, FALSE);
        }
    }
    return g_string_free(path, FALSE);
}

static void add_name(Table *table, const json_t *row, const char *group_by)
{
    const char *kind = has_text(row, "kind") ? text_at(row, "kind") : "total";
    if (json_is_integer(json_object_get(row, "job"))) {
        table_add(table, "%" JSON_INTEGER_FORMAT " %s",
                  json_integer_value(json_object_get(row, "job")),
                  has_text(row, "name") ? text_at(row, "name") : "");
    } else if (has_text(row, group_by)) {
        table_add(table, "%s", text_at(row, group_by));
    } else {
        table_add(table, "(%s%s)", g_str_equal(kind, group_by) ? "no " : "", kind);
    }
}

static void add_row(Table *table, const json_t *row, const char *group_by)
{
    static const char *const keys[] = {
        "energy_kwh", "scope2_location_kg", "scope2_market_kg", "sci_kg", "water_l", "revenue",
        "profit"};
    add_name(table, row, group_by);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        table_add(table, "%s", number_at(row, keys[i]).text);
    }
    const json_t *share = json_object_get(row, "measured_share");
    if (json_is_number(share)) {
        table_add(table, "%.1f%%", json_number_value(share) * 100);
    } else {
        table_add(table, "-");
    }
    table_add(table, "%s", labels_of(row).text);
}

static void explain(const char *label, const json_t *totals, const char *key, const char *basis,
                    const char *lack)
{
    display_line(label, "%s",
                 json_is_number(json_object_get(totals, key)) ? text_at(totals, basis) : lack);
}

static void display_notes(const json_t *report, const json_t *totals)
{
    display_line("Period", "%s to %s%s", text_at(report, "from"), text_at(report, "to"),
                 flag_at(report, "rounded") ? ", in whole hours" : "");
    if (!flag_at(report, "complete")) {
        display_line("Incomplete", "the ledger runs from %s to %s", text_at(report, "ledger_start"),
                     text_at(report, "settled_until"));
    }
    display_if_given("Site", report, "site");
    display_if_given("Projects", report, "projects");
    if (!json_is_object(totals)) {
        return;
    }
    display_line("Currency", "%s", text_at(report, "currency"));
    explain("Location", totals, "scope2_location_kg", "scope2_location_basis",
            "unknown, since a marginal signal is no Scope 2; set the site's reporting.location");
    explain("Market", totals, "scope2_market_kg", "scope2_market_basis",
            "unknown; set the sites' reporting.contracts and reporting.residual_mix");
    explain("SCI", totals, "sci_kg", "carbon_basis",
            "unknown for hosts whose server model had no embodied_kg");
}

/* The rows have a line each, so they need not all be decoded at once. */
static bool display_report(const GString *body, GError **error)
{
    const char *line = strchr(body->str, '\n');
    g_autofree char *heading =
        g_strdup_printf("%.*s]}", line ? (int)(line - body->str) : 0, body->str);
    json_auto_t *report = json_loads(heading, 0, NULL);
    if (!report) {
        return fail(error, ERROR_FAILED, "the reply is not a report; check SUNWARD_URL");
    }
    const char *group_by = text_at(report, "group_by");
    g_autofree char *title = g_ascii_strup(group_by, -1);
    g_autoptr(Table) table = table_new((const char *[]){title, ">KWH", ">LOCATION KG", ">MARKET KG",
                                                        ">SCI KG", ">WATER L", ">REVENUE",
                                                        ">PROFIT", ">MEASURED", "FIGURES", NULL});
    for (; line && line[1] == '{'; line = strchr(line + 1, '\n')) {
        json_auto_t *row = json_loads(line, JSON_DISABLE_EOF_CHECK, NULL);
        add_row(table, row, group_by);
    }
    const json_t *totals = json_object_get(report, "totals");
    if (json_is_object(totals)) {
        add_row(table, totals, group_by);
        table_print(table);
        putchar('\n');
    }
    display_notes(report, totals);
    return true;
}

/* Names must not steer the terminal. */
static void display_lines(const char *text, const char *line_end)
{
    g_auto(GStrv) lines = g_strsplit(text, line_end, 0);
    for (char **line = lines; *line && line[1]; line++) {
        g_autofree char *printable = cli_printable(*line);
        puts(printable);
    }
}

static bool run(const CliCall *call, GError **error)
{
    if (call->json && given.csv) {
        return fail(error, ERROR_INPUT, "--csv cannot go together with --json");
    }
    g_autofree char *path = report_path(call);
    g_autoptr(Client) client = client_new(error);
    g_autoptr(GString) body =
        client ? client_fetch(client, &(ClientRequest){.path = path, .is_long = true}, error)
               : NULL;
    if (!body || (!call->json && !given.csv)) {
        return body && display_report(body, error);
    }
    if (isatty(STDOUT_FILENO)) {
        display_lines(body->str, given.csv ? "\r\n" : "\n");
        return true;
    }
    return (fwrite(body->str, 1, body->len, stdout) == body->len && fflush(stdout) == 0) ||
           fail(error, ERROR_FAILED, "cannot write the report: %s", g_strerror(errno));
}

const CliCommand report_command = {
    .name = "report",
    .usage = "[PERIOD]",
    .summary = "Report energy, Scope 2, SCI, water and money for a period",
    .example = "sunward report last month --by site --timezone Europe/Berlin",
    .options = options,
    .max_arguments = 2,
    .run = run,
};
