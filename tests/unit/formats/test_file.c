#include "datacenter/formats/file.h"

#include <unistd.h>

#include "datacenter/formats/number.h"
#include "tests/unit/formats/scratch.h"

static void test_plain_and_gzipped_text_are_alike(void)
{
    for (const char *const *name = (const char *[]){"a", "a.gz", NULL}; *name; name++) {
        const char *path = scratch_write(*name, "\xEF\xBB\xBFône\r\ntwo\rthree\n");
        g_autofree char *text = file_read_text(path, 1, NULL);
        g_assert_cmpstr(text, ==, "ône\ntwo\nthree\n");
    }
}

static void test_bad_files_are_refused(void)
{
    GError *error = NULL;
    g_assert_null(file_read_text("absent.csv", 1, &error));
    assert_refused(&error, "absent.csv: No such file*");
    g_assert_null(file_read_text(".", 1, &error));
    assert_refused(&error, ".: Is a directory");
    g_assert_null(file_read_text(scratch_write("latin", "a\r\ncaf\xE9\n"), 1, &error));
    assert_refused(&error, "*latin:2: *save the file as UTF-8");

    const char *cut = scratch_write("cut.gz", "a line that is long enough to be cut in two\n");
    g_assert_cmpint(truncate(cut, 30), ==, 0);
    g_assert_null(file_read_text(cut, 1, &error));
    assert_refused(&error, "*cut.gz: *truncated*");

    g_autofree char *large = g_strnfill((1 << 20) + 1, 'x');
    g_assert_null(file_read_text(scratch_write("large.gz", large), 1, &error));
    assert_refused(&error, "*large.gz: *limit of 1 MiB");
}

static void test_numbers_round_as_strtod_does(void)
{
    for (int i = 0; i < 20000; i++) {
        g_autofree char *text =
            g_strdup_printf("%.*f", i % 18, g_test_rand_double_range(-1e5, 1e5));
        double number = 0;
        g_assert_cmpstr(number_scan(text, &number), ==, "");
        g_assert_cmpfloat(number, ==, g_ascii_strtod(text, NULL));
    }
}

static void test_malformed_numbers_are_refused(void)
{
    const char *texts[] = {"",   "-",    ".",     "nan",     "inf",      "0x10", "1e999",
                           "1e", "1,23", "0,123", "1.5,000", "1234,567", "10GB"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        double number;
        g_assert_false(number_parse(texts[i], '.', &number));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/file/plain-and-gzipped-text-are-alike",
                    test_plain_and_gzipped_text_are_alike);
    g_test_add_func("/file/bad-files-are-refused", test_bad_files_are_refused);
    g_test_add_func("/file/numbers-round-as-strtod-does", test_numbers_round_as_strtod_does);
    g_test_add_func("/file/malformed-numbers-are-refused", test_malformed_numbers_are_refused);
    return scratch_run_tests();
}
