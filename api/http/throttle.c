#include "api/http/throttle.h"

#define PER_ADDRESS 1000

struct Throttle {
    int per_token;
    gint64 second;
    GHashTable *by_token;
    GHashTable *by_address; /* by its hash */
};

Throttle *throttle_new(int per_token)
{
    Throttle *throttle = g_new(Throttle, 1);
    *throttle = (Throttle){
        .per_token = per_token,
        .by_token = g_hash_table_new(NULL, NULL),
        .by_address = g_hash_table_new(NULL, NULL),
    };
    return throttle;
}

void throttle_free(Throttle *throttle)
{
    g_hash_table_unref(throttle->by_token);
    g_hash_table_unref(throttle->by_address);
    g_free(throttle);
}

static int count(GHashTable *counts, gsize key)
{
    int requests = GPOINTER_TO_INT(g_hash_table_lookup(counts, GSIZE_TO_POINTER(key))) + 1;
    g_hash_table_insert(counts, GSIZE_TO_POINTER(key), GINT_TO_POINTER(requests));
    return requests;
}

void throttle_apply(Throttle *throttle, Request *request)
{
    gint64 second = g_get_monotonic_time() / G_TIME_SPAN_SECOND;
    if (second != throttle->second) {
        throttle->second = second;
        g_hash_table_remove_all(throttle->by_token);
        g_hash_table_remove_all(throttle->by_address);
    }
    const Caller *caller = request->caller;
    int limit = caller ? throttle->per_token : MIN(PER_ADDRESS, throttle->per_token);
    int requests = caller ? count(throttle->by_token, caller->id)
                          : count(throttle->by_address, g_str_hash(request->address));
    if (requests > limit) {
        g_autofree char *detail = g_strdup_printf("the limit is %d requests a second for each %s",
                                                  limit, caller ? "token" : "address");
        reply_problem(request, MHD_HTTP_TOO_MANY_REQUESTS, NULL, detail);
    }
}
