/* What users, the operator and bad luck do, and when. */
#include <math.h>

#include "tests/faults/trial.h"

#define CRASH_LIMIT 8
#define LONGEST_OUTAGE_S (2 * HOUR_S)
#define LARGEST_CLOCK_STEP_S (20 * MINUTE_S)
/* Counted from the calm, it outlasts late mail, moves, wakes and a clock that was set back. */
#define AFTERMATH_S ((Time)2 * HOUR_S)

typedef struct {
    Time due;
    void (*act)(Trial *trial, int host);
    int host;
} Scene;

/* The script is kept with its latest scene first. */
static void add(Trial *trial, Time due, void (*act)(Trial *, int), int host)
{
    guint place = 0;
    while (place < trial->script->len && g_array_index(trial->script, Scene, place).due > due) {
        place++;
    }
    g_array_insert_vals(trial->script, place, &(Scene){due, act, host}, 1);
}

static Time soon(Trial *trial, int most_s)
{
    Time time = trial->now + draw(trial, 0, most_s);
    return MAX(MIN(time, trial->calm_at), trial->now);
}

static void ask(Trial *trial, VmRequestKind kind, int host)
{
    VmRequest request = {kind, .host = trial->fleet->hosts[host].name};
    g_array_append_val(trial->requests, request);
}

static void submit(Trial *trial, G_GNUC_UNUSED int host)
{
    store_submit(trial);
}

static void cancel(Trial *trial, G_GNUC_UNUSED int host)
{
    if (trial->store.job_count > 0) {
        store_cancel(trial, draw(trial, 1, trial->store.job_count));
    }
}

static void undrain(Trial *trial, int host)
{
    ask(trial, REQUEST_UNDRAIN, host);
}

static void drain(Trial *trial, int host)
{
    ask(trial, REQUEST_DRAIN, host);
    add(trial, soon(trial, 2 * HOUR_S), undrain, host);
}

static void reserve(Trial *trial, int host)
{
    const Pool *pool = fleet_pool_of(trial->fleet, host);
    json_t *request =
        chance(trial, 0.3)
            ? json_pack("{ss}", "remove", "asked")
            : json_pack("{so}", "add",
                        draw_reservation(trial, "asked", pool->site, pool->model->name));
    json_array_append_new(trial->reservations, request);
}

static void move_vm(Trial *trial, int host)
{
    if (trial->vm_count > 0) {
        const WebVm *vm = &trial->vms[draw(trial, 0, trial->vm_count - 1)];
        VmRequest request = {REQUEST_MIGRATE, vm->vm->name, .to = trial->fleet->hosts[host].name};
        if (vm->order.id) {
            request = (VmRequest){REQUEST_ABORT, .id = vm->order.id};
        }
        g_array_append_val(trial->requests, request);
    }
}

/* The operator makes sure that a silent host is dead before saying so. */
static void fence(Trial *trial, int host)
{
    Machine *machine = &trial->machines[host];
    if (trial->core && (machine->is_dead || machine->is_cut_off) &&
        machine->mends_at > trial->now + MINUTE_S) {
        machines_kill(trial, host);
        trial->tallies[TALLY_FENCES]++;
        ask(trial, REQUEST_FENCE, host);
    }
}

static void break_host(Trial *trial, int host)
{
    Machine *machine = &trial->machines[host];
    if (machine->is_dead || trial->now >= trial->calm_at) {
        return;
    }
    trial->tallies[TALLY_HOST_FAULTS]++;
    machine->mends_at = soon(trial, chance(trial, 0.3) ? 2 * MINUTE_S : LONGEST_OUTAGE_S) + 1;
    if (chance(trial, 0.4)) {
        machines_kill(trial, host);
    } else {
        TRACE(trial, "%s is cut off", host_name(trial, host));
        machine->is_cut_off = true;
    }
    if (chance(trial, 0.5)) {
        add(trial, soon(trial, 10 * MINUTE_S), fence, host);
    }
}

static void break_site(Trial *trial, int host)
{
    FOR_EACH_HOST(other, trial)
    {
        if (fleet_pool_of(trial->fleet, other)->site == fleet_pool_of(trial->fleet, host)->site) {
            break_host(trial, other);
        }
    }
}

static void crash(Trial *trial, G_GNUC_UNUSED int host)
{
    trial->crash_is_due = trial->core != NULL;
}

static void step_clock(Trial *trial, G_GNUC_UNUSED int host)
{
    int step_s = draw(trial, -LARGEST_CLOCK_STEP_S, LARGEST_CLOCK_STEP_S);
    TRACE(trial, "the clock steps by %d s", step_s);
    trial->tallies[TALLY_CLOCK_STEPS]++;
    trial->skew_s += step_s;
    for (guint i = 0; i < trial->runs->len; i++) {
        Run *run = trial->runs->pdata[i];
        run->doubt_s += job_state_has_attempt(trial->store.jobs[run->job->id].state)
                            ? abs(step_s) * run_top_pace(run)
                            : 0;
    }
}

static void change_feed(Trial *trial, int host)
{
    bool is_dead = goes_wrong(trial, 0.6);
    Site *site = &trial->fleet->sites[fleet_pool_of(trial->fleet, host)->site];
    TRACE(trial, "the feed of %s %s", site->name, is_dead ? "dies" : "delivers");
    series_free(site->carbon.series);
    site->carbon.series = draw_signal(trial, is_dead);
    trial->series_changed = true;
}

static void tidy_up(Trial *trial, G_GNUC_UNUSED int unused)
{
    FOR_EACH_HOST(host, trial)
    {
        ask(trial, REQUEST_UNDRAIN, host);
    }
    ask(trial, REQUEST_RESUME, 0);
}

/* Wide jobs may fit only once the web VMs have gone. */
static void stop_vms(Trial *trial, int host)
{
    for (int i = 0; i < trial->vm_count; i++) {
        if (trial->vms[i].order.id) {
            REQUIRE(trial, trial->now < trial->calm_at + 2 * AFTERMATH_S,
                    "progress: migration %d never ends", trial->vms[i].order.id);
            add(trial, trial->now + MINUTE_S, stop_vms, host);
            return;
        }
    }
    check_vms_are_known(trial);
    for (int i = 0; i < trial->vm_count; i++) {
        trial->vms[i].is_stopped = true;
        trial->machines[trial->vms[i].host].owes_list = true;
    }
}

static void scatter(Trial *trial, void (*act)(Trial *, int), double odds, int most)
{
    for (int left = chance(trial, odds) ? draw(trial, 1, most) : 0; left > 0; left--) {
        Time due = trial->start + draw(trial, 0, (int)(trial->calm_at - trial->start) * 3 / 4);
        add(trial, due, act, draw(trial, 0, trial->fleet->host_count - 1));
    }
}

static void draw_faults(Trial *trial)
{
    trial->odds.crash = chance(trial, 0.6) ? 0.1 : 0;
    trial->odds.mail = chance(trial, 0.6) ? 0.2 : 0;
    trial->odds.failure = chance(trial, 0.6) ? 0.25 : 0;
    trial->odds.ambush = chance(trial, 0.5) ? 0.12 : 0;
    trial->crashes_left = CRASH_LIMIT;
    scatter(trial, crash, 0.5, 3);
    scatter(trial, break_host, 0.6, 4);
    scatter(trial, break_site, 0.25, 2);
    scatter(trial, step_clock, 0.25, 3);
    scatter(trial, change_feed, 0.3, 3);
}

void script_draw(Trial *trial)
{
    trial->script = g_array_new(FALSE, FALSE, sizeof(Scene));
    for (int id = 1; id <= trial->job_count; id++) {
        add(trial, trial->jobs[id].due, submit, 0);
    }
    scatter(trial, cancel, 0.4, 3);
    scatter(trial, drain, 0.6, 5);
    scatter(trial, reserve, 0.25, 3);
    scatter(trial, move_vm, 0.7, 6);
    if (chance(trial, 0.8)) {
        draw_faults(trial);
    }
    add(trial, trial->calm_at + AFTERMATH_S / 2, tidy_up, 0);
    add(trial, trial->calm_at + AFTERMATH_S, stop_vms, 0);
}

Time script_advance(Trial *trial)
{
    GArray *script = trial->script;
    while (script->len > 0) {
        Scene scene = g_array_index(script, Scene, script->len - 1);
        if (scene.due > trial->now) {
            return scene.due;
        }
        g_array_set_size(script, script->len - 1);
        scene.act(trial, scene.host);
    }
    return TIME_NEVER;
}

static int draw_host_of(Trial *trial, const Command *command)
{
    const Job *job = command->job;
    if (job && job->course && job->course->origin_count > 0 && chance(trial, 0.5)) {
        return job->course->origin->host;
    }
    if (job) {
        return job->attempt.shares[draw(trial, 0, job->attempt.share_count - 1)].host;
    }
    if (command->migration) {
        return chance(trial, 0.5) ? command->migration->from : command->migration->to;
    }
    return command->host;
}

void script_ambush(Trial *trial, const Command *command)
{
    if (goes_wrong(trial, trial->odds.ambush)) {
        int host = draw_host_of(trial, command);
        Time due = soon(trial, chance(trial, 0.3) ? 0 : 20);
        add(trial, due, break_host, host);
    }
    /* A parallel job whose hosts fail in different ways is the hardest to give up. */
    const Attempt *attempt = command->job ? &command->job->attempt : NULL;
    if (attempt && attempt->share_count > 1 && goes_wrong(trial, trial->odds.ambush * 2)) {
        add(trial, soon(trial, 10 * MINUTE_S), break_site, attempt->shares->host);
    }
    if (command->job && goes_wrong(trial, trial->odds.ambush / 8)) {
        store_cancel(trial, command->job->id);
    }
}

void script_race(Trial *trial, const CoreOutput *output)
{
    if (output->jobs->len > 0 && goes_wrong(trial, trial->odds.ambush / 16)) {
        store_cancel(trial, ((const Job *)output->jobs->pdata[0])->id);
    }
}
