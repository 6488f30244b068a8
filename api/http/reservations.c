#include "api/http/documents.h"
#include "api/http/handlers.h"
#include "models/standing.h"
#include "sql/standings.h"

static void add_if_open(const Request *request, const Reservation *reservation, json_t *list)
{
    if (reservation->end > wall_clock() &&
        (!reservation->project || caller_sees_project(request->caller, reservation->project))) {
        json_array_append_new(list, reservation_to_json(reservation));
    }
}

/* Those that have not ended and that the caller may see: the configured ones first. */
static json_t *list_reservations(const Request *request, GError **error)
{
    const Sharing *sharing = fleet_sharing(request->fleet);
    json_auto_t *rows = standings_read(request->database, STANDING_RESERVATION, error);
    json_auto_t *list = rows ? json_array() : NULL;
    for (int i = 0; list && i < sharing->reservation_count; i++) {
        add_if_open(request, &sharing->reservations[i], list);
    }
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        g_auto(Reservation) reservation;
        if (!reservation_from_json(json_object_get(row, "record"), "", &reservation, error)) {
            return NULL;
        }
        add_if_open(request, &reservation, list);
    }
    return g_steal_pointer(&list);
}

static json_t *find_named(const json_t *list, const char *name)
{
    size_t index;
    json_t *reservation;
    json_array_foreach (list, index, reservation) {
        if (g_str_equal(text_in(reservation, "name"), name)) {
            return reservation;
        }
    }
    return NULL;
}

bool get_reservations(Request *request, GError **error)
{
    json_t *list = request_no_query(request, error) ? list_reservations(request, error) : NULL;
    return list && reply_json(request, MHD_HTTP_OK, json_pack("{so}", "reservations", list));
}

bool get_reservation(Request *request, GError **error)
{
    json_auto_t *list = request_no_query(request, error) ? list_reservations(request, error) : NULL;
    json_t *found = find_named(list, request->name);
    if (list && !found) {
        return fail(error, ERROR_NOT_FOUND, "no reservation is named \"%s\"", request->name);
    }
    return found && reply_json(request, MHD_HTTP_OK, json_incref(found));
}

/* Takes over `value`. */
static json_t *ask_core(const Request *request, const char *verb, json_t *value, GError **error)
{
    json_auto_t *body = json_pack("{so}", verb, value);
    return body && request_no_query(request, error)
               ? calls_make(request->database, CALL_RESERVATION, body, request->leader_deadline_us,
                            error)
               : NULL;
}

bool post_reservation(Request *request, GError **error)
{
    json_t *made = ask_core(request, "add", request_json(request, error), error);
    if (!made) {
        return false;
    }
    g_autofree char *location = g_strconcat("/v1/reservations/", text_in(made, "name"), NULL);
    reply_json(request, MHD_HTTP_CREATED, made);
    reply_header(request, MHD_HTTP_HEADER_LOCATION, location);
    return true;
}

bool delete_reservation(Request *request, GError **error)
{
    json_t *removed = ask_core(request, "remove", json_string_nocheck(request->name), error);
    return removed && reply_json(request, MHD_HTTP_OK, removed);
}

bool reservation_check_job(Request *request, const JobSpec *spec, GError **error)
{
    if (!request->reservations) {
        request->reservations = list_reservations(request, error);
    }
    const json_t *found = find_named(request->reservations, spec->reservation);
    if (request->reservations && !found) {
        return fail_field(error, "", "reservation", "none is named \"%s\"", spec->reservation);
    }
    g_auto(Reservation) reservation = {0};
    return found && reservation_from_json(found, "", &reservation, error) &&
           reservation_admits(&reservation, spec, error);
}
