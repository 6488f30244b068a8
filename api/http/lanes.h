/* The threads that run handlers, each with its own connection to the database. A request's
 * connection is suspended while it waits, so the server's thread never blocks. Within a lane the
 * handlers take turns, and a flood of requests for one starves no other. */
#pragma once

#include "api/http/request.h"

typedef struct Lanes Lanes;

Lanes *lanes_new(const char *database_url);

/* Suspends the connection, and resumes it once the request has its reply. False, and nothing is
 * done, after lanes_drain. */
bool lanes_enqueue(Lanes *lanes, Request *request);

/* Answers all that wait, and ends the threads. */
void lanes_drain(Lanes *lanes);
void lanes_free(Lanes *lanes);
