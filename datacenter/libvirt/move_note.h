/* What must be remembered of a move to finish it after any crash. It is written into the domain's
 * metadata before anything else changes, and travels with the VM. */
#pragma once

#include "datacenter/libvirt/description.h"
#include "datacenter/libvirt/library.h"

typedef struct {
    bool persistent;
    bool autostart; /* which is off during the move, so that no reboot starts a second copy */
    GArray *disks;  /* the Disks that are copied */
} MoveNote;

void move_note_free(MoveNote *note);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MoveNote, move_note_free)

/* `key` tells this move from all others. It replaces the note of an earlier one. */
bool move_note_write(virDomain *domain, const char *key, const MoveNote *note, GError **error);

/* Sets `note` to NULL if the domain has none with this key. */
bool move_note_read(virDomain *domain, const char *key, MoveNote **note, GError **error);

bool move_note_erase(virDomain *domain, GError **error);
