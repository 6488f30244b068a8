/* The time stamps in a column of a table. */
#pragma once

#include "datacenter/formats/csv.h"

typedef enum {
    DATE_ORDER_AUTO, /* whichever fits every date of the column */
    DATE_ORDER_DAY_FIRST,
    DATE_ORDER_MONTH_FIRST,
} DateOrder;

extern const char *const date_order_names[];

/* The settings `timezone` and `date_order`. */
typedef struct {
    char *timezone; /* of stamps that state none; NULL to refuse those */
    DateOrder date_order;
} StampSettings;

/* The entries for a table of fields whose struct has the member `StampSettings stamps`. */
#define STAMP_FIELDS(type)                                                                         \
    {"timezone", offsetof(type, stamps.timezone), FIELD_TEXT, .min = 1, .max = 100},               \
    {                                                                                              \
        "date_order", offsetof(type, stamps.date_order), FIELD_CHOICE, .choices = date_order_names \
    }

/* An IANA zone, UTC or an offset; NULL for anything else. */
GTimeZone *stamp_find_zone(const char *name);

/* `path` is the settings' place in their document, for messages. */
bool stamp_settings_check(const StampSettings *settings, const char *path, GError **error);

typedef struct {
    Time time;        /* the first moment at which clocks showed the stamp */
    Time again;       /* the second, where clocks went back; otherwise the same */
    bool skipped;     /* clocks jumped over it; `time` is when they would have shown it */
    bool begins_jump; /* it is the first time that they jumped over */
} Stamp;

/* `clock` is what clocks in the zone showed, counted as if they were on UTC. */
Stamp stamp_resolve(GTimeZone *zone, Time clock);

typedef struct {
    const CsvTable *table;
    int column;
    int clock_column; /* the time of day, where it is apart from the date; or CSV_NO_COLUMN */
    GTimeZone *zone;
    DateOrder order;
} StampColumn;

/* A header that states UTC overrules the settings, which must have passed their check. */
StampColumn stamp_column_open(const CsvTable *table, int column, const StampSettings *settings);
void stamp_column_clear(StampColumn *column);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StampColumn, stamp_column_clear)

/* Takes the time of day from `clock_column`, unless that is CSV_NO_COLUMN. */
void stamp_column_join_clock(StampColumn *column, int clock_column);

bool stamp_column_read(const StampColumn *column, int row, Stamp *stamp, GError **error);
