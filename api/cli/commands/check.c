/* Whether each real host can be reached, metered and slowed, and what to do if not. */
#include <math.h>

#include "api/cli/client.h"
#include "api/cli/display.h"
#include "api/cli/table.h"
#include "controller/metering/intake.h"
#include "sql/hosts.h"

#define CONNECTING_PATIENCE_US G_TIME_SPAN_MINUTE
#define CONNECTING_POLL_US (200 * G_TIME_SPAN_MILLISECOND)

typedef enum {
    VERDICT_OK,
    VERDICT_ABSENT, /* Sunward works without it */
    VERDICT_BROKEN,
} Verdict;

static const char *const verdict_names[] = {"ok", "absent", "broken"};

static void add(json_t *checks, const char *name, Verdict verdict, const char *detail,
                const char *fix)
{
    json_array_append_new(checks, json_pack("{ss ss ss? ss?}", "check", name, "state",
                                            verdict_names[verdict], "detail", detail, "fix",
                                            verdict == VERDICT_OK ? NULL : fix));
}

static const char *text_or_null(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void check_libvirt(json_t *checks, const json_t *host, bool is_on)
{
    const char *detail = flag_at(host, "up") ? "connected" : text_or_null(host, "message");
    Verdict verdict = flag_at(host, "up") ? VERDICT_OK : is_on ? VERDICT_BROKEN : VERDICT_ABSENT;
    add(checks, "libvirt", verdict, is_on ? detail : text_at(host, "power"),
        is_on ? "start libvirtd there, and try the host's uri with \"virsh -c URI list\" as the "
                "controller's user"
              : NULL);
}

static void check_slurm(json_t *checks, const json_t *host)
{
    add(checks, "slurm", flag_at(host, "up") ? VERDICT_OK : VERDICT_BROKEN,
        text_or_null(host, "message"),
        "try \"sinfo -Nl\" as slurm.user on the controller, and compare it with the host group");
}

static void check_clock(json_t *checks, const json_t *metering)
{
    double skew_s = json_number_value(json_object_get(metering, "clock_skew_s"));
    g_autofree char *detail = g_strdup_printf("%.0f s %s the controller", fabs(skew_s),
                                              skew_s < 0 ? "behind" : "ahead of");
    add(checks, "clock", fabs(skew_s) > CLOCK_SKEW_LIMIT_S ? VERDICT_BROKEN : VERDICT_OK, detail,
        "run NTP on both, as with \"timedatectl set-ntp true\"; readings are corrected meanwhile");
}

static void check_abilities(json_t *checks, const json_t *metering)
{
    size_t index;
    json_t *ability;
    json_array_foreach (json_object_get(metering, "abilities"), index, ability) {
        const char *state = text_at(ability, "state");
        Verdict lack = g_str_equal(state, "absent") ? VERDICT_ABSENT : VERDICT_BROKEN;
        add(checks, text_at(ability, "name"), g_str_equal(state, "works") ? VERDICT_OK : lack,
            text_or_null(ability, "detail"), text_or_null(ability, "hint"));
    }
}

static void check_agent(json_t *checks, const json_t *host, bool is_on)
{
    const json_t *metering = json_object_get(host, "metering");
    if (!has_text(metering, "agent_heard")) {
        g_autofree char *fix = g_strdup_printf(
            "make a token with \"sunward token create NAME --role agent --host %s\", and run "
            "sunward-agent with it there",
            text_at(host, "name"));
        add(checks, "agent", VERDICT_ABSENT,
            "never heard, so RAPL, the frequency driver and the clock are unknown", fix);
        return;
    }
    g_autofree char *detail = g_strconcat("last heard ", text_at(metering, "agent_heard"), NULL);
    add(checks, "agent", is_on && flag_at(metering, "agent_silent") ? VERDICT_BROKEN : VERDICT_OK,
        detail, "start sunward-agent there; its log says why it cannot report");
    check_abilities(checks, metering);
    check_clock(checks, metering);
}

static json_t *check_host(const json_t *host)
{
    json_t *checks = json_array();
    bool is_on = g_str_equal(text_at(host, "power"), "on");
    if (g_str_equal(text_at(host, "driver"), "libvirt")) {
        check_libvirt(checks, host, is_on);
        check_agent(checks, host, is_on);
    } else if (g_str_equal(text_at(host, "driver"), "slurm")) {
        check_slurm(checks, host);
    } else {
        add(checks, "driver", VERDICT_OK, text_at(host, "driver"), NULL);
    }
    return json_pack("{ss so}", "name", text_at(host, "name"), "checks", checks);
}

static void display_checks(const json_t *result)
{
    g_autoptr(Table) table = table_new((const char *[]){"HOST", "CHECK", "STATE", "DETAIL", NULL});
    size_t host_index;
    json_t *host;
    json_array_foreach (json_object_get(result, "hosts"), host_index, host) {
        size_t index;
        json_t *check;
        json_array_foreach (json_object_get(host, "checks"), index, check) {
            bool has_detail = has_text(check, "detail");
            bool has_fix = has_text(check, "fix");
            table_add(table, "%s", text_at(host, "name"));
            table_add(table, "%s", text_at(check, "check"));
            table_add(table, "%s", text_at(check, "state"));
            table_add(table, "%s%s%s", has_detail ? text_at(check, "detail") : "",
                      has_detail && has_fix ? ": " : "", has_fix ? text_at(check, "fix") : "");
        }
    }
    table_print(table);
}

static int count_broken(const json_t *host)
{
    int count = 0;
    size_t index;
    json_t *check;
    json_array_foreach (json_object_get(host, "checks"), index, check) {
        count += g_str_equal(text_at(check, "state"), verdict_names[VERDICT_BROKEN]);
    }
    return count;
}

static json_t *fetch_hosts(const char *name, GError **error)
{
    if (!name) {
        return client_list("hosts", NULL, G_MAXSIZE, error);
    }
    g_autofree char *path = client_name_path("host", name);
    json_t *host = client_call_once(&(ClientRequest){.path = path}, error);
    return host ? json_pack("{s[o]}", "hosts", host) : NULL;
}

static bool any_connecting(const json_t *list)
{
    size_t index;
    json_t *host;
    json_array_foreach (json_object_get(list, "hosts"), index, host) {
        const char *message = text_or_null(host, "message");
        if (!flag_at(host, "up") && g_str_equal(text_at(host, "power"), "on") &&
            (!message || g_str_equal(message, HOST_CONNECTING))) {
            return true;
        }
    }
    return false;
}

/* Just after a start or a reload, a host that has not answered yet is no fault. */
static json_t *await_hosts(const char *name, GError **error)
{
    gint64 deadline_us = g_get_monotonic_time() + CONNECTING_PATIENCE_US;
    json_t *list = fetch_hosts(name, error);
    while (any_connecting(list) && g_get_monotonic_time() < deadline_us) {
        json_decref(list);
        g_usleep(CONNECTING_POLL_US);
        list = fetch_hosts(name, error);
    }
    return list;
}

static bool run(const CliCall *call, GError **error)
{
    json_auto_t *list = await_hosts(call->arguments[0], error);
    if (!list) {
        return false;
    }
    json_t *hosts = json_array();
    int broken = 0;
    size_t index;
    json_t *host;
    json_array_foreach (json_object_get(list, "hosts"), index, host) {
        json_t *checked = check_host(host);
        broken += count_broken(checked);
        json_array_append_new(hosts, checked);
    }
    display_reply(call, json_pack("{so si}", "hosts", hosts, "broken", broken), display_checks);
    return broken == 0 || fail(error, ERROR_FAILED, "%d of the checks found a fault", broken);
}

const CliCommand check_command = {
    .name = "check",
    .usage = "[HOST]",
    .summary = "Check hosts' libvirt or Slurm, RAPL, frequencies and clock, and say what to fix",
    .example = "sunward check",
    .max_arguments = 1,
    .run = run,
};
