/* Moves a job's files into a guest or out of it, a piece at a time. Paths from the job are given
 * to the guest alone, and the guest chooses nothing but an output's bytes. */
#pragma once

#include "datacenter/libvirt/guest_command.h"

typedef struct Staging Staging;

/* Of all the files that `spec` has in that direction. It borrows its arguments. */
Staging *staging_new(const GuestCommand *command, const JobSpec *spec, Direction direction,
                     Reporter *reporter);

/* Discards an output that is not whole. */
void staging_free(Staging *staging);

typedef enum {
    STAGING_GOES_ON,
    STAGING_STUMBLED, /* it is worth another step, after a pause */
    STAGING_FAILED,   /* with an error that names the file */
    STAGING_DONE,
} StagingProgress;

/* Reports each file that has arrived. */
StagingProgress staging_step(Staging *staging, virDomain *domain, GError **error);
