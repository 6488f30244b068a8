/* The #SBATCH lines of a script, split into options as sbatch splits them. */
#pragma once

#include "models/error.h"

typedef struct {
    const char *name; /* the long one, without its dashes; NULL if sbatch has no such option */
    char *written;    /* as it stands in the script, without its value */
    char *value;      /* NULL if it has none */
    int line;
    bool is_comment; /* to sbatch: the line is indented, or comes after the first command */
} Directive;

/* Directive, in order. The error begins "PATH:LINE: ". */
GArray *sbatch_directives(const char *path, const char *text, GError **error);
