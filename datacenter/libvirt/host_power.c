#include "datacenter/libvirt/host_power.h"

#include "datacenter/power/power_switch.h"

#define POLL_INTERVAL G_TIME_SPAN_SECOND

typedef enum {
    WISH_NONE,
    WISH_OFF,
    WISH_ON
} Wish;

struct HostPower {
    int host;
    Hypervisor *hypervisor;
    Workers *workers;
    Reporter *reporter;
    PowerSwitch *power_switch; /* NULL if the host has no `power` */
    int timeout_s;
    Lane lane;
    Work work;
    int next_wish; /* atomic */

    Wish wish;
    gint64 deadline_us;
    bool pressed;
    GError *problem; /* the latest that may pass */
};

static GTimeSpan conclude(HostPower *power, EventKind kind, const char *message)
{
    reporter_event(power->reporter,
                   &(Event){.kind = kind, .host = power->host, .message = message});
    if (power->power_switch) {
        power_switch_release(power->power_switch);
    }
    g_atomic_int_compare_and_exchange(&power->next_wish, power->wish, WISH_NONE);
    power->wish = WISH_NONE;
    return 0;
}

/* Negative if libvirt does not answer. */
static int count_active_domains(HostPower *power)
{
    g_autoptr(virConnect) connection = hypervisor_connection(power->hypervisor);
    return connection ? virConnectNumOfDomains(connection) : -1;
}

static bool press(HostPower *power, GError **error)
{
    power->pressed = reporter_may_act(power->reporter) &&
                     power_switch_press(power->power_switch, power->wish == WISH_ON, error);
    return power->pressed;
}

static bool check_empty(HostPower *power, int active, GError **error)
{
    if (active > 0) {
        return fail(error, ERROR_CONFLICT, "it still runs %d domain(s)", active);
    }
    g_autoptr(virConnect) connection = hypervisor_connection(power->hypervisor);
    int autostarting =
        connection ? virConnectListAllDomains(connection, NULL, VIR_CONNECT_LIST_DOMAINS_AUTOSTART)
                   : -1;
    if (autostarting < 0) {
        return fail(error, ERROR_UNAVAILABLE, "its domains cannot be listed");
    }
    return autostarting == 0 ||
           fail(error, ERROR_CONFLICT,
                "waking it would boot %d stopped domain(s) that are set to autostart",
                autostarting);
}

static bool is_overdue(const HostPower *power)
{
    return g_get_monotonic_time() >= power->deadline_us;
}

/* These two return whether the wish has come true. They set `error` for a problem. */
static bool try_waking(HostPower *power, GError **error)
{
    if (!power_switch_is_idle(power->power_switch, error)) {
        return false;
    }
    bool answers = count_active_domains(power) >= 0;
    if (!answers && !power->pressed) {
        press(power, error);
    }
    return answers;
}

static bool try_sleeping(HostPower *power, GError **error)
{
    PowerSwitch *power_switch = power->power_switch;
    /* A command may hang on a host that it has switched off. */
    if (!power_switch_is_idle(power_switch, error) && !is_overdue(power)) {
        return false;
    }
    int active = count_active_domains(power);
    if (active >= 0 && !power->pressed && !is_overdue(power) && check_empty(power, active, error)) {
        press(power, error);
    }
    if (active >= 0 || !hypervisor_is_reported_down(power->hypervisor)) {
        return false;
    }
    if (power_switch_can_sense(power_switch)) {
        return power_switch_is_off(power_switch, error);
    }
    /* Silence is all the evidence there is. An earlier process may have run the command. */
    return power->pressed || !hypervisor_was_ever_up(power->hypervisor) ||
           fail(error, ERROR_UNAVAILABLE, "libvirt does not answer, so it may still run domains");
}

static GTimeSpan time_out(HostPower *power)
{
    g_autofree char *message = g_strdup_printf(
        "%s within %d s%s%s",
        power->wish == WISH_ON ? "its libvirt did not answer" : "it was not seen to power down",
        power->timeout_s, power->problem ? ": " : "",
        power->problem ? power->problem->message : "");
    return conclude(power, EVENT_POWER_FAILED, message);
}

static GTimeSpan step(void *context)
{
    HostPower *power = context;
    if (power->wish == WISH_NONE) {
        power->wish = g_atomic_int_exchange(&power->next_wish, WISH_NONE);
        power->deadline_us = g_get_monotonic_time() + power->timeout_s * G_TIME_SPAN_SECOND;
        power->pressed = false;
        g_clear_error(&power->problem);
    }
    if (power->wish == WISH_NONE) {
        return WORK_SLEEP;
    }
    if (!power->power_switch) {
        return power->wish == WISH_ON && count_active_domains(power) >= 0
                   ? conclude(power, EVENT_HOST_AWAKE, NULL)
                   : conclude(power, EVENT_POWER_FAILED, "it has no `power` in the configuration");
    }
    g_autoptr(GError) error = NULL;
    bool on = power->wish == WISH_ON;
    bool is_last_try = is_overdue(power);
    if (on ? try_waking(power, &error) : try_sleeping(power, &error)) {
        return conclude(power, on ? EVENT_HOST_AWAKE : EVENT_HOST_ASLEEP, NULL);
    }
    /* A host may be shutting down whatever its command says: `ssh HOST poweroff` often fails. */
    if (error && error->code != ERROR_UNAVAILABLE && (on || !power->pressed)) {
        return conclude(power, EVENT_POWER_FAILED, error->message);
    }
    if (error) {
        g_clear_error(&power->problem);
        power->problem = g_steal_pointer(&error);
    }
    return is_last_try ? time_out(power) : POLL_INTERVAL;
}

HostPower *host_power_new(const Fleet *fleet, int host, Hypervisor *hypervisor, Workers *workers,
                          Reporter *reporter)
{
    const PowerControl *control = fleet->hosts[host].power;
    HostPower *power = g_new(HostPower, 1);
    *power = (HostPower){
        .host = host,
        .hypervisor = hypervisor,
        .workers = workers,
        .reporter = reporter,
        .power_switch = control ? power_switch_new(control, fleet->directory) : NULL,
        .timeout_s = control ? control->timeout_s : 0,
        .lane.free_slots = 1,
        .work = {.lane = &power->lane, .step = step, .context = power},
    };
    return power;
}

void host_power_free(HostPower *power)
{
    if (power) {
        g_clear_pointer(&power->power_switch, power_switch_free);
        g_clear_error(&power->problem);
        g_free(power);
    }
}

void host_power_set(HostPower *power, bool on)
{
    g_atomic_int_set(&power->next_wish, on ? WISH_ON : WISH_OFF);
    workers_wake(power->workers, &power->work);
}
