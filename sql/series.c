#include "sql/series.h"

#include "sql/query.h"

/* The leader may go on with the old values for a while, such as until a plan is made. */
#define LEADER_LAG_S (10 * MINUTE_S)

#define NAME_VALUES(name) as_text((name).site), as_text(quantity_names[(name).quantity])
#define PROVENANCE_VALUES(provenance)                                                              \
    as_text((provenance)->service), as_text(carbon_accounting_names[(provenance)->accounting]),    \
        as_text(carbon_basis_names[(provenance)->basis]), as_time((provenance)->issued_at)
#define NAMED " WHERE site = $1 AND quantity = $2"
#define OVERLAPPING NAMED " AND start > $5 AND start < $4 AND finish > $3"
#define PERIOD_VALUES(period)                                                                      \
    as_time((period).from), as_time((period).to), as_time((period).from - POINT_LENGTH_LIMIT_S)

static Provenance row_provenance(Row row)
{
    return (Provenance){
        .service = g_intern_string(row_text(row, "source")),
        .accounting = row_choice(row, "accounting", carbon_accounting_names),
        .basis = row_choice(row, "basis", carbon_basis_names),
        .issued_at = row_time(row, "issued"),
    };
}

GArray *series_read_points(Database *database, SeriesName name, Period period, GError **error)
{
    static const char sql[] = "SELECT start, finish, value, estimated, source, accounting, basis,"
                              " issued FROM series_points" OVERLAPPING " ORDER BY start";
    g_autoptr(PGresult) rows =
        query(database, sql, VALUES(NAME_VALUES(name), PERIOD_VALUES(period)), error);
    GArray *points = rows ? points_new() : NULL;
    FOR_EACH_ROW (row, rows) {
        SourcedPoint point = {{row_time(row, "start"), row_time(row, "finish"),
                               row_number(row, "value"), row_bool(row, "estimated")},
                              row_provenance(row)};
        g_array_append_val(points, point);
    }
    return points;
}

static bool replace_points(Database *database, SeriesName name, const GArray *points, Period change,
                           GError **error)
{
    static const char sql[] =
        "INSERT INTO series_points SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)";
    g_autoptr(Batch) batch = batch_new();
    for (guint i = 0; i < points->len; i++) {
        const SourcedPoint *sourced = points_at(points, i);
        const SeriesPoint *point = &sourced->point;
        if (point->start < change.to && point->end > change.from) {
            batch_add(batch, VALUES(NAME_VALUES(name), as_time(point->start), as_time(point->end),
                                    as_number(point->value), as_bool(point->estimated),
                                    PROVENANCE_VALUES(&sourced->provenance)));
        }
    }
    return query_run(database, "DELETE FROM series_points" OVERLAPPING,
                     VALUES(NAME_VALUES(name), PERIOD_VALUES(change)), error) &&
           batch_run(database, sql, batch, error);
}

static bool keep_forecast(Database *database, SeriesName name, const GArray *given, GError **error)
{
    static const char sql[] =
        "WITH expired AS (DELETE FROM series_forecasts" NAMED " AND issued < $8)"
        " INSERT INTO series_forecasts (site, quantity, source, accounting, basis, issued, points)"
        " VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING";
    const Provenance *provenance = &points_at(given, 0)->provenance;
    json_auto_t *points = json_array();
    for (guint i = 0; i < given->len; i++) {
        const SeriesPoint *point = &points_at(given, i)->point;
        if (point->estimated && point->end > provenance->issued_at) {
            json_array_append_new(points, point_to_json(point));
        }
    }
    g_autofree char *text = json_to_text(points);
    return json_array_size(points) == 0 ||
           query_run(database, sql,
                     VALUES(NAME_VALUES(name), PROVENANCE_VALUES(provenance), as_text(text),
                            as_time(wall_clock() - FORECASTS_KEPT_S)),
                     error);
}

static bool announce(Database *database, SeriesName name, const Provenance *provenance,
                     GError **error)
{
    static const char sql[] =
        "WITH new AS (UPDATE world SET series_version = series_version + 1"
        "  RETURNING series_version)"
        " INSERT INTO series SELECT $1, $2, series_version, $3, $4, $5, $6, $7 FROM new"
        " ON CONFLICT (site, quantity) DO UPDATE SET version = excluded.version, source = $3,"
        "  accounting = $4, basis = $5, issued = $6, received = $7";
    return query_run(
               database, sql,
               VALUES(NAME_VALUES(name), PROVENANCE_VALUES(provenance), as_time(wall_clock())),
               error) &&
           query_notify(database, NOTICE_WORLD, error);
}

static bool mark_ledger(Database *database, SeriesName name, Period change, GError **error)
{
    static const char sql[] =
        "INSERT INTO ledger_corrections SELECT series_version, $1, $2, greatest($3, coalesce("
        " (SELECT min(start) FROM ledger_by_site WHERE span_s = 3600), $5)), $4 FROM world";
    Time now = wall_clock();
    return change.from > now + LEADER_LAG_S ||
           query_run(database, sql,
                     VALUES(NAME_VALUES(name), as_time(time_floor(change.from, HOUR_S)),
                            as_time(change.to), as_time(time_floor(now, HOUR_S) - HOUR_S)),
                     error);
}

bool series_save(Database *database, SeriesName name, const GArray *given, GError **error)
{
    if (given->len == 0) {
        return true;
    }
    Period span = {points_at(given, 0)->point.start, points_at(given, given->len - 1)->point.end};
    g_autoptr(GArray) stored = series_read_points(database, name, span, error);
    if (!stored) {
        return false;
    }
    g_autoptr(GArray) merged = points_merge(stored, given);
    Period change;
    return !points_find_change(stored, merged, &change) ||
           (replace_points(database, name, merged, change, error) &&
            keep_forecast(database, name, given, error) &&
            announce(database, name, &points_at(given, 0)->provenance, error) &&
            mark_ledger(database, name, change, error));
}

SeriesHead *series_read_heads(Database *database, const Fleet *fleet, GError **error)
{
    static const char sql[] =
        "SELECT *, (SELECT finish FROM series_points WHERE site = series.site"
        " AND quantity = series.quantity ORDER BY start DESC LIMIT 1) FROM series";
    g_autoptr(PGresult) rows = query(database, sql, NO_VALUES, error);
    if (!rows) {
        return NULL;
    }
    SeriesHead *heads = g_new0(SeriesHead, (size_t)fleet->site_count * QUANTITY_COUNT);
    FOR_EACH_ROW (row, rows) {
        int site = fleet_find_site(fleet, row_text(row, "site"));
        if (site != NO_INDEX) {
            heads[site * QUANTITY_COUNT + row_choice(row, "quantity", quantity_names)] =
                (SeriesHead){row_int(row, "version"), row_provenance(row),
                             row_time(row, "received"), row_time(row, "finish")};
        }
    }
    return heads;
}

json_t *series_read_forecast(Database *database, SeriesName name, Time issued_by,
                             Provenance *provenance, GError **error)
{
    static const char sql[] =
        "SELECT * FROM series_forecasts" NAMED " AND issued <= $3 ORDER BY issued DESC LIMIT 1";
    g_autoptr(PGresult) rows =
        query(database, sql, VALUES(NAME_VALUES(name), as_time(issued_by)), error);
    if (PQntuples(rows) > 0) {
        *provenance = row_provenance((Row){rows, 0});
        return row_json((Row){rows, 0}, "points");
    }
    if (rows) {
        fail(error, ERROR_NOT_FOUND, "no forecast of the %s of %s is kept that was issued by %s",
             quantity_names[name.quantity], name.site, time_format(issued_by).text);
    }
    return NULL;
}
