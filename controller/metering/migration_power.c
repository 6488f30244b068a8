#include "controller/metering/migration_power.h"

#include <math.h>

#define KEPT_PER_MOVE 0.97
#define PRIOR_J 2000 /* the uncorrected model counts as much as one move of about 4 GB */

/* Other load that changes during a move can pass for its energy, many times over. */
#define RATIO_LIMIT 20

const Field migration_power_fields[] = {
    {FIELD(MigrationPower, estimated_j, FIELD_NUMBER), .max = INFINITY},
    {FIELD(MigrationPower, measured_j, FIELD_NUMBER), .min = -INFINITY, .max = INFINITY},
    {FIELD(MigrationPower, migrations, FIELD_INT), .max = G_MAXINT},
    {0},
};

static double excess_j(const MigrationEnd *end)
{
    return end->during_j - end->before_w * end->duration_s;
}

void migration_power_observe(MigrationPower *power, double estimated_j, const MigrationEnd *source,
                             const MigrationEnd *destination)
{
    double measured_j = excess_j(source) + excess_j(destination);
    if (fabs(measured_j) <= RATIO_LIMIT * estimated_j) {
        power->estimated_j = power->estimated_j * KEPT_PER_MOVE + estimated_j;
        power->measured_j = power->measured_j * KEPT_PER_MOVE + measured_j;
        power->migrations++;
    }
}

double migration_power_ratio(const MigrationPower *power)
{
    return fmax((PRIOR_J + power->measured_j) / (PRIOR_J + power->estimated_j), 1.0 / RATIO_LIMIT);
}
