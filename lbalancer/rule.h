/* What can stand in the way of a move. */
#pragma once

#include <stdbool.h>

/* In the order in which they are checked. */
typedef enum {
    RULE_NONE, /* the move is allowed */
    RULE_UNMANAGED,
    RULE_MOVING,
    RULE_SAME_HOST,
    RULE_SOURCE_DOWN,
    RULE_HOST_DOWN,
    RULE_DRAINED,
    RULE_PINS,
    RULE_SITES,
    RULE_LATENCY,
    RULE_AFFINITY,
    RULE_CPU_COMPATIBILITY,
    RULE_FAILED_BEFORE,
    RULE_CROSS_SITE,
    RULE_COMMON_NETWORK,
    RULE_CONVERGENCE,
    RULE_ANTI_AFFINITY,
    RULE_MEMORY,
    RULE_CPU_OVERCOMMIT,
    RULE_SPARE_HOSTS,
    RULE_POWER_CAP,
    RULE_OVERLOAD_RISK,
    RULE_HOST_BUSY,
    RULE_LINK_BUSY,
    RULE_COUNT,
} Rule;

/* A word for programs, such as "anti_affinity". */
const char *rule_name(Rule rule);

/* A clause for people, such as "the host has too little free memory". */
const char *rule_explanation(Rule rule);

/* Whether the end of other moves may lift it, so that a planned move should wait for them. */
bool rule_may_lift(Rule rule);
