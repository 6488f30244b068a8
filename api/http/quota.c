#include "api/http/quota.h"

#define ASSURED_BYTES ((size_t)1 << 20)

struct Quota {
    size_t limit_bytes;
    size_t held_bytes;
    GHashTable *by_token; /* the bytes of those that hold any */
};

Quota *quota_new(size_t limit_bytes)
{
    Quota *quota = g_new(Quota, 1);
    *quota = (Quota){limit_bytes, .by_token = g_hash_table_new(NULL, NULL)};
    return quota;
}

void quota_free(Quota *quota)
{
    g_hash_table_unref(quota->by_token);
    g_free(quota);
}

static size_t bytes_of(const Quota *quota, int64_t token_id)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(quota->by_token, GSIZE_TO_POINTER(token_id)));
}

static void set_bytes(Quota *quota, int64_t token_id, size_t bytes)
{
    if (bytes > 0) {
        g_hash_table_insert(quota->by_token, GSIZE_TO_POINTER(token_id), GSIZE_TO_POINTER(bytes));
    } else {
        g_hash_table_remove(quota->by_token, GSIZE_TO_POINTER(token_id));
    }
}

bool quota_has_room(const Quota *quota, int64_t token_id)
{
    size_t reserve_bytes = bytes_of(quota, token_id) < ASSURED_BYTES ? quota->limit_bytes / 2 : 0;
    return quota->held_bytes < quota->limit_bytes + reserve_bytes;
}

void hold_add(Hold *hold, Quota *quota, int64_t token_id, size_t bytes)
{
    *hold = (Hold){quota, token_id, hold->bytes + bytes};
    quota->held_bytes += bytes;
    set_bytes(quota, token_id, bytes_of(quota, token_id) + bytes);
}

void hold_release(Hold *hold)
{
    if (hold->quota) {
        hold->quota->held_bytes -= hold->bytes;
        set_bytes(hold->quota, hold->token_id, bytes_of(hold->quota, hold->token_id) - hold->bytes);
    }
    *hold = (Hold){0};
}
