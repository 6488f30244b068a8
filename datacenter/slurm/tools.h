/* Runs Slurm's commands as the service account: with a list of arguments, none of the controller's
 * environment, a time limit and a limit on what they print. */
#pragma once

#include "models/slurm.h"

typedef struct Tools Tools;

/* Fails if the account is unknown, out of reach, or root against the settings. */
Tools *tools_new(const SlurmSettings *settings, GError **error);
void tools_free(Tools *tools);

/* Whether jobs would run under the controller's own account. */
bool tools_share_account(const Tools *tools);

/* From now on the calling thread has only the account's rights to files. */
bool tools_enter_account(const Tools *tools, GError **error);

/* What the command printed. `input` may be NULL. An error quotes its complaint. */
char *tools_run(Tools *tools, const char *const *arguments, const char *input, GError **error);

/* From any thread: ends the command that runs, and fails those to come. */
void tools_interrupt(Tools *tools);
