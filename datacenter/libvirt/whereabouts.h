/* Where a moving VM is, from what its two hosts show. */
#pragma once

#include "datacenter/libvirt/move_note.h"
#include "models/records.h"

typedef enum {
    PRESENCE_UNKNOWN, /* the host does not answer */
    PRESENCE_ABSENT,
    PRESENCE_STOPPED,
    PRESENCE_DEPARTED, /* stopped by a migration that arrived, and still defined */
    PRESENCE_INCOMING, /* a copy that is being filled, and has never run */
    PRESENCE_OUTGOING, /* a migration is sending it */
    PRESENCE_FROZEN,   /* paused for a switch-over that nobody is carrying out any more */
    PRESENCE_PAUSED,
    PRESENCE_RUNNING,
} Presence;

typedef struct {
    virConnect *connection;
    virDomain *domain;
    Presence presence;
    MoveNote *note;           /* of this move, or NULL */
    bool busy;                /* with a job other than a migration */
    bool never_paused;        /* since it began to run there, so no switch-over was tried */
    MigrationFigures figures; /* while it is outgoing */
} Sighting;

/* Takes over `connection`, which may be NULL. */
Sighting sighting_take(virConnect *connection, const char *uuid, const char *key);
void sighting_clear(Sighting *sighting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sighting, sighting_clear)

/* Whether a paused domain is the receiving end of a migration. It never waits for QEMU there. */
bool domain_is_incoming(virDomain *domain);

/* Updates `figures` from the migration that brought the domain, if its host still knows of it. */
void domain_read_arrival(virDomain *domain, MigrationFigures *figures);

typedef enum {
    VERDICT_OPEN, /* it may yet be settled by itself, or by a person */
    VERDICT_STAYED,
    VERDICT_ARRIVED,
    VERDICT_TWICE,    /* it runs on both */
    VERDICT_VANISHED, /* neither has it */
} Verdict;

/* Whether the destination's disks may hold writes that the source's lack. */
bool whereabouts_may_have_run(const Sighting *source, const Sighting *destination);

/* The source must have looked the same before and after the destination was asked. */
Verdict whereabouts_judge(const Sighting *source, const Sighting *destination);
