/* Takes in requests' bodies, and lets replies' wait, within limits on memory and disk. */
#pragma once

#include "api/http/request.h"

/* What all the requests under way hold. For the server's thread. */
typedef struct {
    Quota *received;
    Quota *replies;
    Quota *spooled_replies;
} Bodies;

Bodies bodies_new(void);
void bodies_clear(Bodies *bodies);

/* From the headers: replies if the body is known to be unwelcome. */
void body_admit(Request *request);

/* Whether to read the body before replying. A refused one is read and dropped, as most clients send
 * all of it before they look for a reply, and would see only a reset. */
bool body_is_worth_reading(const Request *request);

/* False if a refused body goes on and on, so that its connection should be closed. */
bool body_receive(Bodies *bodies, Request *request, const char *bytes, size_t size);

/* Before the reply is sent: drops the request's body, and counts the reply in its place. If there
 * is no room for the reply to a request that only reads, a refusal replaces it. */
void body_hold_reply(Bodies *bodies, Request *request);

/* Refuses JSON that would take far more memory parsed than as text. */
bool body_check_shape(const GString *body, GError **error);
