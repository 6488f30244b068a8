/* The one error domain. A code decides the exit status and the HTTP status. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define SUNWARD_ERROR (sunward_error_quark())

typedef enum {
    ERROR_INPUT,       /* bad usage or a bad file */
    ERROR_FIELD,       /* bad input in one field; the message reads "field: problem" */
    ERROR_NOT_FOUND,   /* the thing named does not exist */
    ERROR_CONFLICT,    /* the request contradicts what is stored */
    ERROR_UNAVAILABLE, /* something that we depend on is down; a retry may work */
    ERROR_FAILED,
    ERROR_FORBIDDEN, /* the caller may not */
} ErrorCode;

GQuark sunward_error_quark(void);

/* Sets `error` and returns false, so that a failure is one statement. */
bool fail(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same for ERROR_FIELD. `parent` is the path to the field's object, "" at the top. */
bool fail_field(GError **error, const char *parent, const char *name, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The path of the field at fault, such as "sites[0].name", or NULL for other errors. */
char *error_field(const GError *error);

bool error_is_bad_input(const GError *error);
