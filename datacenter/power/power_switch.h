/* A host's power, through Redfish or the operator's commands. For one thread at a time. An error
 * is ERROR_UNAVAILABLE where a retry may work. */
#pragma once

#include "models/error.h"
#include "models/host_access.h"

typedef struct PowerSwitch PowerSwitch;

/* It copies `control`. Relative paths start from `directory`, or if that is NULL from here. */
PowerSwitch *power_switch_new(const PowerControl *control, const char *directory);
void power_switch_free(PowerSwitch *power_switch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PowerSwitch, power_switch_free)

/* Asks the BMC, or starts the command. */
bool power_switch_press(PowerSwitch *power_switch, bool on, GError **error);

/* False while the command runs, and with `error` set when it has failed. */
bool power_switch_is_idle(PowerSwitch *power_switch, GError **error);

/* Kills a command that still runs, with its process group. */
void power_switch_release(PowerSwitch *power_switch);

/* Whether power_switch_is_off can be asked. That returns false with `error` if it cannot tell. */
bool power_switch_can_sense(const PowerSwitch *power_switch);
bool power_switch_is_off(const PowerSwitch *power_switch, GError **error);
