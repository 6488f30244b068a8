/* One round of each balancer on a scattered fleet, small and large, and the rounds that follow. */
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

#include "models/random.h"
#include "tests/bench/targets.h"
#include "tests/unit/lbalancer/world.h"

#define VMS_PER_HOST 10
#define ROUND_LIMIT 12

static World scattered_world(int sites, int hosts_per_site)
{
    int hosts = sites * hosts_per_site;
    World world = world_new(sites, hosts_per_site, hosts * VMS_PER_HOST,
                            "{'cross_site_migration': true, 'cpu_overcommit': 8}", NULL);
    Random random = {1};
    for (int site = 0; site < sites; site++) {
        world.snapshot->sites[site].cost_per_j *= 0.5 + random_ratio(&random);
    }
    for (int host = 0; host < hosts; host++) {
        world.snapshot->hosts[host].rack = host % hosts_per_site / 20;
    }
    for (int vm = 0; vm < world.snapshot->vm_count; vm++) {
        double cpu_ghz = 1 + random_below(&random, 3);
        double used_ghz = cpu_ghz * 0.3 * random_ratio(&random);
        Vm *spec = world_add_vm(&world, vm, vm % hosts, cpu_ghz,
                                0.5 * (1 + random_below(&random, 4)), used_ghz);
        for (Time start = WORLD_NOW; start < WORLD_NOW + 4 * HOUR_S; start += 300) {
            usage_observe(&world.snapshot->vms[vm].usage, 2 * used_ghz * random_ratio(&random),
                          start, start + 300);
        }
        if (vm % 10 == 0) {
            g_autofree char *rules = g_strdup_printf("{'anti_affinity': ['g%d']}", vm / 30);
            world_set_rules(spec, rules);
        }
    }
    return world;
}

/* Returns the CPU time of the slowest round. */
static double run(int sites, int hosts_per_site, const char *balancer, int rounds)
{
    g_auto(World) world = scattered_world(sites, hosts_per_site);
    double slowest_s = 0;
    for (int round = 1; round <= rounds; round++) {
        clock_t start = clock();
        g_autoptr(BalancerPlan) plan = world_plan(&world, balancer);
        double taken_s = (double)(clock() - start) / CLOCKS_PER_SEC;
        slowest_s = MAX(slowest_s, taken_s);
        printf("%6d %-8s %5d %6d %8d %10.3f %10.2f %8.2f %7.3f\n", world.snapshot->vm_count,
               balancer, round, plan->move_count, plan->hosts_emptied, plan->gain,
               (double)plan->steps / 1e6, (double)plan->steps_to_best / 1e6, taken_s);
        world_apply(&world, plan);
        rounds = plan->move_count > 0 ? rounds : round;
    }
    return slowest_s;
}

int main(void)
{
    puts("   VMs balancer round  moves  emptied       gain    M steps  to best   CPU s");
    const int sizes[][2] = {{4, 25}, {20, 250}};
    double slowest_s = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        run(sizes[i][0], sizes[i][1], "ffd", 1);
        run(sizes[i][0], sizes[i][1], "gga", 1);
        slowest_s = run(sizes[i][0], sizes[i][1], "mlgga", ROUND_LIMIT);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    report_at_most("50,000 VMs", "the slowest round", slowest_s, "s", 5);
    report_at_most("50,000 VMs", "peak memory", (double)usage.ru_maxrss / 1024, "MiB", 1000);
    return 0;
}
