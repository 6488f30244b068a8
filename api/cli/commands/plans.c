#include "api/cli/display_vms.h"
#include "api/cli/listing.h"

static void add_plan(Table *table, const json_t *plan)
{
    table_add(table, "%s", number_at(plan, "id").text);
    table_add(table, "%s", text_at(plan, "state"));
    table_add(table, "%s", text_at(plan, "created"));
    table_add(table, "%s", text_at(plan, "expires"));
    table_add(table, "%s", number_at(plan, "move_count").text);
    table_add(table, "%s %s", number_at(plan, "gain").text, text_at(plan, "currency"));
    table_add(table, "%s", carbon_at(plan, "carbon_saved_kg").text);
    table_add(table, "%s", labels_of(plan).text);
}

static void display_plans(const json_t *list)
{
    const char *const headings[] = {">ID",   "STATE",         "CREATED", "EXPIRES", ">MOVES",
                                    ">GAIN", ">CARBON SAVED", "FIGURES", NULL};
    display_rows(list, "plans", headings, add_plan);
}

static Listing listing = {"plan", display_plans, display_plan, .limit = LISTING_DEFAULT};

static const GOptionEntry options[] = {
    LISTING_OPTIONS(listing,
                    "recommended, pending, running, done, rejected, expired or superseded"),
    G_OPTION_ENTRY_NULL,
};

static bool run(const CliCall *call, GError **error)
{
    json_auto_t *filters = json_object();
    return listing_run(call, &listing, filters, error);
}

const CliCommand plans_command = {
    .name = "plans",
    .usage = "[PLAN]",
    .summary = "List the balancer's plans, newest first, or show one with its moves and reasons",
    .example = "sunward plans --state pending",
    .options = options,
    .max_arguments = 1,
    .run = run,
};
