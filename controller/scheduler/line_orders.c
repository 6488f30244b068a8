/* Who is next in a line, by the runtimes that users asked for. */
#include "controller/scheduler/line.h"

static double shortest(const Demand *demand, G_GNUC_UNUSED Time now)
{
    return demand->runtime_s;
}

static double longest(const Demand *demand, G_GNUC_UNUSED Time now)
{
    return -demand->runtime_s;
}

/* The expansion factor is 1 + wait / runtime, so a short job rises fast and none starves. */
static double most_expanded(const Demand *demand, Time now)
{
    return (double)(demand->release - now) / MAX(demand->runtime_s, 1);
}

const Part order_parts[] = {
    {.name = "fcfs"},
    {"sjf", .rank = shortest},
    {"ljf", .rank = longest},
    {"xf", .rank = most_expanded},
    {0},
};
