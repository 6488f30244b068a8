/* What each host of a pinned pool has free at the start of each slot, laid out so that many hosts
 * are compared at once. A host that lacks room at one of those moments of a run need not be asked.
 */
#pragma once

#include "controller/scheduler/profile.h"

typedef struct Samples Samples;

/* Of the days from `now`. `hosts` is borrowed, and `size` is that of a whole host. */
Samples *samples_new(const Profile *hosts, int count, Amount size, Time now);
void samples_free(Samples *samples);

/* Call when the host's profile has changed over [from, to). */
void samples_update(Samples *samples, int host, Time from, Time to);

/* One task's run. All zeros rules out no host. */
typedef struct {
    const Samples *samples;
    int first_slot;
    int end_slot;
    guint8 cores;
    guint8 memory;
    int block;        /* of hosts, last compared */
    guint open_hosts; /* a bit for each of that block */
} Sieve;

/* `samples` may be NULL. Valid until the next update. */
Sieve samples_sieve(const Samples *samples, Amount task, Time from, Time to);

/* The first host in [host, end) that might have room, or else `end`. */
int sieve_next_host(Sieve *sieve, int host, int end);
