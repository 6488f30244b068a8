#include "controller/core/sharing.h"

#include "controller/core/core_private.h"
#include "controller/scheduler/gate.h"
#include "models/course.h"

static void note_row(Core *core, const char *kind, const char *name, json_t *record)
{
    core->standing_rows = core->standing_rows ? core->standing_rows : json_array();
    json_array_append_new(core->standing_rows,
                          json_pack("{ss ss so?}", "kind", kind, "name", name, "record", record));
}

void sharing_count_use(Core *core)
{
    const GArray *entries = core->output.entries;
    /* A controller counts even before it shares, so that a new budget knows the period so far. */
    if (core->fleet->use == FLEET_SIMULATED && !planner_is_sharing(core->planner)) {
        core->entries_shared = entries->len;
    }
    for (; core->entries_shared < entries->len; core->entries_shared++) {
        const LedgerEntry *entry = &g_array_index(entries, LedgerEntry, core->entries_shared);
        OpenJob *open =
            entry->owner == OWNER_KIND_JOB ? g_hash_table_lookup(core->jobs, &entry->job_id) : NULL;
        if (open) {
            Use use = use_of(entry->figures.core_s, &entry->figures);
            planner_note_use(core->planner, &open->ticket, &use, entry->start);
        }
    }
}

static void remove_reservation(Core *core, const Reservation *reservation)
{
    note_row(core, STANDING_RESERVATION, reservation->name, NULL);
    planner_remove_reservation(core->planner, reservation);
}

void sharing_prepare(Core *core)
{
    sharing_count_use(core);
    for (int site = 0; site < core->fleet->site_count; site++) {
        if (core->fleet->sites[site].demand_charge.per_kw > 0) {
            planner_set_peak(core->planner, site, ledger_peak(core->ledger, site));
        }
    }
    if (planner_is_sharing(core->planner)) {
        const GPtrArray *reservations = planner_reservations(core->planner);
        for (guint i = reservations->len; i-- > 0;) {
            const Reservation *reservation = reservations->pdata[i];
            if (reservation->end <= core->now) {
                remove_reservation(core, reservation);
            }
        }
    }
}

json_t *core_take_standings(Core *core)
{
    sharing_count_use(core);
    GPtrArray *changed = planner_standings(core->planner)->changed;
    for (guint i = 0; i < changed->len; i++) {
        Standing *standing = changed->pdata[i];
        standing->has_changed = false;
        note_row(core, STANDING_PROJECT, standing->name, standing_to_json(standing));
    }
    g_ptr_array_set_size(changed, 0);
    for (int site = 0; site < core->fleet->site_count; site++) {
        const PeakMeter *peak = ledger_settled_peak(core->ledger, site);
        if (peak->metered_until > core->peaks_taken_until) {
            note_row(core, STANDING_PEAK, core->fleet->sites[site].name, peak_meter_to_json(peak));
        }
    }
    core->peaks_taken_until = ledger_settled_until(core->ledger);
    return g_steal_pointer(&core->standing_rows);
}

/* One whose hosts have left the fleet holds nothing, and the file's own wins a name. */
static bool restore_reservation(Core *core, const json_t *record, GError **error)
{
    g_auto(Reservation) reservation;
    if (!reservation_from_json(record, "", &reservation, error)) {
        return false;
    }
    planner_begin_sharing(core->planner);
    reservation_locate(&reservation, core->fleet, "", NULL);
    if (reservation_find(planner_reservations(core->planner), reservation.name)) {
        note_row(core, STANDING_RESERVATION, reservation.name, NULL);
    } else {
        planner_add_reservation(core->planner, &reservation);
    }
    return true;
}

bool core_restore_standing(Core *core, const json_t *row, GError **error)
{
    const char *kind = json_string_value(json_object_get(row, "kind"));
    const char *name = json_string_value(json_object_get(row, "name"));
    const json_t *record = json_object_get(row, "record");
    if (g_str_equal(kind, STANDING_PROJECT)) {
        Standings *standings = planner_standings(core->planner);
        return standing_from_json(record, standings->sharing, standings_get(standings, name),
                                  error);
    }
    if (g_str_equal(kind, STANDING_RESERVATION)) {
        return restore_reservation(core, record, error);
    }
    int site = g_str_equal(kind, STANDING_PEAK) ? fleet_find_site(core->fleet, name) : NO_INDEX;
    return site == NO_INDEX || peak_meter_from_json(record, ledger_peak(core->ledger, site), error);
}

static json_t *add(Core *core, const json_t *json, GError **error)
{
    g_auto(Reservation) reservation;
    if (!reservation_from_json(json, "", &reservation, error) ||
        !reservation_locate(&reservation, core->fleet, "", error) ||
        !(reservation.end > core->now || fail_field(error, "", "end", "has passed"))) {
        return NULL;
    }
    planner_begin_sharing(core->planner);
    const GPtrArray *others = planner_reservations(core->planner);
    if (others->len >= RESERVATION_COUNT_LIMIT) {
        fail(error, ERROR_CONFLICT, "there are already %d reservations", RESERVATION_COUNT_LIMIT);
        return NULL;
    }
    if (!reservation_fits(&reservation, core->fleet, others, error)) {
        return NULL;
    }
    json_t *record = reservation_to_json(&reservation);
    note_row(core, STANDING_RESERVATION, reservation.name, json_incref(record));
    planner_add_reservation(core->planner, &reservation);
    return record;
}

json_t *core_reserve(Core *core, const json_t *request, GError **error)
{
    const char *name = json_string_value(json_object_get(request, "remove"));
    if (!name) {
        return add(core, json_object_get(request, "add"), error);
    }
    const Reservation *reservation =
        planner_is_sharing(core->planner)
            ? reservation_find(planner_reservations(core->planner), name)
            : NULL;
    if (!reservation) {
        fail(error, ERROR_NOT_FOUND, "no reservation is named \"%s\"", name);
        return NULL;
    }
    if (sharing_find_reservation(fleet_sharing(core->fleet), name)) {
        fail(error, ERROR_CONFLICT, "\"%s\" is in the configuration; remove it there", name);
        return NULL;
    }
    json_t *record = reservation_to_json(reservation);
    remove_reservation(core, reservation);
    return record;
}
