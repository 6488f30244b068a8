#include <string.h>

#include "api/cli/client.h"
#include "api/cli/display.h"
#include "api/cli/typed.h"

static char *role;
static char *projects;
static char *host;
static char *expires;

static const GOptionEntry options[] = {
    {"role", 0, 0, G_OPTION_ARG_STRING, &role, "viewer, submitter, operator, admin or agent",
     "ROLE"},
    {"project", 0, 0, G_OPTION_ARG_STRING, &projects,
     "Hold a viewer or submitter to these projects", "A,B"},
    {"host", 0, 0, G_OPTION_ARG_STRING, &host, "The host that an agent speaks for", "HOST"},
    {"expires", 0, 0, G_OPTION_ARG_STRING, &expires, "As +30d or a date; by default in a year",
     "TIME"},
    G_OPTION_ENTRY_NULL,
};

/* The secret alone goes to standard output, so that it can be sent to a file. */
static void display_new(const json_t *token)
{
    g_message("token %s is valid until %s, and is shown only this once",
              number_at(token, "id").text, text_at(token, "expires"));
    g_print("%s\n", text_at(token, "token"));
}

static void display_revoked(const json_t *token)
{
    display_line("Revoked", "token %s, %s", number_at(token, "id").text, text_at(token, "name"));
}

static void add_token(Table *table, const json_t *token)
{
    g_autofree char *scope = join_words(json_object_get(token, "projects"));
    table_add(table, "%s", number_at(token, "id").text);
    table_add(table, "%s", text_at(token, "name"));
    table_add(table, "%s", text_at(token, "role"));
    table_add(table, "%s",
              has_text(token, "host") ? text_at(token, "host")
              : *scope                ? scope
                                      : "all projects");
    table_add(table, "%s", text_at(token, "state"));
    table_add(table, "%s", text_at(token, "expires"));
}

static void display_tokens(const json_t *list)
{
    const char *const headings[] = {">ID", "NAME", "ROLE", "FOR", "STATE", "EXPIRES", NULL};
    display_rows(list, "tokens", headings, add_token);
}

static bool create(const CliCall *call, const char *name, GError **error)
{
    json_auto_t *body = json_object();
    json_t *typed_name = typed_text(name, error);
    if (json_object_set_new(body, "name", typed_name) != 0 ||
        !typed_set(body, "role", &options[0], typed_text, error) ||
        !typed_set(body, "projects", &options[1], typed_list, error) ||
        !typed_set(body, "host", &options[2], typed_text, error) ||
        !typed_set(body, "expires", &options[3], typed_time, error)) {
        return false;
    }
    json_t *token = client_call_once(&(ClientRequest){"POST", "/v1/tokens", .body = body}, error);
    return display_reply(call, token, display_new);
}

static bool revoke_token(const CliCall *call, const char *id, GError **error)
{
    g_autofree char *path = client_id_path("token", id, "", error);
    json_t *token = path ? client_call_once(&(ClientRequest){"DELETE", .path = path}, error) : NULL;
    return display_reply(call, token, display_revoked);
}

static bool run(const CliCall *call, GError **error)
{
    const char *action = call->arguments[0] ? call->arguments[0] : "list";
    const char *subject = call->arguments[0] ? call->arguments[1] : NULL;
    if (subject && strcmp(action, "create") == 0) {
        return create(call, subject, error);
    }
    if (role || projects || host || expires) {
        return fail(error, ERROR_INPUT, "these options go with: token create NAME");
    }
    if (subject && strcmp(action, "revoke") == 0) {
        return revoke_token(call, subject, error);
    }
    if (!subject && strcmp(action, "list") == 0) {
        return display_reply(call, client_list("tokens", NULL, G_MAXSIZE, error), display_tokens);
    }
    return fail(error, ERROR_INPUT, "token takes list, create NAME or revoke ID");
}

const CliCommand token_command = {
    .name = "token",
    .usage = "[list | create NAME | revoke ID]",
    .summary = "List, create or revoke API tokens",
    .example = "sunward token create alice --role submitter --project physics",
    .options = options,
    .max_arguments = 2,
    .run = run,
};
