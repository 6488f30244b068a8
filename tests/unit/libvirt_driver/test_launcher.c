/* Runs launcher.sh on this machine, under each shell that an image is likely to have. */
#include "datacenter/libvirt/guest_command.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#define LAUNCHER "../../../datacenter/libvirt/launcher.sh"
#define LIMIT_BLOCKS "4096"
#define LIMIT_BYTES (4096 * 512)

typedef struct {
    char *directory;
    char *files;
    char *shell; /* a link named sh, since shells behave by their name */
} Guest;

static void set_up(Guest *guest, const void *shell)
{
    guest->directory = g_dir_make_tmp("sunward-launcher-XXXXXX", NULL);
    guest->files = g_build_filename(guest->directory, "task", NULL);
    guest->shell = g_build_filename(guest->directory, "sh", NULL);
    g_assert_no_errno(symlink(shell, guest->shell));
}

static void tear_down(Guest *guest, G_GNUC_UNUSED const void *shell)
{
    g_autoptr(GDir) directory = g_dir_open(guest->directory, 0, NULL);
    for (const char *name; (name = g_dir_read_name(directory));) {
        g_autofree char *path = g_build_filename(guest->directory, name, NULL);
        g_unlink(path);
    }
    g_assert_no_errno(g_rmdir(guest->directory));
    g_free(guest->directory);
    g_free(guest->files);
    g_free(guest->shell);
}

static char *read_file(const Guest *guest, const char *suffix)
{
    g_autofree char *path = g_strconcat(guest->files, suffix, NULL);
    char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

/* Returns the exit code that the launcher reports. */
static int launch(const Guest *guest, const char *const *command)
{
    g_autofree char *packed = guest_command_pack((char *const *)command);
    g_autofree char *path = g_strconcat(guest->files, ".argv", NULL);
    g_assert_true(g_file_set_contents(path, packed, -1, NULL));
    g_autofree char *home = g_strconcat("HOME=", guest->directory, NULL);
    char *environment[] = {"PATH=/usr/bin:/bin", home, NULL};
    char *argv[] = {guest->shell, LAUNCHER, guest->files, LIMIT_BLOCKS, NULL};
    g_assert_true(g_spawn_sync(NULL, argv, environment, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                               NULL, NULL, NULL, NULL));
    g_autofree char *text = read_file(guest, ".status");
    CommandStatus status;
    g_assert_true(command_status_parse(text, &status));
    g_assert_true(status.started && status.exited && status.drained);
    return status.exit_code;
}

static int launch_script(const Guest *guest, const char *script)
{
    return launch(guest, (const char *[]){"sh", "-c", script, NULL});
}

static void assert_file(const Guest *guest, const char *suffix, const char *expected)
{
    g_autofree char *text = read_file(guest, suffix);
    g_assert_cmpstr(text, ==, expected);
}

static void test_streams(Guest *guest, G_GNUC_UNUSED const void *shell)
{
    const char *script = "echo yes; echo no >&2; exit 3";
    g_assert_cmpint(launch_script(guest, script), ==, 3);
    assert_file(guest, ".stdout", "yes\n");
    assert_file(guest, ".stderr", "no\n");
}

static void test_arguments(Guest *guest, G_GNUC_UNUSED const void *shell)
{
    const char *command[] = {
        "printf", "[%s]", "", "/*", " a\tb\n\n", "$(id)'\"\\", "ø\xc2\x81\U0001F31E", "", NULL};
    g_assert_cmpint(launch(guest, command), ==, 0);
    assert_file(guest, ".stdout", "[][/*][ a\tb\n\n][$(id)'\"\\][ø\xc2\x81\U0001F31E][]");
}

static void test_once(Guest *guest, G_GNUC_UNUSED const void *shell)
{
    launch_script(guest, "echo ran >>task.count; echo first");
    launch_script(guest, "echo ran >>task.count; echo second");
    assert_file(guest, ".count", "ran\n");
    assert_file(guest, ".stdout", "first\n");
}

static void test_limit(Guest *guest, G_GNUC_UNUSED const void *shell)
{
    const char *script = "yes | head -c 5000000 && head -c 5000000 /dev/zero >task.large";
    g_assert_cmpint(launch_script(guest, script), ==, 0);
    g_autofree char *kept = read_file(guest, ".stdout");
    g_assert_cmpuint(strlen(kept), ==, LIMIT_BYTES);
}

static void test_missing_program(Guest *guest, G_GNUC_UNUSED const void *shell)
{
    g_assert_cmpint(launch(guest, (const char *[]){"-no-such-program", NULL}), ==, 127);
    g_autofree char *message = read_file(guest, ".stderr");
    g_assert_nonnull(strstr(message, "-no-such-program"));
}

static void test_signal(Guest *guest, G_GNUC_UNUSED const void *shell)
{
    g_assert_cmpint(launch_script(guest, "kill -KILL $$"), ==, 137);
    assert_file(guest, ".stderr", "");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(Guest *, const void *);
    } tests[] = {
        {"streams", test_streams}, {"arguments", test_arguments},     {"once", test_once},
        {"limit", test_limit},     {"missing", test_missing_program}, {"signal", test_signal},
    };
    static const char *const shells[] = {"/bin/dash", "/bin/bash"};
    g_test_init(&argc, &argv, NULL);
    for (size_t shell = 0; shell < G_N_ELEMENTS(shells); shell++) {
        for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
            g_autofree char *path = g_strconcat(shells[shell], "/", tests[i].name, NULL);
            g_test_add(path, Guest, shells[shell], set_up, tests[i].run, tear_down);
        }
    }
    return g_test_run();
}
