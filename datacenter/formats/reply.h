/* The replies of data services, from bytes to values. A reply's shape tells whose it is. Nothing
 * here reads a file or a socket, and an error form fails with the service's own words. */
#pragma once

#include "datacenter/formats/samples.h"
#include "datacenter/formats/unit.h"
#include "models/provenance.h"
#include "models/weather.h"

/* In an error, what comes before the service's own words. */
#define REPLY_COMPLAINT "the service replied with an error, not data: "

typedef struct {
    Provenance provenance;
    SignalKind kind;
    char *zone;      /* as the reply names it, or NULL */
    char *unit;      /* of the samples, in words that unit_parse reads */
    GArray *samples; /* Sample; forecasts count as estimated */
    SampleTiming timing;
} Reply;

/* Whether a file is meant as JSON or XML, and so is no table. */
bool reply_is_likely(const char *path, const char *text);

/* Fills in a blank reply from one service's JSON, with the help of reply_parts.h. */
typedef bool (*ReplyReader)(const json_t *json, Reply *reply, GError **error);

/* Without `read`, it takes Electricity Maps, WattTime, NESO, ENTSO-E or Energy-Charts. `reply`
 * needs clearing whatever the result. */
bool reply_parse(const char *text, ReplyReader read, Reply *reply, GError **error);
void reply_clear(Reply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reply, reply_clear)

/* Open-Meteo. `name` is what warnings and errors call the reply. */
bool reply_parse_weather(const char *text, const char *name, Weather *weather, GError **error);
