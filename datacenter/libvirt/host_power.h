/* Puts one host to sleep and wakes it, as Driver's set_power says. */
#pragma once

#include "datacenter/libvirt/hypervisor.h"

typedef struct HostPower HostPower;

HostPower *host_power_new(const Fleet *fleet, int host, Hypervisor *hypervisor, Workers *workers,
                          Reporter *reporter);

/* Free the workers first. Takes NULL. */
void host_power_free(HostPower *power);

/* A change that is under way is finished first. */
void host_power_set(HostPower *power, bool on);
