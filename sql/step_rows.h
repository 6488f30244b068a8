/* A job's step, from its row. */
#pragma once

#include "sql/progress.h"
#include "sql/query.h"

/* "ID STATE ENDED SITE," for each job of an array of ids. */
#define PARENT_FACTS(ids)                                                                          \
    "CASE WHEN " ids " IS NOT NULL THEN (SELECT string_agg(concat_ws(' ', parent.id,"              \
    "  parent.state, coalesce(extract(epoch FROM (SELECT last.ended FROM attempts AS last"         \
    "   WHERE last.job_id = parent.id AND last.number = parent.attempt))::bigint, 0),"             \
    "  coalesce(parent.site, '')), ',' ORDER BY parent.id)"                                        \
    " FROM jobs AS parent WHERE parent.id = ANY (" ids ")) END AS parent_facts"

/* What row_step reads of `jobs`. */
#define JOB_PARENT_FACTS PARENT_FACTS("jobs.parents")
#define STEP_COLUMNS "workflow_id, cohort_id, array_index, head_s, tail_s, due, " JOB_PARENT_FACTS

/* Gives the job its step, if it has one. */
bool row_step(Database *database, Row row, const JobReader *reader, Job *job, GError **error);

/* The spec as users see it, in JSON. A step's is stored with only the keys that were given. */
char *row_whole_spec(Row row);
