/* What a domain's XML says about moving it. */
#pragma once

#include "datacenter/libvirt/xml.h"

/* One that the guest can write to. */
typedef struct {
    char *target; /* as in vda */
    char *format;
    char *path;    /* NULL unless it is a plain file that can be copied */
    char *copy_to; /* the path at the destination, once it is chosen */
} Disk;

/* A list of Disk, which frees what they own. */
GArray *disks_new(void);
GArray *description_disks(xmlDoc *description);

/* What ties the domain to its host, as a clause; or NULL. */
const char *description_obstacle(xmlDoc *description);

/* Gives each of `disks` its path at the destination. A copy is whole, so it has no backing file. */
void description_redirect_disks(xmlDoc *description, const GArray *disks);
