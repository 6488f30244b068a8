#include "api/cli/client.h"
#include "api/cli/display.h"

static void add_feed(Table *table, const json_t *feed)
{
    table_add(table, "%s", text_at(feed, "site"));
    table_add(table, "%s", text_at(feed, "signal"));
    table_add(table, "%s", text_at(feed, "service"));
    table_add(table, "%s", text_at(feed, "state"));
    table_add(table, "%s", number_at(feed, "age_s").text);
    table_add(table, "%s", text_at(feed, "covers_until"));
    bool fails = g_str_equal(text_at(feed, "state"), "failing");
    table_add(table, "%s", text_at(feed, fails ? "last_error" : "note"));
}

static void display_feeds(const json_t *reply)
{
    const char *const headings[] = {"SITE",   "SIGNAL",       "SERVICE", "STATE",
                                    ">AGE S", "COVERS UNTIL", "MESSAGE", NULL};
    display_rows(reply, "feeds", headings, add_feed);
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
