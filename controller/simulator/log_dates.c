#include "controller/simulator/log_dates.h"

#include <math.h>

#define MEAN_YEAR_DAYS 365.2425
#define SHORT_SIGNALS_S (4 * WEEK_S)

/* Whether the two share at least half of the shorter one. */
static bool coincide(Period a, Period b)
{
    Time shared_s = MIN(a.end, b.end) - MAX(a.start, b.start);
    return 2 * shared_s >= MIN(a.end - a.start, b.end - b.start);
}

Time log_dates_shift_s(const LogDates *log, Period signals)
{
    if (log->is_dated && coincide(log->submissions, signals)) {
        return 0;
    }
    Time step_s = signals.end - signals.start < SHORT_SIGNALS_S ? DAY_S : WEEK_S;
    Time best_s = time_ceil(signals.start - log->submissions.start, step_s);
    if (!log->is_dated) {
        /* A later week leaves the forecast some past to learn from. */
        return log->last_end + best_s + step_s <= signals.end ? best_s + step_s : best_s;
    }
    double least_days = INFINITY;
    for (Time shift_s = best_s; log->last_end + shift_s <= signals.end; shift_s += step_s) {
        double days =
            fabs(fmod(fabs((double)shift_s / DAY_S) + MEAN_YEAR_DAYS / 2, MEAN_YEAR_DAYS) -
                 MEAN_YEAR_DAYS / 2);
        if (days < least_days) {
            least_days = days;
            best_s = shift_s;
        }
    }
    return best_s;
}
