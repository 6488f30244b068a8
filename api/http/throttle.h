/* Counts each caller's requests in the present second. For one thread. */
#pragma once

#include "api/http/request.h"

typedef struct Throttle Throttle;

/* `per_token` is in requests a second. */
Throttle *throttle_new(int per_token);
void throttle_free(Throttle *throttle);

/* Replaces any reply by a refusal if the request is one too many for its token, or for its address
 * if it has no token that is known. */
void throttle_apply(Throttle *throttle, Request *request);
