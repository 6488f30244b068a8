#include "api/cli/listing.h"

#include "api/cli/client.h"
#include "api/cli/display.h"
#include "api/cli/typed.h"

static bool show_one(const CliCall *call, const Listing *listing, GError **error)
{
    g_autofree char *path = client_id_path(listing->kind, call->arguments[0], "", error);
    return path && display_reply(call, client_call_once(&(ClientRequest){.path = path}, error),
                                 listing->display_one);
}

bool listing_run(const CliCall *call, const Listing *listing, json_t *filters, GError **error)
{
    if (call->arguments[0]) {
        return listing->states || json_object_size(filters) > 0
                   ? fail(error, ERROR_INPUT, "give a %s or filters, not both", listing->kind)
                   : show_one(call, listing, error);
    }
    if (listing->limit < 1) {
        return fail(error, ERROR_INPUT, "--limit: must be at least 1, not %d", listing->limit);
    }
    if (listing->states &&
        json_object_set_new(filters, "state", typed_text(listing->states, error)) != 0) {
        return false;
    }
    g_autofree char *name =
        listing->route ? g_strdup(listing->route) : g_strconcat(listing->kind, "s", NULL);
    json_t *list =
        client_list(name, filters, listing->all ? G_MAXSIZE : (size_t)listing->limit, error);
    bool more = has_text(list, "next_cursor");
    bool shown = display_reply(call, list, listing->display_list);
    if (more && !call->json) {
        g_message("there are older %ss; --all lists them", listing->kind);
    }
    return shown;
}
