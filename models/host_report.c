#include "models/host_report.h"

#include <math.h>
#include <string.h>

#include "models/codec_list.h"

#define TEXT_LIMIT_BYTES 4096
#define ABILITY_LIMIT 16

const char *const ability_kind_names[] = {"rapl",    "redfish",     "counters",
                                          "cpufreq", "power_limit", NULL};
const char *const ability_state_names[] = {"works", "absent", "broken", NULL};
static const char *const lease_state_names[] = {"waiting", "set",    "held",
                                                "refused", "failed", NULL};

typedef struct {
    HostReport report;
    json_t *abilities;
    json_t *leases;
    json_t *readings;
} Document;

static const Field document_fields[] = {
    {FIELD(HostReport, stream, FIELD_NAME)},
    {FIELD(HostReport, clock, FIELD_TIME)},
    {FIELD(HostReport, package_limit_w, FIELD_NUMBER), .max = 1e6},
    {FIELD(Document, abilities, FIELD_ARRAY)},
    {FIELD(Document, leases, FIELD_ARRAY)},
    {FIELD(Document, readings, FIELD_ARRAY), .required = true},
    {0},
};

static const Field ability_fields[] = {
    {FIELD(Ability, name, FIELD_CHOICE), .required = true, .choices = ability_kind_names},
    {FIELD(Ability, state, FIELD_CHOICE), .required = true, .choices = ability_state_names},
    {FIELD(Ability, detail, FIELD_TEXT), .max = TEXT_LIMIT_BYTES},
    {FIELD(Ability, hint, FIELD_TEXT), .max = TEXT_LIMIT_BYTES},
    {0},
};
static const Ability blank_ability;
static const ListType ability_list = {ability_fields, &blank_ability, sizeof blank_ability,
                                      ABILITY_LIMIT};

static const Field lease_fields[] = {
    {FIELD(LeaseStatus, job, FIELD_NAME), .required = true},
    {FIELD(LeaseStatus, state, FIELD_CHOICE), .required = true, .choices = lease_state_names},
    {FIELD(LeaseStatus, cpus, FIELD_TEXT), .max = TEXT_LIMIT_BYTES},
    {FIELD(LeaseStatus, frequency_ghz, FIELD_NUMBER), .max = 100},
    {FIELD(LeaseStatus, reason, FIELD_TEXT), .max = TEXT_LIMIT_BYTES},
    {0},
};
static const LeaseStatus blank_lease = {.frequency_ghz = NAN};
static const ListType lease_list = {lease_fields, &blank_lease, sizeof blank_lease,
                                    HOST_LEASE_LIMIT};

HostReport *host_report_new(void)
{
    HostReport *report = g_new(HostReport, 1);
    *report = (HostReport){
        .clock = TIME_NEVER,
        .package_limit_w = NAN,
        .abilities = g_array_new(FALSE, FALSE, sizeof(Ability)),
        .leases = g_array_new(FALSE, FALSE, sizeof(LeaseStatus)),
        .readings = g_ptr_array_new_with_free_func((GDestroyNotify)host_reading_free),
    };
    return report;
}

void host_report_free(HostReport *report)
{
    if (report) {
        g_free(report->stream);
        codec_free_list(&ability_list, report->abilities);
        codec_free_list(&lease_list, report->leases);
        g_ptr_array_unref(report->readings);
        g_free(report);
    }
}

static bool decode_readings(HostReport *report, const json_t *list, GError **error)
{
    if (json_array_size(list) > REPORT_READING_LIMIT) {
        return fail_field(error, "", "readings", "has %zu items; the limit is %d",
                          json_array_size(list), REPORT_READING_LIMIT);
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        g_autofree char *path = g_strdup_printf("readings[%zu]", i);
        HostReading *reading = host_reading_from_json(json_array_get(list, i), path, error);
        if (!reading) {
            return false;
        }
        g_ptr_array_add(report->readings, reading);
        if (report->stream && isnan(reading->number)) {
            return fail_field(error, path, "number", "is required in a stream");
        }
        if (!report->stream && isnan(reading->wall_j)) {
            return fail_field(error, path, "power_w", "is required, or else wall_j");
        }
        const HostReading *before = i > 0 ? report->readings->pdata[i - 1] : NULL;
        if (before &&
            (report->stream ? reading->number < before->number : reading->end < before->end)) {
            return fail_field(error, path, "",
                              "is older than the one before it; send them in order");
        }
    }
    return true;
}

HostReport *host_report_from_json(const json_t *json, GError **error)
{
    g_autoptr(HostReport) report = host_report_new();
    Document document = {.report = *report};
    bool decoded =
        codec_decode(document_fields, json, "", &document, error) &&
        codec_decode_list(&ability_list, document.abilities, "abilities", report->abilities,
                          error) &&
        codec_decode_list(&lease_list, document.leases, "leases", report->leases, error) &&
        decode_readings(&document.report, document.readings, error);
    *report = document.report;
    document.report.stream = NULL;
    codec_clear(document_fields, &document);
    return decoded ? g_steal_pointer(&report) : NULL;
}

json_t *host_report_to_json(const HostReport *report)
{
    json_auto_t *abilities = codec_encode_list(&ability_list, report->abilities);
    json_auto_t *leases = codec_encode_list(&lease_list, report->leases);
    json_auto_t *readings = json_array();
    for (guint i = 0; i < report->readings->len; i++) {
        json_array_append_new(readings, host_reading_to_json(report->readings->pdata[i]));
    }
    return codec_encode(document_fields, &(Document){*report, abilities, leases, readings});
}

void host_report_add_ability(HostReport *report, AbilityKind name, AbilityState state,
                             const char *detail, const char *hint)
{
    Ability ability = {name, state,
                       g_strndup(detail, detail ? strnlen(detail, TEXT_LIMIT_BYTES) : 0),
                       g_strdup(hint)};
    g_array_append_val(report->abilities, ability);
}

bool host_report_shows(const HostReport *report, AbilityKind name)
{
    for (guint i = 0; i < report->abilities->len; i++) {
        const Ability *ability = &g_array_index(report->abilities, Ability, i);
        if (ability->name == name) {
            return ability->state == ABILITY_WORKS;
        }
    }
    return false;
}

Time host_report_skew_s(const HostReport *report, Time now)
{
    return report->clock == TIME_NEVER ? 0 : report->clock - now;
}
