#include "datacenter/formats/number.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#define EXACT_DIGITS 15
#define GROUP_DIGITS 3
#define LENGTH_LIMIT 64
#define MINUS_SIGN 0x2212
#define APOSTROPHE 0x2019

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

G_NO_INLINE static const char *scan_any(const char *text, double *number)
{
    char *end;
    *number = g_ascii_strtod(text, &end);
    return isfinite(*number) ? end : NULL;
}

const char *number_scan(const char *text, double *number)
{
    const char *next = text + (*text == '-' || *text == '+');
    uint64_t whole = 0; /* wraps only where it is not used */
    double scale = 1;
    int digits = 0;
    for (; is_digit(*next); next++, digits++) {
        whole = whole * 10 + (*next - '0');
    }
    if (*next == '.') {
        for (next++; is_digit(*next); next++, digits++) {
            whole = whole * 10 + (*next - '0');
            scale *= 10;
        }
    }
    if (digits == 0) {
        return NULL;
    }
    /* Both terms are exact, so one division rounds as strtod would, in a tenth of the time. */
    if (digits <= EXACT_DIGITS && *next != 'e' && *next != 'E') {
        double signed_whole = (double)(*text == '-' ? -(int64_t)whole : (int64_t)whole);
        *number = scale > 1 ? signed_whole / scale : signed_whole;
        return next;
    }
    return scan_any(text, number);
}

static bool separates_groups(gunichar character, char mark)
{
    return character == (mark == '.' ? ',' : '.') || character == '\'' || character == APOSTROPHE ||
           g_unichar_type(character) == G_UNICODE_SPACE_SEPARATOR;
}

/* Rewrites `text` as number_scan reads it. */
static bool make_plain(const char *text, char mark, char plain[LENGTH_LIMIT])
{
    size_t length = 0;
    size_t digits = 0; /* since the last character that is none */
    bool in_fraction = false;
    for (const char *next = text; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        character = character == MINUS_SIGN ? '-' : character;
        if (separates_groups(character, mark)) {
            if (in_fraction || digits == 0 || digits > GROUP_DIGITS ||
                plain[!is_digit(*plain)] == '0' ||
                strspn(g_utf8_next_char(next), G_CSET_DIGITS) != GROUP_DIGITS) {
                return false;
            }
        } else if (character > G_MAXINT8 || length == LENGTH_LIMIT - 1) {
            return false;
        } else {
            in_fraction |= *next == mark;
            plain[length++] = (char)(*next == mark ? '.' : character);
        }
        digits = is_digit(*next) ? digits + 1 : 0;
    }
    return true;
}

bool number_parse(const char *text, char mark, double *number)
{
    char plain[LENGTH_LIMIT] = "";
    const char *end = make_plain(text, mark, plain) ? number_scan(plain, number) : NULL;
    return end && *end == '\0';
}
