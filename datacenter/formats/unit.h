/* The units that headers and settings name, such as "Price (ct/kWh)" or "lbs CO2/MWh". */
#pragma once

#include <stdbool.h>

typedef enum {
    SIGNAL_CARBON,
    SIGNAL_PRICE,
    SIGNAL_GENERATION,
} SignalKind;

typedef struct {
    double factor;          /* to g/kWh, whole currency units per MWh, or W */
    const char *currencies; /* the codes that it may mean, such as "CNY JPY"; NULL if unnamed */
    bool stated;            /* false if the text has no unit, and the factor is 1 */
} Unit;

/* By kind, for messages. */
extern const char *const unit_examples[];

/* False if the text has a unit that is unknown or of another kind. */
bool unit_parse(const char *text, SignalKind kind, Unit *unit);

bool unit_allows_currency(const Unit *unit, const char *currency);

/* The words of a header in lower case, as a NULL-terminated list. A capital after a small letter
 * begins a word. */
char **header_words(const char *header);
