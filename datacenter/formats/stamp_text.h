/* The ways in which files spell a date and a time of day. */
#pragma once

#include "datacenter/formats/stamp.h"

typedef struct {
    Time clock; /* what clocks showed, counted as if they were on UTC */
    int offset_s;
    bool has_offset;
    bool has_time_of_day;
} StampText;

/* With DATE_ORDER_AUTO it reads only the spellings whose order is never in doubt. */
bool stamp_text_parse(const char *text, DateOrder order, StampText *stamp);

/* Whether the text is a stamp in some order. */
bool stamp_text_is_valid(const char *text);

/* Whether the stamp can be read in only one way. Sets `order` if that takes one. */
bool stamp_text_shows_order(const char *text, DateOrder *order);

/* Reads "Z", "UTC", "+01:00" or "GMT-5" from the start of `text`. Returns its end, or NULL. */
const char *stamp_text_scan_offset(const char *text, int *offset_s);
