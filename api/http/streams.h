/* GET /v1/events: server-sent events. One thread reads the database for all who follow. */
#pragma once

#include "api/http/request.h"

Streams *streams_new(const char *database_url, Auth *auth);

/* Ends every stream and refuses new ones, as libmicrohttpd cannot stop while one is suspended. */
void streams_close(Streams *streams);

/* After the server has stopped. */
void streams_free(Streams *streams);
