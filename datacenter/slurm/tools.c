#include "datacenter/slurm/tools.h"

#include <glib-unix.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <sys/eventfd.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "datacenter/process/child.h"
#include "models/driver.h"

#define TIME_LIMIT_S 60
#define PRINT_LIMIT_BYTES ((size_t)64 * 1024 * 1024)
#define COMPLAINT_LIMIT_CHARACTERS 400
#define GROUP_LIMIT 1024
#define READ_BYTES 65536
#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"

/* A stream's last block shows that there was more. */
#define LOG_KIB (OUTPUT_LIMIT_BYTES / 1024 + 1)

struct Tools {
    uid_t user;
    gid_t group;
    gid_t groups[GROUP_LIMIT];
    int group_count;
    bool switches;
    char **environment; /* also what a job begins with */
    int interruption;
};

static char **environment_of(const SlurmSettings *settings, const struct passwd *account)
{
    g_autofree char *path =
        settings->bin ? g_strconcat(settings->bin, ":" SYSTEM_PATH, NULL) : g_strdup(SYSTEM_PATH);
    g_autofree char *log_kib = g_strdup_printf("%d", LOG_KIB);
    const char *variables[][2] = {
        {"PATH", path},
        {"HOME", account->pw_dir},
        {"USER", account->pw_name},
        {"LOGNAME", account->pw_name},
        {"SLURM_CONF", settings->conf ? settings->conf : g_getenv("SLURM_CONF")},
        {"SLURM_TIME_FORMAT", "%s"},
        {"TZ", "UTC"},
        {"LC_ALL", "C"},
        {"SUNWARD_LOG_KIB", log_kib},
    };
    char **environment = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        if (variables[i][1]) {
            environment = g_environ_setenv(environment, variables[i][0], variables[i][1], TRUE);
        }
    }
    return environment;
}

static bool check_account(const SlurmSettings *settings, const struct passwd *account,
                          GError **error)
{
    if (!account) {
        return fail_field(error, "slurm", "user", "this machine has no account \"%s\"",
                          settings->user);
    }
    if (account->pw_uid == 0 && !settings->trust_submitters) {
        return fail_field(error, "slurm", "user",
                          "every submitter would be root on the cluster; name an account of its "
                          "own, or set trust_submitters");
    }
    return geteuid() == 0 || geteuid() == account->pw_uid ||
           fail_field(error, "slurm", "user",
                      "to submit as %s, the controller must run as that account or as root",
                      settings->user);
}

Tools *tools_new(const SlurmSettings *settings, GError **error)
{
    g_autofree struct passwd *account = g_unix_get_passwd_entry(settings->user, NULL);
    if (!check_account(settings, account, error)) {
        return NULL;
    }
    Tools *tools = g_new(Tools, 1);
    *tools = (Tools){
        .user = account->pw_uid,
        .group = account->pw_gid,
        .group_count = GROUP_LIMIT,
        .switches = geteuid() != account->pw_uid,
        .environment = environment_of(settings, account),
        .interruption = eventfd(0, EFD_CLOEXEC),
    };
    getgrouplist(account->pw_name, tools->group, tools->groups, &tools->group_count);
    tools->group_count = MIN(tools->group_count, GROUP_LIMIT);
    return tools;
}

void tools_free(Tools *tools)
{
    close(tools->interruption);
    g_strfreev(tools->environment);
    g_free(tools);
}

bool tools_share_account(const Tools *tools)
{
    return !tools->switches;
}

/* The C library's setgroups would change every thread. */
bool tools_enter_account(const Tools *tools, GError **error)
{
    if (!tools->switches) {
        return true;
    }
    bool has_groups = syscall(SYS_setgroups, tools->group_count, tools->groups) == 0;
    setfsgid(tools->group);
    setfsuid(tools->user);
    /* Each returns only the value that it replaced. */
    return (has_groups && (gid_t)setfsgid(tools->group) == tools->group &&
            (uid_t)setfsuid(tools->user) == tools->user) ||
           fail(error, ERROR_FORBIDDEN, "the controller may not act as the service account");
}

static void prepare_child(void *data)
{
    const Tools *tools = data;
    detach_child(NULL);
    if (tools->switches && (setgroups(tools->group_count, tools->groups) != 0 ||
                            setgid(tools->group) != 0 || setuid(tools->user) != 0)) {
        _exit(EXIT_FAILURE);
    }
}

enum {
    SOURCE_OUTPUT,
    SOURCE_COMPLAINT,
    SOURCE_INTERRUPTION,
    SOURCE_COUNT
};

static void read_some(struct pollfd *source, GString *text)
{
    char bytes[READ_BYTES];
    ssize_t size = read(source->fd, bytes, sizeof bytes);
    if (size > 0) {
        g_string_append_len(text, bytes, size);
    } else {
        source->fd = -1;
    }
}

/* Returns why it gave up before both streams ended, or NULL. */
static const char *collect(const Tools *tools, const int *streams, GString *const *texts)
{
    struct pollfd sources[SOURCE_COUNT] = {{.fd = streams[SOURCE_OUTPUT], .events = POLLIN},
                                           {.fd = streams[SOURCE_COMPLAINT], .events = POLLIN},
                                           {.fd = tools->interruption, .events = POLLIN}};
    gint64 deadline_us = g_get_monotonic_time() + TIME_LIMIT_S * G_TIME_SPAN_SECOND;
    while (sources[SOURCE_OUTPUT].fd >= 0 || sources[SOURCE_COMPLAINT].fd >= 0) {
        gint64 left_ms = (deadline_us - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
        if (left_ms <= 0) {
            return "did not end in " G_STRINGIFY(TIME_LIMIT_S) " s";
        }
        if (poll(sources, SOURCE_COUNT, (int)left_ms) <= 0) {
            continue;
        }
        if (sources[SOURCE_INTERRUPTION].revents) {
            return "was interrupted";
        }
        for (int i = SOURCE_OUTPUT; i <= SOURCE_COMPLAINT; i++) {
            if (sources[i].revents) {
                read_some(&sources[i], texts[i]);
            }
            if (texts[i]->len > PRINT_LIMIT_BYTES) {
                return "printed too much";
            }
        }
    }
    return NULL;
}

/* A file, so that writing it cannot block. */
static int input_file(const char *input)
{
    int file = memfd_create("input", MFD_CLOEXEC);
    size_t size = input ? strlen(input) : 0;
    if (file >= 0 && size > 0 && pwrite(file, input, size, 0) != (ssize_t)size) {
        close(file);
        return -1;
    }
    return file;
}

static bool spawn(Tools *tools, const char *const *arguments, const char *input, GPid *child,
                  int *streams, GError **error)
{
    int file = input_file(input);
    if (file < 0) {
        return fail(error, ERROR_FAILED, "%s: %s", arguments[0], g_strerror(errno));
    }
    g_autoptr(GError) problem = NULL;
    bool spawned = g_spawn_async_with_pipes_and_fds(
        "/", arguments, (const char *const *)tools->environment,
        G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES,
        prepare_child, tools, file, -1, -1, NULL, NULL, 0, child, NULL, &streams[SOURCE_OUTPUT],
        &streams[SOURCE_COMPLAINT], &problem);
    close(file);
    return spawned || fail(error, ERROR_FAILED, "%s", problem->message);
}

char *tools_run(Tools *tools, const char *const *arguments, const char *input, GError **error)
{
    GPid child = 0;
    int streams[] = {-1, -1};
    if (!spawn(tools, arguments, input, &child, streams, error)) {
        return NULL;
    }
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(GString) complaint = g_string_new(NULL);
    const char *trouble = collect(tools, streams, (GString *[]){output, complaint});
    close(streams[SOURCE_OUTPUT]);
    close(streams[SOURCE_COMPLAINT]);
    if (trouble) {
        kill(-child, SIGKILL);
    }
    int status = -1;
    waitpid(child, &status, 0);
    if (trouble) {
        fail(error, ERROR_UNAVAILABLE, "%s %s", arguments[0], trouble);
        return NULL;
    }
    if (status != 0) {
        g_autofree char *text = g_utf8_make_valid(
            complaint->str, (gssize)MIN(complaint->len, COMPLAINT_LIMIT_CHARACTERS));
        fail(error, ERROR_FAILED, "%s failed: %s", arguments[0],
             g_strdelimit(g_strstrip(text), "\n", ' '));
        return NULL;
    }
    return g_string_free(g_steal_pointer(&output), FALSE);
}

void tools_interrupt(Tools *tools)
{
    eventfd_write(tools->interruption, 1);
}
