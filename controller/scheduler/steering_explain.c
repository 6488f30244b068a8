/* Why a job pauses, moves or changes its size, in the form that the API shows. */
#include "controller/scheduler/steering_private.h"

#define PERCENT 100

static const char *const cause_texts[] = {
    [CAUSE_GAIN] = "That is the best profit after carbon that meets its deadline",
    [CAUSE_MOVE_GAIN] = "The gain on its remaining work beats the cost of the move",
    [CAUSE_EVICTION] = "One of its hosts is drained, or no longer has the cores for it",
    [CAUSE_HASTE] = "It has no time to spare or no room to choose, so it goes on as soon as it can",
    [CAUSE_PHASES] = "It follows the phases that it declared",
    [CAUSE_YIELD] = "Its cores are needed for other work, and it resumes when its hosts have room",
};

static json_t *leg_to_json(const Steering *steering, const Leg *leg)
{
    const Size *size = &steering->shape.sizes[leg->size];
    json_t *json = json_pack("{ss so so}", "state", leg->is_pause ? "suspended" : "running",
                             "start", time_to_json(leg->start), "end", time_to_json(leg->end));
    if (!leg->is_pause) {
        json_object_update_new(json, json_pack("{si si sf}", "tasks", size->tasks, "cores_per_task",
                                               size->cores_per_task, "frequency_ghz",
                                               leg->frequency_ghz));
    }
    return json;
}

static void set_legs(const Steering *steering, json_t *explanation)
{
    json_t *legs = json_array();
    for (guint i = 0; i < steering->legs->len; i++) {
        json_array_append_new(legs, leg_to_json(steering, leg_at(steering->legs, i)));
    }
    json_object_set_new(explanation, "legs", legs);
}

static void describe_legs(GString *text, const Steering *steering)
{
    const GArray *legs = steering->legs;
    int pauses = 0;
    int fewest = G_MAXINT;
    int most = 0;
    for (const Leg *leg = leg_at(legs, 0); leg <= leg_at(legs, legs->len - 1); leg++) {
        pauses += leg->is_pause;
        fewest = MIN(fewest, steering->shape.sizes[leg->size].cores_per_task);
        most = MAX(most, steering->shape.sizes[leg->size].cores_per_task);
    }
    if (pauses > 0) {
        g_string_append_printf(text, ", suspended %d time%s", pauses, pauses == 1 ? "" : "s");
    }
    if (fewest < most) {
        g_string_append_printf(text, ", on %d to %d cores a task", fewest, most);
    }
    if (!leg_at(legs, legs->len - 1)->is_pause) {
        g_string_append_printf(text, ", to end at %s",
                               time_format(leg_at(legs, legs->len - 1)->end).text);
    }
}

static json_t *explain(const Planner *planner, const Steering *steering, bool moves, Cause cause,
                       double gain_ratio)
{
    const Site *site = &planner->fleet->sites[planner->fleet->pools[steering->pool].site];
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "It %s %s", moves ? "moves to hosts at" : "runs at", site->name);
    describe_legs(text, steering);
    g_string_append_printf(text, ". %s", cause_texts[cause]);
    if (gain_ratio > 0) {
        g_string_append_printf(text, ": %.3g%% less cost with carbon than its previous plan",
                               gain_ratio * PERCENT);
    }
    g_string_append(text, site_is_synthetic(site) ? " (synthetic signals)." : ".");
    json_t *json = explain_wait(planner->fleet, planner->scheduler->name, planner->now, text->str);
    set_legs(steering, json);
    return json;
}

void steering_explain_legs(const Steering *steering, json_t *explanation)
{
    g_autoptr(GString) text =
        g_string_new(json_string_value(json_object_get(explanation, "summary")));
    g_string_append(text, " It changes on the way");
    describe_legs(text, steering);
    json_object_set_new(explanation, "summary", json_sprintf("%s.", text->str));
    set_legs(steering, explanation);
}

void steering_announce(Planner *planner, const Steering *steering, AttemptChange change,
                       Cause cause, double gain_ratio)
{
    /* One leg whose end has only shifted is still the run that was explained at the start. */
    bool is_news =
        cause != CAUSE_HASTE || steering->legs->len > 1 || leg_at(steering->legs, 0)->is_pause ||
        steering->ticket->job->course->suspensions > 0 ||
        steering->ticket->job->placement.frequency_ghz != leg_at(steering->legs, 0)->frequency_ghz;
    json_t *explanation = planner->listener.explains && is_news
                              ? explain(planner, steering, change == CHANGE_MOVE, cause, gain_ratio)
                              : NULL;
    planner->listener.steer(planner->listener.context, steering->ticket, change, explanation);
}

void ticket_explain_size(const Ticket *ticket, json_t *explanation)
{
    const Demand *own = ticket->steering->own;
    Size size = ticket_size(ticket);
    if (ticket->steering->legs ||
        size_equal(&size, &(Size){own->tasks, .cores_per_task = own->cores_per_task})) {
        return;
    }
    g_autofree char *summary = g_strdup_printf(
        "%s Of its sizes, %d x %d cores %s, at %.3g times the speed of its own.",
        json_string_value(json_object_get(explanation, "summary")), size.tasks, size.cores_per_task,
        own->deadline == TIME_NEVER ? "end first" : "do best", size.speedup);
    json_object_set_new(explanation, "summary", json_string(summary));
    json_object_set_new(
        explanation, "size",
        json_pack("{si si}", "tasks", size.tasks, "cores_per_task", size.cores_per_task));
}
