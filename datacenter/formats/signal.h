/* A site's `carbon`, `price` or `generation` setting, and the series that it stands for. */
#pragma once

#include "datacenter/formats/reply.h"
#include "datacenter/formats/stamp.h"
#include "datacenter/formats/unit.h"
#include "models/provenance.h"
#include "models/tariff.h"

extern const char *const signal_kind_names[];
extern const char *const stamp_edge_names[];

typedef enum {
    STAMP_AUTO, /* the start, unless the header says otherwise */
    STAMP_START,
    STAMP_END,
} StampEdge;

typedef struct {
    SignalKind kind;
    double constant; /* NAN if not given */
    Numbers daily;
    json_t *feed;
    bool has_no_values; /* of its own, so `constant` is a typical one until its feed delivers */
    char *file;
    bool synthetic;
    StampSettings stamps;
    StampEdge stamp;
    CarbonBasis basis;
    CarbonAccounting accounting;
    json_t *tariff;
    Surcharge surcharge;
    double exchange_rate; /* NAN if not given */
    char *column;
    char *unit;
    json_t *forecast;             /* for issued_file_load */
    const char **file_currencies; /* no key: if set, loading puts its Unit's currencies here */
} SignalSettings;

/* `path` is the object's place in its document. `settings` needs clearing whatever the result. */
bool signal_settings_from_json(const json_t *json, SignalKind kind, const char *path,
                               SignalSettings *settings, GError **error);
void signal_settings_clear(SignalSettings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SignalSettings, signal_settings_clear)

/* In g/kWh, per MWh or W. `currency` is the one that prices must end up in, or NULL for any. */
Series *signal_load(const SignalSettings *settings, const char *currency, Provenance *provenance,
                    GError **error);

/* Looks up the key `timezone` of `json`, and leaves `zone` alone if there is none. */
bool settings_find_zone(const json_t *json, const char *path, GTimeZone **zone, GError **error);

/* Refuses the keys that `fields` lists after `file`. */
bool settings_check_no_file(const Field *fields, const json_t *json, const char *path,
                            GError **error);

/* What to multiply values by, given the words of their unit and a title that may hold it. */
bool signal_find_factor(const SignalSettings *settings, const char *words, const char *title,
                        const char *currency, double *factor, GError **error);

/* Turns a reply's samples into the units of signal_load. */
bool signal_convert_reply(Reply *reply, const SignalSettings *settings, const char *currency,
                          GError **error);

bool signal_value_is_possible(SignalKind kind, double value);
