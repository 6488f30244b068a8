#include "api/cli/dispatch.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "api/cli/table.h"
#include "models/spelling.h"

#define EXIT_BAD_INPUT 2

static GLogWriterOutput write_log(GLogLevelFlags level, const GLogField *fields, gsize count,
                                  G_GNUC_UNUSED void *data)
{
    for (gsize i = 0; i < count && !(level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO)); i++) {
        if (strcmp(fields[i].key, "MESSAGE") == 0) {
            g_autofree char *message = cli_printable(fields[i].value);
            const char *label = level & G_LOG_LEVEL_MESSAGE ? "" : "warning: ";
            fprintf(stderr, "sunward: %s%s\n", label, message);
        }
    }
    return G_LOG_WRITER_HANDLED;
}

static void print_overview(const CliCommand *const *commands)
{
    puts("Usage: sunward COMMAND [OPTION...]\n\n"
         "Runs jobs where and when they cost the least money and carbon.\n");
    g_autoptr(Table) table = table_new((const char *[]){"COMMAND", "DOES", NULL});
    for (const CliCommand *const *command = commands; *command; command++) {
        table_add(table, "%s", (*command)->name);
        table_add(table, "%s", (*command)->summary);
    }
    table_print(table);
    puts("\nsunward COMMAND --help gives a command's options and an example.");
}

/* For the first long option that is unknown and near one of the command's. */
static char *option_hint(const CliCommand *command, char **argv)
{
    for (char **word = argv; *word && strcmp(*word, "--") != 0; word++) {
        if (!g_str_has_prefix(*word, "--")) {
            continue;
        }
        g_autofree char *typed = g_strndup(*word + 2, strcspn(*word + 2, "="));
        Spelling spelling = {.typed = typed};
        spelling_offer(&spelling, "json");
        for (const GOptionEntry *entry = command->options; entry && entry->long_name; entry++) {
            spelling_offer(&spelling, entry->long_name);
        }
        if (spelling.guess && strcmp(spelling.guess, typed) != 0) {
            return spelling_hint(&spelling, "--");
        }
    }
    return NULL;
}

/* An option whose value is shown with a comma takes a list. */
static bool takes_list(const GOptionEntry *entry)
{
    return entry->arg == G_OPTION_ARG_STRING && strchr(entry->arg_description, ',');
}

/* Such a list may be given in parts, by repeating the option. GLib would keep only the last. */
static gboolean extend_list(const char *option, const char *value, void *options,
                            G_GNUC_UNUSED GError **error)
{
    const GOptionEntry *entry = options;
    while (strcmp(entry->long_name, option + strlen("--")) != 0) {
        entry++;
    }
    char **list = entry->arg_data;
    g_autofree char *earlier = *list;
    *list = earlier ? g_strjoin(",", earlier, value, NULL) : g_strdup(value);
    return TRUE;
}

static GOptionGroup *group_of(const GOptionEntry *options)
{
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, (void *)options, NULL);
    for (const GOptionEntry *option = options; option && option->long_name; option++) {
        GOptionEntry entries[] = {*option, G_OPTION_ENTRY_NULL};
        if (takes_list(option)) {
            entries->arg = G_OPTION_ARG_CALLBACK;
            entries->arg_data = extend_list;
        }
        g_option_group_add_entries(group, entries);
    }
    return group;
}

static bool run_command(const CliCommand *command, int argc, char **argv, GError **error)
{
    gboolean json = FALSE;
    const GOptionEntry common[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON value", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree char *program = g_strconcat("sunward ", command->name, NULL);
    g_autofree char *example = g_strconcat("Example:\n  ", command->example, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(command->usage);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, example);
    g_option_context_set_strict_posix(context, command->options_first);
    g_option_context_set_main_group(context, group_of(command->options));
    g_option_context_add_main_entries(context, common, NULL);
    g_autofree char **command_line = g_memdup2(argv, (argc + 1) * sizeof *argv);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &cause)) {
        g_autofree char *hint = cause->code == G_OPTION_ERROR_UNKNOWN_OPTION
                                    ? option_hint(command, command_line)
                                    : NULL;
        return fail(error, ERROR_INPUT, "%s; see %s --help%s", cause->message, program,
                    hint ? hint : "");
    }
    CliCall call = {.arguments = argv + 1, .json = json, .command_line = command_line};
    if (g_strcmp0(call.arguments[0], "--") == 0) {
        call.arguments++;
    }
    int count = (int)g_strv_length(call.arguments);
    if (count < command->min_arguments || count > command->max_arguments) {
        return fail(error, ERROR_INPUT, "usage: %s [OPTION...] %s; see %s --help", program,
                    command->usage, program);
    }
    return command->run(&call, error);
}

static bool run(const CliCommand *const *commands, int argc, char **argv, GError **error)
{
    if (argc < 2) {
        print_overview(commands);
        return fail(error, ERROR_INPUT, "name a command");
    }
    if (argc == 3 && strcmp(argv[1], "help") == 0) {
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_overview(commands);
        return true;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("sunward " SUNWARD_VERSION);
        return true;
    }
    Spelling spelling = {.typed = argv[1]};
    for (const CliCommand *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, argv[1]) == 0) {
            return run_command(*command, argc - 1, argv + 1, error);
        }
        spelling_offer(&spelling, (*command)->name);
    }
    g_autofree char *hint = spelling_hint(&spelling, "");
    return fail(error, ERROR_INPUT, "no command is named \"%s\"; see sunward --help%s", argv[1],
                hint);
}

int dispatch(const CliCommand *const *commands, int argc, char **argv)
{
    /* Text is UTF-8 and numbers have decimal points, whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    g_log_set_writer_func(write_log, NULL, NULL);
    g_autoptr(GError) error = NULL;
    if (run(commands, argc, argv, &error) && (fflush(stdout) != 0 || ferror(stdout))) {
        fail(&error, ERROR_FAILED, "cannot write the output: %s", g_strerror(errno));
    }
    if (!error) {
        return EXIT_SUCCESS;
    }
    g_message("%s", error->message);
    return error_is_bad_input(error) ? EXIT_BAD_INPUT : EXIT_FAILURE;
}
