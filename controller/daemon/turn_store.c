#include "controller/core/sharing.h"
#include "controller/daemon/job_energy.h"
#include "controller/daemon/leader_private.h"
#include "sql/balancing.h"
#include "sql/calls.h"
#include "sql/hosts.h"
#include "sql/installation.h"
#include "sql/links.h"
#include "sql/logs.h"
#include "sql/progress.h"
#include "sql/reports.h"
#include "sql/standings.h"

static bool has_news(const Turn *turn, const CoreOutput *output)
{
    return output->jobs->len || output->vms->len || output->migrations->len || output->plans->len ||
           output->hosts->len || output->control || turn->calls || turn->leader->is_finishing ||
           output->status_changed || backlog_has_news(turn->leader->backlog, output) ||
           turn->policy_changed || turn->new_ids->len || turn->cancelled_ids->len ||
           turn->mail.events->len || turn->mail.chunks->len;
}

static bool store_status(const Turn *turn, const CoreOutput *output, GError **error)
{
    Leader *leader = turn->leader;
    if (!output->status_changed && !turn->policy_changed) {
        return true;
    }
    json_auto_t *status = core_status(leader->core);
    return installation_save_status(leader->database, status, leader->policy_version, error);
}

bool turn_store(const Turn *turn, GError **error)
{
    const CoreOutput *output = core_output(turn->leader->core);
    if (!has_news(turn, output)) {
        return true;
    }
    Database *database = turn->leader->database;
    const Fleet *fleet = turn->leader->fleet;
    BalancingChanges changes = {output->vms, output->migrations, output->plans, output->hosts,
                                output->control};
    json_auto_t *standings = core_take_standings(turn->leader->core);
    return database_begin(database, error) &&
           progress_save(database, fleet, output->jobs, turn->withdrawn, error) &&
           host_tasks_save(database, fleet, output->jobs, turn->withdrawn, error) &&
           progress_claim_new(database, turn->new_ids, error) &&
           progress_claim_cancels(database, turn->cancelled_ids, error) &&
           logs_save(database, turn->mail.chunks, error) &&
           hosts_save(database, fleet, turn->mail.events, turn->now, error) &&
           balancing_save(database, fleet, &changes, error) &&
           (!turn->calls || calls_answer(database, turn->calls, error)) &&
           links_save(database, fleet, output->bandwidths, error) &&
           backlog_store(turn->leader->backlog, output, !turn->leader->is_finishing, error) &&
           job_energy_save(database, fleet, turn->leader->core, error) &&
           herald_store(turn->leader->herald, output, turn->mail.events, turn->withdrawn, error) &&
           standings_save(database, standings, error) && store_status(turn, output, error) &&
           database_commit(database, error);
}
