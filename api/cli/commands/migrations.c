#include "api/cli/client.h"
#include "api/cli/display_vms.h"
#include "api/cli/listing.h"
#include "api/cli/typed.h"

static void add_migration(Table *table, const json_t *migration)
{
    bool keeps_disks = json_array_size(json_object_get(migration, "kept_disks")) > 0;
    table_add(table, "%s", number_at(migration, "id").text);
    table_add(table, "%s", text_at(migration, "vm"));
    table_add(table, "%s", text_at(migration, "from"));
    table_add(table, "%s", text_at(migration, "to"));
    table_add(table, "%s%s", text_at(migration, "state"), keeps_disks ? ", disks kept" : "");
    table_add(table, "%s", progress_of(migration).text);
    table_add(table, "%s", text_at(migration, "origin"));
    table_add(table, "%s", text_at(migration, "requested"));
    table_add(table, "%s", text_at(migration, "cause"));
}

static void display_migrations(const json_t *list)
{
    const char *const headings[] = {">ID",   "VM", "FROM",      "TO",    "STATE",
                                    ">DONE", "BY", "REQUESTED", "CAUSE", NULL};
    display_rows(list, "migrations", headings, add_migration);
}

static Listing listing = {"migration", display_migrations, display_migration,
                          .limit = LISTING_DEFAULT};
static char *vm;
static gboolean kept_disks;
static gboolean purges;
static gboolean forces;

static const GOptionEntry options[] = {
    {"vm", 0, 0, G_OPTION_ARG_STRING, &vm, "Only this VM's", "VM"},
    {"kept-disks", 0, 0, G_OPTION_ARG_NONE, &kept_disks, "Only those that left disks behind", NULL},
    LISTING_OPTIONS(listing, "waiting, running, succeeded, failed or aborted"),
    {"purge", 0, 0, G_OPTION_ARG_NONE, &purges,
     "Delete the disks that this migration left on its source", NULL},
    {"force", 0, 0, G_OPTION_ARG_NONE, &forces,
     "Purge although the VM is missing, since it was deleted on purpose", NULL},
    G_OPTION_ENTRY_NULL,
};

static bool purge_has_ended(const json_t *migration)
{
    return !flag_at(migration, "purge_wanted");
}

static bool purge(const CliCall *call, GError **error)
{
    if (!call->arguments[0]) {
        return fail(error, ERROR_INPUT, "--purge needs a migration; --kept-disks lists them");
    }
    g_autofree char *path = client_id_path("migration", call->arguments[0], "", error);
    g_autofree char *purge_path = g_strconcat(path, "/purge", NULL);
    json_auto_t *body = json_pack("{sb}", "force", forces);
    g_autoptr(Client) client = path ? client_new(error) : NULL;
    json_auto_t *accepted =
        client ? client_call(client, &(ClientRequest){"POST", purge_path, .body = body}, error)
               : NULL;
    if (accepted && !forces) {
        g_message("waiting until the VM's host has listed it again; Ctrl-C stops only the waiting");
    }
    json_auto_t *migration = accepted ? client_await(client, path, purge_has_ended, error) : NULL;
    return display_reply(call, json_incref(migration), display_migration) &&
           (json_array_size(json_object_get(migration, "kept_disks")) == 0 ||
            fail(error, ERROR_FAILED, "the disks are still there: %s",
                 text_at(migration, "cause")));
}

static bool run(const CliCall *call, GError **error)
{
    if (purges) {
        return purge(call, error);
    }
    if (forces) {
        return fail(error, ERROR_INPUT, "--force goes with --purge");
    }
    json_auto_t *filters = json_pack("{ss*}", "kept_disks", kept_disks ? "true" : NULL);
    return typed_set(filters, "vm", &options[0], typed_text, error) &&
           listing_run(call, &listing, filters, error);
}

const CliCommand migrations_command = {
    .name = "migrations",
    .usage = "[MIGRATION]",
    .summary = "List migrations, newest first, show one, or purge the disks that it left",
    .example = "sunward migrations --vm web-1",
    .options = options,
    .max_arguments = 1,
    .run = run,
};
