#include "controller/core/holdings.h"

#include "models/course.h"

static void charge(Holding *holding, const ServerModel *model, double cores, LedgerEntry *entry)
{
    double core_s = cores * (double)(entry->end - entry->start);
    holding->held_core_s += core_s;
    entry->figures.core_s += core_s;
    entry->figures.embodied_g += core_s * model->embodied_g_per_core_s;
}

void holdings_charge_job(Holding *holdings, const Pool *pool, const Job *job, int first_share,
                         int share_count, LedgerEntry *entry)
{
    const Share *shares = job->attempt.shares + first_share;
    for (const Share *share = shares; share < shares + share_count; share++) {
        charge(&holdings[share->host], pool->model, share->tasks * job_task_cores(job), entry);
    }
}

void holding_charge_vm(Holding *holding, const ServerModel *model, double cores, int job_cores,
                       LedgerEntry *entry)
{
    double left = MAX(model->cores - job_cores, 0);
    charge(holding, model, holding->vm_cores > left ? cores * left / holding->vm_cores : cores,
           entry);
}

double holding_take_idle_g(Holding *holding, const ServerModel *model, Time seconds)
{
    double idle_core_s = (double)seconds * model->cores - holding->held_core_s;
    holding->held_core_s = MAX(-idle_core_s, 0);
    return MAX(idle_core_s, 0) * model->embodied_g_per_core_s;
}
