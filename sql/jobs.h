/* Jobs as the API writes and reads them. */
#pragma once

#include "models/job.h"
#include "sql/ledger.h"

typedef struct {
    char *spec_json; /* job_spec_to_json's, so that equal specs are equal texts */
    char *project;
    Time submitted;
    Time deadline;
    char *idempotency_key; /* after the project and a newline, if there is one; may be NULL */
    int64_t id;            /* set by jobs_submit; 0 if the key was already taken */
} Submission;

/* Commits all of them at once, and tells the core. */
bool jobs_submit(Database *database, Submission *const *submissions, size_t count, GError **error);

/* The job that holds the submission's key. An error if its spec is another. */
bool jobs_find_by_key(Database *database, Submission *submission, GError **error);

/* Cancels a job that waits, and asks the core to stop one that runs. Leaves others alone. */
bool jobs_cancel(Database *database, int64_t id, GError **error);

typedef struct {
    Attempt attempt; /* without its shares */
    char *site;
    json_t *shares; /* [{"host", "tasks", "cores"}] */
    double frequency_ghz;
} AttemptRecord;

typedef struct {
    int64_t id;
    char *spec; /* JSON */
    bool is_step;
    bool is_task;     /* of an array */
    int64_t workflow; /* 0 for none */
    int array_index;
    Time submitted;
    Time deadline;
    JobState state;
    bool cancel_requested;
    char *site;
    Placement placement; /* without its pool */
    char *reason;
    GArray *attempts; /* AttemptRecord, oldest first; NULL for none */
    Tally tally;      /* neither modelled nor simulated while the ledger has nothing of it */
} JobRecord;

void job_record_clear(JobRecord *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobRecord, job_record_clear)

/* The latest, or NULL. */
const AttemptRecord *job_record_attempt(const JobRecord *record);

/* ERROR_NOT_FOUND if there is none. */
bool jobs_read(Database *database, int64_t id, JobRecord *record, GError **error);

typedef struct {
    unsigned states;      /* a bit for each JobState wanted, or UINT_MAX */
    const char *projects; /* with commas between; NULL for all */
    int64_t below_id;
    int limit;
    int64_t workflow;        /* 0 for any */
    const char *name_prefix; /* in either case; NULL for any */
    bool only_at_risk;       /* open, and past their deadline or planned to be */
} JobPage;

/* JobRecord, newest first. A page of very large jobs ends early. */
GArray *jobs_list(Database *database, const JobPage *page, bool *more, GError **error);

/* As the core gave it. If it has given none: the job's reason as a text, or JSON's null. */
json_t *jobs_explanation(Database *database, int64_t id, GError **error);
