#include "models/sharing.h"

#define DEFAULT_NOTICE_S (15 * MINUTE_S)

static const Field reservation_fields[] = {
    {FIELD(Reservation, name, FIELD_NAME), .required = true},
    {FIELD(Reservation, project, FIELD_NAME)},
    {FIELD(Reservation, site, FIELD_NAME), .required = true},
    {FIELD(Reservation, model, FIELD_TEXT), .min = 1, .max = 256},
    {FIELD(Reservation, cores, FIELD_INT), .required = true, .min = 1, .max = 1e9},
    {FIELD(Reservation, start, FIELD_TIME), .required = true},
    {FIELD(Reservation, end, FIELD_TIME), .required = true},
    {FIELD(Reservation, notice_s, FIELD_INT), .max = YEAR_S},
    {0},
};

bool reservation_from_json(const json_t *json, const char *path, Reservation *reservation,
                           GError **error)
{
    *reservation = (Reservation){.notice_s = DEFAULT_NOTICE_S, .pool = NO_INDEX};
    return codec_decode(reservation_fields, json, path, reservation, error) &&
           (reservation->end > reservation->start ||
            fail_field(error, path, "end", "must be later than start"));
}

static int cores_of(const Fleet *fleet, int pool)
{
    return pool == NO_INDEX ? 0 : fleet->pools[pool].host_count * fleet->pools[pool].model->cores;
}

bool reservation_locate(Reservation *reservation, const Fleet *fleet, const char *path,
                        GError **error)
{
    int site = fleet_find_site(fleet, reservation->site);
    if (site == NO_INDEX) {
        return fail_field(error, path, "site", "no site is named \"%s\"", reservation->site);
    }
    int largest = NO_INDEX;
    for (int i = 0; i < fleet->sites[site].pool_count; i++) {
        int pool = fleet->sites[site].first_pool + i;
        if ((!reservation->model ||
             g_str_equal(reservation->model, fleet->pools[pool].model->name)) &&
            cores_of(fleet, pool) > cores_of(fleet, largest)) {
            largest = pool;
        }
    }
    if (largest == NO_INDEX) {
        return fail_field(error, path, "model", "%s has no hosts of the model \"%s\"",
                          reservation->site, reservation->model);
    }
    g_free(reservation->model);
    reservation->model = g_strdup(fleet->pools[largest].model->name);
    reservation->pool = largest;
    return reservation->cores <= cores_of(fleet, largest) ||
           fail_field(error, path, "cores", "the %s hosts at %s have only %d", reservation->model,
                      reservation->site, cores_of(fleet, largest));
}

static int64_t cores_reserved(const GPtrArray *reservations, int pool, Time time)
{
    int64_t cores = 0;
    for (guint i = 0; i < reservations->len; i++) {
        const Reservation *other = reservations->pdata[i];
        cores +=
            other->pool == pool && other->start <= time && time < other->end ? other->cores : 0;
    }
    return cores;
}

bool reservation_fits(const Reservation *reservation, const Fleet *fleet, const GPtrArray *others,
                      GError **error)
{
    for (guint i = 0; i < others->len; i++) {
        const Reservation *other = others->pdata[i];
        if (g_str_equal(other->name, reservation->name)) {
            return fail(error, ERROR_CONFLICT, "another reservation is named \"%s\"", other->name);
        }
        if (other->pool != reservation->pool || other->end <= reservation->start ||
            other->start >= reservation->end) {
            continue;
        }
        Time overlap = MAX(other->start, reservation->start);
        int64_t left = cores_of(fleet, other->pool) - cores_reserved(others, other->pool, overlap);
        if (reservation->cores > left) {
            return fail(error, ERROR_CONFLICT,
                        "at %s, other reservations leave only %d cores of the %s hosts at %s",
                        time_format(overlap).text, (int)MAX(left, 0), other->model, other->site);
        }
    }
    return true;
}

bool reservation_admits(const Reservation *reservation, const JobSpec *spec, GError **error)
{
    if (reservation->project && g_strcmp0(reservation->project, spec->project) != 0) {
        return fail_field(error, "", "reservation", "\"%s\" is for another project's jobs",
                          reservation->name);
    }
    if ((int64_t)spec->tasks * spec->cores_per_task > reservation->cores) {
        return fail_field(error, "", "reservation", "\"%s\" has only %d cores", reservation->name,
                          reservation->cores);
    }
    if (spec->sites && !g_strv_contains((const char *const *)spec->sites, reservation->site)) {
        return fail_field(error, "", "reservation", "\"%s\" is at %s, which sites does not allow",
                          reservation->name, reservation->site);
    }
    return spec->runtime_s <= (double)(reservation->end - reservation->start) ||
           fail_field(error, "", "reservation", "\"%s\" is shorter than the job's runtime",
                      reservation->name);
}

const Reservation *reservation_find(const GPtrArray *reservations, const char *name)
{
    for (guint i = 0; name && i < reservations->len; i++) {
        const Reservation *reservation = reservations->pdata[i];
        if (g_str_equal(reservation->name, name)) {
            return reservation;
        }
    }
    return NULL;
}

Reservation reservation_copy(const Reservation *reservation)
{
    Reservation copy = *reservation;
    copy.name = g_strdup(copy.name);
    copy.project = g_strdup(copy.project);
    copy.site = g_strdup(copy.site);
    copy.model = g_strdup(copy.model);
    return copy;
}

json_t *reservation_to_json(const Reservation *reservation)
{
    return codec_encode(reservation_fields, reservation);
}

void reservation_clear(Reservation *reservation)
{
    codec_clear(reservation_fields, reservation);
}
