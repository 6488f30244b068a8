#include "datacenter/libvirt/change.h"

void change_init(Change *change, Gang *gang)
{
    *change = (Change){.gang = gang, .number = -1};
    g_mutex_init(&change->lock);
}

static void forget(Change *change)
{
    change->kind = CHANGE_NONE;
    change->done_count = 0;
    g_clear_pointer(&change->failure, g_free);
    g_clear_pointer(&change->origins, g_free);
    g_clear_pointer(&change->targets, g_free);
}

void change_clear(Change *change)
{
    forget(change);
    g_mutex_clear(&change->lock);
}

void change_begin(Change *change, const Course *course, Hypervisor **origins, Hypervisor **targets)
{
    LOCK_UNTIL_RETURN(&change->lock);
    if (course->change_number <= change->number) {
        g_free(origins);
        g_free(targets);
        return;
    }
    forget(change);
    change->kind = course->change;
    change->number = course->change_number;
    change->origins = origins;
    change->targets = targets;
}

ChangePart change_part(Change *change, int rank)
{
    LOCK_UNTIL_RETURN(&change->lock);
    Hypervisor **hosts = change->failure ? change->origins : change->targets;
    return (ChangePart){change->kind, change->number, change->failure != NULL,
                        hosts ? hosts[rank] : NULL};
}

bool change_part_equal(const ChangePart *a, const ChangePart *b)
{
    return a->kind == b->kind && a->number == b->number && a->undoes == b->undoes;
}

static bool is_current(const Change *change, const ChangePart *part)
{
    ChangePart current = {change->kind, change->number, change->failure != NULL, NULL};
    return change_part_equal(part, &current);
}

void change_note_done(Change *change, const ChangePart *part)
{
    LOCK_UNTIL_RETURN(&change->lock);
    if (is_current(change, part) && ++change->done_count == change->gang->tasks) {
        gang_report(change->gang, (Event){.kind = EVENT_ATTEMPT_CHANGED,
                                          .change = change->number,
                                          .time = wall_time(),
                                          .failed = change->failure != NULL,
                                          .message = change->failure});
        forget(change);
    }
}

void change_note_failed(Change *change, const ChangePart *part, const char *message)
{
    LOCK_UNTIL_RETURN(&change->lock);
    if (is_current(change, part)) {
        change->failure = g_strdup(message);
        change->done_count = 0;
        gang_wake(change->gang);
    }
}
