#include "api/cli/client.h"
#include "api/cli/display.h"
#include "api/cli/listing.h"
#include "api/cli/table.h"

#define DETAIL_COLUMNS 60

static int limit = LISTING_DEFAULT;
static gboolean all;

static const GOptionEntry options[] = {
    {"limit", 0, 0, G_OPTION_ARG_INT, &limit,
     "So many of the newest (default " G_STRINGIFY(LISTING_DEFAULT) ")", "N"},
    {"all", 0, 0, G_OPTION_ARG_NONE, &all, "No limit", NULL},
    G_OPTION_ENTRY_NULL,
};

static void display_audit(const json_t *list)
{
    g_autoptr(Table) table = table_new(
        (const char *[]){"TIME", "WHO", "FROM", "REQUEST", ">STATUS", ">TIMES", "DETAIL", NULL});
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(list, "audit"), index, entry) {
        const char *detail = text_at(entry, "detail");
        g_autofree char *start =
            g_utf8_substring(detail, 0, MIN(g_utf8_strlen(detail, -1), DETAIL_COLUMNS));
        table_add(table, "%s", text_at(entry, "time"));
        table_add(table, "%s", text_at(entry, "caller"));
        table_add(table, "%s", text_at(entry, "address"));
        table_add(table, "%s %s", text_at(entry, "method"), text_at(entry, "path"));
        table_add(table, "%s", number_at(entry, "status").text);
        table_add(table, "%s", number_at(entry, "requests").text);
        table_add(table, "%s%s", start, g_str_equal(start, detail) ? "" : "...");
    }
    table_print(table);
}

static bool run(const CliCall *call, GError **error)
{
    if (limit < 1) {
        return fail(error, ERROR_INPUT, "--limit must be at least 1");
    }
    json_t *list = client_list("audit", NULL, all ? G_MAXSIZE : (size_t)limit, error);
    return display_reply(call, list, display_audit);
}

const CliCommand audit_command = {
    .name = "audit",
    .usage = "",
    .summary = "Show who changed what, and who was denied, newest first",
    .example = "sunward audit --limit 20",
    .options = options,
    .run = run,
};
