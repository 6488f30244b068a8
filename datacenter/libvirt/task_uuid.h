/* For those who meet a task's domain without libvirt, as in an agent's report. */
#pragma once

#include <stdint.h>

/* The caller frees it. */
char *task_uuid(const char *installation, int64_t job_id, int attempt, int rank);
