/* Suggestions for mistyped names. */
#pragma once

#include <glib.h>

/* Start with the typed word and no guess, then offer each valid name. */
typedef struct {
    const char *typed;
    const char *guess; /* the nearest of those that are near at all, or NULL */
    size_t distance;
} Spelling;

void spelling_offer(Spelling *spelling, const char *name);

/* `; did you mean "PREFIXguess"?`, or an empty text. */
char *spelling_hint(const Spelling *spelling, const char *prefix);
