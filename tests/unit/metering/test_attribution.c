#include "controller/metering/attribution.h"

#include <math.h>

#include "controller/metering/migration_power.h"

static const ServerModel model = {
    .frequencies_ghz = {(double[]){1.5, 3}, 2},
    .power_w = {(double[]){100, 300}, 2},
    .dvfs_exponent = 2,
};
static const char *const job[] = {"job", NULL};
static const char *const web[] = {"web", NULL};

static HostReading *reading_of(double job_s, double web_s, double host_s)
{
    HostReading *reading = host_reading_new();
    reading->duration_s = 10;
    reading->cpu_s = job_s + web_s + host_s;
    reading->utilisation = 0.5;
    host_reading_add_domain(reading, "job", job_s, 1.5);
    host_reading_add_domain(reading, "web", web_s, 3);
    return reading;
}

static void test_by_cpu_time_and_frequency(void)
{
    g_autoptr(HostReading) reading = reading_of(8, 6, 2);
    Claim claims[] = {{.domains = job, .awake_j = 250}, {.domains = web}, {.migration_j = 500}};
    Remainder rest = attribute_energy(reading, (Energy){2500, 2500}, &model, claims, 3);
    g_assert_cmpint(claims[0].share.energy_j, ==, 250 + 200);
    g_assert_cmpint(claims[1].share.energy_j, ==, 600);
    g_assert_cmpint(claims[2].share.energy_j, ==, 500);
    g_assert_cmpint(rest.idle.energy_j, ==, 750);
    g_assert_cmpint(rest.unattributed.energy_j, ==, 200);
}

static void test_vms_get_only_the_increase(void)
{
    g_autoptr(HostReading) reading = reading_of(80, 60, 0);
    Claim claims[] = {{.domains = job}, {.domains = web}};
    Remainder rest = attribute_energy(reading, (Energy){900, 900}, &model, claims, 2);
    g_assert_cmpint(rest.idle.energy_j, ==, 900);
    g_assert_cmpint(claims[0].share.energy_j + claims[1].share.energy_j, ==, 0);
}

static double sometimes(double limit)
{
    return g_test_rand_bit() ? g_test_rand_double_range(0, limit) : 0;
}

static void test_shares_add_up_exactly(void)
{
    for (int round = 0; round < 20000; round++) {
        g_autoptr(HostReading) reading = reading_of(sometimes(50), sometimes(50), sometimes(5));
        Claim claims[] = {{.domains = job, .awake_j = sometimes(2000)},
                          {.domains = web},
                          {.migration_j = sometimes(4000)}};
        Energy total = {.energy_j = g_test_rand_int_range(0, 5000)};
        total.measured_j = g_test_rand_int_range(0, (int)total.energy_j + 1);
        Remainder rest = attribute_energy(reading, total, &model, claims, 3);
        Energy parts[] = {claims[0].share, claims[1].share, claims[2].share, rest.idle,
                          rest.unattributed};
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
            g_assert_cmpint(parts[i].measured_j, >=, 0);
            g_assert_cmpint(parts[i].measured_j, <=, parts[i].energy_j);
            total.energy_j -= parts[i].energy_j;
            total.measured_j -= parts[i].measured_j;
        }
        g_assert_true(total.energy_j == 0 && total.measured_j == 0);
    }
}

static void test_measured_or_modelled(void)
{
    g_autoptr(HostReading) reading = reading_of(1, 1, 1);
    Energy energy = reading_energy(reading, NULL, &model);
    g_assert_true(energy.energy_j == 2000 && energy.measured_j == 0);
    reading->package_j = 1200;
    energy = reading_energy(reading, NULL, &model);
    g_assert_true(energy.energy_j == 2000 && energy.measured_j == 1200);
    reading->wall_j = 2345;
    energy = reading_energy(reading, NULL, &model);
    g_assert_true(energy.energy_j == 2345 && energy.measured_j == 2345);
}

static void test_migration_power_learns(void)
{
    MigrationPower power = {0};
    g_assert_cmpfloat(migration_power_ratio(&power), ==, 1);
    MigrationEnd end = {.during_j = 200 * 20 + 3000, .duration_s = 20, .before_w = 200};
    for (int move = 0; move < 40; move++) {
        migration_power_observe(&power, 2000, &end, &end);
    }
    migration_power_observe(&power, 2000, &end, &(MigrationEnd){NAN, 20, 200});
    migration_power_observe(&power, 2000, &end, &(MigrationEnd){1e6, 20, 200});
    g_assert_cmpint(power.migrations, ==, 40);
    g_assert_cmpfloat_with_epsilon(migration_power_ratio(&power), 3, 0.1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/attribution/cpu-time-and-frequency", test_by_cpu_time_and_frequency);
    g_test_add_func("/attribution/only-the-increase", test_vms_get_only_the_increase);
    g_test_add_func("/attribution/exact", test_shares_add_up_exactly);
    g_test_add_func("/attribution/measured-or-modelled", test_measured_or_modelled);
    g_test_add_func("/migration/learns", test_migration_power_learns);
    return g_test_run();
}
