#include "api/cli/client.h"
#include "api/cli/display.h"
#include "api/cli/typed.h"

#define TAX_KEY "virtual_carbon_tax_per_tonne"
#define FROM_FILE "default"

static char *tax;
static char *budget;
static char *period;
static char *site;

enum {
    OPTION_TAX,
    OPTION_BUDGET,
    OPTION_PERIOD,
};

static const GOptionEntry options[] = {
    [OPTION_TAX] = {"virtual-tax", 0, 0, G_OPTION_ARG_STRING, &tax,
                    "What a tonne of carbon weighs in the planners", "MONEY"},
    [OPTION_BUDGET] = {"budget", 0, 0, G_OPTION_ARG_STRING, &budget,
                       "Find the tax that keeps each period's carbon within this", "KG"},
    [OPTION_PERIOD] = {"budget-period", 0, 0, G_OPTION_ARG_STRING, &period, "The budget's period",
                       "7d"},
    {"site", 0, 0, G_OPTION_ARG_STRING, &site, "Set --virtual-tax for this site only", "SITE"},
    G_OPTION_ENTRY_NULL,
};

static json_t *number_or_default(const char *text, GError **error)
{
    return g_str_equal(text, FROM_FILE) ? json_null() : typed_number(text, error);
}

static json_t *duration_or_default(const char *text, GError **error)
{
    return g_str_equal(text, FROM_FILE) ? json_null() : typed_duration(text, error);
}

static bool read_patch(json_t *patch, GError **error)
{
    if (site && !tax) {
        return fail(error, ERROR_INPUT, "--site needs --virtual-tax");
    }
    json_t *taxed = patch;
    if (site) {
        taxed = json_object();
        json_object_set_new(patch, "sites", json_pack("{so}", site, taxed));
    }
    return typed_set(taxed, TAX_KEY, &options[OPTION_TAX], number_or_default, error) &&
           typed_set(patch, "carbon_budget_kg", &options[OPTION_BUDGET], number_or_default,
                     error) &&
           typed_set(patch, "carbon_budget_period_s", &options[OPTION_PERIOD], duration_or_default,
                     error);
}

static const char *origin(const json_t *overrides, const char *key)
{
    return json_object_get(overrides, key) ? " (overrides the file)" : "";
}

static void display_budget(const json_t *policy, const json_t *overrides, const json_t *progress)
{
    if (!json_is_number(json_object_get(policy, "carbon_budget_kg"))) {
        display_line("Budget", "none");
        return;
    }
    display_line("Budget", "%s%s", carbon_at(policy, "carbon_budget_kg").text,
                 origin(overrides, "carbon_budget_kg"));
    display_line("Period", "%s s%s", number_at(policy, "carbon_budget_period_s").text,
                 origin(overrides, "carbon_budget_period_s"));
    if (json_is_object(progress)) {
        display_line("Used", "%s, and %s projected by %s", carbon_at(progress, "used_kg").text,
                     carbon_at(progress, "projected_kg").text, text_at(progress, "period_end"));
        display_line("", "%s", text_at(progress, "message"));
    }
}

static void display_policy(const json_t *reply)
{
    const json_t *policy = json_object_get(reply, "policy");
    const json_t *overrides = json_object_get(reply, "overrides");
    const json_t *status = json_object_get(reply, "status");
    const char *currency = text_at(reply, "currency");
    display_line("Scheduler", "%s", text_at(status, "scheduler"));
    display_line("Virtual tax", "%s %s a tonne%s", number_at(policy, TAX_KEY).text, currency,
                 origin(overrides, TAX_KEY));
    const char *name;
    json_t *settings;
    json_object_foreach (json_object_get(policy, "sites"), name, settings) {
        if (json_is_number(json_object_get(settings, TAX_KEY))) {
            display_line("", "%s at %s%s", number_at(settings, TAX_KEY).text, name,
                         origin(json_object_get(overrides, "sites"), name));
        }
    }
    display_line("In force", "%s %s a tonne%s", number_at(status, TAX_KEY).text, currency,
                 flag_at(reply, "in_force") ? "" : "; the latest change waits for a leader");
    display_budget(policy, overrides, json_object_get(status, "budget"));
    if (flag_at(reply, "synthetic") && json_is_object(json_object_get(status, "budget"))) {
        display_line("Figures", "synthetic");
    }
}

static bool run(const CliCall *call, GError **error)
{
    json_auto_t *patch = json_object();
    if (!read_patch(patch, error)) {
        return false;
    }
    ClientRequest request = {.path = "/v1/policy"};
    if (json_object_size(patch) > 0) {
        request.method = "PATCH";
        request.body = patch;
    }
    return display_reply(call, client_call_once(&request, error), display_policy);
}

const CliCommand policy_command = {
    .name = "policy",
    .usage = "",
    .summary = "Show or change how much carbon weighs; \"" FROM_FILE "\" undoes a change",
    .example = "sunward policy --virtual-tax 250",
    .options = options,
    .run = run,
};
