/* The fleet as configured: sites, their hosts and signals, and the policy. Immutable once loaded,
 * so threads share it. Things refer to each other by their index in the fleet's arrays. */
#pragma once

#include "models/cooling.h"
#include "models/demand_charge.h"
#include "models/host_access.h"
#include "models/image.h"
#include "models/network.h"
#include "models/policy.h"
#include "models/provenance.h"
#include "models/series.h"
#include "models/server.h"
#include "models/vm_limits.h"

#define NO_INDEX (-1)

/* The most tasks that one job has addresses for, at a site with a job_bridge. */
#define BRIDGED_TASK_LIMIT 8190

typedef enum {
    FLEET_SERVED,
    FLEET_SIMULATED, /* every host is simulated, whatever its driver says */
} FleetUse;

typedef enum {
    DRIVER_LIBVIRT,
    DRIVER_SIMULATED,
    DRIVER_SLURM,
    DRIVER_KIND_COUNT,
} DriverKind;

extern const char *const driver_names[];

typedef enum {
    ACCELERATOR_AUTO, /* KVM on bare metal that offers it, since nested KVM can hang */
    ACCELERATOR_KVM,
    ACCELERATOR_EMULATION,
} Accelerator;

typedef struct {
    json_t *source; /* as configured; the file loader turns it into the other members */
    Series *series;
    Provenance provenance;
    bool synthetic; /* made up, and labelled so wherever it shows */
} Signal;

typedef struct {
    char *name;
    Signal carbon;     /* g/kWh */
    Signal price;      /* the fleet's currency per MWh */
    Signal generation; /* W; its series is NULL for a site without any */
    DemandCharge demand_charge;
    json_t *reporting_source;    /* as configured, or NULL */
    struct Reporting *reporting; /* what the file loader makes of it; see reporting.h */
    Weather weather;
    double altitude_m; /* NAN to follow the weather file */
    Cooling *cooling;
    double carbon_tax_per_tonne;
    double virtual_carbon_tax_per_tonne; /* NAN to follow the fleet's */
    double operating_cost_per_core_hour;
    double power_cap_w;        /* on facility power; INFINITY for none */
    int max_starts_per_minute; /* 0 for no limit */
    char *job_bridge;          /* on all its hosts, for the tasks of parallel jobs; or NULL */
    int first_pool;
    int pool_count;
    int cores;
} Site;

typedef struct SlurmSettings SlurmSettings;

/* The hosts of a site that are alike. A job runs within one pool. */
typedef struct {
    int site;
    const ServerModel *model;
    DriverKind driver;
    bool sleeps;         /* some of its hosts really are powered down when empty */
    bool sets_frequency; /* its hosts really can run below the top frequency */
    int boot_s;          /* what planners allow for a VM to boot and to be removed */
    int first_host;
    int host_count;
    SlurmSettings *slurm; /* see slurm.h; NULL for another driver */
} Pool;

typedef struct {
    char *name;
    char *uri; /* NULL unless the driver is libvirt */
    Accelerator accelerator;
    int pool;
    char *peer_uri;      /* the libvirt URI by which other hosts reach it; by default `uri` */
    char *migration_uri; /* where it receives a guest's memory, as in tcp://HOST; or NULL */
    PowerControl *power; /* or NULL */
    bool sleeps;         /* with host_sleep, if it is simulated or has `power`, unless never_off */
    int rack;            /* numbered within its site */
    int storage;         /* the same for hosts that declare the same name; NO_INDEX for none */
} Host;

typedef struct Sharing Sharing;
typedef struct DataSettings DataSettings;

typedef struct Fleet {
    FleetUse use;
    char *currency;
    Policy policy;
    BalancerLimits limits; /* the configuration's `balancing` */
    MigrationSettings migration;
    Network *network;
    DataSettings *data;     /* see stores.h */
    json_t *sharing_source; /* as configured, or NULL */
    Sharing *sharing;       /* what the file loader makes of it; read it by fleet_sharing */
    char *directory;        /* of the configuration file, absolute; set by the file loader */
    json_t *workload;       /* as configured, or NULL */
    /* As configured, or NULL: the VMs on a served fleet's simulated hosts. Each has `host`,
     * `usage_percent`, and the keys of vm_fields and vm_rules_fields. */
    json_t *simulated_vms;
    ServerModel *models;
    int model_count;
    Image *images;
    int image_count;
    Site *sites;
    int site_count;
    Pool *pools;
    int pool_count;
    Host *hosts;
    int host_count;
    GHashTable *hosts_by_name;
    json_t *document;       /* that it was decoded from; set by the file loader */
    struct Fleet *base;     /* NULL unless it is a view; see fleet_view.h */
    int64_t series_version; /* of a view: how many deliveries of stored series it has seen */
} Fleet;

/* Decodes all but the signals' series and the workload, which need files. */
Fleet *fleet_from_json(const json_t *json, FleetUse use, GError **error);

/* Another owner of the same fleet. */
Fleet *fleet_share(const Fleet *fleet);

void fleet_free(Fleet *fleet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fleet, fleet_free)

static inline const Pool *fleet_pool_of(const Fleet *fleet, int host)
{
    return &fleet->pools[fleet->hosts[host].pool];
}

/* NO_INDEX or NULL if there is none of that name. */
int fleet_find_site(const Fleet *fleet, const char *name);
int fleet_find_host(const Fleet *fleet, const char *name);
const Image *fleet_find_image(const Fleet *fleet, const char *name);

/* The pool of this site, server model and driver, or NO_INDEX. */
int fleet_find_pool(const Fleet *fleet, int site, const char *model, DriverKind driver);

/* The latest time whose signal values a planner may see at `now`. A served fleet sees all that
 * its files hold, since a value for a time still to come can only be an issued forecast. */
Time fleet_signals_known_at(const Fleet *fleet, Time now);

bool fleet_has_driver(const Fleet *fleet, DriverKind driver);

/* Whether the host sleeps by command, after an idle time. A simulated one that wakes in no time
 * needs none: it is asleep whenever it is empty. */
bool fleet_commands_sleep(const Fleet *fleet, int host);

bool site_is_synthetic(const Site *site);

/* Whether any of its sites is. */
bool fleet_is_synthetic(const Fleet *fleet);

/* One busy core's share of keeping its host awake; zero where the host is on anyway. */
double pool_core_awake_w(const Pool *pool);

/* The IT power that one busy core causes on a full host, with its pool_core_awake_w. */
double pool_core_power_w(const Pool *pool, double frequency_ghz);

/* The index of the lowest of its model's frequencies that the pool can really run at. */
int pool_lowest_frequency(const Pool *pool);

/* What planners add to a job's runtime, for waking a host and for booting and removing a VM. */
int pool_overhead_s(const Pool *pool);
