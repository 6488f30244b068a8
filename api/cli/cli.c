#include "api/cli/cli.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "models/codec.h"

void cli_hide_argument(const CliCall *call, const char *value)
{
    for (char **argument = call->command_line; *argument; argument++) {
        if (g_str_has_suffix(*argument, value)) {
            memset(*argument + strlen(*argument) - strlen(value), '*', strlen(value));
        }
    }
}

void cli_print_json(const json_t *value)
{
    /* Jansson would let the control characters above ASCII through to a terminal. */
    size_t escapes = isatty(STDOUT_FILENO) ? JSON_ENSURE_ASCII : 0;
    json_dumpf(value, stdout, JSON_STYLE | JSON_INDENT(2) | escapes);
    putchar('\n');
}

char *cli_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_new(NULL);
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        g_string_append_unichar(printable, g_unichar_iscntrl(character) ? '?' : character);
    }
    return g_string_free(printable, FALSE);
}
