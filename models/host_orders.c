#include "models/host_orders.h"

#include <math.h>
#include <string.h>

#include "models/codec_list.h"

typedef struct {
    HostOrders orders;
    json_t *leases;
} Document;

static const Field document_fields[] = {
    {FIELD(HostOrders, valid_s, FIELD_NUMBER), .min = 1, .max = HOUR_S},
    {FIELD(HostOrders, package_limit_w, FIELD_NUMBER), .min = 1, .max = 1e6},
    {FIELD(HostOrders, term, FIELD_INT), .max = G_MAXINT},
    {FIELD(Document, leases, FIELD_ARRAY), .required = true},
    {0},
};

static const Field lease_fields[] = {
    {FIELD(LeaseOrder, job, FIELD_NAME), .required = true},
    {FIELD(LeaseOrder, cores, FIELD_INT), .required = true, .min = 1, .max = 1e6},
    {FIELD(LeaseOrder, frequency_ghz, FIELD_NUMBER), .required = true, .min = 1e-3, .max = 1e6},
    {FIELD(LeaseOrder, domains, FIELD_TEXTS), .required = true, .min = 1,
     .max = READING_DOMAIN_LIMIT},
    {0},
};
static const LeaseOrder blank_lease;
static const ListType lease_list = {lease_fields, &blank_lease, sizeof blank_lease,
                                    HOST_LEASE_LIMIT};

HostOrders *host_orders_new(void)
{
    HostOrders *orders = g_new(HostOrders, 1);
    *orders =
        (HostOrders){ORDERS_VALID_S, NAN, .leases = g_array_new(FALSE, FALSE, sizeof(LeaseOrder))};
    return orders;
}

void host_orders_free(HostOrders *orders)
{
    if (orders) {
        codec_free_list(&lease_list, orders->leases);
        g_free(orders);
    }
}

void host_orders_add_task(HostOrders *orders, int64_t job_id, const char *uuid, int cores,
                          double frequency_ghz)
{
    g_autofree char *job = g_strdup_printf("%" G_GINT64_FORMAT, job_id);
    guint index = 0;
    while (index < orders->leases->len &&
           strcmp(g_array_index(orders->leases, LeaseOrder, index).job, job) != 0) {
        index++;
    }
    if (index == orders->leases->len) {
        LeaseOrder blank = {g_steal_pointer(&job), 0, frequency_ghz, g_new0(char *, 1)};
        g_array_append_val(orders->leases, blank);
    }
    LeaseOrder *lease = &g_array_index(orders->leases, LeaseOrder, index);
    guint count = g_strv_length(lease->domains);
    lease->domains = g_renew(char *, lease->domains, count + 2);
    lease->domains[count] = g_strdup(uuid);
    lease->domains[count + 1] = NULL;
    lease->cores += cores;
}

HostOrders *host_orders_from_json(const json_t *json, GError **error)
{
    g_autoptr(HostOrders) orders = host_orders_new();
    Document document = {.orders = *orders};
    bool decoded = codec_decode(document_fields, json, "", &document, error) &&
                   codec_decode_list(&lease_list, document.leases, "leases", orders->leases, error);
    *orders = document.orders;
    json_decref(document.leases);
    return decoded ? g_steal_pointer(&orders) : NULL;
}

json_t *host_orders_to_json(const HostOrders *orders)
{
    json_auto_t *leases = codec_encode_list(&lease_list, orders->leases);
    return codec_encode(document_fields, &(Document){*orders, leases});
}

bool lease_order_equal(const LeaseOrder *first, const LeaseOrder *second)
{
    return strcmp(first->job, second->job) == 0 && first->cores == second->cores &&
           first->frequency_ghz == second->frequency_ghz &&
           g_strv_equal((const char *const *)first->domains, (const char *const *)second->domains);
}
