#include "models/admission.h"
#include "models/carbon_policy.h"

static json_t *parse(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    json_t *json = json_loads(quoted, JSON_ALLOW_NUL, NULL);
    g_assert_nonnull(json);
    return json;
}

static void assert_names(const GError *error, const char *field, const char *problem)
{
    g_assert_nonnull(error);
    g_autofree char *named = error_field(error);
    g_assert_cmpstr(named, ==, field);
    if (!strstr(error->message, problem)) {
        g_error("\"%s\" does not say \"%s\"", error->message, problem);
    }
}

static Fleet *served_fleet(void)
{
    json_auto_t *json = parse(
        "{'server_models': {'m': {'cores': 8, 'memory_gib': 2, 'frequencies_ghz': [1, 2],"
        " 'power_w': [100, 180]}}, 'sites': [{'name': 'a', 'carbon': {}, 'price': {},"
        " 'cooling': {'pue': 1}, 'power_cap_w': 300,"
        " 'hosts': [{'name': 'h', 'model': 'm', 'count': 2, 'uri': 'qemu://{host}/system'}]}]}");
    return fleet_from_json(json, FLEET_SERVED, NULL);
}

static void test_bad_jobs_name_their_field(void)
{
    const char *const cases[][3] = {
        {"{'runtime_s': null}", "runtime_s", "is required"},
        {"{'runtime_s': '5'}", "runtime_s", "must be a number"},
        {"{'tasks': 1.5}", "tasks", "whole number"},
        {"{'tasks': 1e30}", "tasks", "at most"},
        {"{'memory_gib': -1}", "memory_gib", "at least 0"},
        {"{'command': []}", "command", "empty"},
        {"{'command': ['a\\u0000b']}", "command", "list of texts"},
        {"{'deadline': '2030-01-01T08:00:00'}", "deadline", "no time zone"},
        {"{'deadline': '2030-02-30T08:00:00Z'}", "deadline", "not a time"},
        {"{'project': '../x'}", "project", "a name"},
        {"{'cpus': 2}", "cpus", "unknown key"},
        {"{'sites': ['b']}", "sites", "no site is named"},
        {"{'image': 'debian'}", "image", "no image is named"},
        {"{'cores_per_task': 9}", "cores_per_task", "can never fit"},
        {"{'memory_gib': 3}", "memory_gib", "can never fit"},
        {"{'tasks': 3, 'cores_per_task': 5}", "tasks", "hold 2 of that size"},
        {"{'tasks': 11}", "tasks", "power cap"}, /* libvirt hosts cannot slow down to fit it */
    };
    g_autoptr(Fleet) fleet = served_fleet();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_auto_t *json = parse("{'command': ['true'], 'runtime_s': 1}");
        json_object_update_new(json, parse(cases[i][0]));
        g_autoptr(GError) error = NULL;
        g_auto(JobSpec) spec;
        g_assert_false(job_spec_from_json(json, &spec, &error) &&
                       admission_check(fleet, &spec, &error));
        assert_names(error, cases[i][1], cases[i][2]);
    }
}

static void test_a_job_survives_its_own_encoding(void)
{
    json_auto_t *json = parse("{'command': ['sh', ''], 'runtime_s': 0.1, 'name': 'é', 'after': [],"
                              " 'deadline': '2030-01-01t09:30+01:30'}");
    g_auto(JobSpec) first;
    g_auto(JobSpec) second;
    g_assert_true(job_spec_from_json(json, &first, NULL));
    json_auto_t *encoded = job_spec_to_json(&first);
    g_assert_true(job_spec_from_json(encoded, &second, NULL));
    json_auto_t *again = job_spec_to_json(&second);
    g_assert_true(json_equal(encoded, again));
    g_assert_cmpstr(time_format(second.deadline).text, ==, "2030-01-01T08:00:00Z");
}

static void test_hosts_get_their_own_uris(void)
{
    g_autoptr(Fleet) fleet = served_fleet();
    g_assert_cmpstr(fleet->hosts[fleet_find_host(fleet, "h-2")].uri, ==, "qemu://h-2/system");
    g_assert_cmpint(pool_lowest_frequency(fleet->pools), ==, 1);
}

static void test_a_site_keeps_its_own_tax(void)
{
    g_autoptr(Fleet) fleet = served_fleet();
    g_autoptr(CarbonPolicy) policy = carbon_policy_new(fleet);
    json_auto_t *good = parse("{'sites': {'a': {'virtual_carbon_tax_per_tonne': 7}}}");
    json_auto_t *bad = parse("{'sites': {'b': {}}}");
    g_autoptr(GError) error = NULL;
    g_assert_true(carbon_policy_apply(policy, fleet, good, NULL));
    g_assert_cmpfloat(policy->site_tax_per_tonne[0], ==, 7);
    g_assert_cmpfloat(policy->virtual_carbon_tax_per_tonne, ==, 100);
    g_assert_false(carbon_policy_apply(policy, fleet, bad, &error));
    assert_names(error, "sites.b", "no site");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/codec/bad-jobs", test_bad_jobs_name_their_field);
    g_test_add_func("/codec/round-trip", test_a_job_survives_its_own_encoding);
    g_test_add_func("/codec/uris", test_hosts_get_their_own_uris);
    g_test_add_func("/codec/site-tax", test_a_site_keeps_its_own_tax);
    return g_test_run();
}
