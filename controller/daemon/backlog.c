#include "controller/daemon/backlog.h"

#include "sql/installation.h"
#include "sql/ledger.h"

#define PIECE_ENTRIES 250
#define LEAST_DEFERRED_ENTRIES 1500
#define POSTED 0

struct Backlog {
    const Fleet *fleet;
    Database *database;
    GArray *pieces;      /* int64_t: their ids, or POSTED */
    guint job_pieces;    /* so many come first, and hold the jobs' entries by the remainder of id */
    guint next;          /* the first that is not POSTED */
    Time booked_until;   /* the ledger is complete up to here with the pieces */
    Time complete_until; /* and without them */
};

bool backlog_is_empty(const Backlog *backlog)
{
    return backlog->next == backlog->pieces->len;
}

Time backlog_complete_until(const Backlog *backlog)
{
    return backlog->complete_until;
}

bool backlog_has_news(const Backlog *backlog, const CoreOutput *output)
{
    return output->entries->len > 0 || output->settled_until != backlog->booked_until;
}

static bool post(Backlog *backlog, guint index, GError **error)
{
    int64_t *ids = (int64_t *)backlog->pieces->data;
    if (ids[index] != POSTED && !ledger_post_piece(backlog->database, ids[index], error)) {
        return false;
    }
    ids[index] = POSTED;
    while (!backlog_is_empty(backlog) && ids[backlog->next] == POSTED) {
        backlog->next++;
    }
    return true;
}

static bool post_all(Backlog *backlog, GError **error)
{
    while (!backlog_is_empty(backlog)) {
        if (!post(backlog, backlog->next, error)) {
            return false;
        }
    }
    return true;
}

static bool note_completion(Backlog *backlog, GError **error)
{
    if (!backlog_is_empty(backlog) || backlog->complete_until == backlog->booked_until) {
        return true;
    }
    backlog->complete_until = backlog->booked_until;
    return installation_save_settled(backlog->database, backlog->complete_until, error);
}

bool backlog_advance(Backlog *backlog, GError **error)
{
    return backlog_is_empty(backlog) ||
           (database_begin(backlog->database, error) && post(backlog, backlog->next, error) &&
            note_completion(backlog, error) && database_commit(backlog->database, error));
}

static guint count_job_pieces(const GArray *entries)
{
    guint count = 0;
    for (guint i = 0; i < entries->len; i++) {
        count += g_array_index(entries, LedgerEntry, i).owner == OWNER_KIND_JOB;
    }
    return MIN(count, count / PIECE_ENTRIES + 1);
}

/* Each piece is an array of pointers to entries. One of the jobs' may be empty. */
static GPtrArray *cut_into_pieces(const GArray *entries, guint job_pieces)
{
    GPtrArray *pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    guint others = 0;
    for (guint i = 0; i < entries->len; i++) {
        LedgerEntry *entry = &g_array_index(entries, LedgerEntry, i);
        guint index = entry->owner == OWNER_KIND_JOB && job_pieces > 0
                          ? (guint)(entry->job_id % job_pieces)
                          : job_pieces + others++ / PIECE_ENTRIES;
        while (pieces->len <= MAX(index, job_pieces)) {
            g_ptr_array_add(pieces, g_ptr_array_new());
        }
        g_ptr_array_add(pieces->pdata[index], entry);
    }
    return pieces;
}

static bool defer(Backlog *backlog, const GArray *entries, GError **error)
{
    backlog->job_pieces = count_job_pieces(entries);
    g_autoptr(GPtrArray) pieces = cut_into_pieces(entries, backlog->job_pieces);
    g_array_set_size(backlog->pieces, pieces->len);
    backlog->next = 0;
    for (guint i = 0; i < pieces->len; i++) {
        if (!ledger_defer_piece(backlog->database, backlog->fleet, pieces->pdata[i],
                                &g_array_index(backlog->pieces, int64_t, i), error)) {
            return false;
        }
    }
    return installation_save_booked(backlog->database, backlog->booked_until, error);
}

/* Their figures are read as final from the moment that they end. */
static bool post_ended_jobs(Backlog *backlog, const GPtrArray *jobs, GError **error)
{
    for (guint i = 0; backlog->next < backlog->job_pieces && i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        if (job->attempt.launched <= backlog->booked_until && job->attempt.ended != TIME_NEVER &&
            !post(backlog, (guint)(job->id % backlog->job_pieces), error)) {
            return false;
        }
    }
    return true;
}

bool backlog_store(Backlog *backlog, const CoreOutput *output, bool may_wait, GError **error)
{
    const GArray *entries = output->entries;
    bool settles = output->settled_until != backlog->booked_until;
    bool defers = may_wait && settles && entries->len >= LEAST_DEFERRED_ENTRIES;
    if ((settles || !may_wait) && !(post_all(backlog, error) && note_completion(backlog, error))) {
        return false;
    }
    backlog->booked_until = output->settled_until;
    return (defers ? defer(backlog, entries, error)
                   : ledger_save(backlog->database, backlog->fleet, entries, error)) &&
           post_ended_jobs(backlog, output->jobs, error) && note_completion(backlog, error);
}

Backlog *backlog_new(const Fleet *fleet, Database *database, GError **error)
{
    Backlog *backlog = g_new(Backlog, 1);
    *backlog = (Backlog){fleet, database, .pieces = g_array_new(FALSE, FALSE, sizeof(int64_t))};
    bool is_ready = ledger_list_pieces(database, backlog->pieces, &backlog->booked_until, error);
    while (is_ready && !backlog_is_empty(backlog)) {
        is_ready = backlog_advance(backlog, error);
    }
    if (!is_ready) {
        g_clear_pointer(&backlog, backlog_free);
    }
    return backlog;
}

void backlog_free(Backlog *backlog)
{
    g_array_unref(backlog->pieces);
    g_free(backlog);
}
