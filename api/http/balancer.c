/* The balancer's plans, its mode and the pause. */
#include <inttypes.h>

#include "api/http/documents.h"
#include "api/http/handlers.h"
#include "api/http/page.h"
#include "sql/vms.h"

#define REASON_LENGTH_LIMIT 1000

static const Field list_fields[] = {
    PAGE_FIELDS,
    {FIELD(ListQuery, state, FIELD_TEXT), .min = 1},
    {0},
};

/* Adds what its figures are in, and over. */
static json_t *labelled(json_t *plan, const Fleet *fleet)
{
    put(plan, "payback_s", json_integer(fleet->limits.payback_s));
    put(plan, "currency", json_string(fleet->currency));
    put(plan, "synthetic", json_boolean(fleet_is_synthetic(fleet)));
    return plan;
}

bool get_plans(Request *request, GError **error)
{
    g_auto(ListQuery) query = {.limit = PAGE_DEFAULT};
    HistoryPage page = {0};
    if (!request_query(request, list_fields, &query, error) ||
        !list_query_states(&query, plan_state_names, &page.states, error) ||
        !list_query_below_id(&query, &page.below_id, error)) {
        return false;
    }
    page.limit = query.limit;
    json_t *plans = plans_list(request->database, &page, error);
    for (size_t i = 0; i < json_array_size(plans); i++) {
        labelled(json_array_get(plans, i), request->fleet);
    }
    return plans && reply_overfull_page(request, "plans", plans, query.limit);
}

bool get_plan(Request *request, GError **error)
{
    json_t *plan =
        request_no_query(request, error) ? plans_read(request->database, request->id, error) : NULL;
    return plan && reply_json(request, MHD_HTTP_OK, labelled(plan, request->fleet));
}

static bool decide(Request *request, VmRequestKind kind, GError **error)
{
    bool was_open;
    json_auto_t *plan = request_core_by_id(request, kind, &was_open, error)
                            ? plans_read(request->database, request->id, error)
                            : NULL;
    if (plan && !was_open) {
        return fail(error, ERROR_CONFLICT, "plan %" PRId64 " is no longer open: it is %s",
                    request->id, text_in(plan, "state"));
    }
    return plan &&
           reply_json(request, MHD_HTTP_OK, labelled(g_steal_pointer(&plan), request->fleet));
}

bool approve_plan(Request *request, GError **error)
{
    return decide(request, REQUEST_APPROVE, error);
}

bool reject_plan(Request *request, GError **error)
{
    return decide(request, REQUEST_REJECT, error);
}

static double sum_of(const json_t *numbers)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        sum += json_number_value(json_array_get(numbers, i));
    }
    return sum;
}

static bool reply_control(Request *request, GError **error)
{
    static const char *const shown[] = {"mode",         "configured_mode",   "paused",
                                        "pause_reason", "failures_in_a_row", "last_round"};
    json_auto_t *control = control_read(request->database, error);
    if (!control) {
        return false;
    }
    json_t *json = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
        put(json, shown[i], json_incref(json_object_get(control, shown[i])));
    }
    put(json, "overload_ratio",
        number_to_json(sum_of(json_object_get(control, "overloaded_s")) /
                       sum_of(json_object_get(control, "awake_s"))));
    return reply_json(request, MHD_HTTP_OK, json);
}

bool get_balancer(Request *request, GError **error)
{
    return request_no_query(request, error) && reply_control(request, error);
}

typedef struct {
    BalancerMode mode;
    bool paused;
    char *pause_reason;
} ControlPatch;

static const Field patch_fields[] = {
    {FIELD(ControlPatch, mode, FIELD_CHOICE), .choices = balancer_mode_names},
    {FIELD(ControlPatch, paused, FIELD_BOOL)},
    {FIELD(ControlPatch, pause_reason, FIELD_TEXT), .max = REASON_LENGTH_LIMIT},
    {0},
};

/* One change a request, so that none is made by half. */
static bool plan_change(const json_t *json, const ControlPatch *patch, VmRequest *change,
                        GError **error)
{
    bool sets_mode = json_is_string(json_object_get(json, "mode"));
    if (sets_mode == json_is_boolean(json_object_get(json, "paused"))) {
        return fail_field(error, "", "mode", "give either this or paused");
    }
    if (patch->pause_reason && !patch->paused) {
        return fail_field(error, "", "pause_reason", "needs paused to be true");
    }
    VmRequestKind pausing = patch->paused ? REQUEST_PAUSE : REQUEST_RESUME;
    *change = (VmRequest){sets_mode ? REQUEST_SET_MODE : pausing, .mode = patch->mode,
                          .reason = patch->pause_reason};
    return true;
}

bool patch_balancer(Request *request, GError **error)
{
    json_auto_t *json = request_no_query(request, error) ? request_json(request, error) : NULL;
    ControlPatch patch = {0};
    VmRequest change;
    json_auto_t *control = json && codec_decode(patch_fields, json, "", &patch, error) &&
                                   plan_change(json, &patch, &change, error)
                               ? request_core(request, &change, error)
                               : NULL;
    codec_clear(patch_fields, &patch);
    return control && reply_control(request, error);
}
