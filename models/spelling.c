#include "models/spelling.h"

#include <stdbool.h>
#include <string.h>

#define LENGTH_LIMIT 48
#define LETTERS_PER_SLIP 3

/* Edits between two words, where swapping neighbours is one edit and letter case is none. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t table[LENGTH_LIMIT + 1][LENGTH_LIMIT + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                table[i][j] = i + j;
                continue;
            }
            bool differ = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            size_t best = MIN(table[i - 1][j], table[i][j - 1]) + 1;
            best = MIN(best, table[i - 1][j - 1] + differ);
            bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            table[i][j] = swapped ? MIN(best, table[i - 2][j - 2] + 1) : best;
        }
    }
    return table[a_length][b_length];
}

void spelling_offer(Spelling *spelling, const char *name)
{
    size_t typed_length = strlen(spelling->typed);
    size_t length = strlen(name);
    if (typed_length > LENGTH_LIMIT || length > LENGTH_LIMIT) {
        return;
    }
    size_t distance = edit_distance(spelling->typed, typed_length, name, length);
    /* A name whose unit or ending was left off is near too. */
    bool is_near = distance <= MAX(typed_length / LETTERS_PER_SLIP, 1) ||
                   (typed_length >= LETTERS_PER_SLIP && g_str_has_prefix(name, spelling->typed));
    if (is_near && (!spelling->guess || distance < spelling->distance)) {
        spelling->guess = name;
        spelling->distance = distance;
    }
}

char *spelling_hint(const Spelling *spelling, const char *prefix)
{
    return spelling->guess ? g_strconcat("; did you mean \"", prefix, spelling->guess, "\"?", NULL)
                           : g_strdup("");
}
