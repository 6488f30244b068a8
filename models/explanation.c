#include "models/explanation.h"

#include "models/codec.h"

/* A packed option is [site, model, words in base 64, transfer if any]. The words are little-endian
 * doubles, and the figures come last. */
enum {
    WORD_START,
    WORD_END,
    WORD_FREQUENCY,
    WORD_LATE,
    WORD_PROFIT_PER_WORK,
    WORD_FIGURES
};
#define WORD_COUNT (WORD_FIGURES + OPTION_FIGURE_COUNT)

typedef union {
    double numbers[WORD_COUNT];
    guint64 bits[WORD_COUNT];
} Words;

static const char *const figure_names[] = {
    [OPTION_ENERGY_KWH] = "energy_kwh",
    [OPTION_CARBON_KG] = "carbon_kg",
    [OPTION_COST] = "cost",
    [OPTION_REVENUE] = "revenue",
    [OPTION_PROFIT] = "profit",
    [OPTION_VIRTUAL_CARBON_TAX] = "virtual_carbon_tax",
    [OPTION_SCARCITY_COST] = "scarcity_cost",
};

/* Doing this twice undoes it. */
static void make_little_endian(Words *words)
{
    for (int i = 0; i < WORD_COUNT; i++) {
        words->bits[i] = GUINT64_TO_LE(words->bits[i]);
    }
}

json_t *explanation_pack_option(const ExplainedOption *option, json_t *transfer)
{
    Words words = {{
        [WORD_START] = (double)option->start,
        [WORD_END] = (double)option->end,
        [WORD_FREQUENCY] = option->frequency_ghz,
        [WORD_LATE] = option->is_late,
        [WORD_PROFIT_PER_WORK] = option->profit_per_core_ghz_hour,
    }};
    memcpy(words.numbers + WORD_FIGURES, option->figures, sizeof option->figures);
    make_little_endian(&words);
    g_autofree char *text = g_base64_encode((const guchar *)&words, sizeof words);
    return json_pack("[sso o*]", option->site, option->model, json_string_nocheck(text), transfer);
}

/* NULL unless it is a packed option. */
static json_t *unpack_option(json_t *packed)
{
    const char *text = json_string_value(json_array_get(packed, 2));
    gsize size = 0;
    g_autofree Words *words = text ? (Words *)g_base64_decode(text, &size) : NULL;
    if (!words || size != sizeof *words) {
        return NULL;
    }
    make_little_endian(words);
    const double *numbers = words->numbers;
    json_t *option =
        json_pack("{sO sO so so sf sb}", "site", json_array_get(packed, 0), "model",
                  json_array_get(packed, 1), "start", time_to_json((Time)numbers[WORD_START]),
                  "end", time_to_json((Time)numbers[WORD_END]), "frequency_ghz",
                  numbers[WORD_FREQUENCY], "late", numbers[WORD_LATE] != 0);
    for (int i = 0; i < OPTION_FIGURE_COUNT; i++) {
        json_object_set_new(option, figure_names[i], json_real(numbers[WORD_FIGURES + i]));
    }
    json_object_set_new(option, "profit_per_core_ghz_hour",
                        number_to_json(numbers[WORD_PROFIT_PER_WORK]));
    json_t *transfer = json_array_get(packed, 3);
    if (transfer) {
        json_object_set(option, "transfer", transfer);
    }
    return option;
}

static void unpack_member(json_t *explanation, const char *key)
{
    json_t *option = unpack_option(json_object_get(explanation, key));
    if (option) {
        json_object_set_new(explanation, key, option);
    }
}

json_t *explanation_unpack(json_t *explanation)
{
    unpack_member(explanation, "chosen");
    unpack_member(explanation, "run_now");
    json_t *alternatives = json_object_get(explanation, "alternatives");
    for (size_t i = 0; i < json_array_size(alternatives); i++) {
        json_t *option = unpack_option(json_array_get(alternatives, i));
        if (option) {
            json_array_set_new(alternatives, i, option);
        }
    }
    return explanation;
}
