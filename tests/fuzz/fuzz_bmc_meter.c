/* A BMC's replies to the agent, one for each part of the input. */
#include "datacenter/agent/redfish.h"
#include "tests/fuzz/input.h"

/* From here, in place of http.c. */
struct HttpPeer {
    HttpSettings settings;
    bool busy;
};

static HttpPeer bmc;

HttpPeer *http_peer_new(G_GNUC_UNUSED CURLM *client, const HttpSettings *settings,
                        G_GNUC_UNUSED GError **error)
{
    bmc = (HttpPeer){.settings = *settings};
    return &bmc;
}

void http_peer_free(G_GNUC_UNUSED HttpPeer *peer)
{
}

void http_send(HttpPeer *peer, const char *path, G_GNUC_UNUSED const json_t *body)
{
    g_assert_true(!peer->busy && *path == '/');
    peer->busy = true;
}

bool http_is_busy(const HttpPeer *peer)
{
    return peer->busy;
}

bool http_is_locked_out(G_GNUC_UNUSED HttpPeer *peer)
{
    return false;
}

static void answer(const char *text)
{
    json_auto_t *body = json_loads(text, 0, NULL);
    g_autoptr(GError) error = NULL;
    if (!body) {
        fail(&error, ERROR_FAILED, "the reply is not JSON");
    }
    bmc.busy = false;
    bmc.settings.reply(bmc.settings.data, body, error);
}

/* A report that the controller refused would hold up all the host's readings. */
static void check_report(const Redfish *redfish)
{
    g_autoptr(HostReport) report = host_report_new();
    redfish_describe(redfish, report);
    json_auto_t *json = host_report_to_json(report);
    GError *error = NULL;
    host_report_free(host_report_from_json(json, &error));
    g_assert_no_error(error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(InputParts) replies = input_split(data, size);
    Redfish *redfish = redfish_new(NULL, &(RedfishSettings){.url = "https://bmc.invalid"}, NULL);
    for (const char *reply; (reply = input_next_part(&replies));) {
        redfish_poll(redfish);
        answer(reply);
        g_assert_false(redfish_power_w(redfish) <= 0);
        check_report(redfish);
    }
    redfish_free(redfish);
    return 0;
}
