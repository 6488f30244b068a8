#include "controller/daemon/strays.h"

#include "sql/strays.h"

struct Strays {
    const Fleet *fleet;
    Database *database;
    Effects *effects;
    GHashTable *unknown; /* the names of the domains that have been warned of */
};

Strays *strays_new(const Fleet *fleet, Database *database, Effects *effects)
{
    Strays *strays = g_new(Strays, 1);
    *strays = (Strays){fleet, database, effects,
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return strays;
}

void strays_free(Strays *strays)
{
    g_hash_table_unref(strays->unknown);
    g_free(strays);
}

static void add_sightings(const Fleet *fleet, const Event *event, Batch *sightings)
{
    const GArray *domains = event->inventory->domains;
    for (guint i = 0; i < domains->len; i++) {
        const DomainReport *domain = &g_array_index(domains, DomainReport, i);
        if (domain->is_job) {
            batch_add(sightings,
                      VALUES(as_int(event->host), as_text(fleet->hosts[event->host].name),
                             as_text(domain->vm->name)));
        }
    }
}

/* Nothing will run a lost job again, so its VM may hold the only copy of its results. */
static void deal_with(Strays *strays, Row row)
{
    int host = (int)row_int(row, "host");
    const char *domain = row_text(row, "domain");
    if (row_bool(row, "has_job")) {
        effects_disown(strays->effects, host, domain, row_bool(row, "has_ended"));
    } else if (g_hash_table_add(strays->unknown, g_strdup(domain))) {
        g_warning("host %s: %s runs a job that is newer than the backup which this database came "
                  "from; it is left alone, and its cores count as free",
                  strays->fleet->hosts[host].name, domain);
    }
}

bool strays_review(Strays *strays, const GArray *events, GError **error)
{
    g_autoptr(Batch) sightings = NULL;
    for (guint i = 0; i < events->len; i++) {
        const Event *event = &g_array_index(events, Event, i);
        if (event->kind == EVENT_INVENTORY) {
            sightings = sightings ? sightings : batch_new();
            add_sightings(strays->fleet, event, sightings);
        }
    }
    g_autoptr(PGresult) rows = sightings ? strays_find(strays->database, sightings, error) : NULL;
    FOR_EACH_ROW (row, rows) {
        deal_with(strays, row);
    }
    return !sightings || rows;
}
