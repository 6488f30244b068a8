#include "controller/metering/attribution.h"

#include <math.h>

/* Counters that have gone wild must not overflow the ledger. */
#define ESTIMATE_LIMIT_W 1e7

Energy reading_energy(const HostReading *reading, const PowerFit *fit,
                      const ServerModel *configured)
{
    if (!isnan(reading->wall_j)) {
        return (Energy){llround(reading->wall_j), llround(reading->wall_j)};
    }
    PowerSample sample = power_sample_of(reading);
    sample.utilisation = fmax(sample.utilisation, 0);
    double estimated_w = fmin(power_estimate_w(fit, configured, &sample), ESTIMATE_LIMIT_W);
    int64_t estimated_j = llround(fmax(estimated_w, 0) * reading->duration_s);
    int64_t rapl_j = llround(fmax(reading->package_j, 0) + fmax(reading->dram_j, 0));
    return (Energy){MAX(estimated_j, rapl_j), rapl_j};
}

Energy energy_take(Energy *energy, double part, double whole)
{
    Energy taken = {0};
    if (part > 0 && energy->energy_j > 0) {
        taken.energy_j = llround((double)energy->energy_j * fmin(part / whole, 1));
        taken.measured_j =
            (int64_t)((__int128)energy->measured_j * taken.energy_j / energy->energy_j);
    }
    energy->energy_j -= taken.energy_j;
    energy->measured_j -= taken.measured_j;
    return taken;
}

static double weight_of(const ServerModel *model, double cpu_s, double frequency_ghz)
{
    return frequency_ghz > 0 ? cpu_s * server_dvfs_ratio(model, frequency_ghz) : cpu_s;
}

/* NULL if there is none. The search begins at `likely`, as claims mostly follow the domains. */
static Claim *find_claim(Claim *claims, int count, const char *uuid, guint likely)
{
    for (int i = 0; i < count; i++) {
        Claim *claim = &claims[(likely + i) % count];
        if (claim->domains && g_strv_contains(claim->domains, uuid)) {
            return claim;
        }
    }
    return NULL;
}

/* Fills in the claims' weights, and returns that of all else that ran. */
static double weigh(const HostReading *reading, const ServerModel *model, Claim *claims, int count)
{
    for (int i = 0; i < count; i++) {
        claims[i].weight = 0;
    }
    double other_weight = 0;
    double host_s = reading->cpu_s;
    for (guint i = 0; i < reading->domains->len; i++) {
        const DomainUsage *usage = &g_array_index(reading->domains, DomainUsage, i);
        Claim *claim = find_claim(claims, count, usage->uuid, i);
        double frequency_ghz =
            isnan(usage->frequency_ghz) ? reading->frequency_ghz : usage->frequency_ghz;
        *(claim ? &claim->weight : &other_weight) += weight_of(model, usage->cpu_s, frequency_ghz);
        host_s -= usage->cpu_s;
    }
    return other_weight + weight_of(model, fmax(host_s, 0), reading->frequency_ghz);
}

/* The part of each demand that can be met. */
static double met_ratio(double demanded, double available)
{
    return demanded > available ? available / demanded : 1;
}

Remainder attribute_energy(const HostReading *reading, Energy total, const ServerModel *model,
                           Claim *claims, int count)
{
    double other_weight = weigh(reading, model, claims, count);
    return share_energy(total, server_idle_w(model) * reading->duration_s, other_weight, claims,
                        count);
}

Remainder share_energy(Energy total, double idle_j, double other_weight, Claim *claims, int count)
{
    double weight = other_weight;
    double awake_j = 0;
    double migration_j = 0;
    for (int i = 0; i < count; i++) {
        weight += claims[i].weight;
        awake_j += claims[i].awake_j;
        migration_j += claims[i].migration_j;
    }
    idle_j = fmin((double)total.energy_j, idle_j);
    double busy_j = (double)total.energy_j - idle_j;
    double cpu_j = fmax(busy_j - migration_j, 0);
    double awake_ratio = met_ratio(awake_j, idle_j);
    double migration_ratio = met_ratio(migration_j, busy_j);

    /* Each share is rounded against the running sum, so that no rounding builds up. */
    double owed_j = 0;
    for (int i = 0; i < count; i++) {
        owed_j += claims[i].awake_j * awake_ratio + claims[i].migration_j * migration_ratio +
                  (weight > 0 ? cpu_j * claims[i].weight / weight : 0);
        claims[i].share = energy_take(&total, owed_j, (double)total.energy_j);
        owed_j -= (double)claims[i].share.energy_j;
    }
    Energy idle = energy_take(&total, idle_j - awake_j * awake_ratio, (double)total.energy_j);
    return (Remainder){idle, total};
}
