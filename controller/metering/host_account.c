#include "controller/metering/host_account.h"

#include <math.h>
#include <string.h>

/* Written for every report, so without keys. */
#define PERIOD_FORMAT "[I I I I I b o]"
#define DOMAIN_FORMAT "[s I I]"
#define MS_PER_S 1000

static MeteredPeriod *period_new(Time start, bool knows_usage)
{
    MeteredPeriod *period = g_new(MeteredPeriod, 1);
    *period = (MeteredPeriod){.start = start,
                              .end = start,
                              .knows_usage = knows_usage,
                              .domains = g_array_new(FALSE, FALSE, sizeof(DomainEnergy))};
    return period;
}

void period_free(MeteredPeriod *period)
{
    g_array_unref(period->domains);
    g_free(period);
}

void host_account_clear(HostAccount *account)
{
    intake_clear(&account->intake);
    g_queue_clear_full(&account->periods, (GDestroyNotify)period_free);
}

/* NULL once the period has as many as a reading may. */
static DomainEnergy *find_domain(MeteredPeriod *period, const char *text, guint likely)
{
    GArray *domains = period->domains;
    Uuid uuid = uuid_from_text(text);
    for (guint i = 0; i < domains->len; i++) {
        DomainEnergy *domain = &g_array_index(domains, DomainEnergy, (likely + i) % domains->len);
        if (strcmp(domain->uuid.text, uuid.text) == 0) {
            return domain;
        }
    }
    if (domains->len >= READING_DOMAIN_LIMIT) {
        return NULL;
    }
    g_array_append_vals(domains, &(DomainEnergy){.uuid = uuid}, 1);
    return &g_array_index(domains, DomainEnergy, domains->len - 1);
}

static void extend(MeteredPeriod *period, const HostReading *reading, Energy total,
                   const ServerModel *model)
{
    int count = (int)reading->domains->len;
    g_autofree Claim *claims = g_new0(Claim, count);
    g_autofree const char **names = g_new0(const char *, 2 * count);
    for (int i = 0; i < count; i++) {
        names[2 * (size_t)i] = g_array_index(reading->domains, DomainUsage, i).uuid;
        claims[i].domains = &names[2 * (size_t)i];
    }
    Remainder remainder = attribute_energy(reading, total, model, claims, count);
    for (int i = 0; i < count; i++) {
        const DomainUsage *usage = &g_array_index(reading->domains, DomainUsage, i);
        DomainEnergy *domain = find_domain(period, usage->uuid, i);
        if (domain) {
            domain->cpu_s += usage->cpu_s;
            domain->busy_j += claims[i].share.energy_j;
        }
    }
    period->idle_j += remainder.idle.energy_j;
    period->total.energy_j += total.energy_j;
    period->total.measured_j += total.measured_j;
    period->end = reading->end;
}

static MeteredPeriod *period_for(HostAccount *account, const HostReading *reading,
                                 Time settled_until)
{
    MeteredPeriod *last = g_queue_peek_tail(&account->periods);
    bool knows_usage = !isnan(reading->cpu_s) || reading->domains->len > 0;
    if (last && last->end == reading->start && last->knows_usage == knows_usage &&
        reading->end <= time_floor(last->start, HOUR_S) + HOUR_S &&
        (last->end <= settled_until) == (reading->end <= settled_until)) {
        return last;
    }
    g_queue_push_tail(&account->periods, period_new(reading->start, knows_usage));
    return g_queue_peek_tail(&account->periods);
}

void host_account_add(HostAccount *account, const HostReading *reading, Energy total,
                      const ServerModel *model, Time settled_until)
{
    if (reading->end <= time_floor(reading->start, HOUR_S) + HOUR_S) {
        extend(period_for(account, reading, settled_until), reading, total, model);
        return;
    }
    for (Time start = reading->start, end; start < reading->end; start = end) {
        end = MIN(time_floor(start, HOUR_S) + HOUR_S, reading->end);
        double seconds = (double)(end - start);
        g_autoptr(HostReading) part = host_reading_new();
        host_reading_add(part, reading);
        host_reading_stretch(part, reading->duration_s * seconds /
                                       (double)(reading->end - reading->start));
        part->start = start;
        part->end = end;
        extend(period_for(account, part, settled_until), part,
               energy_take(&total, seconds, (double)(reading->end - start)), model);
    }
}

MeteredPeriod *host_account_take(HostAccount *account, Time settled_until)
{
    const MeteredPeriod *first = g_queue_peek_head(&account->periods);
    return first && first->end <= settled_until ? g_queue_pop_head(&account->periods) : NULL;
}

static json_t *period_to_json(const MeteredPeriod *period)
{
    json_t *domains = json_array();
    for (guint i = 0; i < period->domains->len; i++) {
        const DomainEnergy *domain = &g_array_index(period->domains, DomainEnergy, i);
        json_array_append_new(domains, json_pack(DOMAIN_FORMAT, domain->uuid.text,
                                                 (json_int_t)llround(domain->cpu_s * MS_PER_S),
                                                 (json_int_t)domain->busy_j));
    }
    return json_pack(PERIOD_FORMAT, (json_int_t)period->start, (json_int_t)period->end,
                     (json_int_t)period->total.energy_j, (json_int_t)period->total.measured_j,
                     (json_int_t)period->idle_j, period->knows_usage, domains);
}

json_t *host_account_to_json(const HostAccount *account)
{
    json_t *periods = json_array();
    for (const GList *link = account->periods.head; link; link = link->next) {
        json_array_append_new(periods, period_to_json(link->data));
    }
    return json_pack("{so so}", "intake", codec_encode(intake_fields, &account->intake), "periods",
                     periods);
}

static MeteredPeriod *period_from_json(json_t *json)
{
    g_autoptr(MeteredPeriod) period = period_new(0, false);
    int knows_usage = 0;
    json_t *domains = NULL;
    bool decoded =
        json_unpack(json, PERIOD_FORMAT, &period->start, &period->end, &period->total.energy_j,
                    &period->total.measured_j, &period->idle_j, &knows_usage, &domains) == 0;
    period->knows_usage = knows_usage;
    for (size_t i = 0; decoded && i < json_array_size(domains); i++) {
        const char *uuid = "";
        json_int_t cpu_ms = 0;
        json_int_t busy_j = 0;
        decoded =
            json_unpack(json_array_get(domains, i), DOMAIN_FORMAT, &uuid, &cpu_ms, &busy_j) == 0;
        DomainEnergy domain = {uuid_from_text(uuid), (double)cpu_ms / MS_PER_S, busy_j};
        g_array_append_val(period->domains, domain);
    }
    return decoded ? g_steal_pointer(&period) : NULL;
}

bool host_account_from_json(const json_t *json, HostAccount *account, GError **error)
{
    const json_t *periods = json_object_get(json, "periods");
    for (size_t i = 0; i < json_array_size(periods); i++) {
        MeteredPeriod *period = period_from_json(json_array_get(periods, i));
        if (!period) {
            return fail_field(error, "", "periods", "is not as it was stored");
        }
        g_queue_push_tail(&account->periods, period);
    }
    return codec_decode(intake_fields, json_object_get(json, "intake"), "intake", &account->intake,
                        error);
}
