/* A site's `carbon` or `price` setting, and the series that it stands for. */
#pragma once

#include "datacenter/formats/stamp.h"
#include "datacenter/formats/unit.h"
#include "models/provenance.h"
#include "models/series.h"

extern const char *const signal_kind_names[];

typedef enum {
    STAMP_AUTO, /* the start, unless the header says otherwise */
    STAMP_START,
    STAMP_END,
} StampEdge;

typedef struct {
    SignalKind kind;
    double constant; /* NAN if not given */
    Numbers daily;
    char *file;
    bool synthetic;
    StampSettings stamps;
    StampEdge stamp;
    CarbonBasis basis;
    double exchange_rate; /* NAN if not given */
    char *column;
    char *unit;
} SignalSettings;

/* `path` is the object's place in its document. `settings` needs clearing whatever the result. */
bool signal_settings_from_json(const json_t *json, SignalKind kind, const char *path,
                               SignalSettings *settings, GError **error);
void signal_settings_clear(SignalSettings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SignalSettings, signal_settings_clear)

/* In g/kWh or per MWh. `currency` is the one that prices must end up in, or NULL for any. */
Series *signal_load(const SignalSettings *settings, const char *currency, GError **error);
