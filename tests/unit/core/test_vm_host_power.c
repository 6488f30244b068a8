#include "tests/unit/core/vm_bench.h"

#define IDLE_S 600

static void fall_asleep(VmBench *bench, int host)
{
    vm_bench_send(bench, (Event){EVENT_HOST_DOWN, .host = host});
    vm_bench_send(bench, (Event){EVENT_HOST_ASLEEP, .host = host});
}

/* web runs on a-1, and the other two hosts have just been confirmed off. */
static VmBench *two_asleep(void)
{
    VmBench *bench = vm_bench_new("{'policy': {'host_sleep': true}}");
    vm_bench_list(bench, 0, "web");
    vm_bench_wait(bench, IDLE_S - 2);
    vm_bench_expect(bench, "");
    vm_bench_wait(bench, 1);
    vm_bench_expect(bench, "sleep a-2, sleep a-3");
    fall_asleep(bench, 1);
    fall_asleep(bench, 2);
    return bench;
}

static void test_charged_asleep_only_when_confirmed(void)
{
    g_autoptr(VmBench) bench = vm_bench_new("{'policy': {'host_sleep': true}}");
    vm_bench_wait(bench, 1000);
    fall_asleep(bench, 1);
    vm_bench_send(bench, (Event){EVENT_POWER_FAILED, .host = 2, .message = "no answer"});
    vm_bench_wait(bench, 1000);
    g_assert_cmpint(vm_bench_total(bench, 0, OWNER_KIND_IDLE).it_energy_j, ==, 200000);
    g_assert_cmpint(vm_bench_total(bench, 1, OWNER_KIND_IDLE).it_energy_j, ==, 110000);
    g_assert_cmpint(vm_bench_total(bench, 2, OWNER_KIND_IDLE).it_energy_j, ==, 200000);
    vm_bench_check(bench, "hosts", "a-3", "{'power': 'on', 'power_error': 'no answer'}");
    vm_bench_expect(bench, "sleep a-1, sleep a-2, sleep a-3");
}

static void test_move_wakes_its_host(void)
{
    g_autoptr(VmBench) bench = two_asleep();
    vm_bench_restart(bench);
    vm_bench_list(bench, 0, "web");
    vm_bench_manage(bench, "web");
    vm_bench_ask(bench, "{'kind': 'migrate', 'vm': 'web', 'to': 'a-3'}");
    vm_bench_send(bench, (Event){EVENT_HOST_AWAKE, .host = 2});
    vm_bench_expect(bench, "wake a-3");
    vm_bench_list(bench, 2, "");
    vm_bench_send(bench, (Event){EVENT_HOST_ASLEEP, .host = 2});
    vm_bench_expect(bench, "migrate 1");
    vm_bench_check(bench, "hosts", "a-3", "{'power': 'on'}");
}

static void test_woken_ahead_of_a_job(void)
{
    g_autoptr(VmBench) bench = two_asleep();
    vm_bench_submit(bench, 4, bench->now + 1000);
    vm_bench_wait(bench, 939);
    vm_bench_expect(bench, "");
    vm_bench_wait(bench, 1);
    vm_bench_expect(bench, "wake a-2");
    vm_bench_list(bench, 1, "");
    vm_bench_wait(bench, 59);
    vm_bench_expect(bench, "start a-2");
}

static void test_failed_wake_replans(void)
{
    g_autoptr(VmBench) bench = two_asleep();
    vm_bench_submit(bench, 4, bench->now);
    vm_bench_restart(bench);
    vm_bench_expect(bench, "wake a-2, wake a-2");
    vm_bench_send(bench, (Event){EVENT_POWER_FAILED, .host = 1});
    vm_bench_check(bench, "hosts", "a-2", "{'power': 'wake_failed'}");
    vm_bench_list(bench, 2, "");
    vm_bench_expect(bench, "wake a-3, start a-3");
    vm_bench_ask(bench, "{'kind': 'undrain', 'host': 'a-2'}");
    vm_bench_expect(bench, "wake a-2");
}

static void test_cancel_before_the_wake(void)
{
    g_autoptr(VmBench) bench = two_asleep();
    vm_bench_submit(bench, 4, bench->now);
    vm_bench_send(bench, (Event){EVENT_JOB_CANCELLED, .job_id = 1});
    g_assert_cmpint(((Job *)bench->jobs->pdata[0])->state, ==, JOB_CANCELLED);
    vm_bench_list(bench, 1, "");
    vm_bench_wait(bench, IDLE_S);
    vm_bench_expect(bench, "wake a-2, sleep a-2");
}

static void test_spare_floor(void)
{
    g_autoptr(VmBench) bench =
        vm_bench_new("{'policy': {'host_sleep': true, 'awake_spare_hosts': 1}}");
    vm_bench_wait(bench, IDLE_S);
    vm_bench_expect(bench, "sleep a-1, sleep a-2");
    fall_asleep(bench, 0);
    fall_asleep(bench, 1);
    vm_bench_list(bench, 2, "web");
    vm_bench_expect(bench, "wake a-1");
}

static void test_pause_and_drain_keep_hosts_on(void)
{
    g_autoptr(VmBench) bench = vm_bench_new("{'policy': {'host_sleep': true}}");
    vm_bench_ask(bench, "{'kind': 'pause'}");
    vm_bench_ask(bench, "{'kind': 'drain', 'host': 'a-1'}");
    vm_bench_list(bench, 1, "other:incoming");
    vm_bench_wait(bench, HOUR_S);
    vm_bench_expect(bench, "");
    vm_bench_ask(bench, "{'kind': 'resume'}");
    vm_bench_wait(bench, IDLE_S);
    vm_bench_expect(bench, "sleep a-3");
}

static void test_off_after_a_failed_sleep(void)
{
    g_autoptr(VmBench) bench = vm_bench_new("{'policy': {'host_sleep': true}}");
    vm_bench_wait(bench, IDLE_S);
    vm_bench_expect(bench, "sleep a-1, sleep a-2, sleep a-3");
    for (int host = 0; host < VM_BENCH_HOSTS; host++) {
        vm_bench_send(bench, (Event){EVENT_POWER_FAILED, .host = host, .message = "status 255"});
    }
    vm_bench_list(bench, 2, "web");
    vm_bench_send(bench, (Event){EVENT_HOST_DOWN, .host = 0});
    vm_bench_restart(bench);
    vm_bench_send(bench, (Event){EVENT_HOST_DOWN, .host = 1});
    vm_bench_send(bench, (Event){EVENT_HOST_DOWN, .host = 2});
    vm_bench_check(bench, "hosts", "a-1", "{'power': 'asleep'}");
    vm_bench_check(bench, "hosts", "a-2", "{'power': 'asleep'}");
    vm_bench_check(bench, "hosts", "a-3", "{'power': 'on', 'known': false}");
    vm_bench_expect(bench, "");
    vm_bench_submit(bench, 4, bench->now);
    vm_bench_expect(bench, "wake a-1");
}

/* Were it stored as asleep, a failed wake would place the job again beside its running attempt. */
static void test_a_silent_host_with_a_job_is_not_asleep(void)
{
    g_autoptr(VmBench) bench = vm_bench_new("{'policy': {'host_sleep': true}}");
    vm_bench_wait(bench, IDLE_S);
    vm_bench_send(bench, (Event){EVENT_POWER_FAILED, .host = 0, .message = "status 255"});
    vm_bench_submit(bench, 4, bench->now);
    vm_bench_send(bench, (Event){EVENT_HOST_DOWN, .host = 0});
    vm_bench_expect(bench, "sleep a-1, sleep a-2, sleep a-3, start a-1, wake a-1");
    vm_bench_send(bench, (Event){EVENT_POWER_FAILED, .host = 0});
    vm_bench_check(bench, "hosts", "a-1", "{'power': 'on', 'known': false}");
    vm_bench_wait(bench, HOUR_S);
    vm_bench_expect(bench, "wake a-1");
    vm_bench_list(bench, 0, "");
    vm_bench_wait(bench, HOUR_S);
    vm_bench_send(bench, (Event){EVENT_HOST_DOWN, .host = 0});
    vm_bench_expect(bench, "");
}

static void test_known_only_once_listed(void)
{
    g_autoptr(VmBench) bench = two_asleep();
    vm_bench_check(bench, "hosts", "a-1", "{'known': true}");
    vm_bench_restart(bench);
    vm_bench_send(bench, (Event){EVENT_HOST_UP, .host = 0});
    vm_bench_check(bench, "hosts", "a-1", "{'known': false}");
    vm_bench_check(bench, "hosts", "a-2", "{'known': true}");
    vm_bench_send(bench, (Event){EVENT_HOST_UP, .host = 1});
    vm_bench_check(bench, "hosts", "a-2", "{'known': false}");
    vm_bench_list(bench, 1, "");
    vm_bench_check(bench, "hosts", "a-2", "{'known': true}");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/power/charged-asleep-only-when-confirmed",
                    test_charged_asleep_only_when_confirmed);
    g_test_add_func("/power/move-wakes-its-host", test_move_wakes_its_host);
    g_test_add_func("/power/woken-ahead-of-a-job", test_woken_ahead_of_a_job);
    g_test_add_func("/power/failed-wake-replans", test_failed_wake_replans);
    g_test_add_func("/power/cancel-before-the-wake", test_cancel_before_the_wake);
    g_test_add_func("/power/spare-floor", test_spare_floor);
    g_test_add_func("/power/pause-and-drain-keep-hosts-on", test_pause_and_drain_keep_hosts_on);
    g_test_add_func("/power/off-after-a-failed-sleep", test_off_after_a_failed_sleep);
    g_test_add_func("/power/silent-with-a-job", test_a_silent_host_with_a_job_is_not_asleep);
    g_test_add_func("/power/known-only-once-listed", test_known_only_once_listed);
    return g_test_run();
}
