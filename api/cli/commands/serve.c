#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/cli/cli.h"
#include "api/cli/readiness.h"
#include "api/http/auth.h"
#include "api/http/listener.h"
#include "api/http/server.h"
#include "controller/daemon/daemon.h"
#include "datacenter/process/process.h"
#include "sql/installation.h"
#include "sql/schema.h"

static char *config_path;
static char *state_directory;
static char *database_url;
static char *dump_path;
static ListenerOptions listening = {.address = LISTEN_DEFAULT};
static HttpSettings http = {.connection_limit = CONNECTION_LIMIT_DEFAULT,
                            .requests_per_s = REQUESTS_PER_S_DEFAULT};

static const GOptionEntry options[] = {
    {"config", 0, 0, G_OPTION_ARG_FILENAME, &config_path, "The fleet, in YAML or JSON", "FILE"},
    {"state", 0, 0, G_OPTION_ARG_FILENAME, &state_directory,
     "Where admin.token and the private database are kept", "DIR"},
    {"listen", 0, 0, G_OPTION_ARG_STRING, &listening.address,
     "Default " LISTEN_DEFAULT "; port 0 takes a free one", "HOST:PORT"},
    {"database", 0, 0, G_OPTION_ARG_STRING, &database_url,
     "Use this PostgreSQL, and no private one", "URL"},
    {"restore", 0, 0, G_OPTION_ARG_FILENAME, &dump_path,
     "First fill a new private database from this backup", "FILE"},
    {"tls-cert", 0, 0, G_OPTION_ARG_FILENAME, &listening.certificate_path,
     "Serve HTTPS with this certificate and its chain, in PEM", "FILE"},
    {"tls-key", 0, 0, G_OPTION_ARG_FILENAME, &listening.key_path, "The certificate's key", "FILE"},
    {"behind-tls-proxy", 0, 0, G_OPTION_ARG_NONE, &listening.behind_tls_proxy,
     "A proxy terminates TLS, so --listen may go beyond loopback", NULL},
    {"public-emissions", 0, 0, G_OPTION_ARG_NONE, &http.has_public_emissions,
     "Answer the Carbon Aware SDK's routes without a token", NULL},
    {"max-connections", 0, 0, G_OPTION_ARG_INT, &http.connection_limit,
     "Default " G_STRINGIFY(CONNECTION_LIMIT_DEFAULT), "N"},
    {"max-request-rate", 0, 0, G_OPTION_ARG_INT, &http.requests_per_s,
     "A second, for each token; default " G_STRINGIFY(REQUESTS_PER_S_DEFAULT), "N"},
    G_OPTION_ENTRY_NULL,
};

/* The lock lasts as long as the process. */
static bool lock_state(GError **error)
{
    int directory = g_mkdir_with_parents(state_directory, S_IRWXU) == 0
                        ? open(state_directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                        : -1;
    if (directory >= 0 && flock(directory, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    if (errno == EWOULDBLOCK) {
        return fail(error, ERROR_CONFLICT, "another sunward serve is using %s", state_directory);
    }
    return fail(error, ERROR_INPUT, "--state: %s: %s", state_directory, g_strerror(errno));
}

/* Tells this state directory's token from those of other controllers on the same database. */
static char *controller_id(GError **error)
{
    g_autofree char *path = g_build_filename(state_directory, "controller.id", NULL);
    g_autofree char *id = NULL;
    if (g_file_get_contents(path, &id, NULL, NULL) && g_uuid_string_is_valid(g_strstrip(id))) {
        return g_steal_pointer(&id);
    }
    g_autofree char *new_id = g_uuid_string_random();
    return g_file_set_contents(path, new_id, -1, error) ? g_steal_pointer(&new_id) : NULL;
}

static bool prepare_database(World *world, const char *url, const char *token_path, GError **error)
{
    g_autoptr(Database) database = database_new(url);
    if (!database_connect(database, error) || !schema_migrate(database, error) ||
        !installation_notice_restore(database, error)) {
        return false;
    }
    g_autofree char *holder = controller_id(error);
    return holder && world_open(world, database, holder, error) &&
           auth_install_token(database, holder, token_path, error);
}

static void reload_certificate(Tls *tls)
{
    g_autoptr(GError) error = NULL;
    if (tls_reload(tls, &error)) {
        g_message("the certificate is reloaded");
    } else {
        g_warning("the old certificate stays: %s", error->message);
    }
}

static void announce(const CliCall *call, const char *token_path)
{
    g_autofree char *url = listener_url(http.listener);
    g_message("listening on %s; the token is in %s", url, token_path);
    if (call->json) {
        g_autofree char *shown_path = g_filename_display_name(token_path);
        json_auto_t *json = json_pack("{ss ss}", "url", url, "token_file", shown_path);
        cli_print_json(json);
        fflush(stdout);
    }
    readiness_announce();
}

static bool serve(const CliCall *call, World *world, int signal_fd, GError **error)
{
    g_autoptr(Cluster) cluster = database_url ? NULL : cluster_open(state_directory, error);
    const char *url = cluster ? cluster_url(cluster) : database_url;
    g_autofree char *token_path = g_build_filename(state_directory, "admin.token", NULL);
    if (!url || (dump_path && !cluster_restore(cluster, dump_path, error)) ||
        !prepare_database(world, url, token_path, error)) {
        return false;
    }
    g_autofree char *revocations_path = g_build_filename(state_directory, "revocations", NULL);
    http.revocations_path = revocations_path;
    g_autoptr(Daemon) daemon = daemon_new(world, url, cluster, error);
    g_autoptr(HttpServer) server = daemon ? http_server_start(world, url, &http, error) : NULL;
    if (!server) {
        return false;
    }
    announce(call, token_path);
    daemon_run(daemon, signal_fd);
    while (process_take_signal(signal_fd) == SIGHUP) {
        if (http.listener->tls) {
            reload_certificate(http.listener->tls);
        }
        daemon_reload(daemon);
        daemon_run(daemon, signal_fd);
    }
    daemon_finish(daemon);
    g_message("stopping; running jobs go on, and the next start adopts them");
    return true;
}

static bool run(const CliCall *call, GError **error)
{
    if (!config_path || !state_directory) {
        return fail(error, ERROR_INPUT, "serve needs --config FILE and --state DIR");
    }
    if (http.connection_limit < 1 || http.requests_per_s < 1) {
        return fail(error, ERROR_INPUT,
                    "--max-connections and --max-request-rate must be at least 1");
    }
    if (dump_path && database_url) {
        return fail(error, ERROR_INPUT, "--restore is for the private database; use pg_restore");
    }
    if (database_url) {
        cli_hide_argument(call, database_url);
    }
    if (database_url && !database_check_url(database_url, error)) {
        return false;
    }
    int signal_fd = process_watch_signals();
    /* Half are kept, so that clients cannot cut the controller off from its hosts. */
    size_t client_descriptors = process_raise_file_limit() / 2;
    http.connection_limit = (int)MIN((size_t)http.connection_limit, client_descriptors);
    g_autoptr(World) world = world_new(config_path, daemon_check_fleet, error);
    if (!world) {
        return false;
    }
    g_autoptr(Listener) listener = listener_open(&listening, error);
    http.listener = listener;
    return listener && lock_state(error) && serve(call, world, signal_fd, error);
}

const CliCommand serve_command = {
    .name = "serve",
    .usage = "--config FILE --state DIR",
    .summary = "Run the controller and its REST API",
    .example = "sunward serve --config fleet.yaml --state sunward-state",
    .options = options,
    .run = run,
};
