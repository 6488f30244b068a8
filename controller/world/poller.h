/* Fetches a fleet's feeds when they are due, and stores what they bring. Each service has a thread,
 * so one that hangs holds up neither the others nor the core. Only the leader has a poller. */
#pragma once

#include "datacenter/feeds/feed.h"
#include "sql/feeds.h"

typedef struct Poller Poller;

/* A feed whose last visit failed is due at once, as its key may have been put right. It makes
 * its own connections like `database`. */
Poller *poller_new(const Fleet *fleet, const Database *database);
void poller_free(Poller *poller);

FeedName feed_name(const Fleet *fleet, const Feed *feed);
