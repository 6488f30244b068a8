/* Which hosts are up, and which are powered down or woken. */
#include "controller/core/core_private.h"

#define SLEEP_RETRY_S HOUR_S

bool power_is_usable(const HostState *host)
{
    PowerState power = host->record.power;
    return power == POWER_ON ? host->is_up && host->is_known : power != POWER_WAKE_FAILED;
}

void power_note_known(Core *core, int index)
{
    HostState *host = &core->vms.hosts[index];
    PowerState power = host->record.power;
    bool known = host->record.fenced || power == POWER_ASLEEP ||
                 (power == POWER_ON && host->is_up && host->is_known && host->is_fresh);
    if (known != host->record.known) {
        host->record.known = known;
        vms_store_host(core, index);
    }
}

void power_review(Core *core, int index)
{
    HostState *host = &core->vms.hosts[index];
    if (host->commands_sleep || host->record.power != POWER_ON ||
        core->fleet->policy.awake_spare_hosts > 0) {
        heap_set(&core->vms.reviews, &host->review, core->now);
    }
}

void power_claim(Core *core, int index, int change)
{
    HostState *host = &core->vms.hosts[index];
    host->claims += change;
    host->idle_since = TIME_NEVER;
    power_review(core, index);
}

void power_need(Core *core, int index, Time until)
{
    HostState *host = &core->vms.hosts[index];
    host->needed_until = MAX(host->needed_until, until);
    power_review(core, index);
}

bool power_prepare(Core *core, int index)
{
    const HostState *host = &core->vms.hosts[index];
    if (host->record.power == POWER_ON && host->is_fresh) {
        return true;
    }
    power_need(core, index,
               core->now + fleet_pool_of(core->fleet, index)->model->wake_s + MINUTE_S);
    return false;
}

static void set_power(Core *core, HostState *host, PowerState power, const char *error)
{
    int index = host->record.host;
    host->record.power = power;
    replace_text(&host->record.power_error, error);
    host->idle_since = TIME_NEVER;
    host->may_go_off_until = power == POWER_ON && error ? core->now + SLEEP_RETRY_S : 0;
    power_note_known(core, index);
    ledger_set_asleep(core->ledger, index, power == POWER_ASLEEP);
    view_offer_host(core, index);
    vms_store_host(core, index);
    vms_note_change(core);
    power_review(core, index);
    if (power == POWER_GOING_TO_SLEEP || power == POWER_WAKING) {
        vms_issue(core,
                  (Command){power == POWER_WAKING ? COMMAND_WAKE : COMMAND_SLEEP, .host = index});
    } else if (power != POWER_ASLEEP) {
        attempts_follow_wake(core);
    }
}

static void note_asleep(Core *core, HostState *host)
{
    host->is_up = false;
    host->is_known = true;
    host->is_fresh = fleet_pool_of(core->fleet, host->record.host)->driver == DRIVER_SIMULATED;
    set_power(core, host, POWER_ASLEEP, NULL);
}

static bool has_vms(const HostState *host)
{
    for (guint i = 0; i < host->guests->len; i++) {
        if (guest_takes_room(host->guests->pdata[i])) {
            return true;
        }
    }
    return false;
}

static bool may_have_gone_off(const HostState *host)
{
    return host->may_go_off_until == TIME_NEVER && host->down_at && !host->is_up &&
           !has_vms(host) && !host->record.fenced;
}

static void follow_failed_sleep(const Core *core, HostState *host)
{
    if (host->is_up) {
        host->may_go_off_until = MIN(host->may_go_off_until, core->now + SLEEP_RETRY_S);
        host->next_wake = 0;
    } else if (core->now < host->may_go_off_until) {
        host->may_go_off_until = TIME_NEVER;
    }
}

static void note_reachable(Core *core, HostState *host, bool is_up)
{
    PowerState power = host->record.power;
    if (!is_up) {
        losses_note_down(core, host->record.host);
    }
    host->is_up = is_up;
    if (is_up && host->record.fenced) {
        host->record.fenced = host->is_known = false;
        vms_store_host(core, host->record.host);
    }
    follow_failed_sleep(core, host);
    if (may_have_gone_off(host) && host->claims == 0) {
        host->needed_until = 0;
        note_asleep(core, host);
        return;
    }
    if (is_up && power != POWER_ON && power != POWER_GOING_TO_SLEEP) {
        set_power(core, host, POWER_ON, NULL);
        return;
    }
    if (!is_up && power <= POWER_GOING_TO_SLEEP) {
        host->is_known = fleet_pool_of(core->fleet, host->record.host)->driver == DRIVER_SIMULATED;
    }
    power_note_known(core, host->record.host);
    view_offer_host(core, host->record.host);
    vms_note_change(core);
    power_review(core, host->record.host);
}

void power_handle(Core *core, const Event *event)
{
    HostState *host = &core->vms.hosts[event->host];
    PowerState power = host->record.power;
    const char *error = event->message ? event->message : "no reason was given";
    if (event->kind == EVENT_HOST_UP || event->kind == EVENT_HOST_DOWN) {
        note_reachable(core, host, event->kind == EVENT_HOST_UP);
    } else if (event->kind == EVENT_HOST_AWAKE && power >= POWER_WAKING) {
        note_reachable(core, host, true);
    } else if (event->kind == EVENT_HOST_ASLEEP && power == POWER_GOING_TO_SLEEP) {
        note_asleep(core, host);
    } else if (event->kind == EVENT_POWER_FAILED && power == POWER_WAKING) {
        set_power(core, host, POWER_WAKE_FAILED, error);
        plans_hasten_round(core);
    } else if (event->kind == EVENT_POWER_FAILED && power == POWER_GOING_TO_SLEEP) {
        host->needed_until = core->now + SLEEP_RETRY_S;
        /* One that went silent meanwhile may be off, and must not be left for dead. */
        set_power(core, host, host->is_up ? POWER_ON : POWER_WAKING, error);
    }
}

/* A host that the configuration no longer lets sleep is not left off. */
void power_restore(Core *core, int index)
{
    HostState *host = &core->vms.hosts[index];
    PowerState power = host->record.power;
    bool sleeps = host->commands_sleep;
    host->is_known |= power != POWER_ON;
    if (power == POWER_ON || host->record.fenced || (sleeps && power == POWER_WAKE_FAILED)) {
        bool sleep_failed = sleeps && power == POWER_ON && host->record.power_error;
        host->may_go_off_until = sleep_failed ? TIME_NEVER : 0;
        power_note_known(core, index);
        view_offer_host(core, index);
    } else if (!sleeps) {
        set_power(core, host, core->fleet->hosts[index].power ? POWER_WAKING : POWER_ON, NULL);
    } else {
        set_power(core, host, power, NULL);
    }
}

void power_retry_wake(Core *core, int index)
{
    HostState *host = &core->vms.hosts[index];
    if (host->record.power == POWER_WAKE_FAILED && !host->record.fenced) {
        set_power(core, host, POWER_WAKING, NULL);
    }
}

static bool is_busy(const HostState *host)
{
    return has_vms(host) || host->claims > 0 || host->has_incoming;
}

static bool is_spare(const HostState *host)
{
    PowerState power = host->record.power;
    return (power == POWER_WAKING || (power == POWER_ON && host->is_up)) && !host->record.drained &&
           !is_busy(host);
}

/* Wakes what the floor lacks, and returns how many spare hosts the site has above it. */
static int keep_floor(Core *core, int site)
{
    HostRange hosts = site_hosts(core->fleet, site);
    HostState *first = &core->vms.hosts[hosts.first];
    const HostState *end = &core->vms.hosts[hosts.end];
    int surplus = -core->fleet->policy.awake_spare_hosts;
    for (const HostState *host = first; host < end; host++) {
        surplus += is_spare(host);
    }
    for (HostState *host = first; surplus < 0 && host < end; host++) {
        if (host->record.power == POWER_ASLEEP && !host->record.drained) {
            set_power(core, host, POWER_WAKING, NULL);
            surplus++;
        }
    }
    return surplus;
}

/* A drained host stays on, since someone may be working on it. */
static bool may_sleep(const Core *core, const HostState *host)
{
    return host->record.power == POWER_ON && host->is_up && host->is_known && host->is_fresh &&
           !host->record.drained && !core->vms.control.paused && host->commands_sleep &&
           !is_busy(host);
}

/* Its attempts may still run, and a failed wake would have them placed again. So it counts as on
 * and silent, and is told to wake all the same. */
static void wake_in_case(Core *core, HostState *host)
{
    if (host->next_wake <= core->now) {
        host->next_wake = core->now + SLEEP_RETRY_S;
        vms_issue(core, (Command){COMMAND_WAKE, .host = host->record.host});
    }
    heap_set(&core->vms.reviews, &host->review, host->next_wake);
}

/* Counting a site's spare hosts for each of them would take time by the square of their number. */
typedef struct {
    int site; /* NO_INDEX if none is counted */
    int hosts;
} Surplus;

static void review(Core *core, HostState *host, Surplus *surplus)
{
    const Policy *policy = &core->fleet->policy;
    int site = fleet_pool_of(core->fleet, host->record.host)->site;
    if (host->record.power == POWER_ASLEEP &&
        (host->claims > 0 || host->needed_until > core->now)) {
        set_power(core, host, POWER_WAKING, NULL);
        surplus->hosts += surplus->site == site && is_spare(host);
    }
    if (may_have_gone_off(host) && !host->record.drained) {
        wake_in_case(core, host);
    }
    if (policy->awake_spare_hosts > 0 && surplus->site != site) {
        *surplus = (Surplus){site, keep_floor(core, site)};
    }
    if (!may_sleep(core, host)) {
        host->idle_since = TIME_NEVER;
        return;
    }
    host->idle_since = MIN(host->idle_since, core->now);
    Time due = MAX(host->idle_since + policy->sleep_after_idle_s, host->needed_until);
    if (due > core->now) {
        heap_set(&core->vms.reviews, &host->review, due);
    } else if (policy->awake_spare_hosts == 0 || surplus->hosts > 0) {
        set_power(core, host, POWER_GOING_TO_SLEEP, NULL);
        surplus->hosts--;
    }
}

Time power_advance(Core *core)
{
    Surplus surplus = {.site = NO_INDEX};
    for (HostState *host; (host = heap_due(&core->vms.reviews, core->now));) {
        heap_remove(&core->vms.reviews, &host->review);
        review(core, host, &surplus);
    }
    return heap_first_time(&core->vms.reviews);
}
