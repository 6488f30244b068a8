#include "tests/unit/core/vm_bench.h"

#define PURGE "{'kind': 'purge', 'id': 1}"
#define FORCE "{'kind': 'purge', 'id': 1, 'force': true}"
#define KEPT "{'kept_disks': ['/web.qcow2'], 'purge_wanted': false}"

/* web has moved from a-1, which keeps its disk, to a-2. */
static VmBench *disk_is_kept(void)
{
    VmBench *bench = vm_bench_new("{}");
    vm_bench_list(bench, 0, "web");
    vm_bench_manage(bench, "web");
    vm_bench_ask(bench, "{'kind': 'migrate', 'vm': 'web', 'to': 'a-2'}");
    vm_bench_send(bench, (Event){EVENT_MIGRATION_ENDED, .migration = 1, .arrived = true,
                                 .kept_disks = (char *[]){"/web.qcow2", NULL}});
    vm_bench_expect(bench, "migrate 1");
    vm_bench_list(bench, 1, "web");
    vm_bench_wait(bench, 1);
    return bench;
}

static void test_waits_for_a_new_list(void)
{
    g_autoptr(VmBench) bench = disk_is_kept();
    vm_bench_ask(bench, PURGE);
    vm_bench_restart(bench);
    vm_bench_list(bench, 0, "");
    vm_bench_expect(bench, "");
    vm_bench_list(bench, 1, "web");
    vm_bench_send(bench,
                  (Event){EVENT_PURGE_ENDED, .migration = 1, .failed = true, .message = "busy"});
    vm_bench_check(bench, "migrations", "1", "{'kept_disks': ['/web.qcow2'], 'cause': 'busy'}");
    vm_bench_ask(bench, PURGE);
    vm_bench_send(bench, (Event){EVENT_PURGE_ENDED, .migration = 1});
    vm_bench_check(bench, "migrations", "1", "{'kept_disks': null, 'purge_wanted': false}");
    vm_bench_expect(bench, "purge 1, purge 1");
}

static void test_last_copy_needs_force(void)
{
    g_autoptr(VmBench) bench = disk_is_kept();
    vm_bench_ask(bench, PURGE);
    vm_bench_list(bench, 1, "");
    vm_bench_check(bench, "migrations", "1", KEPT);
    vm_bench_refuse(bench, PURGE, "*may be its last copy*force*");
    vm_bench_expect(bench, "");
    vm_bench_ask(bench, FORCE);
    vm_bench_expect(bench, "purge 1");
}

static void test_silent_host(void)
{
    g_autoptr(VmBench) bench = disk_is_kept();
    vm_bench_ask(bench, PURGE);
    vm_bench_send(bench, (Event){EVENT_HOST_DOWN, .host = 1});
    vm_bench_wait(bench, HOUR_S);
    vm_bench_check(bench, "migrations", "1", KEPT);
    vm_bench_refuse(bench, FORCE, "*the VM's host is not up*");
    vm_bench_list(bench, 1, "web");
    vm_bench_expect(bench, "");
}

static void test_unsettled_vm(void)
{
    g_autoptr(VmBench) bench = disk_is_kept();
    vm_bench_list(bench, 2, "web");
    vm_bench_refuse(bench, FORCE, "*two hosts*");
    vm_bench_list(bench, 2, "");
    vm_bench_ask(bench, "{'kind': 'migrate', 'vm': 'web', 'to': 'a-3'}");
    vm_bench_refuse(bench, FORCE, "*the VM is moving");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/purges/waits-for-a-new-list", test_waits_for_a_new_list);
    g_test_add_func("/purges/last-copy-needs-force", test_last_copy_needs_force);
    g_test_add_func("/purges/silent-host", test_silent_host);
    g_test_add_func("/purges/unsettled-vm", test_unsettled_vm);
    return g_test_run();
}
