#include "controller/metering/calibration.h"

#include <math.h>

#define FREQUENCY_BANDS 8
#define BAND_GHZ 0.5
#define BAND_SAMPLES 16
#define HORIZON 4096 /* a band forgets a sample after about this many more were offered to it */
#define SCRAMBLER UINT64_C(0x9e3779b97f4a7c15)
#define STEADY_LOAD 0.1
#define STEADY_GHZ 0.3

typedef struct {
    uint64_t offered;
    PowerSample samples[BAND_SAMPLES];
} Band;

struct Calibration {
    Band bands[FREQUENCY_BANDS * CURVE_POINTS];
};

Calibration *calibration_new(void)
{
    return g_new0(Calibration, 1);
}

void calibration_free(Calibration *calibration)
{
    g_free(calibration);
}

/* Reservoir sampling. The odds stop falling at the horizon, so that a changed server shows. */
static uint64_t next_slot(Band *band)
{
    uint64_t count = ++band->offered;
    return count <= BAND_SAMPLES ? count - 1 : (count * SCRAMBLER >> 32) % MIN(count, HORIZON);
}

bool calibration_add(Calibration *calibration, const PowerSample *sample)
{
    if (!(sample->power_w > 0) || !(sample->utilisation >= 0 && sample->utilisation <= 1) ||
        fmax(sample->power_w, fmax(sample->package_w, sample->dram_w)) > SERVER_LIMIT_W) {
        return false;
    }
    int speed = (int)fmin(fmax(sample->frequency_ghz, 0) / BAND_GHZ, FREQUENCY_BANDS - 1);
    int load = (int)lround(sample->utilisation * (CURVE_POINTS - 1));
    Band *band = &calibration->bands[speed * CURVE_POINTS + load];
    uint64_t slot = next_slot(band);
    if (slot < BAND_SAMPLES) {
        band->samples[slot] = *sample;
    }
    return true;
}

bool calibration_observe(Calibration *calibration, Steadiness *host, const HostReading *reading)
{
    bool busy = reading->utilisation > STEADY_LOAD;
    if (reading->start - host->until > METER_LAG_S ||
        !(fabs(reading->utilisation - host->utilisation) <= STEADY_LOAD) ||
        (busy && fabs(reading->frequency_ghz - host->frequency_ghz) > STEADY_GHZ)) {
        *host = (Steadiness){reading->utilisation, reading->frequency_ghz, .since = reading->end};
    }
    host->until = reading->end;
    PowerSample sample = power_sample_of(reading);
    return reading->start - host->since >= METER_LAG_S && calibration_add(calibration, &sample);
}

static GArray *kept_samples(const Calibration *calibration)
{
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(PowerSample));
    for (size_t i = 0; i < G_N_ELEMENTS(calibration->bands); i++) {
        const Band *band = &calibration->bands[i];
        g_array_append_vals(samples, band->samples, MIN(band->offered, BAND_SAMPLES));
    }
    return samples;
}

bool calibration_fit(const Calibration *calibration, const ServerModel *configured, PowerFit *fit,
                     GError **error)
{
    g_autoptr(GArray) samples = kept_samples(calibration);
    return power_fit((PowerSample *)samples->data, (int)samples->len, configured, fit, error);
}

json_t *calibration_to_json(const Calibration *calibration)
{
    g_autoptr(GArray) samples = kept_samples(calibration);
    return codec_encode_list(&power_sample_list, samples);
}

Calibration *calibration_from_json(const json_t *json, GError **error)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(PowerSample));
    if (!codec_decode_list(&power_sample_list, json, "samples", samples, error)) {
        return NULL;
    }
    Calibration *calibration = calibration_new();
    for (guint i = 0; i < samples->len; i++) {
        calibration_add(calibration, &g_array_index(samples, PowerSample, i));
    }
    return calibration;
}
