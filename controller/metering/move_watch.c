#include "controller/metering/move_watch.h"

#include <math.h>

#include "controller/metering/calibration.h"

WatchedEnd watched_end_of(int host, double before_w, Time read_until)
{
    return (WatchedEnd){host, {.before_w = before_w > 0 ? before_w : NAN}, read_until, false};
}

bool move_watch_observe(MoveWatch *watch, int host, const HostReading *reading, int64_t measured_j)
{
    for (WatchedEnd *end = watch->ends; end < watch->ends + G_N_ELEMENTS(watch->ends); end++) {
        if (end->host == host && !end->is_done) {
            bool is_known = measured_j > 0 && reading->start == end->read_until;
            end->drawn.during_j += is_known ? (double)measured_j : NAN;
            end->drawn.duration_s += reading->duration_s;
            end->read_until = reading->end;
            end->is_done =
                reading->end >= watch->ended + (isnan(reading->wall_j) ? 0 : METER_LAG_S);
        }
    }
    return watch->ends[0].is_done && watch->ends[1].is_done;
}
