/* Carbon intensity or prices from a CSV file. */
#pragma once

#include "datacenter/formats/signal.h"

/* On the size of a value, in g/kWh or per MWh. */
#define SIGNAL_LIMIT 1e12

Series *signal_csv_read(const SignalSettings *settings, const char *currency, GError **error);
