#include "controller/metering/intake.h"

#include <math.h>
#include <stdlib.h>

/* A meter that has been silent for this long no longer holds the agent's readings back. */
#define METER_PATIENCE_S (6 * MINUTE_S)

const Field intake_fields[] = {
    {FIELD(Intake, stream, FIELD_NAME)},
    {FIELD(Intake, number, FIELD_NUMBER), .max = INFINITY},
    {FIELD(Intake, until, FIELD_TIME)},
    {FIELD(Intake, sent_until, FIELD_TIME)},
    {FIELD(Intake, meter_until, FIELD_TIME)},
    {0},
};

void intake_clear(Intake *intake)
{
    codec_clear(intake_fields, intake);
    g_clear_pointer(&intake->held, host_reading_free);
}

/* Keeps the part within [from, to), at the same rates. False if there is none. */
static bool clip(HostReading *reading, Time from, Time to)
{
    Time start = MAX(reading->start, from);
    Time end = MIN(reading->end, to);
    if (end <= start) {
        return false;
    }
    double part = (double)(end - start) / (double)(reading->end - reading->start);
    host_reading_stretch(reading, reading->duration_s * part);
    reading->start = start;
    reading->end = end;
    return true;
}

static void give(Intake *intake, HostReading *reading, Time received, GPtrArray *fresh)
{
    reading->start = MAX(MIN(reading->start, received), intake->until);
    reading->end = MAX(MIN(reading->end, received), reading->start);
    intake->until = reading->end;
    g_ptr_array_add(fresh, reading);
}

/* Returns the reading to count in place of `taken`, or NULL. */
static HostReading *from_meter(Intake *intake, HostReading *taken, Time received)
{
    g_autoptr(HostReading) reading = taken;
    if (reading->end <= intake->meter_until || reading->start >= received) {
        return NULL;
    }
    intake->meter_until = MIN(reading->end, received + CLOCK_SKEW_LIMIT_S);
    if (!clip(reading, intake->until, intake->meter_until)) {
        return NULL;
    }
    HostReading *usage = g_steal_pointer(&intake->held);
    if (!usage) {
        return g_steal_pointer(&reading);
    }
    host_reading_stretch(usage, reading->duration_s);
    usage->start = reading->start;
    usage->end = reading->end;
    usage->wall_j = reading->wall_j;
    return usage;
}

static HostReading *from_agent(Intake *intake, const char *stream, HostReading *taken)
{
    g_autoptr(HostReading) reading = taken;
    bool same_stream = g_strcmp0(stream, intake->stream) == 0;
    if (same_stream ? reading->number <= intake->number : reading->end <= intake->until) {
        return NULL;
    }
    if (!same_stream) {
        g_free(intake->stream);
        intake->stream = g_strdup(stream);
    }
    intake->number = reading->number;
    if (!intake->held && reading->start >= intake->meter_until + METER_PATIENCE_S) {
        return g_steal_pointer(&reading);
    }
    if (reading->end < intake->meter_until) {
        return NULL;
    }
    intake->held = intake->held ? intake->held : host_reading_new();
    host_reading_add(intake->held, reading);
    if (reading->end < intake->meter_until + METER_PATIENCE_S) {
        return NULL;
    }
    g_autoptr(HostReading) unmetered = g_steal_pointer(&intake->held);
    return clip(unmetered, intake->until, TIME_NEVER) ? g_steal_pointer(&unmetered) : NULL;
}

GPtrArray *intake_take(Intake *intake, HostReport *report, Time received)
{
    GPtrArray *fresh = g_ptr_array_new_with_free_func((GDestroyNotify)host_reading_free);
    Time skew_s = host_report_skew_s(report, received);
    Time shift_s = llabs(skew_s) > CLOCK_SKEW_LIMIT_S ? skew_s : 0;
    gsize count;
    g_autofree void **readings = g_ptr_array_steal(report->readings, &count);
    for (gsize i = 0; i < count; i++) {
        HostReading *reading = readings[i];
        bool follows_on = reading->start == intake->sent_until;
        Time sent_until = reading->end;
        reading->start -= shift_s;
        reading->end -= shift_s;
        reading = report->stream ? from_agent(intake, report->stream, reading)
                                 : from_meter(intake, reading, received);
        if (reading) {
            /* A gap that only the two clocks make would be charged by the model as well. */
            if (follows_on && reading->start - intake->until <= 2 * CLOCK_SKEW_LIMIT_S) {
                reading->start = intake->until;
            }
            intake->sent_until = sent_until;
            give(intake, reading, received, fresh);
        }
    }
    return fresh;
}
