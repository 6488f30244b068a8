#include "models/error.h"

#include <string.h>

/* G_DEFINE_QUARK would keep it in a variable that threads race for. */
GQuark sunward_error_quark(void)
{
    return g_quark_from_static_string("sunward_error");
}

bool fail(GError **error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(SUNWARD_ERROR, code, format, arguments));
    va_end(arguments);
    return false;
}

bool fail_field(GError **error, const char *parent, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, ERROR_FIELD, "%s%s%s: %s", parent, *parent && *name ? "." : "", name,
                problem);
}

char *error_field(const GError *error)
{
    if (!g_error_matches(error, SUNWARD_ERROR, ERROR_FIELD)) {
        return NULL;
    }
    const char *end = strstr(error->message, ": ");
    return end ? g_strndup(error->message, end - error->message) : NULL;
}

bool error_is_bad_input(const GError *error)
{
    return g_error_matches(error, SUNWARD_ERROR, ERROR_INPUT) ||
           g_error_matches(error, SUNWARD_ERROR, ERROR_FIELD);
}
