/* Keeps count of the clients, and cuts off those who are too slow. libmicrohttpd's own timeout
 * starts again with every byte, so a trickle would hold a connection for ever. */
#pragma once

#include <microhttpd.h>

#include "api/http/tls.h"

#define IDLE_LIMIT_S 60

typedef struct Connections Connections;

/* `tls` is NULL for plain HTTP. At the `limit`, a new connection takes the place of the oldest that
 * has shown no valid token. */
Connections *connections_new(Tls *tls, guint limit);
void connections_free(Connections *connections);

/* For MHD_OPTION_NOTIFY_CONNECTION. */
void connections_notify(void *context, struct MHD_Connection *connection, void **state,
                        enum MHD_ConnectionNotificationCode code);

/* For the server's thread, like the next. */
bool connections_are_too_many(const Connections *connections);

/* What one token may hold of a limit that all share. */
static inline guint token_share_of(guint limit)
{
    return limit - limit / 4;
}

/* It has shown a valid token, so it gives way to no other. False if that token has its share. */
bool connections_trust(Connections *connections, struct MHD_Connection *connection,
                       int64_t token_id);

/* It has been told so, and a request that it had already sent must not be carried out. */
bool connection_is_displaced(struct MHD_Connection *connection);

/* The client's address as text, which lasts as long as the connection. */
const char *connection_address(struct MHD_Connection *connection);

typedef enum {
    PHASE_IDLE,
    PHASE_SENDING,   /* the client has begun a request */
    PHASE_SERVED,    /* it waits for us, without limit */
    PHASE_RECEIVING, /* it reads our reply */
} Phase;

void connection_enter(struct MHD_Connection *connection, Phase phase);

/* Gives the client the time for so many more bytes at the least rate. */
void connection_allow_bytes(struct MHD_Connection *connection, size_t bytes);
