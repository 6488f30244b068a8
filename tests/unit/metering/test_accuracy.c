/* Predictions on public measurements, in the folder that SUNWARD_DATA names. */
#include <math.h>
#include <string.h>

#include "controller/core/job_profile.h"
#include "controller/metering/power_fit.h"

#define FREQUENCIES 16
#define PERCENT 100

static const char *const kernels[] = {"floatproduct", "floatsort", "floattranspose", "intproduct",
                                      "intscalar"};

typedef struct {
    double ghz[FREQUENCIES];
    double values[FREQUENCIES];
} Sweep;

static char **read_lines(const char *name)
{
    g_autofree char *path = g_build_filename(g_getenv("SUNWARD_DATA"), "power", name, NULL);
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return g_strsplit(g_strchomp(text), "\n", -1);
}

/* A line of kHz opens each block, and the line numbered -1 is its mean. */
static Sweep read_sweep(const char *kernel, const char *quantity)
{
    g_autofree char *name = g_strdup_printf("cpu-dvfs/%s.%s.csv", kernel, quantity);
    g_auto(GStrv) lines = read_lines(name);
    Sweep sweep = {0};
    int count = 0;
    for (char **line = lines; *line && count < FREQUENCIES; line++) {
        if (!strchr(*line, ',')) {
            sweep.ghz[count] = g_ascii_strtod(*line, NULL) / 1e6;
        } else if (g_str_has_prefix(*line, "-1,")) {
            sweep.values[count++] = g_ascii_strtod(*line + strlen("-1,"), NULL);
        }
    }
    g_assert_cmpint(count, ==, FREQUENCIES);
    return sweep;
}

static PowerSample sample_at(double load, double ghz, double power_w)
{
    PowerSample sample = power_sample_unknown;
    sample.utilisation = load;
    sample.frequency_ghz = ghz;
    sample.power_w = power_w;
    return sample;
}

static double power_error(const Sweep *sweep, int first)
{
    PowerSample seen[FREQUENCIES / 2];
    for (int i = first; i < FREQUENCIES; i += 2) {
        seen[i / 2] = sample_at(1, sweep->ghz[i], sweep->values[i]);
    }
    /* The configured curve knows no more than the first reading, and the top frequency. */
    ServerModel configured = {.frequencies_ghz = {(double *)&sweep->ghz[FREQUENCIES - 1], 1},
                              .power_w = {(double[]){0, 0}, 2}};
    configured.power_w.values[1] = sweep->values[first];
    PowerFit fit;
    g_assert_true(power_fit(seen, FREQUENCIES / 2, &configured, &fit, NULL));
    double sum = 0;
    for (int i = 1 - first; i < FREQUENCIES; i += 2) {
        PowerSample unseen = sample_at(1, sweep->ghz[i], NAN);
        sum += fabs(power_fit_curve_w(&fit, &unseen) / sweep->values[i] - 1);
    }
    return sum / (FREQUENCIES / 2.0);
}

static double runtime_error(const Sweep *sweep, int first)
{
    double top_ghz = sweep->ghz[FREQUENCIES - 1];
    JobProfile profile = {0};
    for (int i = first; i < FREQUENCIES; i += 2) {
        job_profile_observe(&profile, sweep->values[i], top_ghz / sweep->ghz[i]);
    }
    RuntimeFit fit = job_profile_fit(&profile);
    ServerModel model = {.frequencies_ghz = {&top_ghz, 1}};
    double sum = 0;
    for (int i = 1 - first; i < FREQUENCIES; i += 2) {
        double stretch = server_stretch(&model, sweep->ghz[i], fit.likeliest);
        sum += fabs(fit.top_s * stretch / sweep->values[i] - 1);
    }
    return sum / (FREQUENCIES / 2.0);
}

static bool skips(void)
{
    if (!g_getenv("SUNWARD_DATA")) {
        g_test_skip("SUNWARD_DATA does not name the public data");
    }
    return !g_getenv("SUNWARD_DATA");
}

static void test_every_other_frequency(void)
{
    for (int first = 0; first < 2 && !skips(); first++) {
        double power = 0;
        double runtime = 0;
        size_t count = G_N_ELEMENTS(kernels);
        for (size_t i = 0; i < count; i++) {
            Sweep watts = read_sweep(kernels[i], "power");
            Sweep times = read_sweep(kernels[i], "time");
            power += PERCENT * power_error(&watts, first) / (double)count;
            runtime += PERCENT * runtime_error(&times, first) / (double)count;
        }
        g_test_message("from frequency %d on: power %.2f%%, runtime %.2f%%", first + 1, power,
                       runtime);
        g_assert_cmpfloat(power, <=, 1);
        g_assert_cmpfloat(runtime, <=, 2);
    }
}

static double watts_at(char **header, char **cells, int point)
{
    g_autofree char *name = point ? g_strdup_printf("%d0_AvgPower", point) : g_strdup("ActiveIdle");
    while (strcmp(*header, name) != 0) {
        header++;
        cells++;
    }
    return g_ascii_strtod(*cells, NULL);
}

static void test_idle_half_and_full_load(void)
{
    if (skips()) {
        return;
    }
    g_auto(GStrv) lines = read_lines("specpower_ssj2008.csv");
    g_auto(GStrv) header = g_strsplit(lines[0], "|", -1);
    double fitted = 0;
    double straight = 0;
    int count = 0;
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "|", -1);
        PowerSample seen[3];
        for (int i = 0; i < 3; i++) {
            seen[i] = sample_at(i / 2.0, NAN, watts_at(header, cells, i * 5));
        }
        PowerFit fit;
        g_assert_true(power_fit(seen, 3, NULL, &fit, NULL));
        for (int point = 1; point < 10; point += point == 4 ? 2 : 1, count++) {
            double true_w = watts_at(header, cells, point);
            double line_w = seen[0].power_w + (seen[2].power_w - seen[0].power_w) * point / 10;
            fitted += PERCENT * fabs(fit.power_w[point] / true_w - 1);
            straight += PERCENT * fabs(line_w / true_w - 1);
        }
    }
    g_assert_cmpint(count, >, 0);
    g_test_message("%d servers: curve %.2f%%, straight line %.2f%%", count / 8, fitted / count,
                   straight / count);
    g_assert_cmpfloat(fitted, <, straight);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/accuracy/every-other-frequency", test_every_other_frequency);
    g_test_add_func("/accuracy/idle-half-and-full-load", test_idle_half_and_full_load);
    return g_test_run();
}
