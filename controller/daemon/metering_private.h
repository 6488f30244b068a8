/* What the metering's own files share. */
#pragma once

#include "controller/core/measured.h"
#include "controller/daemon/metering.h"
#include "controller/metering/host_account.h"
#include "controller/metering/learner.h"
#include "sql/reports.h"

/* A host that has reported. */
typedef struct {
    int index;
    HostMeterStatus status;
    HostAccount account;
    Steadiness steadiness;
    double package_w;   /* in its last reading, or NAN */
    bool takes_limit;   /* its operator allows a RAPL limit, and it works */
    Time trusted_until; /* its agent counts as silent from then; TIME_NEVER once it does */
    bool is_unsaved;
    GList waiting; /* its link while it has periods */
} MeteredHost;

struct Metering {
    const Fleet *fleet;
    Database *database;
    Core *core;
    Time now;
    Time settled_until;
    Time due;
    MeteredHost **hosts; /* by index; NULL for most, in a fleet without agents */
    bool has_hosts;
    GPtrArray *unsaved; /* MeteredHost */
    GQueue waiting;     /* MeteredHost */
    Learner *learners;  /* by server model */
    GArray *moves;      /* MoveWatch */
    Time *limits_due;   /* by site */
};

static inline Learner *metering_learner(const Metering *metering, int host)
{
    return &metering
                ->learners[fleet_pool_of(metering->fleet, host)->model - metering->fleet->models];
}

/* metering.c */
void metering_touch(Metering *metering, MeteredHost *host);

/* metering_ledger.c: sets `more` if it left periods that are ready. */
bool metering_post_periods(Metering *metering, bool *more, GError **error);

/* metering_limits.c */
void metering_review_limits(Metering *metering);

/* metering_models.c */
bool metering_restore_models(Metering *metering, GError **error);
bool metering_review_models(Metering *metering, GError **error);
void metering_watch_moves(Metering *metering, int host, const HostReading *reading, Energy total);
