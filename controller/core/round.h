/* A balancing round: a frozen view of the fleet, and the balancer's answer to it. */
#pragma once

typedef struct Round Round;

/* May take seconds, on any thread. */
void round_run(Round *round);

/* For a round that does not go back to the core. */
void round_free(Round *round);
