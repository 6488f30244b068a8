/* Numbers the readings, and keeps them on disk until the controller has taken them. */
#pragma once

#include "models/host_report.h"

typedef struct Backlog Backlog;

/* Beyond `limit` readings, the oldest is dropped. */
Backlog *backlog_open(const char *directory, int limit, GError **error);
void backlog_free(Backlog *backlog);

void backlog_add(Backlog *backlog, HostReading *reading);

/* Gives the report its stream, and as many of the oldest readings as fit one request. */
void backlog_fill(Backlog *backlog, HostReport *report);

/* Drops the readings of the last backlog_fill. */
void backlog_acknowledge(Backlog *backlog);

bool backlog_is_empty(const Backlog *backlog);
