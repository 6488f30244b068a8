#include <stdio.h>
#include <unistd.h>

#include "api/cli/client.h"
#include "api/cli/display_vms.h"

#define BAR_FULL "##############################"
#define BAR_WIDTH ((int)sizeof BAR_FULL - 1)
#define ERASE_LINE "\r\033[K"

static gboolean waits = TRUE;
static gboolean aborts;

static const GOptionEntry options[] = {
    {"no-wait", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &waits,
     "Return once the request is accepted", NULL},
    {"abort", 0, 0, G_OPTION_ARG_NONE, &aborts, "Stop the VM's move; takes no destination", NULL},
    G_OPTION_ENTRY_NULL,
};

static bool draw_until_ended(const json_t *migration)
{
    bool ended = has_text(migration, "ended");
    if (isatty(STDERR_FILENO)) {
        double progress = json_number_value(json_object_get(migration, "progress"));
        g_autofree char *state = cli_printable(text_at(migration, "state"));
        fprintf(stderr, ERASE_LINE "[%-*.*s] %4s %s%s", BAR_WIDTH, (int)(progress * BAR_WIDTH),
                BAR_FULL, progress_of(migration).text, state, ended ? "\n" : "");
    }
    return ended;
}

static json_t *start_move(Client *client, char **arguments, GError **error)
{
    json_auto_t *body = json_pack("{ss ss}", "vm", arguments[0], "to", arguments[1]);
    if (!body) {
        fail(error, ERROR_INPUT, "the VM and its destination must be UTF-8 text");
        return NULL;
    }
    return client_call(client, &(ClientRequest){"POST", "/v1/migrations", .body = body}, error);
}

static char *migration_path(const json_t *object, const char *key, GError **error)
{
    return client_id_path("migration", number_at(object, key).text, "", error);
}

static json_t *abort_move(Client *client, const char *name, GError **error)
{
    g_autofree char *vm_path = client_name_path("vm", name);
    json_auto_t *vm = client_call(client, &(ClientRequest){.path = vm_path}, error);
    if (vm && json_integer_value(json_object_get(vm, "migration")) == 0) {
        fail(error, ERROR_CONFLICT, "%s is not moving", name);
        return NULL;
    }
    g_autofree char *path = vm ? migration_path(vm, "migration", error) : NULL;
    return path ? client_call(client, &(ClientRequest){"DELETE", .path = path}, error) : NULL;
}

static bool wait_for_end(const CliCall *call, Client *client, const json_t *accepted,
                         GError **error)
{
    g_message("migration %s takes %s from %s to %s; Ctrl-C stops only the waiting",
              number_at(accepted, "id").text, text_at(accepted, "vm"), text_at(accepted, "from"),
              text_at(accepted, "to"));
    g_autofree char *path = migration_path(accepted, "id", error);
    json_auto_t *migration = path ? client_await(client, path, draw_until_ended, error) : NULL;
    if (!display_reply(call, json_incref(migration), display_migration)) {
        return false;
    }
    if (g_str_equal(text_at(migration, "state"), "succeeded")) {
        return !aborts || fail(error, ERROR_FAILED, "too late: %s has arrived on %s",
                               text_at(migration, "vm"), text_at(migration, "to"));
    }
    return aborts || fail(error, ERROR_FAILED, "%s did not move: %s", text_at(migration, "vm"),
                          text_at(migration, has_text(migration, "cause") ? "cause" : "state"));
}

static bool run(const CliCall *call, GError **error)
{
    if (aborts ? call->arguments[1] != NULL : call->arguments[1] == NULL) {
        return fail(error, ERROR_INPUT, "give a VM, and either a host or site or --abort");
    }
    g_autoptr(Client) client = client_new(error);
    if (!client) {
        return false;
    }
    json_auto_t *migration = aborts ? abort_move(client, call->arguments[0], error)
                                    : start_move(client, call->arguments, error);
    return migration && waits ? wait_for_end(call, client, migration, error)
                              : display_reply(call, g_steal_pointer(&migration), display_migration);
}

const CliCommand migrate_command = {
    .name = "migrate",
    .usage = "VM HOST|SITE",
    .summary = "Move a VM while it runs, and wait until it has arrived",
    .example = "sunward migrate web-1 north",
    .options = options,
    .min_arguments = 1,
    .max_arguments = 2,
    .run = run,
};
