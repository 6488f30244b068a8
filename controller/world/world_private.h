#pragma once

#include "controller/world/world.h"
#include "sql/world.h"

typedef struct {
    char *text;
    Fleet *fleet;
} Configuration;

struct World {
    char *path;
    char *controller;
    FleetCheck check;
    GRecMutex building; /* guards all below but `current`; never held while waiting for a row */
    Configuration in_force;
    Configuration offered; /* loaded, and about to be in force; or zeros */
    WorldVersions versions;
    Time series_from;
    GMutex swapping;
    Fleet *current;
};

/* Loads `text` as the configuration that is offered. NULL stands for the file's. */
bool world_offer(World *world, const char *text, GError **error);
void world_withdraw_offer(World *world);

/* The base that the database describes, as this session sees it. */
Fleet *world_build_base(World *world, Database *database, GError **error);
