#include "datacenter/formats/csv.h"

#include "tests/unit/formats/scratch.h"

static CsvTable *read_table(const char *text, GError **error)
{
    return csv_table_read(scratch_write("t.csv", text), NULL, error);
}

static void test_saved_forms_give_one_table(void)
{
    const struct {
        const char *text;
        size_t last_line;
    } forms[] = {
        {"id,top speed\n1,2.5\n2,4", 3},
        {"\xEF\xBB\xBFID;Top  Speed\r\n1;2,5\r\n2;4\r\n", 3},
        {" id \t top_speed\n1\t 2,5\n\n\t\n2\t4\u00A0\n", 5},
        {"Speeds, by id\nYear,2030\n\nid,top speed,,\n1,\"2,5\",,\n2,4\n", 6},
        {"The 5\" list;;\nid;top speed;\n1;2.5;\n# checked\nid;top speed;\n2;4;\n", 6},
        {"id,top speed\n# one, two, three\n1,2.5\n2,4", 4},
        {"id,top speed,note\n1,2.5,\"two\nlines\"\n2,4,\n", 4},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        GError *error = NULL;
        g_autoptr(CsvTable) table = read_table(forms[i].text, &error);
        g_assert_no_error(error);
        g_assert_cmpint(csv_table_rows(table), ==, 2);
        g_assert_cmpint(csv_table_find(table, "id"), ==, 0);
        g_assert_cmpint(csv_table_find(table, "top_speed"), ==, 1);
        g_assert_cmpint(csv_table_find(table, "speed"), ==, CSV_NO_COLUMN);
        g_assert_cmpstr(csv_table_cell(table, 1, 1), ==, "4");
        g_assert_cmpuint(csv_table_line(table, 1), ==, forms[i].last_line);
        double number = 0;
        g_assert_true(csv_table_number(table, 0, 1, &number, NULL));
        g_assert_cmpfloat(number, ==, 2.5);
    }
}

static void test_broken_tables_name_the_line(void)
{
    const char *cases[][2] = {
        {"a,b,c\n1,2,3\n\n4,5", "*t.csv:4: the row is cut short*"},
        {"a,b\n1,2,5\n", "*t.csv:2: the row has 3 cells*"},
        {"a,b\n1,2\n3,\"4\n5,6\n", "*t.csv:3: a quote*"},
        {"a,b,A\n1,2,3\n", "*t.csv:1: two columns are named \"A\""},
        {"\n,,\n", "*t.csv:1: the file is empty"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(read_table(cases[i][0], &error));
        assert_refused(&error, cases[i][1]);
    }
}

static void test_other_numbers_settle_the_decimal_mark(void)
{
    const struct {
        const char *text;
        double first; /* 0 if it stays in doubt */
    } cases[] = {
        {"a,b\n1.234,7", 1.234},
        {"a;b\n1,234;7", 1.234},
        {"a;b\n1.234;7,5", 1234},
        {"a;b\n1.234;7.5", 1.234},
        {"a,b\n\"1,234\",7.5", 1234},
        {"a;b\n1.234,5;7", 1234.5},
        {"a\tb\tc\td\tversion\n2.200\t1,5\t2,5\t3,5\t1.2", 2200},
        {"a;b\n1 234,5;7", 1234.5},
        {"a;b\n1.234;7", 0},
        {"a,b\n\"1,234\",7", 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(CsvTable) table = read_table(cases[i].text, NULL);
        GError *error = NULL;
        double number = 0;
        g_assert_cmpint(csv_table_number(table, 0, 0, &number, &error), ==, cases[i].first != 0);
        if (error) {
            assert_refused(&error, "*t.csv:2: a: *decimals or thousands*");
        } else {
            g_assert_cmpfloat(number, ==, cases[i].first);
        }
    }
}

static void test_key_column_finds_a_header_of_numbers(void)
{
    const char *path = scratch_write("t.csv", "Usage,all\n1,2\nTime,1,2\n0,5,6\n");
    g_autoptr(CsvTable) table = csv_table_read(path, "time", NULL);
    g_assert_cmpuint(csv_table_line(table, CSV_HEADER_ROW), ==, 3);
    g_assert_cmpstr(csv_table_cell(table, 0, csv_table_find(table, "2")), ==, "6");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/csv/saved-forms-give-one-table", test_saved_forms_give_one_table);
    g_test_add_func("/csv/broken-tables-name-the-line", test_broken_tables_name_the_line);
    g_test_add_func("/csv/other-numbers-settle-the-decimal-mark",
                    test_other_numbers_settle_the_decimal_mark);
    g_test_add_func("/csv/key-column-finds-a-header-of-numbers",
                    test_key_column_finds_a_header_of_numbers);
    return scratch_run_tests();
}
