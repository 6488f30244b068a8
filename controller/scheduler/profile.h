/* What is free of a resource over all time, to the second. */
#pragma once

#include "models/timestamp.h"

/* For a host or a pool, cores and memory. A site's limits count watts or starts in `units`. */
typedef struct {
    int units;
    int memory;
} Amount;

static inline bool amount_covers(Amount free, Amount need)
{
    return free.units >= need.units && free.memory >= need.memory;
}

typedef struct {
    Time time; /* holds from here to the next step; the last holds for ever */
    Amount free;
} Step;

typedef struct {
    Step *steps;
    int count;
    int capacity;
} Profile;

/* The start times from `first` to `last`, both included. */
typedef struct {
    Time first;
    Time last;
} Starts;

/* Makes `total` free at all times. The profile is either in use or all zeros. */
void profile_reset(Profile *profile, Amount total);
void profile_clear(Profile *profile);

/* Makes the profile the running sum of `changes`, which it sorts. */
void profile_from_changes(Profile *profile, Step *changes, int count);

/* Takes `amount` over [from, to); a negative one gives back. What is free may go below zero. */
void profile_take(Profile *profile, Time from, Time to, Amount amount);

/* Drops the steps that ended by `now`. */
void profile_forget(Profile *profile, Time now);

/* The index of the step that holds `time`. */
int profile_find(const Profile *profile, Time time);

Amount profile_at(const Profile *profile, Time time);

/* The least that is free of each resource from `time` on. */
Amount profile_least(const Profile *profile, Time time);

/* How many of `each`, up to `limit`, are free throughout [from, to). */
int profile_room(const Profile *profile, Time from, Time to, Amount each, int limit);

/* Narrows `starts` to its first unbroken run at which `need` is free for `duration_s`. */
bool profile_next_starts(const Profile *profile, Amount need, Time duration_s, Starts *starts);
