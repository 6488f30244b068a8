#include "tests/unit/core/vm_bench.h"

/* Emptying a host pays, and none is powered down within a test. */
#define POLICY(mode)                                                                               \
    "'policy': {'host_sleep': true, 'sleep_after_idle_s': 864000, 'balancer_mode': '" mode "'}"

/* A round is out, which will want web beside the unmanaged db. */
static VmBench *round_is_out(const char *settings)
{
    VmBench *bench = vm_bench_new(settings);
    vm_bench_list(bench, 0, "web");
    vm_bench_list(bench, 1, "db");
    vm_bench_manage(bench, "web");
    return bench;
}

static void answer_next_round(VmBench *bench)
{
    vm_bench_wait(bench, bench->fleet->limits.round_interval_s);
    vm_bench_answer_round(bench);
}

static void test_observe_only_recommends(void)
{
    g_autoptr(VmBench) bench = round_is_out("{" POLICY("observe") "}");
    vm_bench_answer_round(bench);
    answer_next_round(bench);
    vm_bench_check(bench, "plans", "1", "{'state': 'recommended', 'hosts_emptied': 1}");
    g_assert_cmpfloat(
        json_number_value(json_object_get(vm_bench_record(bench, "plans", "1"), "gain")), >, 0);
    vm_bench_refuse(bench, "{'kind': 'approve', 'id': 1}", "plan 1 is recommended*");
    vm_bench_expect(bench, "");
    vm_bench_ask(bench, "{'kind': 'set_mode', 'mode': 'auto'}");
    vm_bench_answer_round(bench);
    vm_bench_expect(bench, "migrate 1");
}

static void test_approval(void)
{
    g_autoptr(VmBench) bench = round_is_out("{" POLICY("approve") "}");
    vm_bench_answer_round(bench);
    vm_bench_wait(bench, bench->fleet->policy.plan_expiry_s - 1);
    vm_bench_check(bench, "plans", "1", "{'state': 'pending'}");
    vm_bench_wait(bench, 1);
    vm_bench_check(bench, "plans", "1", "{'state': 'expired'}");
    vm_bench_refuse(bench, "{'kind': 'approve', 'id': 1}", "no plan 1 is open");
    answer_next_round(bench);
    vm_bench_restart(bench);
    vm_bench_list(bench, 0, "web");
    vm_bench_list(bench, 1, "db");
    vm_bench_expect(bench, "");
    vm_bench_ask(bench, "{'kind': 'approve', 'id': 2, 'by': 'admin'}");
    vm_bench_expect(bench, "migrate 1");
    vm_bench_check(bench, "plans", "2", "{'state': 'done', 'decided_by': 'admin'}");
    vm_bench_check(bench, "migrations", "1", "{'plan': 2, 'to': 'a-2'}");
}

static void check_skipped(const VmBench *bench, const char *why)
{
    const json_t *moves = json_object_get(vm_bench_record(bench, "plans", "1"), "moves");
    g_assert_cmpstr(json_string_value(json_object_get(json_array_get(moves, 0), "skipped")), ==,
                    why);
    g_assert_cmpstr(bench->commands->str, ==, "");
}

static void test_room_taken_meanwhile(void)
{
    g_autoptr(VmBench) bench = round_is_out("{" POLICY("auto") "}");
    vm_bench_list(bench, 1, "db new:big");
    vm_bench_answer_round(bench);
    check_skipped(bench, "the host has too little free memory");
}

static void test_vm_gone_meanwhile(void)
{
    g_autoptr(VmBench) bench = round_is_out("{" POLICY("auto") "}");
    vm_bench_list(bench, 0, "");
    vm_bench_answer_round(bench);
    check_skipped(bench, "the VM is not running");
}

static void test_paused_meanwhile(void)
{
    g_autoptr(VmBench) bench = round_is_out("{" POLICY("auto") "}");
    vm_bench_ask(bench, "{'kind': 'pause'}");
    vm_bench_answer_round(bench);
    vm_bench_wait(bench, HOUR_S);
    vm_bench_expect(bench, "");
    g_assert_null(bench->round);
}

/* After the first move and a restart, db turns up elsewhere, so that a second move would pay. */
static void check_second_move_waits(const char *settings, Time wait_s)
{
    g_autoptr(VmBench) bench = round_is_out(settings);
    vm_bench_answer_round(bench);
    vm_bench_end_move(bench, 1, true);
    vm_bench_restart(bench);
    vm_bench_list(bench, 1, "web");
    vm_bench_list(bench, 2, "db");
    answer_next_round(bench);
    vm_bench_expect(bench, "migrate 1");
    vm_bench_wait(bench, wait_s);
    vm_bench_answer_round(bench);
    answer_next_round(bench);
    vm_bench_expect(bench, "migrate 2");
}

static void test_cooldown_survives(void)
{
    check_second_move_waits("{" POLICY("auto") ", 'balancing': {'cooldown_s': 3600}}", HOUR_S);
}

static void test_daily_limit_survives(void)
{
    check_second_move_waits(
        "{" POLICY("auto") ", 'balancing': {'cooldown_s': 0, 'max_moves_per_day': 1}}", DAY_S);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/plans/observe-only-recommends", test_observe_only_recommends);
    g_test_add_func("/plans/approval", test_approval);
    g_test_add_func("/plans/room-taken-meanwhile", test_room_taken_meanwhile);
    g_test_add_func("/plans/vm-gone-meanwhile", test_vm_gone_meanwhile);
    g_test_add_func("/plans/paused-meanwhile", test_paused_meanwhile);
    g_test_add_func("/plans/cooldown-survives", test_cooldown_survives);
    g_test_add_func("/plans/daily-limit-survives", test_daily_limit_survives);
    return g_test_run();
}
