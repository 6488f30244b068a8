/* Why a job got its placement, in the form that explanation_unpack reads. */
#pragma once

#include "controller/scheduler/search.h"
#include "models/figures.h"

typedef struct {
    const Search *search; /* over a timeline that does not hold the job */
    const Outlook *outlook;
    const char *scheduler;
    const Demand *demand;
    const Placement *chosen; /* NULL if no host could run it */
    bool with_alternatives;
    bool is_brief;      /* it searches for nothing, not even the soonest run */
    const char *rule;   /* what a classic placement gives a job; or NULL */
    const GArray *runs; /* Booking: the parts of `chosen`, if it changes on the way; or NULL */
} Decision;

/* What the run is expected to use, cost and earn. */
Figures explain_figures(const Outlook *outlook, const Demand *demand, const Placement *placement);

#define REASON_TOO_EARLY "It is placed when its not_before time comes near."
#define REASON_QUEUE "It waits for room behind older jobs."

json_t *explain_decision(const Decision *decision);

/* Why a search found nothing at all. */
const char *explain_no_place(const Demand *demand, const Fleet *fleet);

/* For a job that has no placement. */
json_t *explain_wait(const Fleet *fleet, const char *scheduler, Time now, const char *reason);
