/* Linking and timing a workflow. */

#include "models/workflow.h"

static const Pace unhurried = {0};

/* Quotes may be written as '. */
static Workflow *linked(const char *text, GError **error)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    json_auto_t *json = json_loads(quoted, 0, NULL);
    json_object_set_new(json, "command", json_pack("[s]", "true"));
    g_autoptr(Workflow) workflow = workflow_from_json(json, 0, error);
    if (!workflow || !workflow_link(workflow, error)) {
        return NULL;
    }
    workflow_time(workflow, &unhurried);
    return g_steal_pointer(&workflow);
}

static void test_an_array_lists_each_index_once(void)
{
    g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(int));
    JobArray array;
    g_assert_true(job_array_parse("9,0-10:4,4%2", &array, indices, NULL));
    static const int expected[] = {0, 4, 8, 9};
    g_assert_cmpmem(indices->data, indices->len * sizeof(int), expected, sizeof expected);
    g_assert_cmpint(array.limit, ==, 2);
    for (const char *const *bad =
             (const char *[]){"", "1-", "-1", "1,", "1-5:0", "1%", "1 ", "9999999999", NULL};
         *bad; bad++) {
        g_assert_false(job_array_parse(*bad, &array, NULL, NULL));
    }
}

static void test_slack_follows_the_longest_branch(void)
{
    g_autoptr(Workflow) workflow =
        linked("{'deadline': '1970-01-01T00:20:00Z', 'runtime_s': 100, 'jobs': [{'name': 'root'},"
               " {'name': 'short', 'after': ['root']},"
               " {'name': 'waves', 'after': ['root'], 'array': '1-8%2'},"
               " {'after': ['short', 'waves']}]}",
               NULL);
    g_assert_cmpfloat(workflow_length_s(workflow, &unhurried), ==, 600);
    g_assert_cmpint(step_timing_deadline(&workflow_member(workflow, 0)->timing, 100, 0), ==, 200);
    g_assert_cmpint(step_timing_deadline(&workflow_member(workflow, 1)->timing, 100, 200), ==, 700);
    StepTiming third = member_timing(workflow_member(workflow, 2), 2, &unhurried);
    g_assert_cmpfloat(third.head_s, ==, 200);
    g_assert_cmpfloat(third.tail_s, ==, 300);
}

static void test_a_group_shares_what_it_waits_for(void)
{
    g_autoptr(Workflow) workflow =
        linked("{'runtime_s': 1, 'jobs': [{'name': 'late', 'after': ['early'], 'jobs': [{}, {}]},"
               " {'name': 'early', 'jobs': [{}, {}, {}]}]}",
               NULL);
    g_assert_cmpuint(workflow->waits->len, ==, 1);
    g_assert_cmpuint(member_wait(workflow, workflow_member(workflow, 1))->links->len, ==, 3);
    g_assert_cmpint(workflow_member(workflow, 0)->first_job, ==, 3);
}

static void test_a_long_cycle_is_named_in_part(void)
{
    const int count = 50000;
    g_autoptr(GString) text = g_string_new("{'runtime_s': 1, 'jobs': [{}");
    for (int i = 0; i < count; i++) {
        g_string_append_printf(text, ", {'name': 's%d', 'after': ['s%d']}", i, (i + 1) % count);
    }
    g_autoptr(GError) error = NULL;
    g_assert_null(linked(g_string_append(text, "]}")->str, &error));
    g_assert_true(g_str_has_prefix(error->message, "jobs[1].after: forms a cycle: s0 after s1 "));
    g_assert_true(g_str_has_suffix(error->message, "s11 after 49988 more after s0 (job \"s0\")"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/workflow/array", test_an_array_lists_each_index_once);
    g_test_add_func("/workflow/slack", test_slack_follows_the_longest_branch);
    g_test_add_func("/workflow/group", test_a_group_shares_what_it_waits_for);
    g_test_add_func("/workflow/cycle", test_a_long_cycle_is_named_in_part);
    return g_test_run();
}
