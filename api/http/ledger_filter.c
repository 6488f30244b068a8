#include "api/http/ledger_filter.h"

const char *const grouping_names[] = {"time", "site", "project", "job", "vm", NULL};

bool filter_projects(const Request *request, const char *project, char **projects, GError **error)
{
    *projects = project ? g_strdup(project) : caller_project_list(request->caller);
    return !project || caller_settle_project(request->caller, projects, error);
}

bool filter_check_site(const Request *request, const char *site, GError **error)
{
    return !site || fleet_find_site(request->fleet, site) != NO_INDEX ||
           fail_field(error, "", "site", "no site is named \"%s\"", site);
}
