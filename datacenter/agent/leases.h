/* Puts the ordered frequencies in force and watches that they take. After any change the host is
 * first given its own settings back, and the leases are laid out afresh on what is then found. */
#pragma once

#include "datacenter/agent/journal.h"
#include "models/host_orders.h"

typedef struct Leases Leases;

/* Borrows all three. */
Leases *leases_new(const Cpus *cpus, const Guests *guests, Journal *journal);
void leases_free(Leases *leases);

/* `orders` holds LeaseOrders. Both functions return whether a lease changed its state. */
bool leases_order(Leases *leases, const GArray *orders);

/* After each sample. Under a power limit, a low frequency is no fault. */
bool leases_watch(Leases *leases, bool guests_changed, bool power_limited);

/* Adds each lease's state, and whether frequencies can be set. */
void leases_describe(const Leases *leases, HostReport *report);
