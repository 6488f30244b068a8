#include "models/caller.h"

const char *const role_names[] = {"admin", "operator", "submitter", "viewer", "agent", NULL};

Caller *caller_new(void)
{
    return g_atomic_rc_box_new0(Caller);
}

Caller *caller_ref(Caller *caller)
{
    return g_atomic_rc_box_acquire(caller);
}

static void caller_clear(void *box)
{
    Caller *caller = box;
    g_free(caller->name);
    g_strfreev(caller->projects);
    g_free(caller->host);
}

void caller_unref(Caller *caller)
{
    g_atomic_rc_box_release_full(caller, caller_clear);
}

bool caller_has_role(const Caller *caller, Role needed)
{
    if (needed == ROLE_AGENT) {
        return caller->role == ROLE_AGENT || caller->role == ROLE_ADMIN;
    }
    return caller->role <= needed;
}

bool caller_sees_project(const Caller *caller, const char *project)
{
    return !caller->projects ||
           (project && g_strv_contains((const char *const *)caller->projects, project));
}

bool caller_settle_project(const Caller *caller, char **project, GError **error)
{
    if (!*project && caller->projects && !caller->projects[1]) {
        *project = g_strdup(caller->projects[0]);
    }
    if (caller_sees_project(caller, *project)) {
        return true;
    }
    g_autofree char *list = g_strjoinv(", ", caller->projects);
    return *project ? fail(error, ERROR_FORBIDDEN, "this token is not for project %s, only for %s",
                           *project, list)
                    : fail_field(error, "", "project", "must be one of this token's: %s", list);
}

char *caller_project_list(const Caller *caller)
{
    return caller->projects ? g_strjoinv(",", caller->projects) : NULL;
}
