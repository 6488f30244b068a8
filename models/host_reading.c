#include "models/host_reading.h"

#include <math.h>
#include <string.h>

#include "models/codec_list.h"

#define POWER_LIMIT_W 1e6
#define ENERGY_LIMIT_J (POWER_LIMIT_W * DAY_S)
#define CPU_LIMIT_S 1e10
#define NUMBER_LIMIT 9e15
#define COUNT_LIMIT 1e24
#define FREQUENCY_LIMIT_GHZ 100
#define SHORTEST_S 1e-3

typedef struct {
    HostReading reading;
    double power_w;
    json_t *domains;
} Document;

static const Field document_fields[] = {
    {FIELD(HostReading, number, FIELD_NUMBER), .min = 1, .max = NUMBER_LIMIT},
    {FIELD(HostReading, start, FIELD_TIME)},
    {FIELD(HostReading, end, FIELD_TIME), .required = true},
    {FIELD(HostReading, duration_s, FIELD_NUMBER), .min = SHORTEST_S, .max = DAY_S},
    {FIELD(HostReading, package_j, FIELD_NUMBER), .max = ENERGY_LIMIT_J},
    {FIELD(HostReading, dram_j, FIELD_NUMBER), .max = ENERGY_LIMIT_J},
    {FIELD(HostReading, wall_j, FIELD_NUMBER), .max = ENERGY_LIMIT_J},
    {FIELD(HostReading, cpu_s, FIELD_NUMBER), .max = CPU_LIMIT_S},
    {FIELD(HostReading, utilisation, FIELD_NUMBER), .max = 1},
    {FIELD(HostReading, frequency_ghz, FIELD_NUMBER), .max = FREQUENCY_LIMIT_GHZ},
    {FIELD(HostReading, instructions, FIELD_NUMBER), .max = COUNT_LIMIT},
    {FIELD(HostReading, cycles, FIELD_NUMBER), .max = COUNT_LIMIT},
    {FIELD(HostReading, cache_misses, FIELD_NUMBER), .max = COUNT_LIMIT},
    {FIELD(Document, power_w, FIELD_NUMBER), .max = POWER_LIMIT_W},
    {FIELD(Document, domains, FIELD_ARRAY)},
    {0},
};

static const Field domain_fields[] = {
    {FIELD(DomainUsage, uuid, FIELD_NAME), .required = true},
    {FIELD(DomainUsage, cpu_s, FIELD_NUMBER), .required = true, .max = CPU_LIMIT_S},
    {FIELD(DomainUsage, frequency_ghz, FIELD_NUMBER), .max = FREQUENCY_LIMIT_GHZ},
    {0},
};
static const DomainUsage blank_domain = {.frequency_ghz = NAN};
static const ListType domain_list = {domain_fields, &blank_domain, sizeof blank_domain,
                                     READING_DOMAIN_LIMIT};

/* The members that grow with the duration. */
static const size_t amounts[] = {
    offsetof(HostReading, package_j),    offsetof(HostReading, dram_j),
    offsetof(HostReading, wall_j),       offsetof(HostReading, cpu_s),
    offsetof(HostReading, instructions), offsetof(HostReading, cycles),
    offsetof(HostReading, cache_misses),
};

HostReading *host_reading_new(void)
{
    HostReading *reading = g_new(HostReading, 1);
    *reading = (HostReading){
        .number = NAN,
        .start = TIME_NEVER,
        .end = TIME_NEVER,
        .utilisation = NAN,
        .frequency_ghz = NAN,
        .domains = g_array_new(FALSE, FALSE, sizeof(DomainUsage)),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++) {
        G_STRUCT_MEMBER(double, reading, amounts[i]) = NAN;
    }
    return reading;
}

void host_reading_free(HostReading *reading)
{
    if (reading) {
        codec_free_list(&domain_list, reading->domains);
        g_free(reading);
    }
}

static void round_joules(HostReading *reading)
{
    reading->package_j = round(reading->package_j);
    reading->dram_j = round(reading->dram_j);
    reading->wall_j = round(reading->wall_j);
}

static bool complete(HostReading *reading, double power_w, const char *path, GError **error)
{
    if (reading->start == TIME_NEVER) {
        if (reading->duration_s == 0) {
            return fail_field(error, path, "start", "is required, or else duration_s");
        }
        reading->start = reading->end - llround(reading->duration_s);
    }
    if (reading->duration_s == 0) {
        reading->duration_s = (double)(reading->end - reading->start);
    }
    if (reading->duration_s <= 0 || reading->end < reading->start ||
        reading->end - reading->start > DAY_S) {
        return fail_field(error, path, "end", "must be after start, by at most a day");
    }
    if (!isnan(power_w)) {
        if (!isnan(reading->wall_j)) {
            return fail_field(error, path, "power_w", "must be left out where wall_j is given");
        }
        reading->wall_j = power_w * reading->duration_s;
    }
    round_joules(reading);
    return true;
}

HostReading *host_reading_from_json(const json_t *json, const char *path, GError **error)
{
    g_autoptr(HostReading) reading = host_reading_new();
    Document document = {.reading = *reading, .power_w = NAN};
    bool decoded = codec_decode(document_fields, json, path, &document, error);
    json_auto_t *domains = document.domains;
    *reading = document.reading;
    g_autofree char *domains_path = g_strconcat(path, *path ? "." : "", "domains", NULL);
    decoded = decoded && complete(reading, document.power_w, path, error) &&
              codec_decode_list(&domain_list, domains, domains_path, reading->domains, error);
    return decoded ? g_steal_pointer(&reading) : NULL;
}

json_t *host_reading_to_json(const HostReading *reading)
{
    json_auto_t *domains = codec_encode_list(&domain_list, reading->domains);
    json_t *json = codec_encode(document_fields, &(Document){*reading, NAN, domains});
    json_object_del(json, "power_w");
    return json;
}

/* A value of no weight says nothing, even if it is unknown. */
static double mean_of(double first, double first_weight, double second, double second_weight)
{
    if (!(first_weight > 0) || !(second_weight > 0)) {
        return first_weight > 0 ? first : second;
    }
    return (first * first_weight + second * second_weight) / (first_weight + second_weight);
}

/* The search begins at `likely`, as one host's readings list their domains in the same order. */
static void add_domain(HostReading *reading, const char *uuid, double cpu_s, double frequency_ghz,
                       guint likely)
{
    guint count = reading->domains->len;
    for (guint i = 0; i < count; i++) {
        DomainUsage *usage = &g_array_index(reading->domains, DomainUsage, (likely + i) % count);
        if (strcmp(usage->uuid, uuid) == 0) {
            usage->frequency_ghz =
                mean_of(usage->frequency_ghz, usage->cpu_s, frequency_ghz, cpu_s);
            usage->cpu_s += cpu_s;
            return;
        }
    }
    if (reading->domains->len < READING_DOMAIN_LIMIT) {
        g_array_append_vals(reading->domains, &(DomainUsage){g_strdup(uuid), cpu_s, frequency_ghz},
                            1);
    }
}

void host_reading_add_domain(HostReading *reading, const char *uuid, double cpu_s,
                             double frequency_ghz)
{
    add_domain(reading, uuid, cpu_s, frequency_ghz, 0);
}

void host_reading_add(HostReading *sum, const HostReading *next)
{
    bool first = sum->duration_s == 0;
    sum->frequency_ghz = mean_of(sum->frequency_ghz, sum->cpu_s, next->frequency_ghz, next->cpu_s);
    sum->utilisation =
        mean_of(sum->utilisation, sum->duration_s, next->utilisation, next->duration_s);
    for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++) {
        double *amount = G_STRUCT_MEMBER_P(sum, amounts[i]);
        *amount = (first ? 0 : *amount) + G_STRUCT_MEMBER(double, next, amounts[i]);
    }
    for (guint i = 0; i < next->domains->len; i++) {
        const DomainUsage *usage = &g_array_index(next->domains, DomainUsage, i);
        add_domain(sum, usage->uuid, usage->cpu_s, usage->frequency_ghz, i);
    }
    sum->start = first ? next->start : sum->start;
    sum->end = next->end;
    sum->duration_s += next->duration_s;
}

void host_reading_stretch(HostReading *reading, double duration_s)
{
    double factor = duration_s / reading->duration_s;
    for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++) {
        G_STRUCT_MEMBER(double, reading, amounts[i]) *= factor;
    }
    for (guint i = 0; i < reading->domains->len; i++) {
        g_array_index(reading->domains, DomainUsage, i).cpu_s *= factor;
    }
    reading->duration_s = duration_s;
    round_joules(reading);
}
