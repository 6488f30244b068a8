#include "datacenter/libvirt/change.h"

typedef struct {
    Reporter reporter;
    Gang gang;
    Event events[4];
    int event_count;
    int wakes;
} Fixture;

static void record(void *context, const Event *event)
{
    Fixture *fixture = context;
    g_assert_cmpint(fixture->event_count, <, G_N_ELEMENTS(fixture->events));
    fixture->events[fixture->event_count++] = *event;
}

static void count_wake(void *fixture)
{
    ((Fixture *)fixture)->wakes++;
}

static void set_up(Fixture *fixture, const void *inherited)
{
    Job job = {.id = 5, .attempt = {.number = 1, .shares = &(Share){0, 2}, .share_count = 1}};
    reporter_init(&fixture->reporter, &(DriverSink){.event = record, .context = fixture});
    gang_init(&fixture->gang, &job, inherited != NULL, &fixture->reporter);
    fixture->gang.wake = count_wake;
    fixture->gang.wake_context = fixture;
}

static void tear_down(Fixture *fixture, G_GNUC_UNUSED const void *unused)
{
    gang_clear(&fixture->gang);
    reporter_clear(&fixture->reporter);
}

static void assert_last(const Fixture *fixture, int count, EventKind kind, Time time)
{
    g_assert_cmpint(fixture->event_count, ==, count);
    g_assert_cmpint(fixture->events[count - 1].kind, ==, kind);
    g_assert_cmpint(fixture->events[count - 1].time, ==, time);
}

static void test_success_takes_all(Fixture *fixture, G_GNUC_UNUSED const void *unused)
{
    gang_note_started(&fixture->gang, 12);
    gang_note_end(&fixture->gang, &(TaskEnd){.outcome = OUTCOME_EXITED, .time = 30});
    g_assert_cmpint(fixture->event_count, ==, 0);
    gang_note_started(&fixture->gang, 11);
    assert_last(fixture, 1, EVENT_ATTEMPT_STARTED, 12);
    gang_note_end(&fixture->gang, &(TaskEnd){.outcome = OUTCOME_EXITED, .time = 20});
    assert_last(fixture, 2, EVENT_ATTEMPT_EXITED, 30);
}

static void test_failure_takes_one(Fixture *fixture, G_GNUC_UNUSED const void *unused)
{
    gang_note_started(&fixture->gang, 10);
    gang_note_end(&fixture->gang, &(TaskEnd){OUTCOME_EXITED, .exit_code = 4, .time = 11});
    gang_note_started(&fixture->gang, 12);
    gang_note_end(&fixture->gang, &(TaskEnd){.outcome = OUTCOME_LOST, .time = 13});
    assert_last(fixture, 2, EVENT_ATTEMPT_EXITED, 11);
    g_assert_cmpint(fixture->events[0].kind, ==, EVENT_ATTEMPT_STARTED);
    g_assert_cmpint(fixture->events[1].exit_code, ==, 4);
}

static void test_unreachable_bars_creation(Fixture *fixture, G_GNUC_UNUSED const void *unused)
{
    gang_note_unreachable(&fixture->gang, "host");
    g_assert_cmpint(fixture->events[0].outcome, ==, OUTCOME_UNREACHABLE);
    g_assert_false(gang_allows_creation(&fixture->gang));
}

static void test_waits_for_host(Fixture *fixture, const void *inherited)
{
    g_assert_true(inherited || gang_allows_creation(&fixture->gang));
    gang_note_unreachable(&fixture->gang, "host");
    g_assert_cmpint(fixture->event_count, ==, 0);
}

static void test_outputs_follow_all(Fixture *fixture, G_GNUC_UNUSED const void *unused)
{
    Gang *gang = &fixture->gang;
    gang->has_outputs = true;
    gang_note_started(gang, 10);
    gang_note_started(gang, 10);
    gang_note_end(gang, &(TaskEnd){.outcome = OUTCOME_EXITED, .time = 30});
    g_assert_false(gang_is_in_epilog(gang));
    gang_note_end(gang, &(TaskEnd){.outcome = OUTCOME_EXITED, .time = 20});
    assert_last(fixture, 2, EVENT_EPILOG_BEGAN, 30);
    g_assert_true(gang_is_in_epilog(gang) && fixture->wakes == 1);
    gang_note_outputs_returned(gang);
    g_assert_false(gang_is_in_epilog(gang));
    g_assert_cmpint(fixture->events[2].outcome, ==, OUTCOME_EXITED);
}

static void test_change_takes_all(Fixture *fixture, G_GNUC_UNUSED const void *unused)
{
    const Course course = {.change = CHANGE_SAVE, .change_number = 3};
    Change change;
    change_init(&change, &fixture->gang);
    change_begin(&change, &course, NULL, NULL);
    ChangePart part = change_part(&change, 0);
    change_note_done(&change, &part);
    change_begin(&change, &course, NULL, NULL);
    g_assert_cmpint(fixture->event_count, ==, 0);
    change_note_done(&change, &part);
    g_assert_cmpint(fixture->events[0].kind, ==, EVENT_ATTEMPT_CHANGED);
    g_assert_true(fixture->events[0].change == 3 && !fixture->events[0].failed);
    change_begin(&change, &course, NULL, NULL);
    g_assert_cmpint(change_part(&change, 0).kind, ==, CHANGE_NONE);
    change_clear(&change);
}

static void test_change_is_undone_by_all(Fixture *fixture, G_GNUC_UNUSED const void *unused)
{
    Change change;
    change_init(&change, &fixture->gang);
    change_begin(&change, &(Course){.change = CHANGE_RESUME, .change_number = 1}, NULL, NULL);
    ChangePart forward = change_part(&change, 0);
    change_note_done(&change, &forward);
    change_note_failed(&change, &forward, "no memory");
    ChangePart back = change_part(&change, 0);
    g_assert_true(back.undoes && fixture->wakes == 1);
    change_note_done(&change, &forward);
    change_note_done(&change, &back);
    g_assert_cmpint(fixture->event_count, ==, 0);
    change_note_done(&change, &back);
    g_assert_true(fixture->event_count == 1 && fixture->events[0].failed);
    change_clear(&change);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/gang/success", Fixture, NULL, set_up, test_success_takes_all, tear_down);
    g_test_add("/gang/failure", Fixture, NULL, set_up, test_failure_takes_one, tear_down);
    g_test_add("/gang/unreachable", Fixture, NULL, set_up, test_unreachable_bars_creation,
               tear_down);
    g_test_add("/gang/created", Fixture, NULL, set_up, test_waits_for_host, tear_down);
    g_test_add("/gang/inherited", Fixture, "inherited", set_up, test_waits_for_host, tear_down);
    g_test_add("/gang/outputs", Fixture, NULL, set_up, test_outputs_follow_all, tear_down);
    g_test_add("/change/done", Fixture, NULL, set_up, test_change_takes_all, tear_down);
    g_test_add("/change/undone", Fixture, NULL, set_up, test_change_is_undone_by_all, tear_down);
    return g_test_run();
}
