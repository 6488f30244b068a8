#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "datacenter/agent/agent.h"
#include "datacenter/process/process.h"

#define EXIT_BAD_INPUT 2
#define SHORTEST_S 0.05
#define SAMPLE_LIMIT_S 10
#define REPORT_LIMIT_S 30 /* half of the time for which orders hold */

static const char usage[] =
    "Usage: sunward-agent COMMAND [OPTION...]\n\n"
    "Measures a host's power and sets its jobs' frequencies for a Sunward controller.\n\n"
    "probe  Show what this host can measure and control, and its mean power\n"
    "run    Report to a controller and carry out its orders\n\n"
    "sunward-agent COMMAND --help gives a command's options and an example.";

static AgentSettings settings = {.sample_s = 1, .report_s = 10, .backlog = DAY_S / 10};
static double seconds = 3;
static gboolean json;

static const GOptionEntry redfish_options[] = {
    {"redfish", 0, 0, G_OPTION_ARG_STRING, &settings.redfish.url,
     "The server's BMC, or its chassis there", "URL"},
    {"redfish-login", 0, 0, G_OPTION_ARG_FILENAME, &settings.redfish.login_file,
     "A file with USER:PASSWORD for the BMC", "FILE"},
    {"redfish-ca", 0, 0, G_OPTION_ARG_FILENAME, &settings.redfish.ca_file,
     "The certificate to trust for the BMC", "FILE"},
    G_OPTION_ENTRY_NULL,
};

static const GOptionEntry probe_options[] = {
    {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &seconds, "How long to measure (3)", "N"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON value", NULL},
    G_OPTION_ENTRY_NULL,
};

static const GOptionEntry run_options[] = {
    {"controller", 0, 0, G_OPTION_ARG_STRING, &settings.controller, "The controller", "URL"},
    {"host", 0, 0, G_OPTION_ARG_STRING, &settings.host, "This host's name in the fleet", "NAME"},
    {"token-file", 0, 0, G_OPTION_ARG_FILENAME, &settings.token_file,
     "A file with this host's token", "FILE"},
    {"ca", 0, 0, G_OPTION_ARG_FILENAME, &settings.ca_file,
     "The certificate to trust for the controller", "FILE"},
    {"state", 0, 0, G_OPTION_ARG_FILENAME, &settings.state,
     "Where readings and original settings are kept (/var/lib/sunward-agent)", "DIR"},
    {"sample-seconds", 0, 0, G_OPTION_ARG_DOUBLE, &settings.sample_s, "Between samples (1)", "N"},
    {"report-seconds", 0, 0, G_OPTION_ARG_DOUBLE, &settings.report_s, "Between readings (10)", "N"},
    {"backlog", 0, 0, G_OPTION_ARG_INT, &settings.backlog,
     "Readings to keep through an outage (8640)", "N"},
    {"allow-power-limit", 0, 0, G_OPTION_ARG_NONE, &settings.allow_power_limit,
     "Let the controller limit the CPUs' power, which slows every VM", NULL},
    G_OPTION_ENTRY_NULL,
};

static void write_log(G_GNUC_UNUSED const char *domain, GLogLevelFlags level, const char *message,
                      G_GNUC_UNUSED void *data)
{
    if (!(level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO))) {
        fprintf(stderr, "sunward-agent: %s%s\n",
                level & G_LOG_LEVEL_MESSAGE ? "" : "warning: ", message);
    }
}

static bool parse(int argc, char **argv, const GOptionEntry *options, const char *example,
                  GError **error)
{
    g_autofree char *program = g_strconcat("sunward-agent ", argv[0], NULL);
    g_autofree char *description = g_strconcat("Example:\n  ", program, " ", example, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_description(context, description);
    g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_main_entries(context, redfish_options, NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &cause)) {
        return fail(error, ERROR_INPUT, "%s; see %s --help", cause->message, program);
    }
    return argc == 1 || fail(error, ERROR_INPUT, "%s takes only options; see --help", program);
}

static bool check_range(const char *option, double value, double min, double max, GError **error)
{
    return (value >= min && value <= max) ||
           fail(error, ERROR_INPUT, "--%s must be from %.15g to %.15g", option, min, max);
}

static bool check_run(GError **error)
{
    if (!settings.controller || !settings.host || !settings.token_file) {
        return fail(error, ERROR_INPUT, "run needs --controller, --host and --token-file");
    }
    if (!name_is_valid(settings.host)) {
        return fail(error, ERROR_INPUT, "--host must be a name such as north-1");
    }
    if (!settings.state) {
        settings.state = g_strdup("/var/lib/sunward-agent");
    }
    return check_range("sample-seconds", settings.sample_s, SHORTEST_S, SAMPLE_LIMIT_S, error) &&
           check_range("report-seconds", settings.report_s, settings.sample_s, REPORT_LIMIT_S,
                       error) &&
           check_range("backlog", settings.backlog, 1, YEAR_S, error);
}

static bool run(int argc, char **argv, GError **error)
{
    const char *command = argc > 1 ? argv[1] : "";
    if (strcmp(command, "probe") == 0) {
        return parse(argc - 1, argv + 1, probe_options, "--seconds 10", error) &&
               check_range("seconds", seconds, SHORTEST_S, DAY_S, error) &&
               agent_probe(&settings, seconds, json, error);
    }
    if (strcmp(command, "run") == 0) {
        return parse(argc - 1, argv + 1, run_options,
                     "--controller https://sunward.example --host north-1 --token-file agent.token",
                     error) &&
               check_run(error) && agent_run(&settings, error);
    }
    if (strcmp(command, "--version") == 0) {
        puts("sunward-agent " SUNWARD_VERSION);
        return true;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, command)) {
        puts(usage);
        return true;
    }
    return fail(error, ERROR_INPUT, "the commands are probe and run; see sunward-agent --help");
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    g_log_set_default_handler(write_log, NULL);
    process_raise_file_limit(); /* a large host needs several for each CPU */
    g_autoptr(GError) error = NULL;
    if (run(argc, argv, &error)) {
        return EXIT_SUCCESS;
    }
    g_message("%s", error->message);
    return error_is_bad_input(error) ? EXIT_BAD_INPUT : EXIT_FAILURE;
}
