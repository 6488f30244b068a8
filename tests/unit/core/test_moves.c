#include "tests/unit/core/vm_bench.h"

#define MOVE_WEB "{'kind': 'migrate', 'vm': 'web', 'to': 'a-2'}"

static VmBench *two_managed_vms(const char *settings)
{
    VmBench *bench = vm_bench_new(settings);
    vm_bench_list(bench, 0, "web db");
    vm_bench_manage(bench, "web");
    vm_bench_manage(bench, "db");
    return bench;
}

static void test_slot_is_held_until_confirmed(void)
{
    g_autoptr(VmBench) bench = two_managed_vms("{}");
    vm_bench_ask(bench, MOVE_WEB);
    vm_bench_refuse(bench, MOVE_WEB, "*(rule: moving)");
    vm_bench_ask(bench, "{'kind': 'migrate', 'vm': 'db', 'to': 'a-3'}");
    vm_bench_expect(bench, "migrate 1");
    vm_bench_check(bench, "migrations", "2", "{'state': 'waiting'}");
    vm_bench_wait(bench, (Time)10 * MINUTE_S);
    vm_bench_expect(bench, "abort 1");
    vm_bench_end_move(bench, 1, true);
    vm_bench_expect(bench, "migrate 2");
    vm_bench_end_move(bench, 1, false);
    vm_bench_check(bench, "migrations", "1", "{'state': 'succeeded', 'progress': 1}");
    vm_bench_check(bench, "vms", "w", "{'host': 'a-2', 'migration': 0}");
    int64_t source_j = vm_bench_total(bench, 0, OWNER_KIND_MIGRATION).it_energy_j;
    g_assert_cmpint(source_j, >, 1000);
    g_assert_cmpint(source_j, ==, vm_bench_total(bench, 1, OWNER_KIND_MIGRATION).it_energy_j);
}

static void test_lists_made_during_a_move(void)
{
    g_autoptr(VmBench) bench = two_managed_vms("{}");
    vm_bench_ask(bench, MOVE_WEB);
    vm_bench_list(bench, 1, "web");
    vm_bench_list(bench, 0, "db");
    vm_bench_check(bench, "vms", "w", "{'host': 'a-1', 'also_on': null, 'state': 'running'}");
    g_autoptr(Inventory) source = vm_bench_inventory(bench, 0, "web db");
    g_autoptr(Inventory) target = vm_bench_inventory(bench, 1, "web:incoming");
    vm_bench_end_move(bench, 1, true);
    vm_bench_wait(bench, 2);
    vm_bench_send(bench, (Event){EVENT_INVENTORY, .host = 0, .inventory = source});
    vm_bench_send(bench, (Event){EVENT_INVENTORY, .host = 1, .inventory = target});
    vm_bench_check(bench, "vms", "w", "{'host': 'a-2', 'also_on': null, 'state': 'running'}");
}

static void test_restart_adopts_moves(void)
{
    g_autoptr(VmBench) bench = two_managed_vms("{}");
    vm_bench_ask(bench, MOVE_WEB);
    vm_bench_ask(bench, "{'kind': 'migrate', 'vm': 'db', 'to': 'a-2'}");
    vm_bench_restart(bench);
    vm_bench_expect(bench, "migrate 1, migrate 1");
    vm_bench_ask(bench, "{'kind': 'abort', 'id': 1}");
    vm_bench_restart(bench);
    vm_bench_expect(bench, "abort 1, abort 1");
    vm_bench_list(bench, 0, "web db");
    vm_bench_list(bench, 1, "web:incoming");
    vm_bench_end_move(bench, 1, false);
    vm_bench_check(bench, "migrations", "1", "{'state': 'aborted'}");
    vm_bench_expect(bench, "migrate 2");
    vm_bench_ask(bench, MOVE_WEB);
    vm_bench_check(bench, "migrations", "3", "{'state': 'waiting'}");
}

static void test_hard_rules_bind_people(void)
{
    g_autoptr(VmBench) bench = vm_bench_new("{}");
    vm_bench_list(bench, 0, "web:big gpu:pci new:avx");
    vm_bench_list(bench, 1, "other:big");
    vm_bench_manage(bench, "web");
    vm_bench_manage(bench, "gpu");
    vm_bench_manage(bench, "new");
    vm_bench_refuse(bench, MOVE_WEB, "*(rule: memory)");
    vm_bench_refuse(bench, "{'kind': 'migrate', 'vm': 'gpu', 'to': 'a'}", "*a PCI device*");
    vm_bench_refuse(bench, "{'kind': 'migrate', 'vm': 'new', 'to': 'a'}", "*cpu_compatibility)");
    vm_bench_refuse(bench, "{'kind': 'migrate', 'vm': 'web', 'to': 'b'}", "to: *");
    vm_bench_ask(bench, "{'kind': 'migrate', 'vm': 'web', 'to': 'a'}");
    vm_bench_check(bench, "migrations", "1", "{'to': 'a-3', 'state': 'running'}");
}

static void test_failures_pause_everything(void)
{
    g_autoptr(VmBench) bench = two_managed_vms("{}");
    for (int id = 1; id <= 3; id++) {
        vm_bench_check(bench, "control", "", "{'paused': false}");
        vm_bench_ask(bench, MOVE_WEB);
        vm_bench_end_move(bench, id, false);
    }
    vm_bench_restart(bench);
    vm_bench_list(bench, 0, "web db");
    vm_bench_list(bench, 1, "");
    vm_bench_refuse(bench, MOVE_WEB, "*(rule: paused)");
    vm_bench_ask(bench, "{'kind': 'resume'}");
    vm_bench_ask(bench, MOVE_WEB);
    vm_bench_expect(bench, "migrate 1, migrate 2, migrate 3, migrate 4");
}

static void test_drain(void)
{
    g_autoptr(VmBench) bench = vm_bench_new("{}");
    vm_bench_list(bench, 0, "web db");
    vm_bench_manage(bench, "web");
    vm_bench_ask(bench, "{'kind': 'drain', 'host': 'a-1'}");
    vm_bench_check(bench, "hosts", "a-1",
                   "{'staying': [{'vm': 'db', 'vm_uuid': 'd', 'rule': 'unmanaged', 'why': 'the VM "
                   "is not managed'}]}");
    vm_bench_check(bench, "migrations", "1", "{'to': 'a-2', 'origin': 'drain'}");
    vm_bench_send(bench, (Event){EVENT_MIGRATION_ENDED, .migration = 1, .time = bench->now,
                                 .never_again = true});
    vm_bench_restart(bench);
    vm_bench_list(bench, 0, "web db");
    vm_bench_list(bench, 1, "");
    vm_bench_list(bench, 2, "");
    vm_bench_expect(bench, "migrate 1");
    vm_bench_wait(bench, bench->fleet->limits.cooldown_s);
    vm_bench_check(bench, "migrations", "2", "{'to': 'a-3'}");
    vm_bench_submit(bench, 4, bench->now);
    vm_bench_submit(bench, 1, bench->now);
    vm_bench_expect(bench, "migrate 2, start a-2, start a-3");
}

#define FENCE_SOURCE "{'kind': 'fence', 'host': 'a-1'}"

/* web is on its way from a-1 to a-2 when a-1 goes silent. */
static VmBench *source_died(void)
{
    VmBench *bench = two_managed_vms("{}");
    vm_bench_ask(bench, MOVE_WEB);
    vm_bench_refuse(bench, FENCE_SOURCE, "a-1 is up;*");
    vm_bench_send(bench, (Event){EVENT_HOST_DOWN, .host = 0});
    vm_bench_send(bench, (Event){EVENT_MIGRATION_PROGRESS, .migration = 1, .message = "silence",
                                 .figures = MIGRATION_FIGURES_UNKNOWN});
    vm_bench_expect(bench, "migrate 1");
    return bench;
}

static void test_hold_is_explained(void)
{
    g_autoptr(VmBench) bench = source_died();
    vm_bench_check(bench, "migrations", "1", "{'cause': 'silence'}");
    vm_bench_list(bench, 2, "mail");
    vm_bench_manage(bench, "mail");
    vm_bench_ask(bench, "{'kind': 'drain', 'host': 'a-3'}");
    vm_bench_check(bench, "hosts", "a-3", "{'waits_for': 'migration 1 from a-1 to a-2: silence'}");
    vm_bench_send(bench, (Event){EVENT_MIGRATION_PROGRESS, .migration = 1,
                                 .figures = MIGRATION_FIGURES_UNKNOWN});
    vm_bench_check(bench, "migrations", "1", "{'cause': null}");
    vm_bench_check(bench, "hosts", "a-3", "{'waits_for': 'a free slot for a move to a-2'}");
}

static void test_fence_settles_a_move(void)
{
    g_autoptr(VmBench) bench = source_died();
    vm_bench_list(bench, 2, "db");
    vm_bench_check(bench, "vms", "d", "{'host': 'a-1', 'also_on': 'a-3'}");
    vm_bench_ask(bench, FENCE_SOURCE);
    vm_bench_check(bench, "vms", "d", "{'host': 'a-3', 'also_on': null}");
    vm_bench_restart(bench);
    vm_bench_expect(bench, "abort 1, abort 1");
    vm_bench_check(bench, "migrations", "1", "{'state': 'running', 'fenced': 'a-1'}");
    vm_bench_end_move(bench, 1, false);
    vm_bench_check(bench, "vms", "w", "{'state': 'missing', 'migration': 0}");
    vm_bench_check(bench, "hosts", "a-1", "{'fenced': true, 'known': true}");
    vm_bench_list(bench, 0, "web");
    vm_bench_check(bench, "hosts", "a-1", "{'fenced': false}");
    vm_bench_check(bench, "vms", "w", "{'state': 'running', 'host': 'a-1'}");
}

static void test_both_hosts_fenced(void)
{
    g_autoptr(VmBench) bench = source_died();
    vm_bench_send(bench, (Event){EVENT_HOST_DOWN, .host = 1});
    vm_bench_ask(bench, FENCE_SOURCE);
    vm_bench_ask(bench, "{'kind': 'fence', 'host': 'a-2'}");
    vm_bench_check(bench, "migrations", "1", "{'state': 'failed'}");
    vm_bench_check(bench, "vms", "w", "{'state': 'missing'}");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/moves/slot-is-held-until-confirmed", test_slot_is_held_until_confirmed);
    g_test_add_func("/moves/lists-made-during-a-move", test_lists_made_during_a_move);
    g_test_add_func("/moves/restart-adopts-moves", test_restart_adopts_moves);
    g_test_add_func("/moves/hard-rules-bind-people", test_hard_rules_bind_people);
    g_test_add_func("/moves/failures-pause-everything", test_failures_pause_everything);
    g_test_add_func("/moves/drain", test_drain);
    g_test_add_func("/moves/hold-is-explained", test_hold_is_explained);
    g_test_add_func("/moves/fence-settles-a-move", test_fence_settles_a_move);
    g_test_add_func("/moves/both-hosts-fenced", test_both_hosts_fenced);
    return g_test_run();
}
