#include "api/cli/client.h"
#include "api/cli/display.h"

static void add_link(Table *table, const json_t *link)
{
    static const char *const keys[] = {"configured_gbit_per_s", "learned_gbit_per_s", "transfers",
                                       "egress_price_per_gb", "energy_kwh_per_gb"};
    table_add(table, "%s", text_at(link, "from"));
    table_add(table, "%s", text_at(link, "to"));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        table_add(table, "%s", number_at(link, keys[i]).text);
    }
}

static void display_links(const json_t *list)
{
    const char *const headings[] = {"FROM",       "TO",        ">GBIT/S", ">LEARNED",
                                    ">TRANSFERS", ">PRICE/GB", ">KWH/GB", NULL};
    display_rows(list, "links", headings, add_link);
}

static bool run(const CliCall *call, GError **error)
{
    return display_reply(call, client_call_once(&(ClientRequest){.path = "/v1/links"}, error),
                         display_links);
}

const CliCommand links_command = {
    .name = "links",
    .usage = "",
    .summary = "List the bandwidth and the price of moving files from site to site",
    .example = "sunward links",
    .run = run,
};
