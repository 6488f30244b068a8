#include "datacenter/simulated/simulated_staging.h"

#include <math.h>

#include "models/course.h"
#include "models/staging.h"

static void list_transfers(const Stage *stage, Direction direction, GArray *transfers)
{
    for (int index = 0; index < job_file_count(stage->spec->data, direction); index++) {
        Staging file = staging_of_file(stage, direction, index);
        Transfer transfer = {direction, index, llround(fmin(file.size_bytes, 0x1p62)),
                             file.duration_s};
        g_array_append_val(transfers, transfer);
    }
}

SimulatedStaging *simulated_staging_new(const Fleet *fleet, const Job *job)
{
    if (!staging_is_needed(&job->spec)) {
        return NULL;
    }
    JobSpec sized = job->spec;
    sized.tasks = job_tasks(job);
    Stage stage = {fleet, &sized, .site = fleet->pools[job->placement.pool].site};
    SimulatedStaging *staging = g_new(SimulatedStaging, 1);
    *staging = (SimulatedStaging){
        .prolog_s = (Time)staging_of_phase(&stage, DIRECTION_INPUT).duration_s,
        .epilog_s = (Time)staging_of_phase(&stage, DIRECTION_OUTPUT).duration_s,
        .transfers = g_array_new(FALSE, FALSE, sizeof(Transfer)),
    };
    /* The inputs of an adopted attempt were booked with its start. */
    if (job->attempt.started == TIME_NEVER) {
        list_transfers(&stage, DIRECTION_INPUT, staging->transfers);
    }
    list_transfers(&stage, DIRECTION_OUTPUT, staging->transfers);
    return staging;
}

void simulated_staging_free(SimulatedStaging *staging)
{
    if (staging) {
        g_array_unref(staging->transfers);
        g_free(staging);
    }
}

void simulated_staging_report(const SimulatedStaging *staging, Direction direction,
                              const DriverSink *sink, Event when)
{
    when.kind = EVENT_TRANSFER_ENDED;
    for (guint i = 0; i < staging->transfers->len; i++) {
        when.transfer = g_array_index(staging->transfers, Transfer, i);
        if (when.transfer.direction == direction) {
            sink->event(sink->context, &when);
        }
    }
}

bool simulated_staging_end(SimulatedStaging *staging, const DriverSink *sink, Event when)
{
    if (staging->in_epilog || staging->epilog_s == 0) {
        simulated_staging_report(staging, DIRECTION_OUTPUT, sink, when);
        return false;
    }
    staging->in_epilog = true;
    when.kind = EVENT_EPILOG_BEGAN;
    sink->event(sink->context, &when);
    return true;
}
