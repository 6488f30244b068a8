#include "models/cooling_study.h"

#include <math.h>

#include "models/calendar.h"

/* Pulls the two scales together just enough to settle them when the data cannot tell them apart. */
#define TIE_WEIGHT 1e-5

static void season_add(Season *season, double hours, const Season *moment)
{
    season->hours += hours;
    double share = hours / season->hours;
    season->temperature_c += share * (moment->temperature_c - season->temperature_c);
    season->pue += share * (moment->pue - season->pue);
    season->marginal_pue += share * (moment->marginal_pue - season->marginal_pue);
    season->water_l_per_kwh += share * (moment->water_l_per_kwh - season->water_l_per_kwh);
    season->highest_pue = MAX(season->highest_pue, moment->pue);
    season->clamped_hours += hours * moment->clamped_hours;
    season->limited_hours += hours * moment->limited_hours;
}

SeasonalStudy cooling_study_seasons(const Cooling *cooling, const Weather *weather, double load)
{
    SeasonalStudy study = {0};
    double rated_w = cooling_plant(cooling)->rated_it_w;
    double it_w = load * rated_w;
    for (Time time = weather_start(weather); time < weather_end(weather);) {
        CoolingState state = cooling_at(cooling, time, it_w);
        const Season moment = {
            .temperature_c = series_at(weather->temperature_c, time).value,
            .pue = state.facility_w / it_w,
            .marginal_pue = state.marginal_pue,
            .water_l_per_kwh = state.water_l_per_s / it_w * J_PER_KWH,
            .clamped_hours = state.clamped,
            .limited_hours = state.capacity_w < rated_w,
        };
        GDate date = time_to_date(time);
        double hours = (double)(state.until - time) / HOUR_S;
        season_add(&study.months[g_date_get_month(&date) - G_DATE_JANUARY], hours, &moment);
        season_add(&study.whole, hours, &moment);
        time = state.until;
    }
    return study;
}

/* Each part of the overhead as a share of IT energy. */
typedef struct {
    double losses;
    double cooling;
    double measured;
} Overheads;

/* False if the weather does not cover the measurement, or IT drew nothing. */
static bool model_overheads(const Plant *plant, const Weather *weather, const Series *load,
                            const SeriesPoint *measured, Overheads *overheads)
{
    *overheads = (Overheads){.measured = measured->value - 1};
    bool covered = series_repeats_yearly(weather->temperature_c) ||
                   (measured->start + DAY_S > weather_start(weather) &&
                    measured->end - DAY_S < weather_end(weather));
    double it_energy = 0;
    for (Time time = measured->start; covered && time < measured->end;) {
        WeatherPoint outside = weather_at(weather, time);
        SeriesPoint it = series_at(load, time);
        double seconds = (double)(MIN(measured->end, MIN(outside.end, it.end)) - time);
        PlantState state = plant_operate(plant, plant_sink_c(plant, outside.air), it.value);
        overheads->losses += seconds * state.losses;
        overheads->cooling += seconds * plant_cooling_power(&state);
        it_energy += seconds * it.value;
        time += (Time)seconds;
    }
    overheads->losses /= it_energy;
    overheads->cooling /= it_energy;
    return it_energy > 0;
}

/* Solves the normal equations. Where that gives a negative scale, both get the same one. */
static void fit_scales(const Overheads *rows, Calibration *fit)
{
    double losses_squared = 0;
    double cooling_squared = 0;
    double crossed = 0;
    double on_losses = 0;
    double on_cooling = 0;
    for (const Overheads *row = rows; row < rows + fit->measurements; row++) {
        losses_squared += row->losses * row->losses;
        cooling_squared += row->cooling * row->cooling;
        crossed += row->losses * row->cooling;
        on_losses += row->losses * row->measured;
        on_cooling += row->cooling * row->measured;
    }
    double total_squared = losses_squared + 2 * crossed + cooling_squared;
    losses_squared += TIE_WEIGHT * total_squared;
    cooling_squared += TIE_WEIGHT * total_squared;
    crossed -= TIE_WEIGHT * total_squared;
    double determinant = losses_squared * cooling_squared - crossed * crossed;
    fit->loss_scale = (on_losses * cooling_squared - on_cooling * crossed) / determinant;
    fit->cooling_scale = (on_cooling * losses_squared - on_losses * crossed) / determinant;
    if (fit->loss_scale < 0 || fit->cooling_scale < 0) {
        fit->loss_scale = fit->cooling_scale = (on_losses + on_cooling) / total_squared;
    }
}

static double error_with(const Overheads *rows, int count, double loss_scale, double cooling_scale)
{
    double sum = 0;
    for (const Overheads *row = rows; row < rows + count; row++) {
        sum += pow(loss_scale * row->losses + cooling_scale * row->cooling - row->measured, 2);
    }
    return sqrt(sum / count);
}

Calibration cooling_calibrate(const Plant *plant, const Weather *weather, const Series *pue,
                              const Series *load)
{
    Plant unscaled = *plant;
    unscaled.loss_scale = unscaled.cooling_scale = 1;
    size_t count;
    const SeriesPoint *points = series_points(pue, &count);
    g_autofree Overheads *rows = g_new0(Overheads, count);
    Calibration fit = {0};
    for (const SeriesPoint *point = points; point < points + count; point++) {
        fit.measurements += !point->estimated && model_overheads(&unscaled, weather, load, point,
                                                                 &rows[fit.measurements]);
    }
    fit_scales(rows, &fit);
    fit.error_before = error_with(rows, fit.measurements, plant->loss_scale, plant->cooling_scale);
    fit.error_after = error_with(rows, fit.measurements, fit.loss_scale, fit.cooling_scale);
    return fit;
}
