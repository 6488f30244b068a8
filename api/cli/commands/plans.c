#include "api/cli/display_vms.h"
#include "api/cli/listing.h"
#include "api/cli/table.h"

static void display_plans(const json_t *list)
{
    g_autoptr(Table) table = table_new((const char *[]){
        ">ID", "STATE", "CREATED", "EXPIRES", ">MOVES", ">GAIN", ">CARBON SAVED", "FIGURES", NULL});
    size_t index;
    json_t *plan;
    json_array_foreach (json_object_get(list, "plans"), index, plan) {
        table_add(table, "%s", number_at(plan, "id").text);
        table_add(table, "%s", text_at(plan, "state"));
        table_add(table, "%s", text_at(plan, "created"));
        table_add(table, "%s", text_at(plan, "expires"));
        table_add(table, "%s", number_at(plan, "move_count").text);
        table_add(table, "%s %s", number_at(plan, "gain").text, text_at(plan, "currency"));
        table_add(table, "%s", carbon_at(plan, "carbon_saved_kg").text);
        table_add(table, "%s", labels_of(plan).text);
    }
    table_print(table);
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
