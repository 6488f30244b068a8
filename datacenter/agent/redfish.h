/* The whole server's watts, from its BMC. */
#pragma once

#include "datacenter/agent/http.h"
#include "models/host_report.h"

typedef struct {
    char *url; /* of the BMC, or of one chassis or its power; NULL if there is none */
    char *login_file;
    char *ca_file;
} RedfishSettings;

typedef struct Redfish Redfish;

/* Borrows the settings. */
Redfish *redfish_new(CURLM *client, const RedfishSettings *settings, GError **error);
void redfish_free(Redfish *redfish);

/* Asks for a new figure, unless a request is under way. */
void redfish_poll(Redfish *redfish);
bool redfish_is_busy(const Redfish *redfish);

/* The latest figure, or NAN if the last poll failed. */
double redfish_power_w(const Redfish *redfish);

void redfish_describe(const Redfish *redfish, HostReport *report);
