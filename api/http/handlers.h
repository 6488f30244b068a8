/* What the table in routes.c points to. */
#pragma once

#include "api/http/request.h"

/* The build declares the handlers that routes.c names. */
#include "api/http/route_handlers.h"

/* submit.c */
bool commit_jobs(Request *const *requests, size_t count, GError **error);

/* host_reports.c */
#define REPORT_LIMIT_BYTES ((size_t)16 * 1024 * 1024)
bool commit_reports(Request *const *requests, size_t count, GError **error);

/* Whether the reservation that the job names exists, and admits it. It needs the database. */
bool reservation_check_job(Request *request, const JobSpec *spec, GError **error);
