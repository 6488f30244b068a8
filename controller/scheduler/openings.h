/* For each host of a pinned pool, a time before which it cannot start a task of some size and
 * length. Searches of a full pool skip most hosts by it, and find what they would without it.
 *
 * Booking only makes a host's true time later, so a bound is raised no sooner than it misleads. */
#pragma once

#include "controller/scheduler/profile.h"

typedef struct Openings Openings;
typedef struct OpeningsBySize OpeningsBySize;

/* The bounds for one task. Valid until a host gains room. All zeros rules out no host. */
typedef struct {
    Openings *openings;
    OpeningsBySize *size;
    const int *offsets_s; /* by host, from `origin` */
    Time origin;
} HostBounds;

/* For starts from `origin` on. `hosts` is borrowed. */
Openings *openings_new(const Profile *hosts, int count, Time origin);
void openings_free(Openings *openings);

void openings_note_change(Openings *openings, int host, bool gains_room);

/* For a search that begins at `first`. `openings` may be NULL. */
HostBounds openings_bounds(Openings *openings, Amount task, Time duration_s, Time first);

/* The first host in [host, end) that might start the task by `latest`, or else `end`. */
int bounds_next_host(const HostBounds *bounds, int host, int end, Time latest);

/* Call for a host that was not ruled out, and had no room. */
void bounds_correct(const HostBounds *bounds, int host);

/* No host can start the task from `first` until the time returned. */
Time bounds_first_start(const HostBounds *bounds, Time first);

/* Cuts `starts` short, so that not many more hosts come into question than at its first. */
Starts bounds_narrow(const HostBounds *bounds, Starts starts);
