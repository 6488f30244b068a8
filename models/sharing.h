/* The configuration's `sharing`: who may use how much of the fleet, and in which order. */
#pragma once

#include "models/billing_period.h"
#include "models/fleet.h"
#include "models/job_spec.h"
#include "models/timetable.h"

#define RESERVATION_COUNT_LIMIT 1000

/* What a project's use is counted in. */
typedef enum {
    USE_CORE_HOURS,
    USE_CARBON_KG,
    USE_COST,   /* electricity, carbon tax and operating cost */
    USE_BILLED, /* the revenue from it */
    USE_KIND_COUNT,
} UseKind;

typedef struct {
    double of[USE_KIND_COUNT];
} Use;

/* Indexed by UseKind. */
extern const Field use_fields[];

typedef struct {
    char *name;
    int priority;
    double share;
    double rate_ratio; /* what it pays of the policy's rate for jobs */
    int max_cores;     /* running at once; 0 for no limit */
    int max_jobs;
    double max_interactive_cores; /* NAN for the default */
    Use budget;                   /* for each period; NAN for no limit */
    BillingKind budget_period;
} Project;

typedef struct {
    char *name;
    char *project; /* whose jobs may use it; NULL for anyone's */
    char *site;
    char *model;
    int cores;
    Time start;
    Time end;
    int notice_s; /* within which lent cores come back; 0 lends none */
    int pool;     /* NO_INDEX if the fleet no longer has it */
} Reservation;

typedef enum {
    ORDER_FAIR_SHARE,
    ORDER_PROFIT,
} SharingOrder;

struct Sharing {
    SharingOrder order;
    int half_life_s;
    int patience_s;
    double least_share_ratio;
    GTimeZone *zone;        /* NULL for UTC */
    Timetable *interactive; /* the share of cores that is kept; NULL for none */
    Project *projects;
    int project_count;
    GHashTable *projects_by_name;
    Reservation *reservations;
    int reservation_count;
};

/* `zone` is the one that `json` names, looked up by the caller. */
Sharing *sharing_from_json(const json_t *json, const Fleet *fleet, GTimeZone *zone, GError **error);
void sharing_free(Sharing *sharing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sharing, sharing_free)

/* The fleet's settings, or the defaults. */
const Sharing *fleet_sharing(const Fleet *fleet);

/* The index of a configured project, or NO_INDEX. `name` may be NULL. */
int sharing_find_project(const Sharing *sharing, const char *name);

/* Its settings, or the defaults if it is not configured. */
const Project *sharing_project(const Sharing *sharing, const char *name);

/* A configured reservation, or NULL. */
const Reservation *sharing_find_reservation(const Sharing *sharing, const char *name);

/* All but its name. */
json_t *project_to_json(const Project *project);

/* What a project's open jobs may have of the interactive share together. */
int project_interactive_cores(const Project *project, const Fleet *fleet);

/* Whether the job is within its project's quotas and, in a simulation, its reservation exists. */
bool sharing_admits(const Fleet *fleet, const JobSpec *spec, GError **error);

/* Decodes the keys alone. `reservation` needs clearing whatever the result. */
bool reservation_from_json(const json_t *json, const char *path, Reservation *reservation,
                           GError **error);

/* Sets its pool and model, if the fleet has them and they are large enough. */
bool reservation_locate(Reservation *reservation, const Fleet *fleet, const char *path,
                        GError **error);

/* Whether it fits beside `others`, an array of Reservation pointers, and has a name of its own. */
bool reservation_fits(const Reservation *reservation, const Fleet *fleet, const GPtrArray *others,
                      GError **error);

/* Whether the job may name it. */
bool reservation_admits(const Reservation *reservation, const JobSpec *spec, GError **error);

/* The one of this name, which may be NULL, in an array of Reservation pointers; or NULL. */
const Reservation *reservation_find(const GPtrArray *reservations, const char *name);

Reservation reservation_copy(const Reservation *reservation);
json_t *reservation_to_json(const Reservation *reservation);
void reservation_clear(Reservation *reservation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reservation, reservation_clear)
