/* An attempt's folder on the shared file system, which outlasts Slurm's memory of the job. Jobs can
 * write there, so no link is followed and only plain files are read. */
#pragma once

#include "datacenter/slurm/order.h"
#include "models/driver.h"

/* What batch.sh and task.sh have written. A time is TIME_NEVER until it has happened. */
typedef struct {
    bool is_prepared;
    bool is_claimed; /* a batch script has taken it on, or none ever will */
    Time started;
    int64_t slurm_id;
    bool can_set_frequency;
    Time ended;
    bool has_exited; /* by itself */
    int exit_code;
} Progress;

/* Whether folders can be made there, and by nobody but the service account. */
bool folder_check_parent(const char *directory, GError **error);

bool folder_prepare(const Order *order, GError **error);

/* Fails if the file system does, and not for a folder that is missing. */
bool folder_read(const Order *order, Progress *progress, GError **error);

/* True if this call has made sure that the command never begins. */
bool folder_claim(const Order *order);

/* Passes on what a task has added to its streams since `offsets`, which are by OutputStream. */
void folder_pass_output(const Order *order, int rank, int64_t *offsets, const DriverSink *sink);

/* The end of what Slurm itself said on the nodes; it may be empty. */
char *folder_last_remark(const Order *order);

bool folder_remove(const Order *order, Tools *tools, GError **error);
