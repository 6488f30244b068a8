/* A table of measured PUE, with the IT load where it was recorded. */
#pragma once

#include "datacenter/formats/signal.h"

typedef struct {
    Series *pue;
    Series *load; /* as a share of the rated IT power; NULL without that column */
} MeasuredPue;

/* `measured` starts out zeroed, and needs clearing whatever the result. */
bool pue_csv_read(const char *path, const StampSettings *stamps, MeasuredPue *measured,
                  GError **error);
void measured_pue_clear(MeasuredPue *measured);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MeasuredPue, measured_pue_clear)
