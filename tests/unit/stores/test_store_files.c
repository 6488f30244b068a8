/* No name and no link leads out of a store. */

#include "datacenter/stores/store_files.h"

#include <sys/stat.h>
#include <unistd.h>

static char *root;

/* Each test has a directory of its own. */
static char *in_scratch(const char *path)
{
    return g_build_filename(root, g_test_get_path(), path, NULL);
}

static void put(const char *path, const char *text)
{
    g_autofree char *full = in_scratch(path);
    g_autofree char *parent = g_path_get_dirname(full);
    g_assert_no_errno(g_mkdir_with_parents(parent, S_IRWXU));
    g_assert_true(g_file_set_contents(full, text, -1, NULL));
}

static void assert_holds(const char *path, const char *expected)
{
    g_autofree char *full = in_scratch(path);
    g_autofree char *text = NULL;
    g_file_get_contents(full, &text, NULL, NULL);
    g_assert_cmpstr(text, ==, expected);
}

static void link_to(const char *path, const char *target)
{
    g_autofree char *full = in_scratch(path);
    g_assert_no_errno(symlink(target, full));
}

static FileStream *open_file(const char *file, Direction direction, GError **error)
{
    g_autofree char *directory = in_scratch("");
    Fleet fleet = {.directory = directory};
    Store store = {"s", .directory = "store", .file_limit_gib = 10 / BYTES_PER_GIB};
    return (direction == DIRECTION_INPUT ? store_file_read : store_file_write)(&fleet, &store, file,
                                                                               error);
}

static void assert_refused(const char *file, Direction direction, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(open_file(file, direction, &error));
    g_assert_nonnull(strstr(error->message, cause));
}

static void test_nothing_leaves_the_store(void)
{
    put("store/inner/a", "inside");
    put("outside/a", "outside");
    link_to("store/file", "../outside/a");
    link_to("store/inner/directory", "../../outside");
    for (Direction direction = DIRECTION_INPUT; direction <= DIRECTION_OUTPUT; direction++) {
        assert_refused("../outside/a", direction, "not a path within");
        assert_refused("inner/../../outside/a", direction, "not a path within");
        assert_refused("/inner/a", direction, "not a path within");
        assert_refused("inner/directory/a", direction, "symbolic links");
    }
    assert_refused("file", DIRECTION_INPUT, "symbolic links");
    g_autoptr(FileStream) stream = open_file("file", DIRECTION_OUTPUT, NULL);
    g_assert_true(stream->write(stream, "new", 3, NULL) && stream->commit(stream, NULL));
    assert_holds("store/file", "new");
    assert_holds("outside/a", "outside");
}

static void test_only_whole_regular_files_are_read(void)
{
    put("store/inner/a", "inside");
    g_autofree char *pipe = in_scratch("store/pipe");
    g_assert_no_errno(mkfifo(pipe, S_IRWXU));
    assert_refused("pipe", DIRECTION_INPUT, "not a regular file");
    assert_refused("inner", DIRECTION_INPUT, "not a regular file");
    assert_refused("inner/b", DIRECTION_INPUT, "s:inner/b: No such file");
    g_autoptr(FileStream) stream = open_file("inner/a", DIRECTION_INPUT, NULL);
    char buffer[4];
    g_assert_cmpint(stream->size_bytes, ==, 6);
    g_assert_cmpmem(buffer, stream->read(stream, buffer, sizeof buffer, NULL), "insi", 4);
    g_autofree char *path = in_scratch("store/inner/a");
    g_assert_no_errno(truncate(path, 4));
    g_assert_cmpint(stream->read(stream, buffer, sizeof buffer, NULL), ==, -1);
}

static void test_a_failed_output_leaves_the_old_file_and_nothing_else(void)
{
    put("store/a", "old");
    FileStream *stream = open_file("a", DIRECTION_OUTPUT, NULL);
    g_assert_true(stream->write(stream, "0123456789", 10, NULL));
    g_assert_false(stream->write(stream, "a", 1, NULL));
    stream->free(stream);
    assert_holds("store/a", "old");
    g_autofree char *path = in_scratch("store");
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    g_assert_cmpstr(g_dir_read_name(directory), ==, "a");
    g_assert_null(g_dir_read_name(directory));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    root = g_dir_make_tmp("sunward-XXXXXX", NULL);
    g_test_add_func("/store/confined", test_nothing_leaves_the_store);
    g_test_add_func("/store/reading", test_only_whole_regular_files_are_read);
    g_test_add_func("/store/writing", test_a_failed_output_leaves_the_old_file_and_nothing_else);
    int status = g_test_run();
    g_spawn_sync(NULL, (char *[]){"rm", "-r", root, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                 NULL, NULL, NULL, NULL);
    return status;
}
