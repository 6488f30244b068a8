/* A server's power through its BMC. An error is ERROR_UNAVAILABLE where a retry may work, and never
 * quotes the credentials. */
#pragma once

#include "models/error.h"

typedef struct {
    char *url; /* of the ComputerSystem */
    char *credentials_path;
    char *ca_path; /* or NULL */
} Redfish;

/* Its PowerState, such as On, Off or PoweringOff. */
char *redfish_power_state(const Redfish *redfish, GError **error);

/* Powers it on, or asks its operating system to shut down, unless that is so already. */
bool redfish_set_power(const Redfish *redfish, bool on, GError **error);
