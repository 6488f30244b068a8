#include "api/cli/client.h"
#include "api/cli/display.h"
#include "api/cli/typed.h"

/* "09:00" to "17:00" is one day's, also when it is typed at noon. */
static json_t *typed_end(const char *text, GError **error);

static const struct {
    const char *key;
    TypedReader read;
} fields[] = {
    {"site", typed_text},         {"cores", typed_number}, {"start", typed_time},
    {"end", typed_end},           {"project", typed_text}, {"model", typed_text},
    {"notice_s", typed_duration},
};

static char *given[G_N_ELEMENTS(fields)];
static gboolean removes;

/* In the order of `fields`. */
static const GOptionEntry options[] = {
    {"site", 0, 0, G_OPTION_ARG_STRING, &given[0], "Make one at this site", "SITE"},
    {"cores", 0, 0, G_OPTION_ARG_STRING, &given[1], "How many cores it holds", "N"},
    {"start", 0, 0, G_OPTION_ARG_STRING, &given[2], "When it begins", "09:00"},
    {"end", 0, 0, G_OPTION_ARG_STRING, &given[3], "When it ends", "+8h"},
    {"project", 0, 0, G_OPTION_ARG_STRING, &given[4], "Whose jobs may use it (default anyone's)",
     "NAME"},
    {"model", 0, 0, G_OPTION_ARG_STRING, &given[5],
     "The server model (default the site's with most cores)", "NAME"},
    {"notice", 0, 0, G_OPTION_ARG_STRING, &given[6],
     "How soon lent cores come back (default 15m; 0 lends none)", "15m"},
    {"remove", 0, 0, G_OPTION_ARG_NONE, &removes, "Give the reservation up", NULL},
    G_OPTION_ENTRY_NULL,
};

static void add_reservation(Table *table, const json_t *reservation)
{
    table_add(table, "%s", text_at(reservation, "name"));
    table_add(table, "%s", text_at(reservation, "project"));
    table_add(table, "%s", text_at(reservation, "site"));
    table_add(table, "%s", text_at(reservation, "model"));
    table_add(table, "%s", number_at(reservation, "cores").text);
    table_add(table, "%s", text_at(reservation, "start"));
    table_add(table, "%s", text_at(reservation, "end"));
    table_add(table, "%s", number_at(reservation, "notice_s").text);
}

static void display_reservations(const json_t *reply)
{
    const char *const headings[] = {"RESERVATION", "PROJECT", "SITE",      "MODEL", ">CORES",
                                    "START",       "END",     ">NOTICE S", NULL};
    display_rows(reply, "reservations", headings, add_reservation);
}

static json_t *typed_end(const char *text, GError **error)
{
    json_auto_t *typed_start = given[2] ? typed_time(given[2], NULL) : NULL;
    Time start;
    return typed_start && time_parse(json_string_value(typed_start), NULL, &start, NULL)
               ? typed_time_after(text, start, error)
               : typed_time(text, error);
}

static bool run(const CliCall *call, GError **error)
{
    const char *name = call->arguments[0];
    json_auto_t *body = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (!typed_set(body, fields[i].key, &options[i], fields[i].read, error)) {
            return false;
        }
    }
    bool makes = json_object_size(body) > 0;
    if (makes && removes) {
        return fail(error, ERROR_INPUT, "--remove goes with no other option");
    }
    if (!name && (makes || removes)) {
        return fail(error, ERROR_INPUT, "name the reservation");
    }
    if (makes && json_object_set_new(body, "name", typed_text(name, error)) != 0) {
        return false;
    }
    g_autofree char *path = client_name_path("reservation", makes ? NULL : name);
    ClientRequest request = {removes ? "DELETE" : NULL, .path = path};
    if (makes) {
        request = (ClientRequest){"POST", path, .body = body};
    }
    return display_reply(call, client_call_once(&request, error), display_reservations);
}

const CliCommand reservations_command = {
    .name = "reservations",
    .usage = "[NAME]",
    .summary = "List advance reservations, make one, or give one up",
    .example = "sunward reservations course --site north --cores 64 --start 09:00 --end 17:00",
    .options = options,
    .max_arguments = 1,
    .run = run,
};
