#include "controller/core/holdings.h"

#include "models/course.h"

static void charge(Holding *holding, const ServerModel *model, double core_s, Figures *figures)
{
    holding->held_core_s += core_s;
    figures->core_s += core_s;
    figures->embodied_g += core_s * model->embodied_g_per_core_s;
}

void holdings_charge_job(Holding *holdings, const Pool *pool, const Job *job, int first_share,
                         int share_count, LedgerEntry *entry)
{
    const Share *shares = job->attempt.shares + first_share;
    double task_core_s = job_task_cores(job) * (double)(entry->end - entry->start);
    for (const Share *share = shares; share < shares + share_count; share++) {
        charge(&holdings[share->host], pool->model, share->tasks * task_core_s, &entry->figures);
    }
}

void holding_charge_vm(Holding *holding, const ServerModel *model, double cores, int job_cores,
                       LedgerEntry *entry)
{
    double left = MAX(model->cores - job_cores, 0);
    double held = holding->vm_cores > left ? cores * left / holding->vm_cores : cores;
    charge(holding, model, held * (double)(entry->end - entry->start), &entry->figures);
}

double holding_take_idle_g(Holding *holding, const ServerModel *model, Time seconds)
{
    double idle_core_s = (double)seconds * model->cores - holding->held_core_s;
    holding->held_core_s = MAX(-idle_core_s, 0);
    return MAX(idle_core_s, 0) * model->embodied_g_per_core_s;
}
