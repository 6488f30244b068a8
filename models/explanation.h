/* Most explanations are replaced unread, so their options are kept packed, which costs far less to
 * build, write and store than JSON numbers do. They take the API's form when somebody asks. */
#pragma once

#include <jansson.h>

#include "models/timestamp.h"

/* Stored explanations depend on this order. */
typedef enum {
    OPTION_ENERGY_KWH,
    OPTION_CARBON_KG,
    OPTION_COST,
    OPTION_REVENUE,
    OPTION_PROFIT,
    OPTION_VIRTUAL_CARBON_TAX,
    OPTION_SCARCITY_COST,
    OPTION_FIGURE_COUNT,
} OptionFigure;

/* A run that a job got, or could have had. */
typedef struct {
    const char *site;
    const char *model;
    Time start;
    Time end;
    double frequency_ghz;
    bool is_late;
    double profit_per_core_ghz_hour;
    double figures[OPTION_FIGURE_COUNT];
} ExplainedOption;

/* Takes over `transfer`, which may be NULL. */
json_t *explanation_pack_option(const ExplainedOption *option, json_t *transfer);

/* Gives its packed options the API's form, in place, and returns it. Anything else, NULL included,
 * stays as it is. */
json_t *explanation_unpack(json_t *explanation);
