#include "api/cli/display.h"
#include "api/cli/listing.h"

#define DETAIL_COLUMNS 60

static void add_entry(Table *table, const json_t *entry)
{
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

static void display_audit(const json_t *list)
{
    const char *const headings[] = {"TIME",    "WHO",    "FROM",   "REQUEST",
                                    ">STATUS", ">TIMES", "DETAIL", NULL};
    display_rows(list, "audit", headings, add_entry);
}

static Listing listing = {"request", display_audit, .route = "audit", .limit = LISTING_DEFAULT};

static const GOptionEntry options[] = {LIMIT_OPTIONS(listing), G_OPTION_ENTRY_NULL};

static bool run(const CliCall *call, GError **error)
{
    return listing_run(call, &listing, NULL, error);
}

const CliCommand audit_command = {
    .name = "audit",
    .usage = "",
    .summary = "Show who changed what, and who was denied, newest first",
    .example = "sunward audit --limit 20",
    .options = options,
    .run = run,
};
