#include "models/cooling.h"

#include <math.h>

#include "models/codec_part.h"

#define SINK_STEPS (PLANT_HOTTEST_C - PLANT_COLDEST_C) /* of one kelvin */
#define LOAD_STEPS 10

typedef struct {
    double overhead;
    PlantWater water;
    bool clamped;
} Cell;

typedef struct {
    Cell cells[LOAD_STEPS + 1];
    double capacity;
} Row;

struct Cooling {
    double pue;          /* NAN with a plant */
    double planning_pue; /* what planners assume; NAN for the plant's own */
    Plant plant;
    double peak_it_w;
    const Weather *weather;
    Series *sink_c;
    Row *rows; /* by sink temperature */
    CoolingBound bound;
};

/* A place between the entries `index` and `index + 1` of a table. */
typedef struct {
    int index;
    double share;
} Place;

static const Field pue_fields[] = {
    {FIELD(Cooling, pue, FIELD_NUMBER), .min = 1, .max = PUE_LIMIT},
    {FIELD(Cooling, planning_pue, FIELD_NUMBER), .min = 1, .max = PUE_LIMIT},
    {0},
};

/* Leaves the keys that describe a plant in `json`. */
static bool take_pues(json_t *json, const char *path, Cooling *cooling, GError **error)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe (json, next, key, value) {
        if (json_is_null(value)) {
            json_object_del(json, key);
        }
    }
    return codec_take_part(pue_fields, json, path, cooling, error);
}

Cooling *cooling_from_json(const json_t *json, const char *path, double peak_it_w, GError **error)
{
    g_autoptr(Cooling) cooling = g_new(Cooling, 1);
    *cooling = (Cooling){.pue = NAN, .planning_pue = NAN, .peak_it_w = peak_it_w};
    json_auto_t *plant = json_copy((json_t *)json);
    if (!take_pues(plant, path, cooling, error)) {
        return NULL;
    }
    if (isnan(cooling->pue) == (json_object_size(plant) == 0)) {
        fail_field(error, path, "", "needs either pue, or plant with its parameters");
        return NULL;
    }
    if (isnan(cooling->pue) && !plant_from_json(plant, path, &cooling->plant, error)) {
        return NULL;
    }
    cooling->planning_pue = isnan(cooling->planning_pue) ? cooling->pue : cooling->planning_pue;
    if (isnan(cooling->plant.rated_it_w)) {
        cooling->plant.rated_it_w = MAX(peak_it_w, 1);
    }
    cooling->bound.pue = cooling->pue;
    return g_steal_pointer(&cooling);
}

void cooling_free(Cooling *cooling)
{
    if (cooling) {
        series_free(cooling->sink_c);
        g_free(cooling->rows);
        g_free(cooling);
    }
}

const Plant *cooling_plant(const Cooling *cooling)
{
    return isnan(cooling->pue) ? &cooling->plant : NULL;
}

static double between(double low, double high, double share)
{
    return low + (high - low) * share;
}

static Place sink_place(double sink_c)
{
    double position = CLAMP(sink_c - PLANT_COLDEST_C, 0, SINK_STEPS);
    int index = MIN((int)position, SINK_STEPS - 1);
    return (Place){index, position - index};
}

/* Past the rated load, the last step's line goes on. */
static Place load_place(const Cooling *cooling, double it_w)
{
    double position = MAX(it_w, 0) / cooling->plant.rated_it_w * LOAD_STEPS;
    int index = (int)MIN(position, LOAD_STEPS - 1);
    return (Place){index, position - index};
}

static double row_overhead(const Row *row, Place load)
{
    return between(row->cells[load.index].overhead, row->cells[load.index + 1].overhead,
                   load.share);
}

static double row_marginal_pue(const Row *row, Place load)
{
    return 1 + (row->cells[load.index + 1].overhead - row->cells[load.index].overhead) * LOAD_STEPS;
}

static double row_water_l_per_j(const Row *row, Place load, double dry_bulb_c)
{
    return between(plant_water_l_per_j(&row->cells[load.index].water, dry_bulb_c),
                   plant_water_l_per_j(&row->cells[load.index + 1].water, dry_bulb_c),
                   MIN(load.share, 1));
}

static void tabulate(Cooling *cooling)
{
    cooling->rows = g_new(Row, SINK_STEPS + 1);
    for (int index = 0; index <= SINK_STEPS; index++) {
        Row *row = &cooling->rows[index];
        double sink_c = PLANT_COLDEST_C + index;
        for (int step = 0; step <= LOAD_STEPS; step++) {
            PlantState state = plant_operate(&cooling->plant, sink_c, (double)step / LOAD_STEPS);
            row->cells[step] = (Cell){plant_overhead(&state), state.water, state.clamped};
        }
        row->capacity = plant_capacity(&cooling->plant, sink_c);
    }
}

/* It takes no account of the site's own weather, whose future must stay hidden. */
static CoolingBound find_bound(const Cooling *cooling)
{
    const Row *end = cooling->rows + SINK_STEPS + 1;
    double rated_w = cooling->plant.rated_it_w;
    CoolingBound bound = {.pue = 1};
    for (const Row *row = cooling->rows; row < end; row++) {
        bound.fixed_w = MAX(bound.fixed_w, row->cells[0].overhead * rated_w);
    }
    for (const Row *row = cooling->rows; row < end; row++) {
        /* The corners of the row's line, and then the hosts' peak. */
        for (int step = 1; step <= LOAD_STEPS + 1; step++) {
            double it_w = MAX(cooling->peak_it_w, 1);
            it_w = step <= LOAD_STEPS ? MIN(it_w, rated_w * step / LOAD_STEPS) : it_w;
            double overhead_w = row_overhead(row, load_place(cooling, it_w)) * rated_w;
            bound.pue = MAX(bound.pue, 1 + (overhead_w - bound.fixed_w) / it_w);
        }
    }
    return bound;
}

static Series *sink_series(const Plant *plant, const Weather *weather)
{
    Time start = weather_start(weather);
    Time end = weather_end(weather);
    if (start >= end) { /* The two series do not meet, so the humidity is estimated. */
        start = series_start(weather->temperature_c);
        end = series_end(weather->temperature_c);
    }
    if (end == TIME_NEVER) {
        double sink_c = plant_sink_c(plant, weather_at(weather, start).air);
        Series *constant = series_new_daily(&sink_c, 1);
        if (series_stands_in(weather->temperature_c)) {
            series_let_stand_in(constant);
        }
        return constant;
    }
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(SeriesPoint));
    for (Time time = start; time < end;) {
        WeatherPoint seen = weather_at(weather, time);
        SeriesPoint point = {time, seen.end, plant_sink_c(plant, seen.air), seen.estimated};
        g_array_append_val(points, point);
        time = seen.end;
    }
    Series *series = series_new(&g_array_index(points, SeriesPoint, 0), points->len);
    if (series_repeats_yearly(weather->temperature_c)) {
        series_repeat_yearly(series);
    }
    return series;
}

void cooling_set_weather(Cooling *cooling, const Weather *weather, double altitude_m)
{
    if (!cooling_plant(cooling)) {
        return;
    }
    altitude_m = isnan(altitude_m) ? weather->elevation_m : altitude_m;
    cooling->plant.pressure_pa = standard_pressure_pa(isnan(altitude_m) ? 0 : altitude_m);
    cooling->weather = weather;
    cooling->sink_c = sink_series(&cooling->plant, weather);
    tabulate(cooling);
    cooling->bound = find_bound(cooling);
}

Cooling *cooling_in_weather(const Cooling *cooling, const Weather *weather)
{
    Cooling *copy = g_memdup2(cooling, sizeof *cooling);
    if (cooling_plant(cooling)) {
        copy->weather = weather;
        copy->sink_c = sink_series(&copy->plant, weather);
        copy->rows = g_memdup2(cooling->rows, (SINK_STEPS + 1) * sizeof(Row));
    }
    return copy;
}

CoolingState cooling_at(const Cooling *cooling, Time time, double it_w)
{
    if (!cooling_plant(cooling)) {
        return (CoolingState){.facility_w = it_w * cooling->pue,
                              .marginal_pue = cooling->pue,
                              .capacity_w = INFINITY,
                              .until = TIME_NEVER};
    }
    SeriesPoint weather = series_at(cooling->sink_c, time);
    SeriesPoint dry = series_at(cooling->weather->temperature_c, time);
    Place sink = sink_place(weather.value);
    Place load = load_place(cooling, it_w);
    const Row *cold = &cooling->rows[sink.index];
    const Row *warm = cold + 1;
    double rated_w = cooling->plant.rated_it_w;
    const Cell *nearest =
        &(sink.share < 0.5 ? cold : warm)->cells[load.index + (load.share >= 0.5)];
    return (CoolingState){
        .facility_w = it_w + rated_w * between(row_overhead(cold, load), row_overhead(warm, load),
                                               sink.share),
        .marginal_pue =
            between(row_marginal_pue(cold, load), row_marginal_pue(warm, load), sink.share),
        .water_l_per_s = rated_w * between(row_water_l_per_j(cold, load, dry.value),
                                           row_water_l_per_j(warm, load, dry.value), sink.share),
        .capacity_w = rated_w * between(cold->capacity, warm->capacity, sink.share),
        .until = MIN(weather.end, dry.end),
        .clamped = nearest->clamped || weather.value < PLANT_COLDEST_C ||
                   weather.value > PLANT_HOTTEST_C || it_w > rated_w,
        .estimated = weather.estimated,
    };
}

void cooling_forecast(const Cooling *cooling, const ForecastWindow *window, double it_w,
                      double *marginal_pue, double *capacity_w)
{
    if (!cooling_plant(cooling)) {
        for (int step = 0; step < window->count; step++) {
            marginal_pue[step] = cooling->planning_pue;
        }
        for (int step = 0; capacity_w && step < window->count; step++) {
            capacity_w[step] = INFINITY;
        }
        return;
    }
    double *sink_c = marginal_pue; /* replaced step by step */
    forecast_means(cooling->sink_c, window, sink_c);
    Place load = load_place(cooling, it_w);
    for (int step = 0; step < window->count; step++) {
        Place sink = sink_place(sink_c[step]);
        const Row *cold = &cooling->rows[sink.index];
        const Row *warm = cold + 1;
        marginal_pue[step] =
            isnan(cooling->planning_pue)
                ? between(row_marginal_pue(cold, load), row_marginal_pue(warm, load), sink.share)
                : cooling->planning_pue;
        if (capacity_w) {
            capacity_w[step] =
                cooling->plant.rated_it_w * between(cold->capacity, warm->capacity, sink.share);
        }
    }
}

CoolingBound cooling_bound(const Cooling *cooling)
{
    return cooling->bound;
}
