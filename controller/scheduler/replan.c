#include "controller/scheduler/replan.h"

#include <glib.h>

void replan_run(G_GNUC_UNUSED Replan *replan)
{
}

void replan_free(Replan *replan)
{
    g_free(replan);
}
