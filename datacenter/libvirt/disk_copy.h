/* The files of a move between hosts that share no storage. Empty files beside them say which are
 * Sunward's to delete: a copy that is being filled, and a source that was kept. Each function is
 * safe to repeat. `disks` holds Disk, and `uuid` is the VM's. */
#pragma once

#include "datacenter/libvirt/description.h"
#include "datacenter/libvirt/library.h"

/* Adds a disk's size to `bytes`. Fails with ERROR_CONFLICT if it cannot be copied from there. */
bool disk_measure(virConnect *source, const Disk *disk, double *bytes, GError **error);

/* Sets each copy_to, and changes nothing on the host. That is the disk's own path, unless the VM's
 * kept disk lies there; then its name gains `move_id`. Any other file there is ERROR_CONFLICT. */
bool disks_choose_paths(virConnect *destination, GArray *disks, const char *uuid, int move_id,
                        GError **error);

/* Creates the empty files that the migration fills. */
bool disks_create_copies(virDomain *domain, virConnect *destination, const GArray *disks,
                         const char *uuid, GError **error);

/* After a move that did not arrive. */
bool disks_discard_copies(virConnect *destination, const GArray *disks, const char *uuid,
                          GError **error);

/* For copies on which the VM may have run: takes their marks off, so that nothing deletes them, and
 * adds their paths to a list for people. It searches the pools, since the VM may be gone. */
bool disks_spare_copies(virConnect *destination, const char *uuid, GString *paths, GError **error);

/* After a move that arrived: the copies become the VM's, and the sources are kept.
 * `source` is NULL if it is dead. */
bool disks_hand_over(virConnect *source, virConnect *destination, const GArray *disks,
                     const char *uuid, GError **error);

/* Fails if a domain on this host uses the file. */
bool disk_check_unused(virConnect *connection, const char *path, GError **error);

/* Deletes a kept disk, unless a domain or another disk on the host uses it. */
bool disk_purge(virConnect *connection, const char *path, const char *uuid, GError **error);
