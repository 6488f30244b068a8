/* PostgreSQL and its clients reach the cluster's directory through /proc/self/fd, by a descriptor
 * that is opened before privileges are dropped. So the directories above it may be closed to the
 * server's user, and the socket's path is short however deep it lies. */
#include "sql/cluster.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sql/query.h"

#define USER_UNDER_ROOT "postgres"
#define INHERITED_FD 3
#define INHERITED "/proc/self/fd/" G_STRINGIFY(INHERITED_FD)
#define NO_INPUT (-1)
#define PORT "5432"
#define START_PATIENCE_US (20 * G_TIME_SPAN_SECOND)
#define START_RETRY_US (100 * G_TIME_SPAN_MILLISECOND)
#define RECOVERY_PATIENCE_S "3600"

static const char data_option[] = "--pgdata=" INHERITED "/data";
static const char log_option[] = "--log=" INHERITED "/server.log";
static const char server_options[] =
    "--options=-c listen_addresses='' -c port=" PORT " -c unix_socket_directories=" INHERITED
    " -c unix_socket_permissions=0700 -c fsync=on -c synchronous_commit=on -c jit=off"
    " -c shared_buffers=256MB -c wal_buffers=16MB"
    " -c min_wal_size=80MB -c max_wal_size=1GB";

struct Cluster {
    char *path;
    int directory;
    uid_t user;
    gid_t group;
    char *url;
    bool running;
};

/* Runs in the child, between fork and exec. */
static void become_owner(void *context)
{
    const Cluster *cluster = context;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid(); /* Ctrl-C is for the controller, which stops the server when it is done with it. */
    if (geteuid() != cluster->user &&
        (setgroups(0, NULL) != 0 || setgid(cluster->group) != 0 || setuid(cluster->user) != 0)) {
        _exit(EXIT_FAILURE);
    }
}

static char *read_to_end(int fd)
{
    g_autoptr(GIOChannel) channel = g_io_channel_unix_new(fd);
    g_io_channel_set_close_on_unref(channel, TRUE);
    g_io_channel_set_encoding(channel, NULL, NULL);
    g_autofree char *bytes = NULL;
    g_io_channel_read_to_end(channel, &bytes, NULL, NULL);
    return g_utf8_make_valid(bytes ? bytes : "", -1);
}

/* `input_fd` may be NO_INPUT. GSubprocess would leave threads behind, whose locks no sanitizer
 * can see. */
static bool run_program(Cluster *cluster, const char *const *arguments, int input_fd,
                        GError **error)
{
    if (!g_file_test(arguments[0], G_FILE_TEST_IS_EXECUTABLE)) {
        return fail(error, ERROR_FAILED, "%s is missing; install postgresql, or give --database",
                    arguments[0]);
    }
    GPid pid;
    int complaint_fd;
    if (!g_spawn_async_with_pipes_and_fds(
            "/", arguments, (const char *[]){"PATH=/usr/bin:/bin", NULL},
            G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_CLOEXEC_PIPES,
            become_owner, cluster, input_fd, -1, -1, &cluster->directory, &(int){INHERITED_FD}, 1,
            &pid, NULL, NULL, &complaint_fd, error)) {
        return false;
    }
    g_autofree char *complaint = read_to_end(complaint_fd);
    int status;
    return (waitpid(pid, &status, 0) == pid && status == 0) ||
           fail(error, ERROR_UNAVAILABLE, "PostgreSQL in %s (see server.log there): %s",
                cluster->path, g_strdelimit(g_strstrip(complaint), "\n", ' '));
}

static bool fail_on_directory(const Cluster *cluster, GError **error)
{
    return fail(error, ERROR_FAILED, "%s: %s", cluster->path, g_strerror(errno));
}

/* PostgreSQL refuses to run as root, so root hands a new directory to another user. */
static bool choose_owner(Cluster *cluster, GError **error)
{
    struct stat status;
    if (fstat(cluster->directory, &status) != 0) {
        return fail_on_directory(cluster, error);
    }
    cluster->user = status.st_uid;
    cluster->group = status.st_gid;
    if (geteuid() != 0) {
        return cluster->user == geteuid() ||
               fail(error, ERROR_FAILED, "%s belongs to another user", cluster->path);
    }
    const struct passwd *account =
        cluster->user == 0 ? getpwnam(USER_UNDER_ROOT) : getpwuid(cluster->user);
    if (!account) {
        return fail(error, ERROR_FAILED,
                    "PostgreSQL cannot run as root, and %s has no other user; install postgresql",
                    cluster->path);
    }
    cluster->user = account->pw_uid;
    cluster->group = account->pw_gid;
    return fchown(cluster->directory, cluster->user, cluster->group) == 0 ||
           fail_on_directory(cluster, error);
}

static bool open_directory(Cluster *cluster, GError **error)
{
    if (mkdir(cluster->path, S_IRWXU) != 0 && errno != EEXIST) {
        return fail_on_directory(cluster, error);
    }
    cluster->directory = open(cluster->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (cluster->directory < 0 || fchmod(cluster->directory, S_IRWXU) != 0) {
        return fail_on_directory(cluster, error);
    }
    cluster->url = g_strdup_printf("host=/proc/self/fd/%d hostaddr='' port=" PORT
                                   " user=sunward dbname=postgres options='' connect_timeout=5",
                                   cluster->directory);
    return choose_owner(cluster, error);
}

/* The data gets its name only when it is whole, so an interrupted first start does no harm.
 * Every commit waits while a new segment of the log is filled with zeros, so segments are small. */
static bool initialise(Cluster *cluster, GError **error)
{
    if (faccessat(cluster->directory, "data", F_OK, 0) == 0) {
        return true;
    }
    g_autofree char *draft = g_strdup_printf("unfinished-%08x", g_random_int());
    g_autofree char *draft_option = g_strconcat("--pgdata=" INHERITED "/", draft, NULL);
    const char *program = POSTGRES_BINDIR "/initdb";
    const char *const arguments[] = {
        program,
        draft_option,
        "--username=sunward",
        "--auth-local=trust",
        "--encoding=UTF8",
        "--no-locale",
        "--auth-host=reject",
        "--wal-segsize=2",
        NULL,
    };
    return run_program(cluster, arguments, NO_INPUT, error) &&
           ((renameat(cluster->directory, draft, cluster->directory, "data") == 0 &&
             fsync(cluster->directory) == 0) ||
            fail_on_directory(cluster, error));
}

static bool control(Cluster *cluster, const char *action, GError **error)
{
    const char *program = POSTGRES_BINDIR "/pg_ctl";
    const char *const arguments[] = {
        program,       action,      data_option,         log_option, server_options,
        "--mode=fast", "--timeout", RECOVERY_PATIENCE_S, NULL,
    };
    return run_program(cluster, arguments, NO_INPUT, error);
}

bool cluster_revive(Cluster *cluster, GError **error)
{
    PGPing ping = PQping(cluster->url);
    if (ping == PQPING_REJECT) {
        return fail(error, ERROR_UNAVAILABLE, "PostgreSQL in %s is starting or stopping",
                    cluster->path);
    }
    return ping == PQPING_OK || control(cluster, "start", error);
}

/* What is left of a server that was killed can take a while to go. */
static bool start(Cluster *cluster, GError **error)
{
    gint64 deadline_us = g_get_monotonic_time() + START_PATIENCE_US;
    while (g_get_monotonic_time() < deadline_us) {
        if (cluster_revive(cluster, NULL)) {
            return true;
        }
        g_usleep(START_RETRY_US);
    }
    return cluster_revive(cluster, error);
}

Cluster *cluster_open(const char *state_directory, GError **error)
{
    g_autoptr(Cluster) cluster = g_new0(Cluster, 1);
    cluster->path = g_build_filename(state_directory, "postgres", NULL);
    cluster->directory = -1;
    cluster->running =
        open_directory(cluster, error) && initialise(cluster, error) && start(cluster, error);
    return cluster->running ? g_steal_pointer(&cluster) : NULL;
}

static bool check_empty(const Cluster *cluster, GError **error)
{
    static const char sql[] = "SELECT FROM pg_tables WHERE schemaname = 'public'";
    g_autoptr(Database) database = database_new(cluster->url);
    g_autoptr(PGresult) rows =
        database_connect(database, error) ? query(database, sql, NO_VALUES, error) : NULL;
    return rows && (PQntuples(rows) == 0 ||
                    fail(error, ERROR_INPUT, "%s already holds a database; move it aside first",
                         cluster->path));
}

bool cluster_restore(Cluster *cluster, const char *dump_path, GError **error)
{
    const char *program = POSTGRES_BINDIR "/pg_restore";
    const char *target = "--dbname=host=" INHERITED " port=" PORT " user=sunward dbname=postgres";
    const char *const arguments[] = {
        program, target, "--single-transaction", "--no-owner", "--no-privileges", NULL,
    };
    int dump = open(dump_path, O_RDONLY | O_CLOEXEC);
    if (dump < 0) {
        return fail(error, ERROR_INPUT, "%s: %s", dump_path, g_strerror(errno));
    }
    bool restored = check_empty(cluster, error) && run_program(cluster, arguments, dump, error);
    close(dump);
    g_prefix_error(error, "%s is not restored: ", dump_path);
    return restored;
}

void cluster_close(Cluster *cluster)
{
    g_autoptr(GError) error = NULL;
    if (cluster->running && !control(cluster, "stop", &error)) {
        g_warning("%s", error->message);
    }
    if (cluster->directory >= 0) {
        close(cluster->directory);
    }
    g_free(cluster->url);
    g_free(cluster->path);
    g_free(cluster);
}

const char *cluster_url(const Cluster *cluster)
{
    return cluster->url;
}
