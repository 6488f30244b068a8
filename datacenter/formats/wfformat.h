/* WfFormat 1.5, in which WfCommons records workflows. */
#pragma once

#include <jansson.h>

#include "models/error.h"

typedef enum {
    WFFORMAT_TO_RUN,      /* every task needs its command */
    WFFORMAT_TO_SIMULATE, /* none does */
} WfFormatUse;

bool wfformat_is(const json_t *json);

/* The document that workflow_from_json reads. A job is named by its task's id. A file that no task
 * writes is an upload. */
json_t *wfformat_to_workflow(const json_t *json, WfFormatUse use, GError **error);
