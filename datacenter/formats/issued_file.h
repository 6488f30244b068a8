/* A signal's setting `forecast`: a file of forecasts with their times of issue. */
#pragma once

#include "datacenter/formats/signal.h"

/* `signal` is the whole signal's setting, whose place in the configuration at `config_path` is
 * `path`. */
Issued *issued_file_load(const json_t *signal, SignalKind kind, const char *path,
                         const char *config_path, const char *currency, GError **error);
