/* Which columns of a table hold a signal. */
#pragma once

#include "datacenter/formats/signal.h"

/* All but `time` and `value` may be CSV_NO_COLUMN. */
typedef struct {
    int time;
    int clock; /* the time of day, where `time` has only the date */
    int end;
    int value;
    int estimated;
    int unit;
    int currency;
    bool stamps_end; /* `time` is the end of each interval */
} SignalColumns;

/* The table has at least one row. */
bool signal_columns_find(const CsvTable *table, const SignalSettings *settings,
                         SignalColumns *columns, GError **error);
