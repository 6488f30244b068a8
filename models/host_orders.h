/* The reply to a report: all that the host should have in force. What it leaves out is undone. */
#pragma once

#include "models/host_report.h"

#define ORDERS_VALID_S 60

typedef struct {
    char *job;
    int cores;            /* of all the job's tasks on this host */
    double frequency_ghz; /* absolute, so that no slowdown builds on another */
    char **domains;       /* UUIDs */
} LeaseOrder;

typedef struct {
    double valid_s;         /* without another reply in this time, everything is undone */
    double package_limit_w; /* for all CPU packages together, or NAN for none */
    GArray *leases;         /* LeaseOrder; where cores are short, the first is served first */
    int term;               /* of the leader that they come from */
} HostOrders;

/* Orders nothing. */
HostOrders *host_orders_new(void);
void host_orders_free(HostOrders *orders);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostOrders, host_orders_free)

/* Adds one task's domain and cores to its job's lease. */
void host_orders_add_task(HostOrders *orders, int64_t job_id, const char *uuid, int cores,
                          double frequency_ghz);

HostOrders *host_orders_from_json(const json_t *json, GError **error);
json_t *host_orders_to_json(const HostOrders *orders);

bool lease_order_equal(const LeaseOrder *first, const LeaseOrder *second);
