#include "models/admission.h"
#include "models/carbon_policy.h"
#include "models/stores.h"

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

/* Of two libvirt hosts. Each text holds more keys, with a comma before each. */
static Fleet *fleet_with(const char *model, const char *group, const char *top, GError **error)
{
    g_autofree char *text = g_strdup_printf(
        "{'server_models': {'m': {'cores': 8, 'memory_gib': 2, 'frequencies_ghz': [1],"
        " 'power_w': [100, 180]%s}}, 'sites': [{'name': 'a', 'carbon': {}, 'price': {},"
        " 'cooling': {'pue': 1}, 'hosts': [{'name': 'h', 'model': 'm', 'count': 2,"
        " 'uri': 'qemu://{host}/system'%s}]}]%s}",
        model, group, top);
    json_auto_t *json = parse(text);
    return fleet_from_json(json, FLEET_SERVED, error);
}

static void test_two_hosts_cannot_receive_at_one_address(void)
{
    g_autoptr(GError) peer = NULL;
    g_autoptr(GError) memory = NULL;
    g_assert_null(fleet_with("", ", 'peer_uri': 'qemu://h-1/system'", "", &peer));
    g_assert_null(fleet_with("", ", 'migration_uri': 'tcp://h-1'", "", &memory));
    assert_names(peer, "sites[0].hosts[0].peer_uri", "{host}");
    assert_names(memory, "sites[0].hosts[0].migration_uri", "{host}");
}

static void test_a_real_host_takes_time_to_wake(void)
{
    const char *power = ", 'power': {'off_command': ['{host}'], 'on_command': ['{host}']}";
    const char *sleep = ", 'policy': {'host_sleep': true}";
    g_autoptr(Fleet) unstated = fleet_with("", power, sleep, NULL);
    g_autoptr(Fleet) stated = fleet_with(", 'wake_s': 0, 'sleep_w': 0", power, sleep, NULL);
    g_assert_cmpint(pool_overhead_s(unstated->pools) - pool_overhead_s(stated->pools), ==, 300);
    g_assert_cmpfloat(unstated->models->sleep_w, ==, 10);
    g_assert_cmpfloat(stated->models->sleep_w, ==, 0);
}

static void test_projects_share_a_writable_store_only_if_it_says_so(void)
{
    g_autoptr(Fleet) fleet = fleet_with(
        "", "",
        ", 'data': {'stores': {'read': {'site': 'a', 'directory': '.'},"
        " 'own': {'site': 'a', 'directory': '.', 'writable': true},"
        " 'open': {'site': 'a', 'directory': '.', 'writable': true, 'projects': ['*']}}}",
        NULL);
    for (const Store *store = fleet->data->stores; store < fleet->data->stores + 3; store++) {
        g_assert_true(store_admits(store, NULL));
        g_assert_cmpint(store_admits(store, "red"), ==, !g_str_equal(store->name, "own"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/codec/bad-jobs", test_bad_jobs_name_their_field);
    g_test_add_func("/codec/round-trip", test_a_job_survives_its_own_encoding);
    g_test_add_func("/codec/uris", test_hosts_get_their_own_uris);
    g_test_add_func("/codec/site-tax", test_a_site_keeps_its_own_tax);
    g_test_add_func("/codec/receivers", test_two_hosts_cannot_receive_at_one_address);
    g_test_add_func("/codec/real-sleep", test_a_real_host_takes_time_to_wake);
    g_test_add_func("/codec/writable-stores",
                    test_projects_share_a_writable_store_only_if_it_says_so);
    return g_test_run();
}
