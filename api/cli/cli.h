/* What the subcommands share. commands/NAME.c defines `const CliCommand NAME_command`, and the
 * build lists it. */
#pragma once

#include <jansson.h>

#include "models/error.h"

typedef struct {
    char **arguments;    /* what is left after the options, NULL-terminated */
    bool json;           /* --json: print one JSON value */
    char **command_line; /* the process's own strings */
} CliCall;

typedef struct {
    const char *name;
    const char *usage; /* of the arguments, such as "JOB" */
    const char *summary;
    const char *example;
    const GOptionEntry *options; /* may be NULL */
    int min_arguments;
    int max_arguments;
    bool options_first; /* the first argument ends the options, as it begins a command line */
    /* A failure is printed by main, with status 2 for bad input and 1 otherwise. */
    bool (*run)(const CliCall *call, GError **error);
} CliCommand;

/* Blanks out a value that may hold a password, so that process lists do not show it. */
void cli_hide_argument(const CliCall *call, const char *value);

void cli_print_json(const json_t *value);

/* Text from users or guests, with control characters replaced so that it cannot steer a terminal.
 */
char *cli_printable(const char *text);
