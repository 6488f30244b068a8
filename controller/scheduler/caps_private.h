/* What caps.c and peaks.c share. */
#pragma once

#include "controller/scheduler/caps.h"
#include "controller/scheduler/timeline_private.h"

typedef struct {
    Profile total;
    Profile free;
} Cap;

typedef struct {
    int paid_w; /* what jobs may draw without raising the peak that is already billed */
    double cost_per_w;
    int floor_w; /* during a search: the least of the cap that may be left without a new peak */
} Peak;

typedef enum {
    PEAKS_UNWEIGHED,
    PEAKS_KEPT,
    PEAKS_IGNORED,
} PeakMode;

struct Caps {
    const Fleet *fleet;
    GArray *caps[CAP_KIND_COUNT]; /* Cap */
    GHashTable *members;          /* Member, by job */
    Peak *peaks;                  /* by site; NULL unless one has a demand charge */
    PeakMode peak_mode;
    bool ignores_foreign;
};

/* The timeline's caps, which are made if it has none. */
Caps *timeline_need_caps(Timeline *timeline);

/* What the run takes of its site's CAP_PEAK. */
int caps_facility_w(const Fleet *fleet, const Request *request);
