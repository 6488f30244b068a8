#include "models/job_array.h"

#include <string.h>

#define DIGIT_LIMIT 9

typedef struct {
    int first;
    int last;
    int stride;
} Range;

static bool take_number(const char **text, int *number)
{
    size_t digits = strspn(*text, G_CSET_DIGITS);
    *number = 0;
    for (size_t i = 0; i < digits && i < DIGIT_LIMIT; i++) {
        *number = *number * 10 + (*(*text)++ - '0');
    }
    return digits > 0 && digits <= DIGIT_LIMIT;
}

static bool take_mark(const char **text, char mark)
{
    bool found = **text == mark;
    *text += found;
    return found;
}

static bool take_range(const char **text, Range *range)
{
    if (!take_number(text, &range->first)) {
        return false;
    }
    range->last = range->first;
    range->stride = 1;
    return !take_mark(text, '-') ||
           (take_number(text, &range->last) && range->last >= range->first &&
            (!take_mark(text, ':') || (take_number(text, &range->stride) && range->stride > 0)));
}

static int compare_indices(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void sort_without_repeats(GArray *indices)
{
    g_array_sort(indices, compare_indices);
    int *values = (int *)indices->data;
    guint kept = 1;
    for (guint i = 1; i < indices->len; i++) {
        if (values[i] != values[kept - 1]) {
            values[kept++] = values[i];
        }
    }
    g_array_set_size(indices, kept);
}

static bool refuse(const char *text, GError **error)
{
    return fail_field(error, "", "array",
                      "must be indices such as 0-99, 1,5,9 or 0-99:10, with %%4 to run at most "
                      "four at once, not \"%.80s\"",
                      text);
}

bool job_array_parse(const char *text, JobArray *array, GArray *indices, GError **error)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(int));
    const char *rest = text;
    Range range;
    do {
        if (!take_range(&rest, &range)) {
            return refuse(text, error);
        }
        if (found->len + (range.last - range.first) / range.stride >= ARRAY_TASK_LIMIT) {
            return fail_field(error, "", "array", "has more than the limit of %d tasks",
                              ARRAY_TASK_LIMIT);
        }
        for (int index = range.first; index <= range.last; index += range.stride) {
            g_array_append_val(found, index);
        }
    } while (take_mark(&rest, ','));
    *array = (JobArray){.stride = range.stride};
    if ((take_mark(&rest, '%') && !take_number(&rest, &array->limit)) || *rest) {
        return refuse(text, error);
    }
    if (strchr(text, ',')) {
        sort_without_repeats(found);
        array->stride = 1;
    }
    array->count = (int)found->len;
    array->lowest = g_array_index(found, int, 0);
    array->highest = g_array_index(found, int, found->len - 1);
    if (indices) {
        g_array_append_vals(indices, found->data, found->len);
    }
    return true;
}
