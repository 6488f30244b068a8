/* What the dashboards and the report share of their queries. */
#pragma once

#include "api/http/request.h"

/* By LedgerGrouping. */
extern const char *const grouping_names[];

/* The list for a LedgerFilter: `project` if it is given, and else all that the caller may see. */
bool filter_projects(const Request *request, const char *project, char **projects, GError **error);

/* For a filter that found nothing, where a mistyped name would read as no emissions. A site that
 * has left the fleet is still found where it has figures. */
bool filter_check_site(const Request *request, const char *site, GError **error);
