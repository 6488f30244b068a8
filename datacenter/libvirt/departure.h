/* The start of a move: the last checks, the note, the empty disks, and the call to libvirt. */
#pragma once

#include "datacenter/libvirt/errand.h"
#include "datacenter/libvirt/whereabouts.h"
#include "models/fleet.h"

typedef struct {
    virConnect *destination;
    unsigned int flags; /* virDomainMigrateFlags, which may be added to */
} RefitNeeds;

/* For a VM whose files or network have other names at the destination. */
typedef struct {
    /* Called once the checks have passed; NULL for a VM that needs no refit. */
    bool (*provide)(void *context, virDomain *domain, RefitNeeds *needs, GError **error);
    void (*adapt)(void *context, xmlDoc *description);
    void *context;
} Refit;

/* What the driver keeps of a Migration and its fleet. */
typedef struct {
    int id;
    char *title; /* for the log */
    char *key;   /* of its MoveNote */
    char *uuid;
    char *peer_uri;
    char *migration_uri;
    bool copies_disks;
    double max_mib_per_s;
    Time deadline;
    MigrationSettings settings;
    Refit refit;
} MoveOrder;

MoveOrder move_order_make(const Fleet *fleet, const char *installation, const Migration *migration);
void move_order_clear(MoveOrder *order);

/* Sets `call` to what carries the move out on the source. A failure may leave the note written. */
bool departure_prepare(const MoveOrder *order, const Sighting *source, virConnect *destination,
                       ErrandCall *call, GError **error);
