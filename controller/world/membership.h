/* Hosts that join or leave a running fleet, as amendments to its configuration. */
#pragma once

#include "models/fleet.h"

/* Checks what a host would join with. It can name no command, and no file of the controller's that
 * the fleet does not use already. */
bool membership_check_host(const Fleet *fleet, const json_t *host, GError **error);

/* A file whose hosts are all simulated reaches no real one, so that a restore can be rehearsed. */
bool membership_takes_real_hosts(const Fleet *configured);

/* Applies `changes`, as in StoredFleet, to a copy of the document of `configured`. Unless that
 * takes real hosts, those that have joined are simulated too. */
bool membership_amend(const Fleet *configured, json_t *changes, json_t *document, GError **error);
