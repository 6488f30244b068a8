#include "models/step.h"

Stage *stage_new(int64_t id, int parent_count)
{
    Stage *stage = g_atomic_rc_box_new(Stage);
    *stage =
        (Stage){.id = id, .parents = g_new(Parent, parent_count), .parent_count = parent_count};
    return stage;
}

Stage *stage_copy(const Stage *stage)
{
    Stage *copy = stage_new(stage->id, stage->parent_count);
    for (int i = 0; i < stage->parent_count; i++) {
        copy->parents[i] = stage->parents[i];
    }
    copy->array = stage->array;
    copy->script = g_strdup(stage->script);
    copy->env = json_incref(stage->env);
    return copy;
}

Stage *stage_ref(Stage *stage)
{
    return g_atomic_rc_box_acquire(stage);
}

static void stage_clear(void *data)
{
    Stage *stage = data;
    g_free(stage->parents);
    g_free(stage->script);
    json_decref(stage->env);
}

void stage_unref(Stage *stage)
{
    g_atomic_rc_box_release_full(stage, stage_clear);
}

Step *step_new(Stage *stage, int64_t workflow, int array_index, const StepTiming *timing)
{
    Step *step = g_new(Step, 1);
    *step = (Step){stage, workflow, array_index, *timing, STEP_WAITING};
    return step;
}

void step_free(Step *step)
{
    if (step) {
        stage_unref(step->stage);
        g_free(step);
    }
}
