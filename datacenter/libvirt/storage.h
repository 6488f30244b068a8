/* Images and overlays in a host's storage pool "sunward", through libvirt alone. */
#pragma once

#include "datacenter/libvirt/boot_files.h"
#include "datacenter/libvirt/hypervisor.h"

typedef struct {
    Hypervisor *hypervisor;
    virConnect *connection;
    const char *installation;
    const int *interrupted; /* atomic; once set, an upload gives up */
} Storage;

/* Uploads the files that the host lacks, and sets `remote` to where all are there. Fails with
 * ERROR_UNAVAILABLE while another thread is at it. */
bool storage_provide(const Storage *storage, const BootFiles *local, BootFiles *remote,
                     GError **error);

/* The path of a new, empty overlay for the domain `owner`, on the host's file `base`. With no
 * `base` it is a whole disk. */
char *storage_create_overlay(const Storage *storage, const char *owner, const char *base,
                             guint64 capacity_bytes, GError **error);

/* Succeeds once it is certain that the domain `owner` has no overlay. */
bool storage_remove_overlay(const Storage *storage, const char *owner, GError **error);
