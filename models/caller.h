/* Who holds a token, and what that lets them do. */
#pragma once

#include "models/timestamp.h"

/* Admin comes first, so that a route which names no role is closed to all others. */
typedef enum {
    ROLE_ADMIN,     /* all that the others may, and tokens, the audit log and the fleet's hosts */
    ROLE_OPERATOR,  /* also VMs, plans, drains, signals and the policy */
    ROLE_SUBMITTER, /* also submits and cancels jobs */
    ROLE_VIEWER,    /* reads */
    ROLE_AGENT,     /* reports for its own host, and nothing else */
} Role;

extern const char *const role_names[];

/* Immutable once filled in, and counted, so that threads share it. */
typedef struct {
    int64_t id; /* of its token */
    char *name;
    Role role;
    char **projects; /* NULL for all; only a viewer or a submitter can be held to some */
    char *host;      /* an agent's */
    Time expires;    /* TIME_NEVER if it does not */
    bool revoked;
} Caller;

Caller *caller_new(void);
Caller *caller_ref(Caller *caller);
void caller_unref(Caller *caller);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Caller, caller_unref)

bool caller_has_role(const Caller *caller, Role needed);

/* What has no project (NULL) is only for those who see all. */
bool caller_sees_project(const Caller *caller, const char *project);

/* Checks the `project` of something that the caller makes, or fills in the caller's only one. */
bool caller_settle_project(const Caller *caller, char **project, GError **error);

/* With commas between, for `$n IS NULL OR project = ANY(string_to_array($n, ','))`; NULL for all.
 */
char *caller_project_list(const Caller *caller);
