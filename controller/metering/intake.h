/* Turns one host's reports, from its agent and from a meter, into one series of readings that
 * never overlap and never repeat. While a meter reports, its joules stand, and the agent's
 * readings only say who used them. */
#pragma once

#include "models/host_report.h"

/* Clocks that differ by more than this are corrected for, and are worth a warning. */
#define CLOCK_SKEW_LIMIT_S 5

typedef struct {
    char *stream;
    double number;     /* the last one taken from the stream */
    Time until;        /* the end of the last reading given out */
    Time sent_until;   /* the same by its sender's clock */
    Time meter_until;  /* the end of the last reading from a meter */
    HostReading *held; /* the agent's readings since then, summed; need not be stored */
} Intake;

/* All zeros is a new intake. Store these fields in the transaction that stores the readings. */
extern const Field intake_fields[];

void intake_clear(Intake *intake);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Intake, intake_clear)

/* Takes the readings out of a report that arrived at `received`. Returns the HostReadings to
 * count, in order, on the controller's clock. One may be of no length: start equals end. */
GPtrArray *intake_take(Intake *intake, HostReport *report, Time received);
