/* One libvirt host: a connection that is watched and renewed, and the lane for calls on it. */
#pragma once

#include "datacenter/libvirt/library.h"
#include "datacenter/libvirt/reporter.h"
#include "datacenter/libvirt/workers.h"
#include "models/fleet.h"

typedef struct Hypervisor Hypervisor;

/* What a VM that moves to a host needs to know of it. See Host and Site. */
typedef struct {
    char *peer_uri;
    char *migration_uri;
    char *job_bridge;
} HostAccess;

/* Connects in the background, and reports each change between up and down. */
Hypervisor *hypervisor_new(const Fleet *fleet, int host, Workers *workers, Reporter *reporter);

/* Free the workers first. */
void hypervisor_free(Hypervisor *hypervisor);

/* Has `bell` rung whenever the host has been reported up. A host has one such bell. */
void hypervisor_ring_when_up(Hypervisor *hypervisor, Bell *bell);

const char *hypervisor_name(const Hypervisor *hypervisor);
const char *hypervisor_uri(const Hypervisor *hypervisor);
const HostAccess *hypervisor_access(const Hypervisor *hypervisor);
Lane *hypervisor_lane(Hypervisor *hypervisor);

/* A new reference to the connection, or NULL while the host is down. */
virConnect *hypervisor_connection(Hypervisor *hypervisor);

bool hypervisor_is_reported_down(const Hypervisor *hypervisor);
bool hypervisor_is_reported_up(const Hypervisor *hypervisor);
bool hypervisor_was_ever_up(Hypervisor *hypervisor);
bool hypervisor_uses_kvm(Hypervisor *hypervisor);

/* Takes the sole right to change what `name` stands for on this host. False if it is taken. */
bool hypervisor_claim(Hypervisor *hypervisor, const char *name);
void hypervisor_release(Hypervisor *hypervisor, const char *name);

/* Why `accelerator: auto` avoids KVM on a host with these capabilities, or NULL if it does not. */
const char *capabilities_kvm_obstacle(const char *capabilities);
