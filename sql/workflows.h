/* Arrays and workflows as the API writes and reads them. */
#pragma once

#include "models/workflow.h"
#include "sql/database.h"

typedef enum {
    KIND_JOB, /* one job that waits for earlier ones */
    KIND_ARRAY,
    KIND_WORKFLOW,
} WorkflowKind;

extern const char *const workflow_kind_names[];

typedef struct {
    Workflow *workflow; /* linked and timed */
    Pace pace;
    WorkflowKind kind;
    const char *project;
    const char *visible_projects; /* see caller_project_list */
    const char *idempotency_key;  /* may be NULL */
    const char *digest;           /* with the key */
    /* Set by workflows_submit: */
    int64_t id;
    GArray *ids; /* int64_t: of the jobs, in the workflow's order; the caller frees it */
    bool is_replayed;
} WorkflowSubmission;

/* Commits all of its jobs or none, and tells the core. With `only_checks`, it stops once the ids
 * that the jobs wait for have been found. */
bool workflows_submit(Database *database, WorkflowSubmission *submission, bool only_checks,
                      GError **error);

typedef struct {
    int64_t below_id;
    int64_t above_id;
    int limit;
    const char *projects; /* see caller_project_list */
} WorkflowPage;

/* Their documents, newest first. */
json_t *workflows_list(Database *database, const WorkflowPage *page, GError **error);

/* ERROR_NOT_FOUND unless it exists in one of `projects`. */
json_t *workflows_read(Database *database, int64_t id, const char *projects, GError **error);

/* As it was when it was submitted, which takes no counting. */
json_t *workflows_read_new(Database *database, int64_t id, GError **error);

/* As jobs_cancel, for each of its jobs. */
bool workflows_cancel(Database *database, int64_t id, GError **error);
