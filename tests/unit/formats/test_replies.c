#include "datacenter/formats/reply.h"

#include <string.h>

#include "datacenter/formats/signal.h"
#include "tests/unit/formats/scratch.h"

#define MIDNIGHT 1893456000 /* of 2030-01-01 */
#define WATTTIME_META "'meta': {'signal_type': 'co2_moer', 'units': 'lbs_co2_per_mwh'"
#define POINT(position, price)                                                                     \
    "<Point><position>" #position "</position><price.amount>" #price "</price.amount></Point>"
#define PERIOD(start, end, resolution, points)                                                     \
    "<Period><timeInterval><start>" start "</start><end>" end "</end></timeInterval>"              \
    "<resolution>" resolution "</resolution>" points "</Period>"
#define SERIES(sequence, curve, periods)                                                           \
    "<TimeSeries><classificationSequence_AttributeInstanceComponent.position>" #sequence           \
    "</classificationSequence_AttributeInstanceComponent.position><curveType>" curve               \
    "</curveType><currency_Unit.name>EUR</currency_Unit.name>" periods "</TimeSeries>"
#define PRICES(series)                                                                             \
    "<Publication_MarketDocument xmlns='urn:example'><createdDateTime>2029-12-31T12:00:00Z"        \
    "</createdDateTime>" series "</Publication_MarketDocument>"

/* An apostrophe stands for a quote, and @ for the date 2030-01-01. */
static const char *write_reply(const char *text)
{
    g_autoptr(GString) reply = g_string_new(text);
    g_string_replace(reply, "@", "2030-01-01T", 0);
    return scratch_write("reply", g_strdelimit(reply->str, "'", '"'));
}

static Series *load(SignalKind kind, const char *text, Provenance *provenance, GError **error)
{
    json_auto_t *json = json_pack("{ss}", "file", write_reply(text));
    g_auto(SignalSettings) settings;
    g_assert_true(signal_settings_from_json(json, kind, "", &settings, NULL));
    return signal_load(&settings, "EUR", provenance, error);
}

static Provenance check(SignalKind kind, const char *text, const char *expected)
{
    Provenance provenance;
    GError *error = NULL;
    g_autoptr(Series) series = load(kind, text, &provenance, &error);
    g_test_assert_expected_messages();
    g_assert_no_error(error);
    g_autofree char *description = describe_series(series);
    g_assert_cmpstr(description, ==, expected);
    return provenance;
}

static void check_refused(SignalKind kind, const char *text, const char *pattern)
{
    GError *error = NULL;
    g_assert_null(load(kind, text, &(Provenance){0}, &error));
    assert_refused(&error, pattern);
}

static void test_electricity_maps(void)
{
    g_test_expect_message(NULL, G_LOG_LEVEL_WARNING, "*a gap from 2030-01-01T01:00*");
    const char *history =
        "{'zone': 'DE', 'history': ["
        "{'datetime': '@00:00:00.000Z', 'carbonIntensity': 300,"
        " 'emissionFactorType': 'direct', 'updatedAt': '@03:00:00.000Z'},"
        "{'datetime': '@01:00:00.000Z', 'carbonIntensity': null},"
        "{'datetime': '@02:00:00.000Z', 'carbonIntensity': 0, 'isEstimated': true}]}";
    Provenance provenance = check(SIGNAL_CARBON, history, "00:00=300 01:00~300 02:00~0 03:00");
    g_assert_cmpstr(provenance.service, ==, "Electricity Maps");
    g_assert_true(provenance.accounting == ACCOUNTING_AVERAGE && provenance.basis == BASIS_DIRECT);
    g_assert_cmpint(provenance.issued_at, ==, MIDNIGHT + 3 * HOUR_S);
    check(SIGNAL_CARBON, "{'datetime': '@05:00:00Z', 'carbonIntensity': 7}", "05:00=7 06:00");
    check(SIGNAL_CARBON, "{'forecast': [{'datetime': '@05:00:00Z', 'carbonIntensity': 7}]}",
          "05:00~7 06:00");

    g_auto(Reply) reply;
    g_assert_true(reply_parse("{\"zone\": \"FR\", \"datetime\": \"2030-01-01T00:00:00Z\", "
                              "\"carbonIntensity\": 7}",
                              NULL, &reply, NULL));
    g_assert_cmpstr(reply.zone, ==, "FR");
}

static void test_watttime(void)
{
    Provenance provenance =
        check(SIGNAL_CARBON,
              "{'data': [{'point_time': '@00:00:00+00:00', 'value': 1000}]," WATTTIME_META
              ", 'generated_at': '@00:00:00+00:00'}}",
              "00:00~453.592 00:05");
    g_assert_cmpint(provenance.accounting, ==, ACCOUNTING_MARGINAL);
    g_assert_cmpint(provenance.issued_at, ==, MIDNIGHT);
    check(SIGNAL_CARBON,
          "{'data': [{'forecast': [{'point_time': '@00:00Z', 'value': 1000},"
          "{'point_time': '@00:05Z', 'value': 1000}]},"
          "{'forecast': [{'point_time': '@00:05Z', 'value': 0}]}], " WATTTIME_META "}}",
          "00:00~453.592 00:05~0 00:10");
}

static void test_an_outage_of_zeros_is_refused_and_real_zeros_are_not(void)
{
    check_refused(SIGNAL_CARBON,
                  "{'data': [{'point_time': '@00:00Z', 'value': 0},"
                  "{'point_time': '@10:00Z', 'value': 0}], " WATTTIME_META "}}",
                  "*WattTime: every value*is 0, as in an outage*");
    check(SIGNAL_CARBON, "{'data': [{'point_time': '@00:00Z', 'value': 0}], " WATTTIME_META "}}",
          "00:00=0 00:05");
    check(SIGNAL_PRICE, "{'unix_seconds': [1893456000, 1893492000], 'price': [0, 0]}",
          "00:00=0 10:00=0 20:00");
}

static void test_neso(void)
{
    Provenance provenance = check(
        SIGNAL_CARBON,
        "{'data': [{'from': '@00:00Z', 'to': '@00:30Z', 'intensity': {'forecast': 1, 'actual': 2}},"
        "{'from': '@00:30Z', 'to': '@01:00Z', 'intensity': {'forecast': 3, 'actual': null}}]}",
        "00:00=2 00:30~3 01:00");
    g_assert_cmpint(provenance.basis, ==, BASIS_DIRECT);
    check(SIGNAL_CARBON,
          "{'data': [{'regionid': 3, 'data': ["
          "{'from': '@00:00Z', 'to': '@00:30Z', 'intensity': {'forecast': 0}}]}]}",
          "00:00~0 00:30");
}

static void test_energy_charts(void)
{
    check(SIGNAL_PRICE,
          "{'unix_seconds': [1893456000, 1893459600, 1893460500], 'price': [-5, -0.5, -80],"
          " 'unit': 'No Unit', 'deprecated': false}",
          "00:00=-5 01:00=-0.5 01:15=-80 01:30");
    check(SIGNAL_CARBON,
          "{'unix_seconds': [1893456000, 1893456900], 'co2eq': [400, null],"
          " 'co2eq_forecast': [390, 380]}",
          "00:00=400 00:15~380 00:30");
}

static void test_entsoe_repeats_omitted_points_to_the_end_of_the_period(void)
{
    Provenance provenance = check(
        SIGNAL_PRICE,
        PRICES(SERIES(1, "A03", PERIOD("@00:00Z", "@04:00Z", "PT60M", POINT(1, 5) POINT(3, -7)))),
        "00:00=5 01:00=5 02:00=-7 03:00=-7 04:00");
    g_assert_cmpint(provenance.issued_at, ==, MIDNIGHT - 12 * HOUR_S);
    g_test_expect_message(NULL, G_LOG_LEVEL_WARNING, "*a gap from 2030-01-01T01:00*");
    check(SIGNAL_PRICE,
          PRICES(SERIES(1, "A01", PERIOD("@00:00Z", "@03:00Z", "PT1H", POINT(1, 5) POINT(3, 0)))),
          "00:00=5 01:00~5 02:00=0 03:00");
}

static void test_entsoe_takes_the_main_auction_at_any_resolution(void)
{
    check(SIGNAL_PRICE,
          PRICES(SERIES(2, "A03", PERIOD("@00:00Z", "@02:00Z", "PT15M", POINT(1, 99)))
                     SERIES(1, "A03",
                            PERIOD("@00:00Z", "@01:00Z", "PT60M", POINT(1, 1))
                                PERIOD("@01:00Z", "@01:30Z", "PT15M", POINT(1, 2) POINT(2, 3)))),
          "00:00=1 01:00=2 01:15=3 01:30");
}

static void test_entsoe_days_of_92_and_100_quarter_hours(void)
{
    const char *const days[] = {
        PRICES(SERIES(
            1, "A03",
            PERIOD("2030-03-30T23:00Z", "2030-03-31T22:00Z", "PT15M", POINT(1, 1) POINT(92, 2)))),
        PRICES(SERIES(
            1, "A03",
            PERIOD("2030-10-26T22:00Z", "2030-10-27T23:00Z", "PT15M", POINT(1, 1) POINT(100, 2)))),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(days); i++) {
        g_autoptr(Series) series = load(SIGNAL_PRICE, days[i], &(Provenance){0}, NULL);
        size_t count;
        const SeriesPoint *points = series_points(series, &count);
        g_assert_cmpuint(count, ==, i ? 100 : 92);
        g_assert_true(points[count - 2].value == 1 && points[count - 1].value == 2);
    }
}

static void test_errors_are_named(void)
{
    static const char *const cases[][2] = {
        {"{}", "*reply: the reply is empty"},
        {"{'data': []}", "*holds no values"},
        {"{'data': [", "*line 1 is not valid JSON*"},
        {"{'error': {'code': '400 Bad Request', 'message': 'Bad postcode'}}", "*Bad postcode*"},
        {"{'error': 'Forbidden', 'message': 'Invalid scope'}", "*an error*Invalid scope*"},
        {"{'detail': [{'msg': 'no such zone'}]}", "*an error*no such zone*"},
        {"{'meta': {'signal_type': 'co2_moer', 'units': 'percentile'}}", "*not an intensity*"},
        {"{'datetime': '@00:00Z', 'carbonIntensity': 1}",
         "*carbon reply of Electricity Maps, not*"},
        {"{'unix_seconds': [1], 'price': []}", "*Energy-Charts: *a value for each*"},
        {"{'unix_seconds': [1], 'price': ['1']}", "*\"1\" where a number belongs"},
        {"{'other': 1}", "*no carbon or price reply*"},
        {"<html><body>502</body></html>", "*<html>, not a price document*"},
        {"<Publication_MarketDocument>", "*not valid XML*"},
        {"<Acknowledgement_MarketDocument><Reason><code>999</code><text>No matching data</text>"
         "</Reason></Acknowledgement_MarketDocument>",
         "*ENTSO-E: *an error*No matching data"},
        {PRICES(SERIES(2, "A03", "")), "*sequence 1"},
        {PRICES(SERIES(1, "A03", PERIOD("@00:00Z", "@01:00Z", "PT60M", POINT(2, 1)))),
         "*a position from 1 to 1*"},
        {PRICES(SERIES(1, "A03", PERIOD("@00:00Z", "9000-01-01T00:00Z", "PT15M", POINT(1, 1)))),
         "*at most 2000000 intervals"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        check_refused(SIGNAL_PRICE, cases[i][0], cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/replies/electricity-maps", test_electricity_maps);
    g_test_add_func("/replies/watttime", test_watttime);
    g_test_add_func("/replies/zeros", test_an_outage_of_zeros_is_refused_and_real_zeros_are_not);
    g_test_add_func("/replies/neso", test_neso);
    g_test_add_func("/replies/energy-charts", test_energy_charts);
    g_test_add_func("/replies/entsoe/omitted-points",
                    test_entsoe_repeats_omitted_points_to_the_end_of_the_period);
    g_test_add_func("/replies/entsoe/auction",
                    test_entsoe_takes_the_main_auction_at_any_resolution);
    g_test_add_func("/replies/entsoe/clock-changes", test_entsoe_days_of_92_and_100_quarter_hours);
    g_test_add_func("/replies/errors", test_errors_are_named);
    return scratch_run_tests();
}
