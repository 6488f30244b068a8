#include "datacenter/formats/stamp_text.h"
#include "datacenter/formats/unit.h"

static void test_times(void)
{
    const char *texts[] = {
        "2030-03-14T00:00:00Z",
        "2030-03-14t00:00z",
        "2030-03-14",
        "2030-03-13 24:00",
        "2030-03-14 05:30+0530",
        "2030-03-13 18:00:00.000-06:00",
        "2030/3/14 0:00 UTC",
        "14.03.2030 01:00 GMT+1",
        "3/14/30 12:00 AM",
        "3/13/2030 11:00:00 pm -01",
        "14-Mar-2030 00:00",
        "March 14, 2030, 00:00",
        "1899676800",
        "1899676800000",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        StampText stamp;
        g_assert_true(stamp_text_parse(texts[i], DATE_ORDER_MONTH_FIRST, &stamp));
        g_assert_cmpstr(time_format(stamp.clock - stamp.offset_s).text, ==, texts[0]);
    }
}

static void test_what_is_no_time(void)
{
    const char *texts[] = {
        "",
        "2030-02-30",
        "2030-03-14 24:01",
        "2030-03-14 10:6",
        "2030-03-14 10",
        "30-03-14",
        "1969-12-31",
        "2030-03-14 13:00 PM",
        "2030-03-14 10:00 CET",
        "2030-03-14 10:00+25",
        "2030031400",
        "45424.5",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_assert_false(stamp_text_is_valid(texts[i]));
    }
}

static void test_units(void)
{
    const struct {
        SignalKind kind;
        const char *header;
        double factor; /* 0 if unknown */
        const char *currency;
    } cases[] = {
        {SIGNAL_CARBON, "Carbon Intensity gCO₂eq/kWh (LCA)", 1, NULL},
        {SIGNAL_CARBON, "kg CO2e per MWh", 1, NULL},
        {SIGNAL_CARBON, "intensity_kgco2_kwh", 1000, NULL},
        {SIGNAL_CARBON, "MOER [lbs/MWh]", 0.45359237, NULL},
        {SIGNAL_CARBON, "carbonIntensity", 1, NULL},
        {SIGNAL_CARBON, "Price (USD/MWh)", 0, NULL},
        {SIGNAL_CARBON, "tons/MWh", 0, NULL},
        {SIGNAL_CARBON, "carbon_kg", 0, NULL},
        {SIGNAL_PRICE, "Price (R$/MWh)", 1, "BRL"},
        {SIGNAL_PRICE, "Zone C (€/kWh)", 1000, "EUR"},
        {SIGNAL_PRICE, "Price (EUR ct/kWh)", 10, "EUR"},
        {SIGNAL_PRICE, "price_ct ct/kWh", 10, NULL},
        {SIGNAL_PRICE, "price_per_kwh_cents", 10, NULL},
        {SIGNAL_PRICE, "p/kWh", 10, "GBP"},
        {SIGNAL_PRICE, "SpotPriceDKK", 1, "DKK"},
        {SIGNAL_PRICE, "Price (kEUR/MWh)", 0, NULL},
        {SIGNAL_PRICE, "Price (USD/MMBtu)", 0, NULL},
        {SIGNAL_PRICE, "Price (cents)", 0, NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i].header);
        Unit unit;
        bool known = unit_parse(cases[i].header, cases[i].kind, &unit);
        g_assert_cmpfloat_with_epsilon(known ? unit.factor : 0, cases[i].factor, 1e-12);
        g_assert_cmpstr(known ? unit.currencies : NULL, ==, cases[i].currency);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/spellings/times", test_times);
    g_test_add_func("/spellings/what-is-no-time", test_what_is_no_time);
    g_test_add_func("/spellings/units", test_units);
    return g_test_run();
}
