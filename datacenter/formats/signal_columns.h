/* Which columns of a table hold a signal. */
#pragma once

#include "datacenter/formats/samples.h"
#include "datacenter/formats/signal.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define ISSUE_WORDS WORDS("created", "updated", "issued", "issue", "generated")

/* All but `time` may be CSV_NO_COLUMN. */
typedef struct {
    int time;
    int clock; /* the time of day, where `time` has only the date */
    int end;
    SampleTiming timing;
} TimeColumns;

/* All but `value` may be CSV_NO_COLUMN. */
typedef struct {
    TimeColumns times;
    int value;
    int estimated;
    int unit;
    int currency;
} SignalColumns;

bool column_mentions(const CsvTable *table, int column, const char *const *wanted);

/* The only column whose header has a wanted word and no unwanted one, or CSV_NO_COLUMN. `unwanted`
 * may be NULL. */
int column_mentioning(const CsvTable *table, const char *const *wanted,
                      const char *const *unwanted);

/* Fails with the problem, and the columns that `setting` could name. */
bool refuse_columns(const CsvTable *table, const char *problem, const char *setting,
                    GError **error);

/* The table has at least one row. */
bool time_columns_find(const CsvTable *table, StampEdge edge, TimeColumns *columns, GError **error);

/* Finds the rest, given `columns->times`. */
bool signal_columns_find(const CsvTable *table, const SignalSettings *settings,
                         SignalColumns *columns, GError **error);

/* Sets what the header of the values says that they count. */
void signal_columns_describe(const CsvTable *table, const SignalColumns *columns,
                             Provenance *provenance);
