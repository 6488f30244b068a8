#include "controller/metering/learner.h"

#include <math.h>

#define REVIEW_INTERVAL_S (15 * MINUTE_S)
#define YOUNG_SAMPLE_LIMIT 128 /* so few fit in no time, and more may change much */
#define MIGRATION_MINIMUM 3

/* Each change makes the core start afresh, so small or frequent ones are not worth it. */
#define ADOPTION_INTERVAL_S HOUR_S
#define POWER_TOLERANCE 0.03
#define EXPONENT_TOLERANCE 0.25
#define MIGRATION_TOLERANCE 0.15

void learner_init(Learner *learner, const ServerModel *model)
{
    *learner = (Learner){.model = model, .calibration = calibration_new()};
}

void learner_clear(Learner *learner)
{
    g_clear_pointer(&learner->calibration, calibration_free);
}

Energy learner_observe(Learner *learner, Steadiness *host, const HostReading *reading)
{
    learner->news += calibration_observe(learner->calibration, host, reading);
    return reading_energy(reading, learner->has_fit ? &learner->fit : NULL,
                          server_as_configured(learner->model));
}

void learner_observe_move(Learner *learner, double estimated_j, const MigrationEnd *source,
                          const MigrationEnd *destination)
{
    int before = learner->migration_power.migrations;
    migration_power_observe(&learner->migration_power, estimated_j, source, destination);
    learner->news += learner->migration_power.migrations - before;
}

/* A fit that fails still counts its samples. */
static void fit(Learner *learner)
{
    learner->has_fit = calibration_fit(learner->calibration, server_as_configured(learner->model),
                                       &learner->fit, NULL);
}

bool learner_review(Learner *learner, Time now)
{
    bool is_young = learner->fit.samples < YOUNG_SAMPLE_LIMIT;
    bool has_doubled = is_young && learner->news >= MAX(FIT_SAMPLE_MINIMUM, learner->fit.samples);
    if (learner->news == 0 || (!has_doubled && now < learner->reviewed + REVIEW_INTERVAL_S)) {
        return false;
    }
    learner->news = 0;
    learner->reviewed = now;
    fit(learner);
    return true;
}

static bool is_far(double value, double in_force, double tolerance)
{
    return fabs(value - in_force) > tolerance * in_force;
}

static bool differs(const ServerModel *wanted, const ServerModel *in_force)
{
    for (int point = 0; point < CURVE_POINTS; point++) {
        double load = point / (CURVE_POINTS - 1.0);
        if (is_far(server_power_w(wanted, load), server_power_w(in_force, load), POWER_TOLERANCE)) {
            return true;
        }
    }
    return fabs(wanted->dvfs_exponent - in_force->dvfs_exponent) > EXPONENT_TOLERANCE ||
           is_far(wanted->migration_power_ratio, in_force->migration_power_ratio,
                  MIGRATION_TOLERANCE);
}

json_t *learner_adopt(Learner *learner, Time now)
{
    ServerModel wanted = *server_as_configured(learner->model);
    json_auto_t *keys = json_object();
    if (learner->has_fit && power_fit_is_better(&learner->fit) &&
        learner->fit.power_w[CURVE_POINTS - 1] <= SERVER_LIMIT_W) {
        wanted.power_w = (Numbers){learner->fit.power_w, CURVE_POINTS};
        wanted.dvfs_exponent = learner->fit.dvfs_exponent;
        json_auto_t *shown = power_fit_to_json(&learner->fit);
        json_object_set(keys, "power_w", json_object_get(shown, "power_w"));
        json_object_set(keys, "dvfs_exponent", json_object_get(shown, "dvfs_exponent"));
    }
    if (learner->migration_power.migrations >= MIGRATION_MINIMUM) {
        wanted.migration_power_ratio = migration_power_ratio(&learner->migration_power);
        json_object_set_new(keys, "migration_power_ratio", json_real(wanted.migration_power_ratio));
    }
    if (now < learner->adopted + ADOPTION_INTERVAL_S || !differs(&wanted, learner->model)) {
        return NULL;
    }
    learner->adopted = now;
    return g_steal_pointer(&keys);
}

json_t *learner_describe(const Learner *learner)
{
    return json_pack("{so? si}", "fit", learner->has_fit ? power_fit_to_json(&learner->fit) : NULL,
                     "measured_migrations", learner->migration_power.migrations);
}

json_t *learner_to_json(const Learner *learner)
{
    return json_pack("{so so}", "samples", calibration_to_json(learner->calibration), "migrations",
                     codec_encode(migration_power_fields, &learner->migration_power));
}

bool learner_from_json(const json_t *json, Learner *learner, GError **error)
{
    Calibration *calibration = calibration_from_json(json_object_get(json, "samples"), error);
    if (!calibration) {
        return false;
    }
    calibration_free(learner->calibration);
    learner->calibration = calibration;
    fit(learner);
    return codec_decode(migration_power_fields, json_object_get(json, "migrations"), "migrations",
                        &learner->migration_power, error);
}
