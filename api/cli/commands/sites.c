#include "api/cli/client.h"
#include "api/cli/display.h"

static void add_site(Table *table, const json_t *site)
{
    table_add(table, "%s", text_at(site, "name"));
    table_add(table, "%s", number_at(json_object_get(site, "carbon"), "g_per_kwh").text);
    table_add(table, "%s", number_at(json_object_get(site, "price"), "per_mwh").text);
    table_add(table, "%s", number_at(site, "pue").text);
    table_add(table, "%s/%s", number_at(site, "busy_cores").text, number_at(site, "cores").text);
    table_add(table, "%s/%s", number_at(site, "hosts_up").text, number_at(site, "hosts").text);
    table_add(table, "%s", labels_of(site).text);
}

static void display_sites(const json_t *reply)
{
    g_autofree char *price = g_strdup_printf(">%s/MWH", text_at(reply, "currency"));
    const char *const headings[] = {"SITE",        ">G CO2/KWH", price,     ">PUE",
                                    ">BUSY CORES", ">HOSTS UP",  "SIGNALS", NULL};
    display_rows(reply, "sites", headings, add_site);
}

static bool run(const CliCall *call, GError **error)
{
    return display_reply(call, client_call_once(&(ClientRequest){.path = "/v1/sites"}, error),
                         display_sites);
}

const CliCommand sites_command = {
    .name = "sites",
    .usage = "",
    .summary = "Show each site's carbon intensity, price and load",
    .example = "sunward sites",
    .run = run,
};
