#include "models/course.h"

static const char *const change_names[] = {"none", "save", "resume", "move", NULL};

#define SIZE_FIELD(member, field_kind)                                                             \
    .name = #member, .offset = offsetof(Course, size.member), .kind = (field_kind)

static const Field course_fields[] = {
    {SIZE_FIELD(tasks, FIELD_INT), .max = G_MAXINT},
    {SIZE_FIELD(cores_per_task, FIELD_INT), .max = G_MAXINT},
    {SIZE_FIELD(speedup, FIELD_NUMBER), .max = G_MAXDOUBLE},
    {FIELD(Course, vcpus, FIELD_INT), .max = G_MAXINT},
    {FIELD(Course, change, FIELD_CHOICE), .choices = change_names},
    {FIELD(Course, change_number, FIELD_INT), .max = G_MAXINT},
    {FIELD(Course, since, FIELD_TIME)},
    {FIELD(Course, held_since, FIELD_TIME)},
    {FIELD(Course, done_s, FIELD_NUMBER), .max = G_MAXDOUBLE},
    {FIELD(Course, paid_s, FIELD_NUMBER), .max = G_MAXDOUBLE},
    {FIELD(Course, losses, FIELD_INT), .max = G_MAXINT},
    {FIELD(Course, suspensions, FIELD_INT), .max = G_MAXINT},
    {FIELD(Course, moves, FIELD_INT), .max = G_MAXINT},
    {0},
};

static const Field past_fields[] = {
    {FIELD(PastPace, start, FIELD_TIME)},
    {FIELD(PastPace, end, FIELD_TIME)},
    {FIELD(PastPace, work_per_s, FIELD_NUMBER), .max = G_MAXDOUBLE},
    {0},
};

static json_t *past_to_json(const Course *course)
{
    json_t *list = json_array();
    for (int i = 0; i < course->past_count; i++) {
        json_array_append_new(list, codec_encode(past_fields, &course->past[i]));
    }
    return list;
}

static bool past_from_json(const json_t *list, Course *course, GError **error)
{
    course->past_count = (int)MIN(json_array_size(list), PAST_PACE_LIMIT);
    for (int i = 0; i < course->past_count; i++) {
        if (!codec_decode(past_fields, json_array_get(list, i), "course.past", &course->past[i],
                          error)) {
            return false;
        }
    }
    return true;
}

json_t *shares_to_json(const Fleet *fleet, const Share *shares, int count, int cores_per_task)
{
    json_t *list = json_array();
    for (const Share *share = shares; share < shares + count; share++) {
        const char *host = share->host == NO_INDEX ? NULL : fleet->hosts[share->host].name;
        json_array_append_new(list, json_pack("{ss? si si}", "host", host, "tasks", share->tasks,
                                              "cores", share->tasks * cores_per_task));
    }
    return list;
}

Share *shares_from_json(const Fleet *fleet, const json_t *list, int *count)
{
    *count = (int)json_array_size(list);
    Share *shares = g_new(Share, *count);
    for (int i = 0; i < *count; i++) {
        const json_t *share = json_array_get(list, i);
        const char *name = json_string_value(json_object_get(share, "host"));
        shares[i] = (Share){name ? fleet_find_host(fleet, name) : NO_INDEX,
                            (int)json_integer_value(json_object_get(share, "tasks"))};
    }
    return shares;
}

json_t *course_to_json(const Fleet *fleet, const Course *course)
{
    json_t *json = codec_encode(course_fields, course);
    json_object_set_new(
        json, "origin",
        shares_to_json(fleet, course->origin, course->origin_count, course->size.cores_per_task));
    json_object_set_new(json, "forgone",
                        shares_to_json(fleet, course->forgone, course->forgone_count, 0));
    json_object_set_new(json, "past", past_to_json(course));
    return json;
}

Course *course_from_json(const Fleet *fleet, const json_t *json, GError **error)
{
    g_autofree Course *course = g_new(Course, 1);
    *course = (Course){.since = TIME_NEVER, .held_since = TIME_NEVER};
    json_auto_t *members = json_deep_copy(json);
    json_object_del(members, "origin");
    json_object_del(members, "forgone");
    json_object_del(members, "past");
    if (!codec_decode(course_fields, members, "course", course, error) ||
        !past_from_json(json_object_get(json, "past"), course, error)) {
        return NULL;
    }
    course->origin =
        shares_from_json(fleet, json_object_get(json, "origin"), &course->origin_count);
    course->forgone =
        shares_from_json(fleet, json_object_get(json, "forgone"), &course->forgone_count);
    return g_steal_pointer(&course);
}
