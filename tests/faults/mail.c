/* Events on their way to the core. Those about one attempt, host or move keep their order, as a
 * driver's do; any may be late, and so pass others, and most may come again. */
#include "controller/core/round.h"
#include "controller/scheduler/replan.h"
#include "tests/faults/trial.h"

#define LONGEST_DELAY_S (3 * MINUTE_S)

typedef struct {
    Time due;
    Event event;
    bool is_repeat;
} Letter;

typedef enum {
    ABOUT_PLANS,
    ABOUT_ATTEMPT,
    ABOUT_HOST,
    ABOUT_MOVE,
} Subject;

/* Whether a host is up is told by order alone, and each transfer is booked, so those come once. */
static const struct {
    const char *name;
    Subject subject;
    bool repeats;
} kinds[] = {
    [EVENT_ATTEMPT_STARTED] = {"started", ABOUT_ATTEMPT, true},
    [EVENT_ATTEMPT_EXITED] = {"exited", ABOUT_ATTEMPT, true},
    [EVENT_ATTEMPT_GONE] = {"gone", ABOUT_ATTEMPT, true},
    [EVENT_ATTEMPT_CHANGED] = {"changed", ABOUT_ATTEMPT, true},
    [EVENT_EPILOG_BEGAN] = {"epilog began", ABOUT_ATTEMPT, true},
    [EVENT_TRANSFER_ENDED] = {"transfer ended", ABOUT_ATTEMPT, false},
    [EVENT_HOST_UP] = {"up", ABOUT_HOST, false},
    [EVENT_HOST_DOWN] = {"down", ABOUT_HOST, false},
    [EVENT_HOST_ASLEEP] = {"asleep", ABOUT_HOST, false},
    [EVENT_HOST_AWAKE] = {"awake", ABOUT_HOST, false},
    [EVENT_POWER_FAILED] = {"power failed", ABOUT_HOST, false},
    [EVENT_INVENTORY] = {"inventory", ABOUT_HOST, true},
    [EVENT_MIGRATION_PROGRESS] = {"progress", ABOUT_MOVE, true},
    [EVENT_MIGRATION_ENDED] = {"ended", ABOUT_MOVE, true},
    [EVENT_PLAN_READY] = {"plan", ABOUT_PLANS, false},
    [EVENT_ROUND_READY] = {"round", ABOUT_PLANS, false},
};

static Letter *letter_at(const Trial *trial, guint index)
{
    return &g_array_index(trial->mail, Letter, index);
}

static bool have_one_subject(const Event *one, const Event *other)
{
    return kinds[one->kind].subject == kinds[other->kind].subject && one->job_id == other->job_id &&
           one->host == other->host && one->migration == other->migration;
}

void mail_init(Trial *trial)
{
    trial->mail = g_array_new(FALSE, FALSE, sizeof(Letter));
}

static void post(Trial *trial, Time due, const Event *event, bool is_repeat)
{
    guint place = trial->mail->len;
    while (place > 0 && letter_at(trial, place - 1)->due > due) {
        place--;
    }
    g_array_insert_vals(trial->mail, place, &(Letter){due, event_keep(event), is_repeat}, 1);
}

void mail_send(Trial *trial, Event event)
{
    bool is_late = goes_wrong(trial, trial->odds.mail);
    Time due =
        trial->now + (is_late ? draw(trial, 1, chance(trial, 0.5) ? 5 : LONGEST_DELAY_S) : 0);
    for (guint i = 0; i < trial->mail->len; i++) {
        const Letter *earlier = letter_at(trial, i);
        if (!earlier->is_repeat && have_one_subject(&earlier->event, &event)) {
            due = MAX(due, earlier->due);
        }
    }
    post(trial, due, &event, false);
    if (kinds[event.kind].repeats && goes_wrong(trial, trial->odds.mail)) {
        post(trial, due + draw(trial, 0, LONGEST_DELAY_S), &event, true);
    }
}

Time mail_due(const Trial *trial)
{
    return trial->mail->len > 0 ? letter_at(trial, 0)->due : TIME_NEVER;
}

static void trace_event(const Trial *trial, const Event *event)
{
    const char *name = kinds[event->kind].name;
    switch (kinds[event->kind].subject) {
    case ABOUT_ATTEMPT:
        TRACE(trial, "heard: job %" PRId64 ".%d %s%s", event->job_id, event->attempt, name,
              event->failed ? ", failed" : "");
        break;
    case ABOUT_HOST:
        TRACE(trial, "heard: %s %s", host_name(trial, event->host), name);
        break;
    case ABOUT_MOVE:
        TRACE(trial, "heard: migration %d %s%s", event->migration, name,
              event->arrived ? ", arrived" : "");
        break;
    case ABOUT_PLANS:
        TRACE(trial, "heard: %s", name);
        break;
    }
}

void mail_deliver(Trial *trial)
{
    while (mail_due(trial) <= trial->now) {
        Event event = letter_at(trial, 0)->event;
        g_array_remove_index(trial->mail, 0);
        trace_event(trial, &event);
        core_handle(trial->core, &event);
        event_release(&event);
    }
}

bool mail_has_news_of(const Trial *trial, int64_t job_id)
{
    for (guint i = 0; i < trial->mail->len; i++) {
        if (!letter_at(trial, i)->is_repeat && letter_at(trial, i)->event.job_id == job_id) {
            return true;
        }
    }
    return false;
}

void mail_drop(Trial *trial)
{
    for (guint i = 0; i < trial->mail->len; i++) {
        Event *event = &letter_at(trial, i)->event;
        g_clear_pointer(&event->replan, replan_free);
        g_clear_pointer(&event->round, round_free);
        event_release(event);
    }
    g_array_set_size(trial->mail, 0);
}
