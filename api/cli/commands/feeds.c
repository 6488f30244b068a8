#include "api/cli/client.h"
#include "api/cli/display.h"
#include "api/cli/table.h"

static void display_feeds(const json_t *reply)
{
    g_autoptr(Table) table = table_new((const char *[]){"SITE", "SIGNAL", "SERVICE", "STATE",
                                                        ">AGE S", "COVERS UNTIL", "MESSAGE", NULL});
    size_t index;
    json_t *feed;
    json_array_foreach (json_object_get(reply, "feeds"), index, feed) {
        table_add(table, "%s", text_at(feed, "site"));
        table_add(table, "%s", text_at(feed, "signal"));
        table_add(table, "%s", text_at(feed, "service"));
        table_add(table, "%s", text_at(feed, "state"));
        table_add(table, "%s", number_at(feed, "age_s").text);
        table_add(table, "%s", text_at(feed, "covers_until"));
        bool fails = g_str_equal(text_at(feed, "state"), "failing");
        table_add(table, "%s", text_at(feed, fails ? "last_error" : "note"));
    }
    table_print(table);
}

static bool run(const CliCall *call, GError **error)
{
    return display_reply(call, client_call_once(&(ClientRequest){.path = "/v1/feeds"}, error),
                         display_feeds);
}

const CliCommand feeds_command = {
    .name = "feeds",
    .usage = "",
    .summary = "Show each feed's age, reach and last error",
    .example = "sunward feeds",
    .run = run,
};
