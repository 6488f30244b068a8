/* How a host is reached for migrations and for power. In the configuration, {host} in any of these
 * texts stands for each host's name; here it has been replaced. */
#pragma once

#include "models/codec.h"

#define HOST_PLACEHOLDER "{host}"

/* A host group's `power`: Redfish, or both commands. A relative file, like a command's working
 * directory, starts from the fleet's `directory`. */
typedef struct {
    char *redfish_url;      /* of the ComputerSystem, as in https://bmc/redfish/v1/Systems/1 */
    char *credentials_file; /* holds one line, USER:PASSWORD */
    char *ca_file;          /* for the BMC's certificate; NULL for the system's authorities */
    char **off_command;     /* argv, run without a shell; status 0 means done */
    char **on_command;
    int timeout_s; /* for a change of power to be confirmed */
} PowerControl;

/* `host` replaces the placeholder. */
PowerControl *power_control_from_json(const json_t *json, const char *path, const char *host,
                                      GError **error);
void power_control_free(PowerControl *control);

/* A copy of `text`, which may be NULL, with the placeholder replaced. */
char *host_text(const char *text, const char *host);
