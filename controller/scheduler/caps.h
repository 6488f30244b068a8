/* Limits that only some bookings count against. Each is a total over time, and what the bookings
 * leave of it. A timeline has none until one is set. */
#pragma once

#include "controller/scheduler/timeline.h"

/* Stands for no limit, and leaves room to add to it. */
#define CAP_UNLIMITED (G_MAXINT / 2)

/* With what each is indexed by, and what it counts. */
typedef enum {
    CAP_QUOTA,       /* configured project: cores, and jobs in place of memory */
    CAP_RESERVATION, /* reservation: the cores of its members */
    CAP_UNRESERVED,  /* pool: the cores of all others */
    CAP_BATCH,       /* pool: the cores of those of them that are not interactive */
    CAP_HEAT,        /* site: IT watts */
    CAP_FOREIGN,     /* pool: cores, of those that other people's jobs leave */
    CAP_PEAK,        /* site: facility watts; it binds only as far as a search asks */
    CAP_KIND_COUNT,
} CapKind;

typedef struct {
    CapKind kind;
    int index;
} CapName;

typedef struct {
    const Profile *profile;
    Amount need;
    CapKind kind;
} CapNeed;

typedef struct Caps Caps;

/* Takes `total` over; one without steps removes the cap. False if that changes nothing from `now`.
 */
bool timeline_set_cap(Timeline *timeline, CapName name, Profile *total, Time now);

/* What is left of a cap, or NULL if it is not set. */
const Profile *timeline_cap(const Timeline *timeline, CapName name);

/* Makes the job's next bookings count against a reservation, or with NO_INDEX against none. */
void timeline_set_member(Timeline *timeline, int64_t job_id, int reservation, int pool);

/* While it is set, bookings count against CAP_FOREIGN and are not held to it. */
void timeline_ignore_foreign(Timeline *timeline, bool ignores);

/* The first cap that has no room for the run, or CAP_KIND_COUNT. */
CapKind timeline_obstacle(const Timeline *timeline, const Request *request, Time start);

/* Its caps as they would be without bookings, or NULL if it has none. */
Caps *timeline_copy_caps(const Timeline *timeline);

/* For a timeline that has no bookings yet. */
void timeline_adopt_caps(Timeline *timeline, Caps *caps);

void caps_free(Caps *caps);

/* For the timeline itself. */
void caps_take(Caps *caps, Booking *booking, int sign);
void caps_forget(Caps *caps, Time now);
bool caps_are_short(const Caps *caps, const Booking *booking);

/* Writes what a search has to respect, and returns how many. */
int caps_needs(const Caps *caps, const Request *request, CapNeed needs[CAP_KIND_COUNT]);
