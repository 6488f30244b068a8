#include "datacenter/formats/specpower.h"

#include "tests/unit/formats/scratch.h"

static const char *write_results(void)
{
    g_autoptr(GString) text = g_string_new("System\t,Processor,# Cores,Processor MHz,Memory (GB),"
                                           "Test Method,Average watts @ active idle");
    for (int percent = 10; percent <= 100; percent += 10) {
        g_string_append_printf(text, ",Average watts@%d%% of target load", percent);
    }
    static const char *const rows[] = {
        "Box 1,Old,8,2400,32,Single Node", "Box 2,Old,8,2400,32,Single Node",
        "Box 2,New,64,2250,256,Single Node", "Rack,New,512,2250,2048,Multi Node"};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_string_append_printf(text, "\n%s,50.5,80,90,89,110,120,130,140,150,160,170", rows[i]);
    }
    return scratch_write("results.csv", text->str);
}

static void test_expands_a_model(void)
{
    json_auto_t *model = json_pack("{s:{s:s, s:s}, s:i}", "specpower", "file", "results.csv",
                                   "system", "box 2 #2", "memory_gib", 512);
    g_autoptr(GError) error = NULL;
    ServerModel server;
    g_assert_true(specpower_expand(model, "server_models.big", write_results(), &error));
    g_assert_true(server_from_json("big", model, &server, &error));
    g_assert_cmpint(server.cores, ==, 64);
    g_assert_cmpfloat(server.memory_gib, ==, 512);
    g_assert_cmpfloat(server_top_ghz(&server), ==, 2.25);
    g_assert_cmpfloat(server_idle_w(&server), ==, 50.5);
    g_assert_cmpfloat(server.power_w.values[3], ==, 90);
    server_clear(&server);
}

static void test_refusals(void)
{
    const char *path = write_results();
    GError *error = NULL;
    g_assert_null(specpower_read_model(path, "Box 2", &error));
    assert_refused(&error, "*2 results*\"Box 2 #2\" is line 4, with New");
    g_assert_null(specpower_read_model(path, "Box 3", &error));
    assert_refused(&error, "*0 results for \"Box 3\"");
    g_assert_null(specpower_read_model(path, "Rack", &error));
    assert_refused(&error, "*:5: *several servers*");
    g_assert_null(specpower_read_model(scratch_write("other.csv", "a,b\n1,2\n"), "Box", &error));
    assert_refused(&error, "*no column System*");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/specpower/expands-a-model", test_expands_a_model);
    g_test_add_func("/specpower/refusals", test_refusals);
    return scratch_run_tests();
}
