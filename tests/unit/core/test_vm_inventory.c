#include "tests/unit/core/vm_bench.h"

static void test_discovery(void)
{
    g_autoptr(VmBench) bench = vm_bench_new("{}");
    vm_bench_list(bench, 0, "web db:stopped task:job copy:incoming");
    g_assert_cmpuint(json_object_size(json_object_get(bench->store, "vms")), ==, 2);
    vm_bench_check(bench, "vms", "w", "{'host': 'a-1', 'state': 'running', 'managed': false}");
    vm_bench_check(bench, "vms", "d", "{'state': 'stopped'}");
    vm_bench_refuse(bench, "{'kind': 'migrate', 'vm': 'web', 'to': 'a-2'}", "*(rule: unmanaged)");
    vm_bench_wait(bench, HOUR_S);
    g_assert_null(bench->round);
    vm_bench_expect(bench, "");
}

static void test_rules_wait_for_a_missing_vm(void)
{
    g_autoptr(VmBench) bench = vm_bench_new("{}");
    vm_bench_list(bench, 0, "web");
    vm_bench_ask(bench, "{'kind': 'set_rules', 'vm': 'web', 'rules': {'pins': ['a-1']}}");
    vm_bench_refuse(bench, "{'kind': 'set_rules', 'vm': 'web', 'rules': {'pins': ['b']}}",
                    "pins:*");
    vm_bench_list(bench, 0, "");
    vm_bench_check(bench, "vms", "w", "{'state': 'missing'}");
    vm_bench_restart(bench);
    vm_bench_list(bench, 1, "worker");
    vm_bench_check(bench, "vms", "w", "{'name': 'worker', 'host': 'a-2', 'pins': ['a-1']}");
    vm_bench_ask(bench, "{'kind': 'set_rules', 'vm': 'worker', 'rules': {'pins': null}}");
    vm_bench_check(bench, "vms", "w", "{'pins': null}");
    vm_bench_list(bench, 1, "");
    vm_bench_wait(bench, (Time)31 * DAY_S);
    vm_bench_check(bench, "vms", "w", "{'state': 'forgotten'}");
}

static void test_two_with_one_name(void)
{
    g_autoptr(VmBench) bench = vm_bench_new("{}");
    vm_bench_list(bench, 0, "web");
    g_autoptr(Inventory) inventory = vm_bench_inventory(bench, 1, "web");
    g_array_index(inventory->domains, DomainReport, 0).uuid = uuid_from_text("x");
    vm_bench_send(bench, (Event){EVENT_INVENTORY, .host = 1, .inventory = inventory});
    vm_bench_refuse(bench, "{'kind': 'set_rules', 'vm': 'web', 'rules': {}}", "several VMs*");
    vm_bench_manage(bench, "x");
    vm_bench_check(bench, "vms", "x", "{'host': 'a-2', 'managed': true}");
    vm_bench_check(bench, "vms", "w", "{'host': 'a-1', 'managed': false}");
}

static void test_duplicate_is_never_touched(void)
{
    g_autoptr(VmBench) bench = vm_bench_new("{'policy': {'balancer_mode': 'auto'}}");
    vm_bench_list(bench, 0, "web");
    vm_bench_list(bench, 2, "web:stopped");
    vm_bench_check(bench, "vms", "w", "{'host': 'a-1', 'also_on': null, 'state': 'running'}");
    vm_bench_list(bench, 1, "web");
    vm_bench_manage(bench, "web");
    vm_bench_check(bench, "vms", "w", "{'host': 'a-1', 'also_on': 'a-2'}");
    vm_bench_refuse(bench, "{'kind': 'migrate', 'vm': 'web', 'to': 'a-3'}", "*(rule: duplicate)");
    vm_bench_ask(bench, "{'kind': 'drain', 'host': 'a-1'}");
    vm_bench_wait(bench, HOUR_S);
    vm_bench_expect(bench, "");
    vm_bench_list(bench, 0, "");
    vm_bench_check(bench, "vms", "w", "{'host': 'a-2', 'also_on': null}");
}

static double observed_s(const VmBench *bench)
{
    const json_t *usage = json_object_get(vm_bench_record(bench, "vms", "w"), "usage");
    return json_number_value(json_object_get(usage, "observed_s"));
}

static void test_usage_counts_once_and_survives(void)
{
    g_autoptr(VmBench) bench = vm_bench_new("{}");
    g_autoptr(Inventory) inventory = vm_bench_inventory(bench, 0, "web");
    vm_bench_send(bench, (Event){EVENT_INVENTORY, .host = 0, .inventory = inventory});
    vm_bench_wait(bench, HOUR_S);
    vm_bench_send(bench, (Event){EVENT_INVENTORY, .host = 0, .inventory = inventory});
    g_assert_cmpfloat(observed_s(bench), ==, MINUTE_S);
    vm_bench_restart(bench);
    vm_bench_list(bench, 0, "web");
    g_assert_cmpfloat(observed_s(bench), ==, 2 * MINUTE_S);
}

static void test_jobs_and_vms_share_hosts(void)
{
    g_autoptr(VmBench) bench = vm_bench_new("{}");
    vm_bench_list(bench, 0, "web");
    vm_bench_list(bench, 2, "db");
    vm_bench_submit(bench, 4, bench->now);
    vm_bench_submit(bench, 4, bench->now);
    vm_bench_expect(bench, "start a-2");
    vm_bench_manage(bench, "web");
    vm_bench_refuse(bench, "{'kind': 'migrate', 'vm': 'web', 'to': 'a-2'}",
                    "*(rule: cpu_overcommit)");
}

static void test_ledger_adds_up(void)
{
    g_autoptr(VmBench) bench = vm_bench_new("{'policy': {'revenue_per_vm_ghz_hour': 3}}");
    vm_bench_ask(bench, "{'kind': 'drain', 'host': 'a-2'}");
    vm_bench_ask(bench, "{'kind': 'drain', 'host': 'a-3'}");
    g_autoptr(Inventory) inventory = vm_bench_inventory(bench, 0, "web db");
    vm_bench_send(bench, (Event){EVENT_INVENTORY, .host = 0, .inventory = inventory});
    vm_bench_submit(bench, 1, bench->now);
    vm_bench_wait(bench, (Time)2 * HOUR_S);
    /* A core costs 25 W, and the two VMs use half of one. */
    Figures vms = vm_bench_total(bench, 0, OWNER_KIND_VM);
    g_assert_cmpint(vms.it_energy_j, ==, 90000);
    g_assert_cmpint(vms.energy_j, ==, 135000);
    g_assert_cmpfloat_with_epsilon(vms.revenue, 3 * 4 * 2, 1e-9);
    g_assert_cmpint(vm_bench_total(bench, 0, OWNER_KIND_JOB).it_energy_j, ==, 180000);
    g_assert_cmpint(vm_bench_total(bench, 0, OWNER_KIND_IDLE).it_energy_j, ==, 720000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/vms/discovery", test_discovery);
    g_test_add_func("/vms/rules-wait-for-a-missing-vm", test_rules_wait_for_a_missing_vm);
    g_test_add_func("/vms/two-with-one-name", test_two_with_one_name);
    g_test_add_func("/vms/duplicate-is-never-touched", test_duplicate_is_never_touched);
    g_test_add_func("/vms/usage-counts-once-and-survives", test_usage_counts_once_and_survives);
    g_test_add_func("/vms/jobs-and-vms-share-hosts", test_jobs_and_vms_share_hosts);
    g_test_add_func("/vms/ledger-adds-up", test_ledger_adds_up);
    return g_test_run();
}
