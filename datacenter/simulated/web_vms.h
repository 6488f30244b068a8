/* The simulated hosts' web VMs: their usage, their inventories and their migrations. */
#pragma once

#include "datacenter/simulated/simulated.h"

typedef struct WebVms WebVms;

/* Borrows `workload`, whose VMs all have hosts. If it is NULL, the VMs are the fleet's declared
 * ones, and they report only after web_vms_recall. */
WebVms *web_vms_new(const Fleet *fleet, const DriverSink *sink, const VmWorkload *workload);
void web_vms_free(WebVms *self);

void web_vms_recall(WebVms *self, const GPtrArray *records);
Time web_vms_advance(WebVms *self, Time now);
void web_vms_migrate(WebVms *self, const Migration *migration, bool aborts);

/* Jobs took or gave back so many of the host's cores. */
void web_vms_yield_cores(WebVms *self, int host, int cores);

Service web_vms_service(WebVms *self);
