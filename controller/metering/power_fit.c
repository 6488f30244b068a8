#include "controller/metering/power_fit.h"

#include <math.h>
#include <stdlib.h>

#include "models/compare.h"

#define FOLDS 4
#define DEFAULT_EXPONENT 3
#define LOWEST_EXPONENT 0.5
#define HIGHEST_EXPONENT 5
#define EXPONENT_STEPS 14
#define EXPONENT_ROUNDS 2
#define GOLDEN_RATIO 0.6180339887
#define LOAD_STEP (1.0 / (CURVE_POINTS - 1))
#define LOAD_MARGIN (LOAD_STEP / 2)
#define NEAR_TOP_RATIO 0.8
#define FREQUENCY_SPREAD_MINIMUM 0.1 /* of the top frequency, among samples under load */

/* A bend's column is the load up to that point of the curve. */
enum {
    COLUMN_IDLE,
    COLUMN_FIRST_BEND,
    COLUMN_LOAD = CURVE_POINTS - 1,
    COLUMN_PACKAGE,
    COLUMN_PACKAGE_SQUARED, /* power supplies and fans lose more than in proportion */
    COLUMN_DRAM,
    COLUMN_INSTRUCTIONS,
    COLUMN_CYCLES,
    COLUMN_CACHE_MISSES,
    COLUMN_COUNT,
};
G_STATIC_ASSERT(COLUMN_COUNT <= REGRESSION_COLUMN_LIMIT);

static const char *const input_names[] = {"utilisation",  "package", "package_squared", "dram",
                                          "instructions", "cycles",  "cache_misses"};

#define BIT(column) (1U << (column))
#define INPUT_COLUMNS (BIT(COLUMN_COUNT) - BIT(COLUMN_LOAD))

typedef struct {
    const PowerSample *samples;
    int count;
    const ServerModel *configured;
    RegressionRow *rows;
    PowerFit *fit;
} Fitting;

/* Turbo counts as the top frequency: both are what a host does when nothing slows it. */
static double frequency_ratio(const PowerSample *sample, double top_ghz)
{
    double ratio = sample->frequency_ghz / top_ghz;
    return ratio > 0 && ratio < 1 ? ratio : 1;
}

static double curve_w(const ServerModel *model, double top_ghz, const PowerSample *sample)
{
    double idle_w = server_idle_w(model);
    return idle_w + (server_power_w(model, sample->utilisation) - idle_w) *
                        pow(frequency_ratio(sample, top_ghz), model->dvfs_exponent);
}

static double configured_w(const ServerModel *configured, const PowerSample *sample)
{
    return curve_w(configured, server_top_ghz(configured), sample);
}

double power_fit_curve_w(const PowerFit *fit, const PowerSample *sample)
{
    ServerModel model = {.power_w = {(double *)fit->power_w, CURVE_POINTS},
                         .dvfs_exponent = fit->dvfs_exponent};
    return curve_w(&model, fit->top_ghz, sample);
}

static RegressionRow row_of(const PowerFit *fit, const PowerSample *sample)
{
    RegressionRow row = {
        .values = {[COLUMN_IDLE] = 1,
                   [COLUMN_PACKAGE] = sample->package_w,
                   [COLUMN_PACKAGE_SQUARED] = sample->package_w * sample->package_w,
                   [COLUMN_DRAM] = sample->dram_w,
                   [COLUMN_INSTRUCTIONS] = sample->instructions_per_s,
                   [COLUMN_CYCLES] = sample->cycles_per_s,
                   [COLUMN_CACHE_MISSES] = sample->cache_misses_per_s},
        .target = sample->power_w,
    };
    double scale = pow(frequency_ratio(sample, fit->top_ghz), fit->dvfs_exponent);
    for (int column = COLUMN_FIRST_BEND; column <= COLUMN_LOAD; column++) {
        row.values[column] = scale * MIN(sample->utilisation, column * LOAD_STEP);
    }
    return row;
}

static double estimator_w(const PowerFit *fit, const PowerSample *sample)
{
    RegressionRow row = row_of(fit, sample);
    double watts = regression_predict(&row, fit->coefficients);
    bool familiar = sample->utilisation >= fit->lowest_load - LOAD_STEP &&
                    sample->utilisation <= fit->highest_load + LOAD_STEP;
    return familiar && watts > 0 ? watts : NAN;
}

static void set_exponent(const Fitting *fitting, double exponent)
{
    fitting->fit->dvfs_exponent = exponent;
    for (int i = 0; i < fitting->count; i++) {
        fitting->rows[i] = row_of(fitting->fit, &fitting->samples[i]);
    }
}

static double squares_at(const Fitting *fitting, unsigned columns, double exponent)
{
    double coefficients[REGRESSION_COLUMN_LIMIT];
    set_exponent(fitting, exponent);
    return least_squares(fitting->rows, fitting->count, columns, coefficients);
}

static void search_exponent(const Fitting *fitting, unsigned columns)
{
    double low = LOWEST_EXPONENT;
    double high = HIGHEST_EXPONENT;
    for (int step = 0; step < EXPONENT_STEPS; step++) {
        double left = high - GOLDEN_RATIO * (high - low);
        double right = low + GOLDEN_RATIO * (high - low);
        if (squares_at(fitting, columns, left) < squares_at(fitting, columns, right)) {
            high = right;
        } else {
            low = left;
        }
    }
    set_exponent(fitting, (low + high) / 2);
}

static void survey(const Fitting *fitting)
{
    PowerFit *fit = fitting->fit;
    double slowest = 1;
    double fastest = 0;
    fit->lowest_load = 1;
    fit->highest_load = 0;
    for (int i = 0; i < fitting->count; i++) {
        const PowerSample *sample = &fitting->samples[i];
        fit->lowest_load = MIN(fit->lowest_load, sample->utilisation);
        fit->highest_load = MAX(fit->highest_load, sample->utilisation);
        if (sample->utilisation >= LOAD_STEP) {
            slowest = fmin(slowest, frequency_ratio(sample, fit->top_ghz));
            fastest = fmax(fastest, frequency_ratio(sample, fit->top_ghz));
        }
    }
    fit->reaches_top = fastest >= NEAR_TOP_RATIO;
    fit->fitted_exponent = fastest - slowest >= FREQUENCY_SPREAD_MINIMUM;
}

static bool varies(const PowerFit *fit)
{
    return fit->highest_load - fit->lowest_load >= LOAD_STEP || fit->fitted_exponent;
}

/* A bend needs samples on both sides of it. */
static unsigned possible_bends(const PowerFit *fit)
{
    unsigned bends = 0;
    for (int column = COLUMN_FIRST_BEND; column < COLUMN_LOAD; column++) {
        double load = column * LOAD_STEP;
        if (load > fit->lowest_load + LOAD_MARGIN && load < fit->highest_load - LOAD_MARGIN) {
            bends |= BIT(column);
        }
    }
    return bends;
}

static void draw_curve(const Fitting *fitting, const double *coefficients)
{
    PowerFit *fit = fitting->fit;
    const ServerModel *configured = fitting->configured;
    for (int point = 0; point < CURVE_POINTS; point++) {
        double load = point * LOAD_STEP;
        PowerSample nearest = power_sample_unknown;
        nearest.utilisation = load;
        double beyond_w = 0;
        if (configured) {
            /* Frequencies that differ reveal the idle power, even if the host never idled. */
            double lowest = fit->fitted_exponent ? 0 : fit->lowest_load - LOAD_MARGIN;
            nearest.utilisation = CLAMP(load, lowest, fit->highest_load + LOAD_MARGIN);
            beyond_w =
                server_power_w(configured, load) - server_power_w(configured, nearest.utilisation);
        }
        RegressionRow row = row_of(fit, &nearest);
        double watts = regression_predict(&row, coefficients) + beyond_w;
        fit->power_w[point] = MAX(watts, point == 0 ? 0 : fit->power_w[point - 1]);
    }
}

static void regress(const PowerSample *samples, int count, const ServerModel *configured,
                    PowerFit *fit)
{
    g_autofree RegressionRow *rows = g_new(RegressionRow, count);
    Fitting fitting = {samples, count, configured, rows, fit};
    survey(&fitting);
    set_exponent(&fitting, fit->dvfs_exponent);
    unsigned line = BIT(COLUMN_IDLE) | (varies(fit) ? BIT(COLUMN_LOAD) : 0);
    unsigned bends = possible_bends(fit);
    unsigned columns = select_columns(rows, count, line, bends);
    for (int round = 0; fit->fitted_exponent && round < EXPONENT_ROUNDS; round++) {
        search_exponent(&fitting, columns);
        columns = select_columns(rows, count, line, bends);
    }
    double coefficients[REGRESSION_COLUMN_LIMIT];
    least_squares(rows, count, columns, coefficients);
    draw_curve(&fitting, coefficients);
    columns = select_columns(rows, count, BIT(COLUMN_IDLE), bends | INPUT_COLUMNS);
    least_squares(rows, count, columns, fit->coefficients);
}

/* Predicts each sample by a whole fit, selection included, that left it out. */
static void cross_validate(const PowerSample *samples, int count, const ServerModel *configured,
                           PowerFit *fit)
{
    g_autofree PowerSample *seen = g_new(PowerSample, count);
    fit->curve_error = fit->estimator_error = 0;
    fit->configured_error = configured ? 0 : NAN;
    for (int fold = 0; fold < FOLDS; fold++) {
        int seen_count = 0;
        for (int i = 0; i < count; i++) {
            if (i % FOLDS != fold) {
                seen[seen_count++] = samples[i];
            }
        }
        PowerFit trial = *fit;
        regress(seen, seen_count, configured, &trial);
        for (int i = fold; i < count; i += FOLDS) {
            const PowerSample *unseen = &samples[i];
            double by_curve_w = power_fit_curve_w(&trial, unseen);
            double estimated_w = estimator_w(&trial, unseen);
            estimated_w = isnan(estimated_w) ? by_curve_w : estimated_w;
            fit->curve_error += fabs(by_curve_w / unseen->power_w - 1) / count;
            fit->estimator_error += fabs(estimated_w / unseen->power_w - 1) / count;
            if (configured) {
                fit->configured_error +=
                    fabs(configured_w(configured, unseen) / unseen->power_w - 1) / count;
            }
        }
    }
}

static int compare_loads(const void *first, const void *second)
{
    const PowerSample *left = first;
    const PowerSample *right = second;
    return COMPARE(left->utilisation, right->utilisation);
}

/* Straight lines between a few samples, such as idle, half and full load. */
static bool join(const PowerSample *samples, int count, PowerFit *fit, GError **error)
{
    if (fit->lowest_load > LOAD_MARGIN || fit->highest_load < 1 - LOAD_MARGIN ||
        fit->fitted_exponent) {
        return fail(error, ERROR_INPUT,
                    "a fit needs %d readings, or else idle and full load at one frequency; "
                    "there are %d",
                    FIT_SAMPLE_MINIMUM, count);
    }
    g_autofree PowerSample *sorted = g_memdup2(samples, count * sizeof *samples);
    qsort(sorted, count, sizeof *sorted, compare_loads);
    const PowerSample *below = sorted;
    for (int point = 0; point < CURVE_POINTS; point++) {
        double load = CLAMP(point * LOAD_STEP, fit->lowest_load, fit->highest_load);
        while (below[1].utilisation < load) {
            below++;
        }
        double span = below[1].utilisation - below->utilisation;
        double part = span > 0 ? (load - below->utilisation) / span : 0;
        double watts = below->power_w + part * (below[1].power_w - below->power_w);
        fit->power_w[point] = MAX(watts, point == 0 ? 0 : fit->power_w[point - 1]);
    }
    return true;
}

bool power_fit(const PowerSample *samples, int count, const ServerModel *configured, PowerFit *fit,
               GError **error)
{
    *fit = (PowerFit){
        .dvfs_exponent = configured ? configured->dvfs_exponent : DEFAULT_EXPONENT,
        .top_ghz = configured ? server_top_ghz(configured) : NAN,
        .samples = count,
        .curve_error = NAN,
        .estimator_error = NAN,
        .configured_error = NAN,
    };
    for (int i = 0; !configured && i < count; i++) {
        fit->top_ghz = fmax(fit->top_ghz, samples[i].frequency_ghz);
    }
    survey(&(Fitting){.samples = samples, .count = count, .fit = fit});
    if (count < FIT_SAMPLE_MINIMUM) {
        return join(samples, count, fit, error);
    }
    if (!varies(fit)) {
        return fail(error, ERROR_INPUT, "the readings are all at about one load and frequency");
    }
    cross_validate(samples, count, configured, fit);
    regress(samples, count, configured, fit);
    return true;
}

bool power_fit_is_better(const PowerFit *fit)
{
    return fit->reaches_top && fit->curve_error < fit->configured_error;
}

double power_estimate_w(const PowerFit *fit, const ServerModel *configured,
                        const PowerSample *sample)
{
    bool has_curve = fit && power_fit_is_better(fit);
    if (fit && fit->estimator_error < (has_curve ? fit->curve_error : fit->configured_error)) {
        double watts = estimator_w(fit, sample);
        if (!isnan(watts)) {
            return watts;
        }
    }
    return has_curve ? power_fit_curve_w(fit, sample) : configured_w(configured, sample);
}

static json_t *rounded(double number, double steps)
{
    return number_to_json(round(number * steps) / steps);
}

json_t *power_fit_to_json(const PowerFit *fit)
{
    json_t *curve = json_array();
    for (int point = 0; point < CURVE_POINTS; point++) {
        json_array_append_new(curve, rounded(fit->power_w[point], 10));
    }
    json_t *inputs = json_array();
    for (int column = COLUMN_FIRST_BEND; column < COLUMN_COUNT; column++) {
        bool named = column <= COLUMN_LOAD && json_array_size(inputs) > 0;
        if (fit->coefficients[column] != 0 && !named) {
            json_array_append_new(inputs, json_string(input_names[MAX(0, column - COLUMN_LOAD)]));
        }
    }
    return json_pack(
        "{s:o, s:o, s:i, s:o, s:o, s:o, s:o, s:o, s:o, s:b}", "power_w", curve, "dvfs_exponent",
        rounded(fit->dvfs_exponent, 100), "samples", fit->samples, "lowest_load",
        rounded(fit->lowest_load, 1e3), "highest_load", rounded(fit->highest_load, 1e3),
        "estimator_inputs", inputs, "curve_error", rounded(fit->curve_error, 1e5),
        "estimator_error", rounded(fit->estimator_error, 1e5), "configured_error",
        rounded(fit->configured_error, 1e5), "better_than_configured", power_fit_is_better(fit));
}
