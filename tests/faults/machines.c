/* The hosts: whether each is alive, on and in reach, and what a driver reports of that. */
#include "tests/faults/trial.h"

static bool answers(const Machine *machine)
{
    return !machine->is_dead && !machine->is_cut_off && !machine->is_off;
}

Hosts machines_answering(const Trial *trial)
{
    Hosts hosts = 0;
    FOR_EACH_HOST(host, trial)
    {
        hosts |= (Hosts)answers(&trial->machines[host]) << host;
    }
    return hosts;
}

void machines_kill(Trial *trial, int host)
{
    TRACE(trial, "%s dies", host_name(trial, host));
    trial->machines[host].is_dead = true;
    trial->machines[host].boots_at = 0;
    runs_lose_host(trial, host);
}

static void report(Trial *trial, int host, EventKind kind)
{
    mail_send(trial, (Event){kind, .host = host});
}

static void require_empty(const Trial *trial, int host)
{
    for (guint i = 0; i < trial->runs->len; i++) {
        const Run *run = trial->runs->pdata[i];
        REQUIRE(trial, run->is_abandoned || run_tasks_on(run, host) == 0,
                "rule: %s is put to sleep under job %" PRId64, host_name(trial, host),
                run->job->id);
    }
}

static bool has_vm(const Trial *trial, int host)
{
    for (int i = 0; i < trial->vm_count; i++) {
        if (web_vm_is_on(&trial->vms[i], host)) {
            return true;
        }
    }
    return false;
}

static void power_off(Trial *trial, int host)
{
    Machine *machine = &trial->machines[host];
    require_empty(trial, host);
    REQUIRE(trial, !answers(machine) || !has_vm(trial, host),
            "rule: %s is put to sleep under a web VM", host_name(trial, host));
    machine->is_off |= answers(machine) && !goes_wrong(trial, trial->odds.failure / 2);
    trial->tallies[TALLY_SLEEPS] += machine->is_off;
    machine->is_waking = false;
    machine->boots_at = 0;
    report(trial, host, machine->is_off ? EVENT_HOST_ASLEEP : EVENT_POWER_FAILED);
}

void machines_set_power(Trial *trial, int host, bool on)
{
    Machine *machine = &trial->machines[host];
    if (!on) {
        power_off(trial, host);
    } else if (machine->is_off && !machine->boots_at &&
               goes_wrong(trial, trial->odds.failure / 2)) {
        report(trial, host, EVENT_POWER_FAILED);
    } else {
        int wake_s = fleet_pool_of(trial->fleet, host)->model->wake_s;
        machine->is_waking = true;
        if (machine->is_off && !machine->boots_at && !machine->is_dead) {
            machine->boots_at = trial->now + draw(trial, 1, 2 * wake_s);
        }
    }
}

static void list(Trial *trial, int host)
{
    Machine *machine = &trial->machines[host];
    g_autoptr(Inventory) inventory = inventory_new(trial_clock(trial));
    inventory->used_from =
        machine->used_until ? MIN(machine->used_until, inventory->listed_at) : inventory->listed_at;
    inventory->used_until = inventory->listed_at;
    machine->used_until = MAX(machine->used_until, inventory->listed_at);
    web_vms_list(trial, host, inventory);
    /* The next one makes up for a list that is lost. */
    if (!goes_wrong(trial, trial->odds.mail / 4)) {
        mail_send(trial, (Event){EVENT_INVENTORY, .host = host, .inventory = inventory});
    }
}

static void follow(Trial *trial, int host)
{
    Machine *machine = &trial->machines[host];
    bool is_up = answers(machine);
    if (!machine->is_told || machine->told_up != is_up) {
        machine->is_told = true;
        machine->told_up = machine->owes_list = is_up;
        report(trial, host, is_up ? EVENT_HOST_UP : EVENT_HOST_DOWN);
    }
    if (machine->is_waking && !machine->boots_at) {
        machine->is_waking = false;
        report(trial, host, is_up ? EVENT_HOST_AWAKE : EVENT_POWER_FAILED);
    }
    if (is_up && (machine->owes_list || trial->next_listing <= trial->now)) {
        machine->owes_list = false;
        list(trial, host);
    }
}

static Time advance(Trial *trial, int host)
{
    Machine *machine = &trial->machines[host];
    if (machine->mends_at && machine->mends_at <= trial->now) {
        TRACE(trial, "%s is mended", host_name(trial, host));
        machine->is_off &= !machine->is_dead;
        machine->is_dead = machine->is_cut_off = false;
        machine->mends_at = 0;
    }
    if (machine->boots_at && machine->boots_at <= trial->now) {
        machine->is_off = false;
        machine->boots_at = 0;
    }
    if (trial->core) {
        follow(trial, host);
    }
    return MIN(machine->mends_at ? machine->mends_at : TIME_NEVER,
               machine->boots_at ? machine->boots_at : TIME_NEVER);
}

Time machines_advance(Trial *trial)
{
    Time next = TIME_NEVER;
    FOR_EACH_HOST(host, trial)
    {
        Time due = advance(trial, host);
        next = MIN(next, due);
    }
    if (trial->next_listing <= trial->now) {
        trial->next_listing = trial->now + trial->fleet->policy.inventory_interval_s;
    }
    return MIN(next, trial->next_listing);
}

void machines_forget(Trial *trial)
{
    FOR_EACH_HOST(host, trial)
    {
        Machine *machine = &trial->machines[host];
        machine->is_told = machine->is_waking = false;
        machine->used_until = 0;
    }
    for (guint i = 0; i < trial->runs->len; i++) {
        ((Run *)trial->runs->pdata[i])->order = (Order){0};
    }
    for (int i = 0; i < trial->vm_count; i++) {
        trial->vms[i].order = (MoveOrder){0};
    }
}
