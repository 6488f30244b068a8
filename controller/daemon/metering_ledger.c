/* Puts the periods that the ledger is ready for in the place of its modelled energy. */
#include "controller/daemon/metering_private.h"

#include "controller/metering/replacement.h"
#include "datacenter/libvirt/task_uuid.h"
#include "sql/owner_hours.h"

/* So that a turn stays short. */
#define ROUND_HOSTS 200
#define ROUND_LIMIT 25

/* The oldest ready period of each host in turn, since two of one host may change the same rows. */
static GPtrArray *take_round(Metering *metering, Coverage *coverages, int limit)
{
    GPtrArray *periods = g_ptr_array_new_with_free_func((GDestroyNotify)period_free);
    for (guint left = metering->waiting.length; left > 0 && (int)periods->len < limit; left--) {
        GList *link = g_queue_pop_head_link(&metering->waiting);
        MeteredHost *host = link->data;
        MeteredPeriod *period = host_account_take(&host->account, metering->settled_until);
        if (period) {
            coverages[periods->len] =
                (Coverage){.host = host->index, .start = period->start, .end = period->end};
            g_ptr_array_add(periods, period);
            metering_touch(metering, host);
        }
        if (host->account.periods.length > 0) {
            g_queue_push_tail_link(&metering->waiting, link);
        } else {
            link->data = NULL;
        }
    }
    return periods;
}

static bool post_round(Metering *metering, const GPtrArray *periods, Coverage *coverages,
                       GError **error)
{
    int count = (int)periods->len;
    g_autoptr(OwnerHours) hours =
        owner_hours_read(metering->database, metering->fleet, coverages, count, task_uuid, error);
    for (int i = 0; hours && i < count; i++) {
        const Coverage *coverage = &coverages[i];
        replace_modelled_energy(metering->fleet, coverage->host, periods->pdata[i], coverage->rows,
                                coverage->count);
        for (int row = 0; row < coverage->count; row++) {
            core_correct_carbon(metering->core, coverage->start,
                                coverage->rows[row].change.carbon_g);
        }
    }
    return hours && owner_hours_save(metering->database, metering->fleet, coverages, count, error);
}

bool metering_post_periods(Metering *metering, bool *more, GError **error)
{
    Coverage coverages[ROUND_HOSTS];
    for (int round = 0, left = ROUND_HOSTS; round < ROUND_LIMIT && left > 0; round++) {
        g_autoptr(GPtrArray) periods = take_round(metering, coverages, left);
        if (periods->len == 0) {
            return true;
        }
        if (!post_round(metering, periods, coverages, error)) {
            return false;
        }
        left -= (int)periods->len;
    }
    *more = true;
    return true;
}
