/* A scenario of one site, made from a log of jobs and the files of its signals. */
#pragma once

#include "controller/simulator/log_dates.h"

typedef struct {
    const char *log;
    const char *carbon;
    const char *price; /* this and the rest may be NULL */
    const char *weather;
    const char *timezone; /* of the times that state none, in any of the files */
    json_t *columns;      /* of an export of sacct */
    const char *start;    /* of a log that counts seconds */
    char **overrides;     /* KEY=VALUE, which prevail over all that is worked out */
    int cores;            /* 0 to size the fleet from the log */
    double idle_core_w;
    double busy_core_w;
    double delay_s; /* the longest that is to be tried */
} LogInputs;

typedef struct {
    json_t *document; /* with absolute paths */
    bool has_starts;  /* the log says when its jobs started */
    bool is_dated;
    int peak_cores;   /* with each job at its logged start, or else at its submission */
    int stated_cores; /* by the log's header, or 0 */
    Time shift_s;
    int left_out; /* jobs that the signals do not cover */
} LogScenario;

/* `scenario` needs clearing whatever the result. */
bool log_scenario_build(const LogInputs *inputs, LogScenario *scenario, GError **error);
void log_scenario_clear(LogScenario *scenario);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LogScenario, log_scenario_clear)

/* The document's `workload.jobs`. */
json_t *log_scenario_jobs(const json_t *document);

bool log_scenario_override(json_t *document, char *const *overrides, GError **error);
