#include "datacenter/formats/yaml.h"

#include <string.h>

#include "datacenter/formats/override.h"
#include "tests/unit/formats/scratch.h"

static json_t *parse(const char *text, GError **error)
{
    return yaml_to_json(text, strlen(text), error);
}

static void assert_json(const json_t *value, const char *expected)
{
    g_autofree char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    g_assert_cmpstr(g_strdelimit(text, "\"", '\''), ==, expected);
}

static void test_values_keep_their_types(void)
{
    const char *cases[][2] = {
        {"[no, on, yes, true, False, ~, flase]", "['no','on','yes',true,false,null,'flase']"},
        {"[1, -2.5, 1e3, '1', \"true\", !!str 2]", "[1,-2.5,1000,'1','true','2']"},
        {"[10GB, 010, 0x1F, 1e999, +05:30]", "['10GB','010','0x1F','1e999','+05:30']"},
        {"{\n\t\"1\":null,\"b\":[]}", "{'1':null,'b':[]}"},
        {"- &a {x: 1, y: 2}\n- {y: 3, <<: *a}\n---\n", "[{'x':1,'y':2},{'y':3,'x':1}]"},
        {"# nothing", "null"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        json_auto_t *value = parse(cases[i][0], NULL);
        assert_json(value, cases[i][1]);
    }
}

static void test_bad_documents_name_the_line(void)
{
    const char *cases[][2] = {
        {"a:\n  b: 1\n  b: 2\n", "line 3: a.b: is given twice"},
        {"{\"a\":\n [1, 2", "line *begins on line 2"},
        {"a:\n\tb: 1\n", "line 2: *not tabs*"},
        {"a:\u00A01\nb: 2\n", "line 2: *line 1 has a no-break space*"},
        {"a: 1\nb: \x01\n", "line 2: control characters*"},
        {"a: 1\n---\nb: 2\n", "line 2: a second document*"},
        {"a: &a [*a]\n", "line 1: no anchor &a*"},
        {"[1]: 2\n", "line 1: a key must be text"},
        {"a: !include b\n", "line 1: the tag !include*"},
        {"<<: 1\n", "*takes an object*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(parse(cases[i][0], &error));
        assert_refused(&error, cases[i][1]);
    }
}

static void test_depth_and_aliases_are_bounded(void)
{
    GError *error = NULL;
    g_autofree char *deep = g_strnfill(100000, '[');
    g_assert_null(parse(deep, &error));
    assert_refused(&error, "*limit of 64 levels");

    g_autoptr(GString) wide = g_string_new("- &a0 text\n");
    for (int level = 0; level < 40; level++) {
        g_string_append_printf(wide, "- &a%d [*a%d, *a%d]\n", level + 1, level, level);
    }
    g_assert_null(parse(wide->str, &error));
    assert_refused(&error, "*aliases expand past the limit*");
}

static void test_a_field_has_a_line(void)
{
    const char *text = "site: 1\nsites:\n  - name: a\n  - name: b\n    hosts:\n      count: 0\n";
    g_assert_cmpuint(yaml_find_line(text, "sites[1].hosts.count"), ==, 6);
    g_assert_cmpuint(yaml_find_line(text, "sites[0].absent"), ==, 3);
    g_assert_cmpuint(yaml_find_line(text, "sites"), ==, 2);
}

static void test_overrides_set_one_value(void)
{
    json_auto_t *document = parse("{s: [{name: a, c: &c {p: 1}}, {c: *c}], v1.2: {}}", NULL);
    const char *cases[][2] = {
        {"s[0].c.p=2", "s[0].c.p"}, {"s.1.on=true", "s[1].on"}, {"s.a.name=no", "s[0].name"},
        {"v1.2.x='3'", "v1.2.x"},   {"new.key=a=b", "new.key"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *field = override_apply(document, cases[i][0], NULL);
        g_assert_cmpstr(field, ==, cases[i][1]);
    }
    assert_json(document, "{'s':[{'name':'no','c':{'p':2}},{'c':{'p':1},'on':true}],"
                          "'v1.2':{'x':'3'},'new':{'key':'a=b'}}");
    GError *error = NULL;
    g_assert_null(override_apply(document, "s.2.x=1", &error));
    assert_refused(&error, "s has no item \"2\"");
    g_assert_null(override_apply(document, "s", &error));
    assert_refused(&error, "must be KEY=VALUE*");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/yaml/values-keep-their-types", test_values_keep_their_types);
    g_test_add_func("/yaml/bad-documents-name-the-line", test_bad_documents_name_the_line);
    g_test_add_func("/yaml/depth-and-aliases-are-bounded", test_depth_and_aliases_are_bounded);
    g_test_add_func("/yaml/a-field-has-a-line", test_a_field_has_a_line);
    g_test_add_func("/yaml/overrides-set-one-value", test_overrides_set_one_value);
    return scratch_run_tests();
}
