/* A BMC's replies to the controller, one for each part of the input. */
#include "datacenter/power/redfish.h"
#include "datacenter/web/web.h"
#include "tests/fuzz/input.h"

#define HTTP_OK 200

static InputParts replies;

/* From here, in place of web.c. */
struct Web {
    WebReply reply;
};

Web *web_new(G_GNUC_UNUSED const WebSettings *settings)
{
    return g_memdup2(&(Web){{.status = HTTP_OK, .body = g_string_new(NULL)}}, sizeof(Web));
}

void web_free(Web *web)
{
    g_string_free(web->reply.body, TRUE);
    g_free(web);
}

char *web_read_secret(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED bool is_login,
                      G_GNUC_UNUSED GError **error)
{
    return g_strdup("user:password");
}

bool web_succeeded(const WebReply *reply)
{
    return reply->status == HTTP_OK;
}

const WebReply *web_fetch(Web *web, const WebRequest *request, GError **error)
{
    g_assert_true(!request->path || *request->path == '/');
    const char *body = input_next_part(&replies);
    if (!body) {
        fail(error, ERROR_UNAVAILABLE, "it is silent");
        return NULL;
    }
    g_string_assign(web->reply.body, body);
    return &web->reply;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    replies = input_split(data, size);
    const Redfish bmc = {.url = "https://bmc.invalid/redfish/v1/Systems/1"};
    GError *error = NULL;
    input_check_verdict(redfish_set_power(&bmc, false, &error), &error);
    g_autofree char *state = redfish_power_state(&bmc, &error);
    input_check_verdict(state, &error);
    input_check_verdict(redfish_set_power(&bmc, true, &error), &error);
    input_parts_clear(&replies);
    return 0;
}
