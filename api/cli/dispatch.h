/* From a command line to its command, and from there to the exit status. */
#pragma once

#include "api/cli/cli.h"

/* `commands` ends with NULL. */
int dispatch(const CliCommand *const *commands, int argc, char **argv);
