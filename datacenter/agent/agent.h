/* The agent's two commands. */
#pragma once

#include "datacenter/agent/redfish.h"

typedef struct {
    char *controller; /* its URL */
    char *host;
    char *token_file;
    char *ca_file;
    char *state; /* a directory */
    double sample_s;
    double report_s;
    int backlog; /* readings */
    gboolean allow_power_limit;
    RedfishSettings redfish;
} AgentSettings;

/* Reports and obeys until SIGTERM, SIGINT or SIGHUP, then gives the host its own settings back. */
bool agent_run(const AgentSettings *settings, GError **error);

/* Prints what the host can do and its mean power over `seconds`. Changes nothing. */
bool agent_probe(const AgentSettings *settings, double seconds, bool json, GError **error);
