/* Bounds the bytes that slow clients make the controller hold, so that one token can neither
 * exhaust the machine nor shut the others out. For the server's thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Quota Quota;

/* One request's part of a quota. Zero it. */
typedef struct {
    Quota *quota;
    int64_t token_id; /* 0 for all who have none */
    size_t bytes;
} Hold;

Quota *quota_new(size_t limit_bytes);
void quota_free(Quota *quota);

/* Once the limit is reached, it refuses a token that already holds a mebibyte. The others share
 * half as much again. */
bool quota_has_room(const Quota *quota, int64_t token_id);

void hold_add(Hold *hold, Quota *quota, int64_t token_id, size_t bytes);
void hold_release(Hold *hold);
