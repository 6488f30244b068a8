/* The samples that a server model is fitted to, in bounded memory however many are offered. Each
 * band of load and frequency keeps its own, so weeks at one load do not push the others out. */
#pragma once

#include "controller/metering/power_fit.h"

typedef struct Calibration Calibration;

#define METER_LAG_S 60
#define SERVER_LIMIT_W 1e5

/* For how long one host's load has stayed level. All zeros to begin with. */
typedef struct {
    double utilisation;
    double frequency_ghz;
    Time since;
    Time until;
} Steadiness;

Calibration *calibration_new(void);
void calibration_free(Calibration *calibration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Calibration, calibration_free)

/* False for a sample without utilisation or watts, or with watts that no server draws. */
bool calibration_add(Calibration *calibration, const PowerSample *sample);

/* Adds a host's reading only once its load has been level for as long as a BMC's figure lags. */
bool calibration_observe(Calibration *calibration, Steadiness *host, const HostReading *reading);

bool calibration_fit(const Calibration *calibration, const ServerModel *configured, PowerFit *fit,
                     GError **error);

json_t *calibration_to_json(const Calibration *calibration);
Calibration *calibration_from_json(const json_t *json, GError **error);
