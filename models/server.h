/* A server model: its size, its frequencies and the power that it draws. */
#pragma once

#include "models/codec.h"

#define FREQUENCY_COUNT_LIMIT 64

typedef struct ServerModel {
    char *name;
    int cores;
    double memory_gib;
    Numbers frequencies_ghz; /* rising */
    Numbers power_w;         /* at evenly spaced loads from idle to full, at the top frequency */
    double dvfs_exponent;
    double sleep_w;
    int wake_s;
    double embodied_kg; /* NAN if not given, like the next */
    double lifespan_years;
    double embodied_g_per_core_s;   /* from those two, or 0 */
    char *architecture;             /* or NULL */
    char **labels;                  /* or NULL */
    double migration_power_ratio;   /* what its end of a move draws, over the migration model's */
    json_t *fitted;                 /* keys that the controller has learnt, or NULL */
    struct ServerModel *configured; /* the same model without them; NULL if there are none */
} ServerModel;

bool server_from_json(const char *name, const json_t *json, ServerModel *model, GError **error);
void server_clear(ServerModel *model);

static inline const ServerModel *server_as_configured(const ServerModel *model)
{
    return model->configured ? model->configured : model;
}

static inline int server_memory_mib(const ServerModel *model)
{
    return (int)(model->memory_gib * MIB_PER_GIB);
}

static inline double server_top_ghz(const ServerModel *model)
{
    return model->frequencies_ghz.values[model->frequencies_ghz.count - 1];
}

static inline double server_idle_w(const ServerModel *model)
{
    return model->power_w.values[0];
}

/* Watts at the top frequency, at a load from 0 to 1. */
double server_power_w(const ServerModel *model, double load);

/* What the power above idle is multiplied by for cores that run at this frequency. */
double server_dvfs_ratio(const ServerModel *model, double frequency_ghz);

/* How many times longer work takes at this frequency than at the top one. */
static inline double server_stretch(const ServerModel *model, double frequency_ghz,
                                    double cpu_bound)
{
    return 1 + cpu_bound * (server_top_ghz(model) / frequency_ghz - 1);
}
