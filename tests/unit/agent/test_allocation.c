#include "datacenter/agent/allocation.h"

#define CORES 8

static cpu_set_t set_of(const char *list)
{
    cpu_set_t set = {0};
    cpu_set_add_list(&set, list);
    return set;
}

/* Eight cores of two threads, N and N + 8; `sharing` cores have one policy. */
static GArray *topology(int sharing)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(CpuGroup));
    for (int cpu = 0; cpu < 2 * CORES; cpu++) {
        int core = cpu % CORES;
        CpuGroup group = {.settable = true};
        CPU_SET(core, &group.first_threads);
        CPU_SET(core, &group.cpus);
        CPU_SET(core + CORES, &group.cpus);
        CPU_SET(core / sharing * sharing, &group.cpus);
        cpu_groups_add(groups, group);
    }
    return groups;
}

static void check(int sharing, CpuRequest request, const char *cpus, const char *seats)
{
    g_autoptr(GArray) groups = topology(sharing);
    g_assert_cmpuint(groups->len, ==, CORES / sharing);
    request.allowed = CPU_COUNT(&request.allowed) ? request.allowed : set_of("0-15");
    CpuGrant grant;
    g_autoptr(GError) error = NULL;
    g_assert_cmpint(allocate_cpus(groups, &request, &grant, &error), ==, cpus != NULL);
    if (cpus) {
        g_autofree char *granted = cpu_set_to_list(&grant.cpus);
        g_autofree char *seated = cpu_set_to_list(&grant.seats);
        g_assert_cmpstr(granted, ==, cpus);
        g_assert_cmpstr(seated, ==, seats);
    }
}

static void test_siblings_go_together(void)
{
    check(1, (CpuRequest){.vcpus = 2, .other_vcpus = 6}, "6-7,14-15", "6-7");
    check(1, (CpuRequest){.vcpus = 4, .other_vcpus = 12}, "6-7,14-15", "6-7,14-15");
    check(1, (CpuRequest){.vcpus = 3, .other_vcpus = 13}, NULL, NULL);
}

static void test_shared_policies(void)
{
    check(4, (CpuRequest){.vcpus = 1, .other_vcpus = 4}, "4-7,12-15", "4-7");
    check(4, (CpuRequest){.vcpus = 1, .other_vcpus = 5}, NULL, NULL);
    check(4, (CpuRequest){.vcpus = 1, .allowed = set_of("1-6,9-14")}, NULL, NULL);
}

static void test_reserved_and_previous(void)
{
    check(1, (CpuRequest){.vcpus = 1, .reserved = set_of("15")}, "6,14", "6");
    check(1, (CpuRequest){.vcpus = 1, .previous = set_of("2,10")}, "2,10", "2");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/allocation/siblings-go-together", test_siblings_go_together);
    g_test_add_func("/allocation/shared-policies", test_shared_policies);
    g_test_add_func("/allocation/reserved-and-previous", test_reserved_and_previous);
    return g_test_run();
}
