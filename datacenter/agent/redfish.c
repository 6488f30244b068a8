#include "datacenter/agent/redfish.h"

#include <math.h>
#include <string.h>

#define SERVICE_ROOT "/redfish/v1/"
#define REQUEST_LIMIT 12 /* in one search for the figure */
#define POWER_LIMIT_W 1e5

struct Redfish {
    HttpPeer *peer;   /* NULL if there is no BMC */
    char *first_path; /* where a search begins */
    char *path;       /* of the latest request */
    GQueue leads;     /* paths still to try */
    int requests;
    double power_w;
    char *problem;
};

static void request(Redfish *redfish, char *path)
{
    g_free(redfish->path);
    redfish->path = path;
    redfish->requests++;
    http_send(redfish->peer, path, NULL);
}

static double watts_in(const json_t *resource)
{
    const json_t *control = json_array_get(json_object_get(resource, "PowerControl"), 0);
    const json_t *watts = control
                              ? json_object_get(control, "PowerConsumedWatts")
                              : json_object_get(json_object_get(resource, "PowerWatts"), "Reading");
    double power_w = json_number_value(watts);
    return power_w > 0 && power_w < POWER_LIMIT_W ? power_w : NAN;
}

static void add_lead(Redfish *redfish, const json_t *link)
{
    const char *path = json_string_value(json_object_get(link, "@odata.id"));
    if (path && path[0] == '/') {
        g_queue_push_tail(&redfish->leads, g_strdup(path));
    }
}

/* The way goes through the system to its own chassis, since another may be a whole enclosure. */
static void add_leads(Redfish *redfish, const json_t *resource)
{
    const json_t *members = json_object_get(resource, "Members");
    if (json_array_size(members) == 1) {
        add_lead(redfish, json_array_get(members, 0));
    }
    add_lead(redfish, json_object_get(resource, "Systems"));
    add_lead(redfish,
             json_array_get(json_object_get(json_object_get(resource, "Links"), "Chassis"), 0));
    add_lead(redfish, json_object_get(resource, "EnvironmentMetrics"));
    add_lead(redfish, json_object_get(resource, "Power"));
}

static void on_reply(void *data, const json_t *resource, const GError *error)
{
    Redfish *redfish = data;
    double power_w = watts_in(resource);
    if (isnan(power_w) && !http_is_locked_out(redfish->peer)) {
        add_leads(redfish, resource);
        if (redfish->leads.length > 0 && redfish->requests < REQUEST_LIMIT) {
            request(redfish, g_queue_pop_head(&redfish->leads));
            return;
        }
    }
    g_queue_clear_full(&redfish->leads, g_free);
    g_clear_pointer(&redfish->problem, g_free);
    redfish->power_w = power_w;
    if (error) {
        redfish->problem = g_strdup_printf("%s; check --redfish, --redfish-login and --redfish-ca",
                                           error->message);
    } else if (isnan(power_w)) {
        redfish->problem = g_strdup("the BMC gives no watts for one server; give --redfish the "
                                    "address of this server's chassis");
    }
}

Redfish *redfish_new(CURLM *client, const RedfishSettings *settings, GError **error)
{
    Redfish *redfish = g_new0(Redfish, 1);
    redfish->power_w = NAN;
    if (!settings->url) {
        return redfish;
    }
    HttpSettings http = {settings->url, settings->login_file, true, settings->ca_file, on_reply,
                         redfish};
    redfish->peer = http_peer_new(client, &http, error);
    if (!redfish->peer) {
        redfish_free(redfish);
        return NULL;
    }
    const char *path = strstr(settings->url, SERVICE_ROOT);
    redfish->first_path = g_strdup(path ? path : SERVICE_ROOT);
    return redfish;
}

void redfish_free(Redfish *redfish)
{
    if (redfish) {
        http_peer_free(redfish->peer);
        g_queue_clear_full(&redfish->leads, g_free);
        g_free(redfish->first_path);
        g_free(redfish->path);
        g_free(redfish->problem);
        g_free(redfish);
    }
}

bool redfish_is_busy(const Redfish *redfish)
{
    return redfish->peer && http_is_busy(redfish->peer);
}

/* A BMC locks an account after a few wrong passwords, and the controller may need it for a wake. */
void redfish_poll(Redfish *redfish)
{
    if (redfish->peer && !redfish_is_busy(redfish) && !http_is_locked_out(redfish->peer)) {
        redfish->requests = 0;
        request(redfish, g_strdup(isnan(redfish->power_w) ? redfish->first_path : redfish->path));
    }
}

double redfish_power_w(const Redfish *redfish)
{
    return redfish->power_w;
}

void redfish_describe(const Redfish *redfish, HostReport *report)
{
    if (!redfish->peer) {
        host_report_add_ability(report, ABILITY_REDFISH, ABILITY_ABSENT, NULL,
                                "for the whole server's power, name its BMC with --redfish");
    } else if (isnan(redfish->power_w)) {
        host_report_add_ability(report, ABILITY_REDFISH, ABILITY_BROKEN, NULL,
                                redfish->problem ? redfish->problem
                                                 : "the BMC has not answered yet");
    } else {
        g_autofree char *path = g_strescape(redfish->path, NULL);
        host_report_add_ability(report, ABILITY_REDFISH, ABILITY_WORKS, path, NULL);
    }
}
