/* Lays a log over signals that may be from other years. */
#pragma once

#include "models/timestamp.h"

#define WEEK_S (7 * (Time)DAY_S)

typedef struct {
    Time start;
    Time end;
} Period;

typedef struct {
    Period submissions;
    Time last_end; /* of any job, if it is delayed as far as it may be */
    bool is_dated; /* otherwise its times only count seconds from a Monday */
} LogDates;

/* What to add to the log's times: nothing if the signals are for its dates, and otherwise whole
 * weeks, to the nearest season that they cover. Signals of under four weeks get whole days. */
Time log_dates_shift_s(const LogDates *log, Period signals);
