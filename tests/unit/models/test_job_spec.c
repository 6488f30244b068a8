/* job_spec_copy and job_spec_clear list the owned members themselves, for speed. */
#include "models/job_spec.h"

/* A value for a field that owns memory, as it would be typed; NULL for any other field. */
static const char *owned_sample(const Field *field)
{
    switch (field->kind) {
    case FIELD_TEXT:
    case FIELD_NAME:
    case FIELD_TEXTS:
        return "a";
    case FIELD_CUSTOM:
        return field->takes_number ? "1" : "a";
    case FIELD_OBJECT:
    case FIELD_ARRAY:
    case FIELD_NUMBERS:
        return "";
    default:
        return NULL;
    }
}

static void check_field(const Field *field, const char *sample)
{
    JobSpec spec = job_spec_defaults();
    void **member = G_STRUCT_MEMBER_P(&spec, field->offset);
    json_auto_t *shared = field->kind == FIELD_OBJECT ? json_object() : NULL;
    *member = json_incref(shared);
    g_assert_true(shared || codec_decode_text(field, sample, &spec, NULL));
    JobSpec copy = job_spec_copy(&spec);
    const void *copied = G_STRUCT_MEMBER(void *, &copy, field->offset);
    g_assert_true(shared ? shared->refcount == 3 : copied && copied != *member);
    job_spec_clear(&spec);
    job_spec_clear(&copy);
    g_assert_null(*member);
    g_assert_true(!shared || shared->refcount == 1);
}

static void test_copy_and_clear_know_every_field(void)
{
    for (const Field *field = job_spec_fields; field->name; field++) {
        if (owned_sample(field)) {
            g_test_message("%s", field->name);
            check_field(field, owned_sample(field));
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/job-spec/owned-members", test_copy_and_clear_know_every_field);
    return g_test_run();
}
