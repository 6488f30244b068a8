/* A seed's fleet: a few small hosts with power control, web VMs and some of every kind of limit. */
#include "models/sharing.h"
#include "tests/faults/trial.h"

#define PICK(trial, list) ((list)[draw(trial, 0, G_N_ELEMENTS(list) - 1)])
#define SITE_LIMIT 3
#define PAST_HOURS 48
#define IDLE_W 100
#define SPAN_W 160

/* The first so many weigh cost. */
#define COST_SCHEDULERS 6
static const char *const schedulers[] = {
    "cpa",      "cpa",  "cpa",          "cpa-greedy",   "cpa-greedy",     "cpa-greedy",
    "earliest", "easy", "sjf+mct+easy", "conservative", "min-min+graham",
};
static const char *const balancers[] = {"ffd", "ffd", "ffd", "none", "none", "mlgga"};

json_t *draw_json(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdelimit(g_strdup_vprintf(format, values), "'", '"');
    va_end(values);
    json_error_t error;
    json_t *json = json_loads(text, JSON_DECODE_ANY, &error);
    if (!json) {
        g_error("%s: %s", error.text, text);
    }
    return json;
}

static void set_int(json_t *object, const char *key, int value)
{
    json_object_set_new(object, key, json_integer(value));
}

/* Arguments are evaluated in no fixed order, so no call has two that draw. */
static json_t *draw_policy(Trial *trial)
{
    json_t *policy =
        draw_json("{'scheduler': '%s', 'balancer_mode': 'auto', 'inventory_interval_s': 1800,"
                  " 'cross_site_migration': true, 'revenue_per_core_ghz_hour': 1,"
                  " 'operating_cost_per_core_hour': %g}",
                  trial->is_supple ? schedulers[draw(trial, 0, COST_SCHEDULERS - 1)]
                                   : PICK(trial, schedulers),
                  OPERATING_COST_PER_CORE_HOUR);
    json_object_set_new(policy, "balancer", json_string(PICK(trial, balancers)));
    json_object_set_new(policy, "host_sleep", json_boolean(chance(trial, 0.5)));
    set_int(policy, "sleep_after_idle_s", draw(trial, 1, 900));
    set_int(policy, "awake_spare_hosts", chance(trial, 0.15));
    set_int(policy, "default_slack_s", chance(trial, 0.2) ? 2 * HOUR_S : 0);
    if (chance(trial, 0.05)) {
        set_int(policy, "carbon_budget_kg", draw(trial, 1, 20));
    }
    return policy;
}

static json_t *draw_group(const char *site, const char *model, int count)
{
    return draw_json(
        "{'name': '%s-%s', 'model': '%s', 'count': %d, 'uri': 'test://{host}',"
        " 'power': {'off_command': ['off', '{host}'], 'on_command': ['on', '{host}']}}",
        site, model, model, count);
}

/* A limit on IT power that leaves room for some of the hosts' load. */
static int draw_it_limit_w(Trial *trial, int hosts)
{
    return hosts * IDLE_W + draw(trial, SPAN_W * 3 / 4, hosts * SPAN_W);
}

static json_t *draw_site(Trial *trial, const char *name, int hosts)
{
    json_t *site = draw_json(
        "{'name': '%s', 'carbon': {}, 'price': {}, 'cooling': {'pue': 1.25}, 'hosts': []}", name);
    int large = hosts > 1 && chance(trial, 0.25);
    json_array_append_new(json_object_get(site, "hosts"), draw_group(name, "small", hosts - large));
    if (large) {
        json_array_append_new(json_object_get(site, "hosts"), draw_group(name, "large", 1));
    }
    if (chance(trial, 0.25)) {
        set_int(site, "power_cap_w", draw_it_limit_w(trial, hosts) * 5 / 4);
    } else if (chance(trial, 0.08)) {
        json_object_set_new(site, "weather", json_object());
        json_object_set_new(
            site, "cooling",
            draw_json("{'plant': 'chiller', 'rated_it_w': %d}", draw_it_limit_w(trial, hosts)));
    }
    if (chance(trial, 0.15)) {
        set_int(site, "max_starts_per_minute", draw(trial, 1, 2));
    }
    return site;
}

static void draw_sites(Trial *trial, json_t *document)
{
    static const char *const names[SITE_LIMIT] = {"a", "b", "c"};
    int count = draw(trial, 1, SITE_LIMIT);
    json_t *links = json_object_get(json_object_get(document, "network"), "links");
    for (int site = 0; site < count; site++) {
        int hosts = draw(trial, count == 1 ? 2 : 1, MIN(HOST_LIMIT / count, 4));
        json_array_append_new(json_object_get(document, "sites"),
                              draw_site(trial, names[site], hosts));
        for (int other = 0; other < site; other++) {
            json_array_append_new(links, draw_json("{'between': ['%s', '%s'], 'gbit_per_s': 2,"
                                                   " 'common_network': %s}",
                                                   names[other], names[site],
                                                   chance(trial, 0.8) ? "true" : "false"));
        }
    }
}

json_t *draw_reservation(Trial *trial, const char *name, int site, const char *model)
{
    Time start = trial_clock(trial) + draw(trial, 0, 3 * HOUR_S);
    Time end = start + draw(trial, 10 * MINUTE_S, 5 * HOUR_S);
    json_t *reservation = draw_json(
        "{'name': '%s', 'site': '%s', 'model': '%s', 'start': '%s', 'end': '%s'}", name,
        trial->fleet->sites[site].name, model, time_format(start).text, time_format(end).text);
    set_int(reservation, "cores", draw(trial, 1, 4));
    set_int(reservation, "notice_s", chance(trial, 0.3) ? 0 : NOTICE_S);
    return reservation;
}

static json_t *draw_sharing(Trial *trial)
{
    json_t *sharing = draw_json("{'timezone': 'UTC', 'order': '%s', 'projects': {'p0': {},"
                                " 'p1': {'rate_ratio': 0.5}, 'p2': {'priority': 5}}}",
                                chance(trial, 0.3) ? "profit" : "fair-share");
    const char *name;
    json_t *project;
    json_object_foreach (json_object_get(sharing, "projects"), name, project) {
        if (chance(trial, 0.35)) {
            set_int(project, "max_cores", draw(trial, 3, 8));
        }
        if (chance(trial, 0.25)) {
            set_int(project, "max_jobs", draw(trial, 1, 2));
        }
        if (chance(trial, 0.15)) {
            json_object_update_new(
                project, draw_json("{'budget': {'core_hours': %d}, 'budget_period': 'day'}",
                                   draw(trial, 8, 20)));
        }
    }
    if (chance(trial, 0.25)) {
        json_object_set_new(sharing, "interactive", draw_json("{'share_ratio': 0.25}"));
    }
    if (chance(trial, 0.5)) {
        json_object_set_new(sharing, "reservations",
                            json_pack("[o]", draw_reservation(trial, "kept", 0, "small")));
    }
    return sharing;
}

Series *draw_signal(Trial *trial, bool is_dead)
{
    double values[PAST_HOURS];
    SeriesPoint points[PAST_HOURS];
    Time first = time_floor(trial_clock(trial), HOUR_S) - (Time)PAST_HOURS * HOUR_S;
    for (int hour = 0; hour < PAST_HOURS; hour++) {
        Time start = first + (Time)hour * HOUR_S;
        values[hour] = chance(trial, 0.5) ? draw(trial, 20, 100) : draw(trial, 500, 900);
        points[hour] = (SeriesPoint){start, start + HOUR_S, values[hour], false};
    }
    return is_dead ? series_new(points, PAST_HOURS) : series_new_daily(values, DAY_S / HOUR_S);
}

static void load_signals(Trial *trial, Site *site)
{
    site->carbon.series = draw_signal(trial, false);
    site->price.series = series_new_daily((double[]){draw(trial, 20, 40)}, 1);
    if (cooling_plant(site->cooling)) {
        site->weather.temperature_c = series_new_daily((double[]){15}, 1);
        site->weather.humidity_percent = series_new_daily((double[]){50}, 1);
        cooling_set_weather(site->cooling, &site->weather, 0);
    }
}

/* Each starts on a host of its own, so that no rule is broken from the outset. */
static void draw_vms(Trial *trial)
{
    int most = MIN(VM_LIMIT, trial->fleet->host_count);
    trial->vm_count = chance(trial, 0.45) ? draw(trial, 1, most) : 0;
    for (int i = 0; i < trial->vm_count; i++) {
        int host = trial->fleet->host_count - 1 - i;
        Vm *vm = vm_new();
        vm->name = g_strdup_printf("web-%d", i);
        vm->cpu_ghz = TOP_GHZ * draw(trial, 1, 2);
        vm->memory_gib = draw(trial, 1, 7);
        vm->rules.managed = chance(trial, 0.85);
        vm->rules.anti_affinity = chance(trial, 0.3) ? g_strsplit("apart", " ", -1) : NULL;
        const Site *site = &trial->fleet->sites[fleet_pool_of(trial->fleet, host)->site];
        vm->rules.sites = chance(trial, 0.2) ? g_strsplit(site->name, " ", -1) : NULL;
        g_autofree char *uuid = g_strdup_printf("00000000-0000-4000-8000-%012d", i);
        trial->vms[i] = (WebVm){vm, uuid_from_text(uuid), vm->cpu_ghz * draw(trial, 5, 50) / 100,
                                .host = host, .to = NO_INDEX};
        TRACE(trial, "%s has %g GHz and %g GiB on %s", vm->name, vm->cpu_ghz, vm->memory_gib,
              host_name(trial, host));
    }
}

static json_t *draw_document(Trial *trial)
{
    json_t *document =
        draw_json("{'server_models': {}, 'sites': [], 'balancing': {'round_interval_s': 3600},"
                  " 'network': {'host_gbit_per_s': 10, 'links': []},"
                  " 'data': {'stores': {'archive': {'site': 'a', 'directory': '/archive',"
                  " 'writable': true, 'projects': ['*']}}}}");
    json_t *small = draw_json("{'cores': 4, 'memory_gib': 16, 'frequencies_ghz': [2, %g],"
                              " 'power_w': [%d, %d], 'sleep_w': 10, 'wake_s': %d}",
                              TOP_GHZ, IDLE_W, IDLE_W + SPAN_W, draw(trial, 1, 120));
    json_t *large = json_copy(small);
    json_object_update_new(large, draw_json("{'cores': 8, 'memory_gib': 32, 'labels': ['ssd']}"));
    json_object_set_new(json_object_get(document, "server_models"), "small", small);
    json_object_set_new(json_object_get(document, "server_models"), "large", large);
    json_object_set_new(document, "policy", draw_policy(trial));
    draw_sites(trial, document);
    return document;
}

void draw_fleet(Trial *trial)
{
    trial->is_supple = chance(trial, 0.35);
    json_auto_t *document = draw_document(trial);
    g_autoptr(GError) error = NULL;
    Fleet *fleet = trial->fleet = fleet_from_json(document, FLEET_SERVED, &error);
    g_assert_no_error(error);
    if (chance(trial, 0.5)) {
        json_object_set_new(document, "sharing", draw_sharing(trial));
        g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
        fleet->sharing =
            sharing_from_json(json_object_get(document, "sharing"), fleet, zone, &error);
        g_assert_no_error(error);
    }
    for (int site = 0; site < fleet->site_count; site++) {
        load_signals(trial, &fleet->sites[site]);
    }
    trial->has_agents = chance(trial, 0.6);
    trial->explains = chance(trial, 0.15);
    g_autofree char *text = trial->traces ? json_dumps(document, 0) : NULL;
    TRACE(trial, "at %s, %s agents: %s", time_format(trial->start).text,
          trial->has_agents ? "with" : "without", text);
    draw_vms(trial);
}
