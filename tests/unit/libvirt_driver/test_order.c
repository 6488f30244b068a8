/* What a task is told: its command, its environment and its network. */
#include "datacenter/libvirt/domain.h"
#include "datacenter/libvirt/task_order.h"

static char *run(const TaskOrder *order, const char *files)
{
    g_auto(GStrv) argv = task_order_argv(order, 1, files);
    char *output = NULL;
    g_assert_true(
        g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, NULL, NULL, NULL));
    return output;
}

static void test_environment(void)
{
    TaskOrder order = {
        .job_id = 7,
        .tasks = 2,
        .cores = 3,
        .environment = (char *[]){"ODD=$(id) '\"\n=*", "SLURM_NTASKS=9", NULL},
        .spec.command = (char *[]){"printenv", "ODD", "SUNWARD_JOB_ID", "SUNWARD_RANK",
                                   "SLURM_NTASKS", "SUNWARD_CORES", "SUNWARD_PEERS", NULL},
    };
    g_autofree char *alone = run(&order, "");
    g_assert_cmpstr(alone, ==, "$(id) '\"\n=*\n7\n1\n9\n3\n");
    order.bridge = "jobs";
    order.network = job_network_make("installation", 7, 1);
    g_autofree char *bridged = run(&order, "");
    g_assert_true(g_str_has_suffix(bridged, "\n3\n10.0.224.1 10.0.224.2\n"));
}

static void test_programs(void)
{
    static const char *const cases[][2] = {
        {NULL, "|/bin/sh|-c|exec \"$0\" \"$@\"|./a=b|x"},
        {"echo", "|/bin/sh|F.script|x"},
        {"#!\necho", "|/bin/sh|F.script|x"},
        {"#!/bin/bash", "|/bin/bash|F.script|x"},
        {"#! /usr/bin/env\t -S a b \r\necho", "|/usr/bin/env|-S a b|F.script|x"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        TaskOrder order = {
            .script = (char *)cases[i][0],
            .environment = (char *[]){NULL},
            .spec.command = (char *[]){"./a=b", "x", NULL},
        };
        g_auto(GStrv) argv = task_order_argv(&order, 0, "F");
        g_autofree char *joined = g_strjoinv("|", argv);
        g_autofree char *expected = g_strconcat("=0", cases[i][1], NULL);
        g_assert_true(g_str_has_suffix(joined, expected));
    }
}

static guint64 card_number(const JobNetwork *network, int rank)
{
    Peer peer = job_network_peer(network, rank);
    g_autoptr(GString) digits = g_string_new(peer.card);
    g_string_replace(digits, ":", "", 0);
    return g_ascii_strtoull(digits->str, NULL, 16);
}

static void test_cards(void)
{
    const guint64 job_mask = 0xffffffffe000;
    g_autoptr(GHashTable) prefixes =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (int64_t job_id = 1; job_id < 130000000; job_id += job_id < 3000 ? 1 : job_id / 64) {
        for (int attempt = 1; attempt <= 16; attempt++) {
            JobNetwork network = job_network_make("installation", job_id, attempt);
            guint64 first = card_number(&network, 0);
            g_assert_cmphex(first >> 40 & 0xc3, ==, 0x02);
            g_assert_cmphex(card_number(&network, BRIDGED_TASK_LIMIT - 1) & job_mask, ==, first);
            g_assert_true(g_hash_table_add(prefixes, g_memdup2(&first, sizeof first)));
        }
    }
}

static void test_last_address(void)
{
    JobNetwork network = job_network_make("installation", 2047, 1);
    Peer last = job_network_peer(&network, BRIDGED_TASK_LIMIT - 1);
    g_assert_cmpstr(last.address, ==, "10.255.255.254");
}

static void test_interface(void)
{
    DomainIdentity identity = domain_identity("installation", 1, 1, 5);
    JobNetwork network = job_network_make("installation", 1, 1);
    BootFiles files = {0};
    g_autoptr(xmlDoc) domain =
        xml_take(domain_xml(&(DomainSpec){&identity, false, 1, 256, &files, "a", network, false}));
    xml_set_text(domain, "//interface/source/@bridge", "b<&'");
    g_autofree char *found = xml_join(domain, "//source/@bridge | //mac/@address | //@value");
    Peer own = job_network_peer(&network, 5);
    Peer first = job_network_peer(&network, 0);
    g_autofree char *expected = g_strconcat("b<&'", own.card, first.card, NULL);
    g_assert_cmpstr(found, ==, expected);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/order/environment", test_environment);
    g_test_add_func("/order/programs", test_programs);
    g_test_add_func("/network/cards", test_cards);
    g_test_add_func("/network/last-address", test_last_address);
    g_test_add_func("/network/interface", test_interface);
    return g_test_run();
}
