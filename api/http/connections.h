/* Keeps count of the clients, and cuts off those who are too slow. libmicrohttpd's own timeout
 * starts again with every byte, so a trickle would hold a connection for ever. */
#pragma once

#include <microhttpd.h>

#include "models/error.h"

#define IDLE_LIMIT_S 60

typedef struct Connections Connections;

Connections *connections_new(bool is_encrypted);
void connections_free(Connections *connections);

/* For MHD_OPTION_NOTIFY_CONNECTION. */
void connections_notify(void *context, struct MHD_Connection *connection, void **state,
                        enum MHD_ConnectionNotificationCode code);

/* For the server's thread. */
guint connections_count(const Connections *connections);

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
