/* Takes in requests' bodies, within limits that bound the controller's memory. */
#pragma once

#include "api/http/request.h"

/* What all the requests under way hold. Zero it; for the server's thread. */
typedef struct {
    size_t held_bytes;
} Bodies;

/* From the headers: replies if the body is known to be unwelcome. */
void body_admit(Request *request);

/* Whether to read the body before replying. A refused one is read and dropped, as most clients send
 * all of it before they look for a reply, and would see only a reset. */
bool body_is_worth_reading(const Request *request);

/* False if a refused body goes on and on, so that its connection should be closed. */
bool body_receive(Bodies *bodies, Request *request, const char *bytes, size_t size);

/* Before the request is freed. */
void body_release(Bodies *bodies, Request *request);

/* Refuses JSON that would take far more memory parsed than as text. */
bool body_check_shape(const GString *body, GError **error);
