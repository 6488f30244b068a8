#include "sql/links.h"

#include "sql/query.h"

bool links_save(Database *database, const Fleet *fleet, const Bandwidths *bandwidths,
                GError **error)
{
    static const char sql[] =
        "INSERT INTO link_histories AS stored SELECT * FROM unnest($1, $2, $3, $4, $5, $6)"
        " ON CONFLICT (from_site, to_site) DO UPDATE SET size_bytes = excluded.size_bytes,"
        "  duration_s = excluded.duration_s, transfers = excluded.transfers,"
        "  measured = excluded.measured WHERE stored.transfers <> excluded.transfers";
    if (!bandwidths) {
        return true;
    }
    g_autoptr(Batch) batch = batch_new();
    for (int pair = 0; pair < fleet->site_count * fleet->site_count; pair++) {
        const LinkHistory *history = &bandwidths->links[pair];
        if (history->transfers > 0) {
            batch_add(batch, VALUES(as_text(fleet->sites[pair / fleet->site_count].name),
                                    as_text(fleet->sites[pair % fleet->site_count].name),
                                    as_number(history->size_bytes), as_number(history->duration_s),
                                    as_int(history->transfers), as_time(history->measured)));
        }
    }
    return batch_run(database, sql, batch, error);
}

bool links_read(Database *database, const Fleet *fleet, Bandwidths *bandwidths, GError **error)
{
    *bandwidths = (Bandwidths){.now = wall_clock()};
    g_autoptr(PGresult) rows = query(database, "SELECT * FROM link_histories", NO_VALUES, error);
    FOR_EACH_ROW (row, rows) {
        SitePair pair = {fleet_find_site(fleet, row_text(row, "from_site")),
                         fleet_find_site(fleet, row_text(row, "to_site"))};
        if (pair.from != NO_INDEX && pair.to != NO_INDEX) {
            *bandwidths_history(bandwidths, fleet, pair) =
                (LinkHistory){row_number(row, "size_bytes"), row_number(row, "duration_s"),
                              row_int(row, "transfers"), row_time(row, "measured")};
        }
    }
    return rows != NULL;
}
