/* Workloads whose jobs are arrays or wait for each other. */
#pragma once

#include "datacenter/formats/jobs.h"

/* Whether any of the jobs (WorkloadJob) is such. */
bool jobs_are_linked(const GArray *jobs);

/* Makes each array its tasks, puts every job after those that it waits for, and gives it its step.
 * The setting slack_s counts from the earliest time at which a job can end. */
bool jobs_link(const JobsSettings *settings, GArray *jobs, GError **error);

/* Whether the name is that of a JSON or YAML file. */
bool jobs_is_workflow(const char *path);

/* Appends the jobs of a workflow or a WfFormat record, all submitted at the setting `start`. */
bool jobs_workflow_read(const JobsSettings *settings, GArray *jobs, GError **error);
