/* An option reads the same after it has been packed and stored. */
#include "models/explanation.h"

#include <math.h>

#define START 1893456000

static json_t *through_text(json_t *json)
{
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return json_loads(text, 0, NULL);
}

static void test_options_are_unpacked(void)
{
    ExplainedOption option = {"a", "m",  START, START + 60,
                              2.1, true, NAN,   {1, 2, 3, 4, -5, 6, 0.1}};
    json_auto_t *explanation = explanation_unpack(through_text(json_pack(
        "{so sn s[o]}", "chosen", explanation_pack_option(&option, NULL), "run_now", "alternatives",
        explanation_pack_option(&option, json_pack("{si}", "size_gb", 7)))));
    json_auto_t *expected =
        json_loads("{\"site\": \"a\", \"model\": \"m\", \"start\": \"2030-01-01T00:00:00Z\","
                   " \"end\": \"2030-01-01T00:01:00Z\", \"frequency_ghz\": 2.1, \"late\": true,"
                   " \"energy_kwh\": 1.0, \"carbon_kg\": 2.0, \"cost\": 3.0, \"revenue\": 4.0,"
                   " \"profit\": -5.0, \"virtual_carbon_tax\": 6.0, \"scarcity_cost\": 0.1,"
                   " \"profit_per_core_ghz_hour\": null}",
                   0, NULL);
    g_assert_true(json_equal(json_object_get(explanation, "chosen"), expected));
    g_assert_true(json_is_null(json_object_get(explanation, "run_now")));
    json_object_set_new(expected, "transfer", json_pack("{si}", "size_gb", 7));
    g_assert_true(
        json_equal(json_array_get(json_object_get(explanation, "alternatives"), 0), expected));
}

static void test_other_forms_stay(void)
{
    json_auto_t *forms = json_pack("[s {s{ss} s[{}]} {s[sss]}]", "It waits.", "chosen", "site", "a",
                                   "alternatives", "chosen", "a", "m", "AAAA");
    for (size_t i = 0; i < json_array_size(forms); i++) {
        json_auto_t *copy = explanation_unpack(json_deep_copy(json_array_get(forms, i)));
        g_assert_true(json_equal(copy, json_array_get(forms, i)));
    }
    g_assert_null(explanation_unpack(NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/explanation/unpack", test_options_are_unpacked);
    g_test_add_func("/explanation/other", test_other_forms_stay);
    return g_test_run();
}
