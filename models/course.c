#include "models/course.h"

void course_free(Course *course)
{
    if (course) {
        g_free(course->origin);
        g_free(course);
    }
}
