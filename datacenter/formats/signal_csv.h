/* Series from tables that have a time on each row. */
#pragma once

#include "datacenter/formats/signal_columns.h"

/* A Sample for each row, with its times and its line. */
GArray *table_read_times(const CsvTable *table, const StampSettings *stamps, StampEdge edge,
                         TimeColumns *columns, GError **error);

/* The same with their values, in the signal's own unit. */
GArray *signal_csv_samples(CsvTable *table, const SignalSettings *settings, const char *currency,
                           SignalColumns *columns, GError **error);

/* Takes `text` over, and notes what the header says of its kind. */
Series *signal_csv_parse(char *text, const SignalSettings *settings, const char *currency,
                         Provenance *provenance, GError **error);
