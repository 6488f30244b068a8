#include "controller/daemon/job_energy.h"

#include <math.h>

#include "controller/core/measured.h"
#include "controller/metering/replacement.h"
#include "datacenter/libvirt/task_uuid.h"
#include "sql/owner_hours.h"

static GArray *cover(const Attempt *attempt)
{
    GArray *coverages = g_array_new(FALSE, FALSE, sizeof(Coverage));
    for (Time start = attempt->started, end; start < attempt->ended; start = end) {
        end = MIN(time_floor(start, HOUR_S) + HOUR_S, attempt->ended);
        for (int i = 0; i < attempt->share_count; i++) {
            Coverage coverage = {.host = attempt->shares[i].host, .start = start, .end = end};
            g_array_append_val(coverages, coverage);
        }
    }
    return coverages;
}

/* Leaves each coverage with the job's own row, or none. Returns their modelled energy. */
static double keep_own_rows(GArray *coverages, int64_t job_id)
{
    double modelled_j = 0;
    for (guint i = 0; i < coverages->len; i++) {
        Coverage *coverage = &g_array_index(coverages, Coverage, i);
        while (coverage->count > 0 && coverage->rows->job_id != job_id) {
            coverage->rows++;
            coverage->count--;
        }
        coverage->count = MIN(coverage->count, 1);
        modelled_j += coverage->count ? (double)owner_hour_covered_j(coverage->rows) : 0;
    }
    return modelled_j;
}

/* Shares the joules among the job's hosts and hours as the model did. */
static bool save_one(Database *database, const Fleet *fleet, Core *core, const Job *job,
                     GError **error)
{
    g_autoptr(GArray) list = cover(&job->attempt);
    Coverage *coverages = (Coverage *)list->data;
    int count = (int)list->len;
    g_autoptr(OwnerHours) hours =
        owner_hours_read(database, fleet, coverages, count, task_uuid, error);
    double modelled_j = hours ? keep_own_rows(list, job->id) : 0;
    if (modelled_j <= 0) {
        return hours != NULL;
    }
    double passed_j = 0;
    int64_t given_j = 0;
    for (Coverage *coverage = coverages; coverage < coverages + count; coverage++) {
        if (coverage->count > 0) {
            passed_j += (double)owner_hour_covered_j(coverage->rows);
            int64_t share_j =
                llround(passed_j / modelled_j * (double)job->attempt.measured_j) - given_j;
            given_j += share_j;
            MeteredPeriod period = {coverage->start, coverage->end, .total = {share_j, share_j}};
            replace_owner_energy(fleet, fleet_pool_of(fleet, coverage->host), &period, period.total,
                                 coverage->rows);
            core_correct_carbon(core, coverage->start, coverage->rows->change.carbon_g);
        }
    }
    return owner_hours_save(database, fleet, coverages, count, error);
}

bool job_energy_save(Database *database, const Fleet *fleet, Core *core, GError **error)
{
    const GPtrArray *jobs = core_output(core)->jobs;
    for (guint i = 0; i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];
        const Attempt *attempt = &job->attempt;
        if (attempt->measured_j > 0 && attempt->started < attempt->ended &&
            attempt->ended != TIME_NEVER && !save_one(database, fleet, core, job, error)) {
            return false;
        }
    }
    return true;
}
