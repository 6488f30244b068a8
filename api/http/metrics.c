/* GET /metrics, for Prometheus: members of the API's own documents, in base units. */
#include <math.h>
#include <string.h>

#include "api/http/documents.h"
#include "api/http/handlers.h"
#include "api/http/sites.h"
#include "sql/status.h"

#define PER_KWH (1 / 3.6e6)
#define PER_MWH (1 / 3.6e9)

typedef enum {
    FROM_STATUS,
    FROM_SITES,
    FROM_LEDGER,
    FROM_FEEDS,
    FROM_COUNT,
} Source;

/* The members of a source's items that tell them apart, each after the name of its label. */
static const char *const label_keys[FROM_COUNT][7] = {
    [FROM_SITES] = {"site", "name"},
    [FROM_LEDGER] = {"site", "site"},
    [FROM_FEEDS] = {"site", "site", "signal", "signal", "service", "service"},
};

/* One whose name ends in _total is a counter. Rows of one name differ by `label`, and only the
 * first has `help`. */
typedef struct {
    const char *name;
    Source source;
    const char *key; /* "a.b" reaches into an object */
    const char *help;
    const char *label;
    double scale; /* 0 for none */
} Metric;

// clang-format off
static const Metric metrics[] = {
    {"jobs", FROM_STATUS, "jobs_queued", .help = "Jobs that have not ended.", "state=\"queued\""},
    {"jobs", FROM_STATUS, "jobs_planned", .label = "state=\"planned\""},
    {"jobs", FROM_STATUS, "jobs_running", .label = "state=\"running\""},
    {"jobs", FROM_STATUS, "jobs_suspended", .label = "state=\"suspended\""},
    {"jobs_at_risk", FROM_STATUS, "jobs_at_risk", .help = "Open jobs that will end after their deadline."},
    {"jobs_ended_total", FROM_STATUS, "jobs_succeeded", .help = "Jobs that have ended.", "state=\"succeeded\""},
    {"jobs_ended_total", FROM_STATUS, "jobs_failed", .label = "state=\"failed\""},
    {"vms", FROM_STATUS, "vms_running", .help = "Web VMs.", "state=\"running\""},
    {"vms", FROM_STATUS, "vms_missing", .label = "state=\"missing\""},
    {"migrations_running", FROM_STATUS, "migrations_running", .help = "Live migrations under way."},
    {"migrations_recently_failed", FROM_STATUS, "migrations_failed_last_hour", .help = "Migrations that began in the last hour and failed."},
    {"plans_pending", FROM_STATUS, "plans_pending", .help = "Plans that wait for approval."},
    {"tokens_expiring", FROM_STATUS, "tokens_expiring", .help = "Tokens that were made for over four weeks and expire within two."},
    {"ledger_settled_timestamp_seconds", FROM_STATUS, "settled_until", .help = "The ledger is complete up to here. It stands still while no controller leads."},
    {"hosts", FROM_SITES, "hosts", .help = "Hosts in the fleet."},
    {"hosts_up", FROM_SITES, "hosts_up", .help = "Hosts that answer."},
    {"hosts_down", FROM_SITES, "hosts_down", .help = "Hosts that do not answer, and were not put to sleep."},
    {"cores", FROM_SITES, "cores", .help = "Cores in the fleet."},
    {"cores_busy", FROM_SITES, "busy_cores", .help = "Cores that jobs hold."},
    {"carbon_intensity_grams_per_joule", FROM_SITES, "carbon.g_per_kwh", .help = "The grid's carbon intensity now.", .scale = PER_KWH},
    {"price_per_joule", FROM_SITES, "price.per_mwh", .help = "The price of electricity now, in the fleet's currency.", .scale = PER_MWH},
    {"pue_ratio", FROM_SITES, "pue", .help = "Facility power over IT power now."},
    {"signals_estimated", FROM_SITES, "estimated", .help = "1 if carbon or price has no data for now."},
    {"signals_synthetic", FROM_SITES, "synthetic", .help = "1 if a signal is made up."},
    {"energy_joules_total", FROM_LEDGER, "most_energy_j", .help = "Facility energy."},
    {"measured_energy_joules_total", FROM_LEDGER, "most_measured_j", .help = "IT energy that was measured."},
    {"carbon_grams_total", FROM_LEDGER, "most_carbon_g", .help = "Carbon emitted, as CO2 equivalent."},
    {"water_liters_total", FROM_LEDGER, "most_water_l", .help = "Water used by cooling."},
    {"carbon_saved_grams", FROM_LEDGER, "carbon_saved_kg", .help = "Carbon saved against the baseline since the ledger began. It can fall.", .scale = 1000},
    {"revenue", FROM_LEDGER, "revenue", .help = "Revenue since the ledger began, in the fleet's currency."},
    {"cost", FROM_LEDGER, "energy_cost", .help = "Costs since the ledger began. They fall at negative prices.", "kind=\"energy\""},
    {"cost", FROM_LEDGER, "carbon_tax", .label = "kind=\"carbon_tax\""},
    {"cost", FROM_LEDGER, "operating_cost", .label = "kind=\"operating\""},
    {"cost", FROM_LEDGER, "sales_tax", .label = "kind=\"sales_tax\""},
    {"cost", FROM_LEDGER, "corporation_tax", .label = "kind=\"corporation_tax\""},
    {"profit", FROM_LEDGER, "profit", .help = "Revenue less costs since the ledger began."},
    {"feed_last_success_timestamp_seconds", FROM_FEEDS, "last_success", .help = "When a feed last answered."},
    {"feed_horizon_timestamp_seconds", FROM_FEEDS, "covers_until", .help = "Where a feed's data ends."},
    {"feed_failures", FROM_FEEDS, "failures", .help = "A feed's failures since it last answered."},
};
// clang-format on

/* NAN for what is not known, which is left out and never shown as zero. */
static double value_of(const json_t *item, const Metric *metric)
{
    const char *dot = strchr(metric->key, '.');
    const json_t *value =
        dot ? json_object_get(json_object_getn(item, metric->key, dot - metric->key), dot + 1)
            : json_object_get(item, metric->key);
    Time time;
    if (json_is_string(value) && time_parse(json_string_value(value), NULL, &time, NULL)) {
        return (double)time;
    }
    if (json_is_boolean(value)) {
        return json_is_true(value);
    }
    return json_is_number(value) ? json_number_value(value) * (metric->scale ? metric->scale : 1)
                                 : NAN;
}

/* The labels' values are names, which need no escaping. */
static void write_sample(GString *text, const Metric *metric, const json_t *item)
{
    double value = value_of(item, metric);
    if (isnan(value)) {
        return;
    }
    g_autoptr(GString) labels = g_string_new(metric->label);
    for (const char *const *pair = label_keys[metric->source]; *pair; pair += 2) {
        g_string_append_printf(labels, "%s%s=\"%s\"", labels->len ? "," : "", pair[0],
                               text_in(item, pair[1]));
    }
    g_string_append_printf(text, "sunward_%s%s%s%s %.15g\n", metric->name, labels->len ? "{" : "",
                           labels->str, labels->len ? "}" : "", value);
}

static GString *write_metrics(const json_t *sources, const Fleet *fleet)
{
    GString *text =
        g_string_new("# HELP sunward_build_info The version, and the fleet's currency.\n"
                     "# TYPE sunward_build_info gauge\n");
    g_string_append_printf(text, "sunward_build_info{version=\"%s\",currency=\"%s\"} 1\n",
                           SUNWARD_VERSION, fleet->currency);
    for (const Metric *metric = metrics; metric < metrics + G_N_ELEMENTS(metrics); metric++) {
        if (metric->help) {
            g_string_append_printf(text, "# HELP sunward_%s %s\n# TYPE sunward_%s %s\n",
                                   metric->name, metric->help, metric->name,
                                   g_str_has_suffix(metric->name, "_total") ? "counter" : "gauge");
        }
        size_t index;
        json_t *item;
        json_array_foreach (json_array_get(sources, metric->source), index, item) {
            write_sample(text, metric, item);
        }
    }
    return text;
}

bool get_metrics(Request *request, GError **error)
{
    json_auto_t *status =
        request_no_query(request, error) ? status_read(request->database, error) : NULL;
    json_auto_t *sites = status ? read_sites(request, error) : NULL;
    json_auto_t *ledger = sites ? status_read_ledger(request->database, error) : NULL;
    if (!ledger) {
        return false;
    }
    json_auto_t *feeds = json_array();
    for (size_t i = 0; i < json_array_size(sites); i++) {
        json_array_extend(feeds, json_object_get(json_array_get(sites, i), "feeds"));
    }
    json_auto_t *sources = json_pack("[[O] O O O]", status, sites, ledger, feeds);
    GString *text = write_metrics(sources, request->fleet);
    size_t size = text->len;
    return reply_bytes(request, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
                       g_string_free(text, FALSE), size);
}

bool get_status(Request *request, GError **error)
{
    json_t *status =
        request_no_query(request, error) ? status_read(request->database, error) : NULL;
    return status && reply_json(request, MHD_HTTP_OK, status);
}
