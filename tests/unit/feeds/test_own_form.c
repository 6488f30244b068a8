/* A service whose replies have a form of their own needs nothing outside its file and its row. */
#include <math.h>

#include "datacenter/feeds/fetch.h"
#include "datacenter/formats/reply_parts.h"

#define NOW 1893456000

static bool read_roof(const json_t *json, Reply *reply, GError **error)
{
    reply_describe(reply, "Roof", SIGNAL_GENERATION, "kW", NULL);
    reply->timing = SAMPLES_STARTS;
    return reply_add(reply, json_object_get(json, "at"), json_object_get(json, "kw"), false, error);
}

/* Takes its `zone` for the body of the reply. */
static void fetch_roof(Fetch *fetch)
{
    g_autoptr(GString) body = g_string_new(fetch->feed->zone);
    fetch_take_signal(fetch, &(WebReply){.status = 200, .body = body}, NULL);
}

static Fetch visit(const char *body)
{
    static const FeedService roof = {"roof", QUANTITY_GENERATION, .fetch = fetch_roof};
    Feed feed = {&roof, .quantity = QUANTITY_GENERATION, .zone = (char *)body, .exchange_rate = NAN,
                 .read_reply = read_roof};
    Fetch fetch = {&(Fleet){0}, &feed, .now = NOW};
    fetch_run(&fetch);
    fetch.fleet = NULL;
    fetch.feed = NULL;
    return fetch;
}

static void test_its_values_are_delivered(void)
{
    g_auto(Fetch) fetch = visit("{\"at\": \"2029-12-31T23:00Z\", \"kw\": 2.5}");
    g_assert_null(fetch.error);
    const Delivery *delivery = &g_array_index(fetch.deliveries, Delivery, 0);
    g_assert_cmpint(delivery->quantity, ==, QUANTITY_GENERATION);
    g_assert_cmpint(points_at(delivery->points, 0)->point.end, ==, NOW);
    g_assert_cmpfloat(points_at(delivery->points, 0)->point.value, ==, 2500);
}

static void test_its_reader_names_the_fault(void)
{
    g_auto(Fetch) fetch = visit("{\"at\": \"2029-12-31T23:00Z\", \"kw\": \"off\"}");
    g_assert_cmpstr(fetch.error, ==, "Roof: the reply has \"off\" where a number belongs");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/own-form/values", test_its_values_are_delivered);
    g_test_add_func("/own-form/fault", test_its_reader_names_the_fault);
    return g_test_run();
}
