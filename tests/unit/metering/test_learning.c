#include <math.h>

#include "controller/metering/learner.h"

static const ServerModel straight = {
    .frequencies_ghz = {(double[]){1.5, 3}, 2},
    .power_w = {(double[]){100, 300}, 2},
    .dvfs_exponent = 3,
    .migration_power_ratio = 1,
};

/* A server whose first tenth of load costs a third of its range. */
static double true_w(double load, double ghz)
{
    return 60 + (800 * fmin(load, 0.1) + 160 * load) * pow(ghz / 3, 2);
}

static Calibration *calibrate(double highest_load, double scatter)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Calibration *calibration = calibration_new();
    for (int i = 0; i < 50000; i++) {
        PowerSample sample = power_sample_unknown;
        sample.utilisation = g_rand_double(random) * highest_load;
        sample.frequency_ghz = g_rand_double_range(random, 1.5, 3);
        sample.power_w = true_w(sample.utilisation, sample.frequency_ghz) *
                         (1 + scatter * (g_rand_double(random) - 0.5));
        sample.package_w = (sample.power_w - 40) / 1.2 + g_rand_double(random);
        sample.cache_misses_per_s = g_rand_double(random) * 1e9;
        calibration_add(calibration, &sample);
    }
    return calibration;
}

static ServerModel adopted_by(Learner *learner, Time now)
{
    json_auto_t *json =
        json_pack("{si si s[f] s[ii] si so}", "cores", 8, "memory_gib", 16, "frequencies_ghz", 3.0,
                  "power_w", 100, 300, "sleep_w", 90, "fitted", learner_adopt(learner, now));
    ServerModel model;
    g_assert_true(server_from_json("node", json, &model, NULL));
    return model;
}

static void test_moves_correct_the_model_after_three_and_hourly(void)
{
    Learner learner = {.model = &straight};
    const MigrationEnd end = {.during_j = 14000, .duration_s = 100, .before_w = 100};
    for (int move = 0; move < 3; move++) {
        g_assert_null(learner_adopt(&learner, DAY_S));
        learner_observe_move(&learner, 4000, &end, &end);
    }
    ServerModel model = adopted_by(&learner, DAY_S);
    g_assert_cmpfloat_with_epsilon(model.migration_power_ratio, 1.85, 0.01);
    g_assert_null(learner_adopt(&learner, DAY_S + MINUTE_S));
    learner.model = &model;
    g_assert_null(learner_adopt(&learner, (Time)2 * DAY_S));
    server_clear(&model);
}

static void test_recovers_curve_and_exponent(void)
{
    g_autoptr(Calibration) calibration = calibrate(1, 0.02);
    json_auto_t *stored = calibration_to_json(calibration);
    g_autoptr(Calibration) restored = calibration_from_json(stored, NULL);
    PowerFit fit;
    g_assert_true(calibration_fit(restored, &straight, &fit, NULL));
    g_assert_cmpint(fit.samples, <, 1500);
    g_assert_true(power_fit_is_better(&fit));
    Learner learner = {.model = &straight, .has_fit = true, .fit = fit};
    ServerModel model = adopted_by(&learner, DAY_S);
    g_assert_cmpfloat_with_epsilon(model.dvfs_exponent, 2, 0.05);
    g_assert_cmpfloat(model.sleep_w, <=, server_idle_w(&model));
    for (int percent = 0; percent <= 100; percent += 5) {
        double load = percent / 100.0;
        g_assert_cmpfloat_with_epsilon(server_power_w(&model, load) / true_w(load, 3), 1, 0.01);
    }
    server_clear(&model);
}

static void test_estimator_uses_rapl_and_does_without(void)
{
    g_autoptr(Calibration) calibration = calibrate(1, 0.3);
    PowerFit fit;
    g_assert_true(calibration_fit(calibration, &straight, &fit, NULL));
    g_assert_cmpfloat(fit.estimator_error, <, fit.curve_error / 10);
    PowerSample sample = power_sample_unknown;
    sample.utilisation = 0.5;
    g_assert_cmpfloat_with_epsilon(power_estimate_w(&fit, &straight, &sample), 220, 10);
    sample.package_w = 175;
    g_assert_cmpfloat_with_epsilon(power_estimate_w(&fit, &straight, &sample), 250, 2);
}

static void test_unseen_loads_keep_the_configured_shape(void)
{
    g_autoptr(Calibration) calibration = calibrate(0.3, 0.02);
    PowerFit fit;
    g_assert_true(calibration_fit(calibration, &straight, &fit, NULL));
    g_assert_cmpfloat_with_epsilon(fit.power_w[10] - fit.power_w[5], 100, 1e-6);
}

static void test_a_right_curve_is_kept(void)
{
    PowerSample samples[40];
    for (int i = 0; i < 40; i++) {
        samples[i] = power_sample_unknown;
        samples[i].utilisation = i / 39.0;
        samples[i].power_w = server_power_w(&straight, i / 39.0) * (i % 4 == 0 ? 1.05 : 1);
    }
    PowerFit fit;
    g_assert_true(power_fit(samples, 40, &straight, &fit, NULL));
    g_assert_false(power_fit_is_better(&fit));
}

static void test_slow_running_replaces_no_curve(void)
{
    PowerSample samples[40];
    for (int i = 0; i < 40; i++) {
        samples[i] = power_sample_unknown;
        samples[i].utilisation = i / 39.0;
        samples[i].frequency_ghz = 1;
        samples[i].power_w = true_w(i / 39.0, 1);
    }
    PowerFit fit;
    g_assert_true(power_fit(samples, 40, &straight, &fit, NULL));
    g_assert_cmpfloat(fit.curve_error, <, fit.configured_error);
    g_assert_false(power_fit_is_better(&fit));
}

static void test_a_lagging_bmc_teaches_nothing_wrong(void)
{
    g_autoptr(Calibration) calibration = calibration_new();
    g_autoptr(HostReading) reading = host_reading_new();
    Steadiness host = {0};
    for (int step = 6; step < 600; step++) {
        reading->start = DAY_S + step * 10;
        reading->end = reading->start + 10;
        reading->duration_s = 10;
        reading->utilisation = step / 15 % 2;
        reading->wall_j = 10 * true_w((step - 6) / 15 % 2, 3);
        calibration_observe(calibration, &host, reading);
    }
    PowerFit fit;
    g_assert_true(calibration_fit(calibration, &straight, &fit, NULL));
    g_assert_cmpfloat_with_epsilon(fit.power_w[0], 60, 0.01);
    g_assert_cmpfloat_with_epsilon(fit.power_w[10], 300, 0.01);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/fit/curve-and-exponent", test_recovers_curve_and_exponent);
    g_test_add_func("/fit/estimator", test_estimator_uses_rapl_and_does_without);
    g_test_add_func("/fit/unseen-loads", test_unseen_loads_keep_the_configured_shape);
    g_test_add_func("/fit/right-curve-is-kept", test_a_right_curve_is_kept);
    g_test_add_func("/fit/slow-running", test_slow_running_replaces_no_curve);
    g_test_add_func("/fit/lagging-bmc", test_a_lagging_bmc_teaches_nothing_wrong);
    g_test_add_func("/migration/adopted", test_moves_correct_the_model_after_three_and_hourly);
    return g_test_run();
}
