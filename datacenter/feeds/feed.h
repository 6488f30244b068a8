/* A site's `feed` setting: the service that one of its signals comes from. */
#pragma once

#include "datacenter/formats/reply.h"
#include "models/quantity.h"

typedef struct Feed Feed;
typedef struct Fetch Fetch;

typedef enum {
    KEY_NONE,
    KEY_OPTIONAL,
    KEY_TOKEN,
    KEY_LOGIN, /* USER:PASSWORD */
} KeyForm;

/* One kind of signal from one service. */
typedef struct {
    const char *name;
    Quantity quantity; /* QUANTITY_TEMPERATURE stands for the weather */
    const char *url;
    KeyForm key;
    int interval_s; /* by default */
    int pause_s;    /* between two of its feeds */
    int ban_s;      /* after a 429 that names no time */
    /* Checks the place, and states in the feed's last members what the service will deliver. */
    bool (*declare)(Feed *feed, const char *path, GError **error);
    void (*fetch)(Fetch *fetch); /* NULL if the values come by PUT */
} FeedService;

struct Feed {
    const FeedService *service;
    int site;
    Quantity quantity;
    char *service_name;
    char *zone;
    double latitude; /* these two are NAN if not given */
    double longitude;
    char *url; /* with no slash at its end */
    char *key_file;
    char *key_env;
    char *ca_file;
    int interval_s;
    double exchange_rate; /* NAN if not given */
    char *digest;         /* of the settings */

    Provenance kind;        /* of carbon: at first as configured */
    const char *price_unit; /* at first EUR/MWh */
    ReplyReader read_reply; /* at first NULL, for the forms that reply_parse knows */
    /* At first reply_parse_weather. */
    bool (*read_weather)(const char *text, const char *name, Weather *weather, GError **error);
};

/* Checks the feeds of a fleet that is being loaded, and gives its sites their kind of carbon. */
bool feeds_declare(Fleet *fleet, GError **error);

/* Feed, by site. The fleet has passed feeds_declare. */
GArray *feeds_of(const Fleet *fleet);

/* The key of the site's setting: carbon, price, generation or weather. */
const char *feed_signal_name(const Feed *feed);
