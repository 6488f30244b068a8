/* Carries out the core's commands: the drivers, and the threads that make plans. What comes of
 * them arrives in the inbox. */
#pragma once

#include "controller/daemon/inbox.h"
#include "models/command.h"

typedef struct Effects Effects;

Effects *effects_new(const Fleet *fleet, const char *installation, const DriverSink *sink,
                     GError **error);

/* Leaves what runs on the hosts running. Waits for a plan that is being made. */
void effects_free(Effects *effects);

/* See Driver. */
void effects_disown(Effects *effects, int host, const char *domain, bool has_ended);

void effects_carry_out(Effects *effects, const Command *command);

/* Whether a plan or a round is being made, on a thread that may be reading the fleet. */
bool effects_are_planning(const Effects *effects);

/* Frees what a command holds that will not be carried out. */
void effects_drop(const Command *command);

/* Lets the drivers that need a clock report what is due. Returns when to call again. */
Time effects_advance(Effects *effects, Time now);
