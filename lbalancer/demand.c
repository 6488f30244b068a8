#include "lbalancer/demand.h"

const Field demand_fields[] = {
    {FIELD(Demand, observed_s, FIELD_NUMBER), .max = G_MAXDOUBLE},
    {FIELD(Demand, mean_ghz, FIELD_NUMBER), .max = G_MAXDOUBLE},
    {FIELD(Demand, variance, FIELD_NUMBER), .max = G_MAXDOUBLE},
    {0},
};

#define MEMORY_S (4 * HOUR_S)

void demand_observe(Demand *demand, double used_ghz, double duration_s)
{
    demand->observed_s += duration_s;
    double weight = MIN(duration_s / MIN(demand->observed_s, MEMORY_S), 1);
    double surprise = used_ghz - demand->mean_ghz;
    demand->mean_ghz += weight * surprise;
    demand->variance = (1 - weight) * (demand->variance + weight * surprise * surprise);
}

Prediction demand_predict(const Demand *demand, double cpu_ghz)
{
    return (Prediction){demand->observed_s > 0 ? demand->mean_ghz : cpu_ghz, demand->variance};
}
