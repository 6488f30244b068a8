/* One Slurm pool, with the thread that talks to it, so that a silent one holds up no other. */
#pragma once

#include "datacenter/slurm/order.h"
#include "models/driver.h"

typedef struct Partition Partition;

Partition *partition_new(const Fleet *fleet, const Pool *pool, const DriverSink *sink,
                         GError **error);

/* Takes over `order`. */
void partition_follow(Partition *partition, Order *order, bool should_stop);

/* Nothing is reported afterwards. A thread that hangs on a file is left to end by itself. */
void partition_close(Partition *partition);
