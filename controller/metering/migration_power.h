/* Corrects the migration model's energy for a server model, from the moves that it has made. */
#pragma once

#include "models/codec.h"

/* Sums in which older moves count less. All zeros has learnt nothing. */
typedef struct {
    double estimated_j;
    double measured_j;
    int migrations;
} MigrationPower;

extern const Field migration_power_fields[];

/* One end of a completed move, from measured readings. */
typedef struct {
    double during_j;   /* the host's energy over the readings that the move overlapped */
    double duration_s; /* of those readings */
    double before_w;   /* its power just before the move */
} MigrationEnd;

/* `estimated_j` is the uncorrected estimate for both hosts. A move with an unknown is ignored. */
void migration_power_observe(MigrationPower *power, double estimated_j, const MigrationEnd *source,
                             const MigrationEnd *destination);

/* What to multiply an estimate's energy by. */
double migration_power_ratio(const MigrationPower *power);
