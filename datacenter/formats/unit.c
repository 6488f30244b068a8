#include "datacenter/formats/unit.h"

#include <glib.h>
#include <string.h>

#include "models/units.h"

#define G_PER_POUND 453.59237
#define CENT 0.01

typedef struct {
    const char *words; /* separated by spaces */
    double size;
    const char *currencies;
} Measure;

const char *const unit_examples[] = {"g/kWh, kg/MWh or lbs/MWh", "EUR/MWh, USD/kWh or ct/kWh",
                                     "W, kW or MW"};

static const Measure energies_kwh[] = {
    {"wh", 1e-3, NULL}, {"kwh", 1, NULL}, {"mwh", 1e3, NULL}, {"gwh", 1e6, NULL}, {0},
};

static const Measure powers_w[] = {
    {"w watt watts", 1, NULL},
    {"kw", 1e3, NULL},
    {"mw", 1e6, NULL},
    {0},
};

static const Measure masses_g[] = {
    {"g gram grams", 1, NULL},
    {"kg", G_PER_KG, NULL},
    {"t tonne tonnes", G_PER_TONNE, NULL},
    {"lb lbs pounds", G_PER_POUND, NULL},
    {0},
};

static const Measure moneys[] = {
    {"$ dollar dollars", 1, "USD CAD AUD NZD SGD HKD TWD MXN CLP COP ARS"},
    {"us$", 1, "USD"},
    {"c$ ca$", 1, "CAD"},
    {"a$ au$", 1, "AUD"},
    {"s$", 1, "SGD"},
    {"r$", 1, "BRL"},
    {"€ euro euros", 1, "EUR"},
    {"£", 1, "GBP"},
    {"¥", 1, "CNY JPY"},
    {"₹ rs", 1, "INR"},
    {"kr", 1, "DKK NOK SEK ISK"},
    {"c ct cts cent cents ¢", CENT, NULL},
    {"eurocent eurocents €ct c€", CENT, "EUR"},
    {"p pence", CENT, "GBP"},
    {"øre öre ore", CENT, "DKK NOK SEK"},
    {0},
};

static const char *const currency_codes[] = {
    "AED", "ARS", "AUD", "BGN", "BRL", "CAD", "CHF", "CLP", "CNY", "COP", "CZK", "DKK",
    "EGP", "EUR", "GBP", "HKD", "HUF", "IDR", "ILS", "INR", "ISK", "JPY", "KES", "KRW",
    "MXN", "MYR", "NGN", "NOK", "NZD", "PHP", "PLN", "QAR", "RON", "RSD", "RUB", "SAR",
    "SEK", "SGD", "THB", "TRY", "TWD", "UAH", "USD", "VND", "ZAR", NULL,
};

/* Words that say what is measured, and nothing about its unit. */
#define NEUTRAL_WORDS                                                                              \
    "per of e eq equivalent price cost value lmp carbon intensity lca life cycle lifecycle "       \
    "direct actual forecast average marginal"

#define MULTIPLIER_WORDS "k m 10 100 1000 thousand million milli"

static bool is_listed(const char *word, const char *list)
{
    g_auto(GStrv) words = g_strsplit(list, " ", -1);
    return g_strv_contains((const char *const *)words, word);
}

char **header_words(const char *header)
{
    /* This form spells a subscript two as 2. */
    g_autofree char *plain = g_utf8_normalize(header, -1, G_NORMALIZE_NFKC);
    g_autoptr(GString) spaced = g_string_new(NULL);
    for (const char *next = plain ? plain : ""; *next; next++) {
        bool begins_word = next > plain && g_ascii_islower(next[-1]) && g_ascii_isupper(*next);
        bool in_kwh = g_ascii_strncasecmp(next, "wh", 2) == 0;
        if (g_ascii_strncasecmp(next, "co2", 3) == 0) {
            g_string_append(spaced, " carbon ");
            next += 2;
        } else {
            g_string_append(spaced, begins_word && !in_kwh ? " " : "");
            g_string_append_c(spaced, g_ascii_tolower(*next));
        }
    }
    g_auto(GStrv) pieces = g_strsplit_set(spaced->str, " \t\n_-/()[],.:;\"", -1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **piece = pieces; *piece; piece++) {
        if (**piece) {
            g_strv_builder_add(words, *piece);
        }
    }
    return g_strv_builder_end(words);
}

static const Measure *find_measure(const Measure *measures, const char *word)
{
    for (; measures->words; measures++) {
        if (is_listed(word, measures->words)) {
            return measures;
        }
    }
    return NULL;
}

static const char *find_currency_code(const char *word)
{
    const char *const *code = currency_codes;
    while (*code && g_ascii_strcasecmp(*code, word) != 0) {
        code++;
    }
    return *code;
}

/* Takes a word for a mass or a sum of money into `unit`. */
static bool take_amount(const char *word, SignalKind kind, Unit *unit)
{
    const Measure *measure = find_measure(kind == SIGNAL_CARBON ? masses_g : moneys, word);
    const char *code = kind == SIGNAL_PRICE ? find_currency_code(word) : NULL;
    if (measure) {
        unit->factor = unit->factor == 1 ? measure->size : unit->factor;
        unit->currencies = unit->currencies ? unit->currencies : measure->currencies;
    } else if (code) {
        unit->currencies = code;
    }
    return measure || code;
}

/* Reads back from the word for energy, as in "EUR cents per" or "g CO2 eq". */
static bool take_numerator(char **words, int end, SignalKind kind, Unit *unit)
{
    bool found = false;
    for (int i = end - 1; i >= 0; i--) {
        if (take_amount(words[i], kind, unit)) {
            found = true;
        } else if (is_listed(words[i], MULTIPLIER_WORDS)) {
            return false;
        } else if (found || !is_listed(words[i], NEUTRAL_WORDS)) {
            return found;
        }
    }
    return found || kind == SIGNAL_PRICE;
}

/* A header without a unit may name a currency, but nothing that looks like part of a unit. */
static bool has_no_unit(const char *text, char **words, SignalKind kind, Unit *unit)
{
    const char *bracket = strpbrk(text, "([");
    g_auto(GStrv) bracketed = header_words(bracket ? bracket : "");
    for (char **word = bracketed; *word; word++) {
        if (!is_listed(*word, NEUTRAL_WORDS)) {
            return false;
        }
    }
    for (char **word = words; *word; word++) {
        take_amount(*word, kind, unit);
    }
    return unit->factor == 1 && !strpbrk(text, "/%") &&
           !g_strv_contains((const char *const *)words, "per");
}

static bool parse_words(const char *text, SignalKind kind, Unit *unit)
{
    *unit = (Unit){.factor = 1};
    g_auto(GStrv) words = header_words(text);
    for (int i = 0; words[i]; i++) {
        const Measure *energy = find_measure(energies_kwh, words[i]);
        if (!energy) {
            continue;
        }
        bool known = take_numerator(words, i, kind, unit);
        for (int later = i + 1; kind == SIGNAL_PRICE && words[later]; later++) {
            if (!is_listed(words[later], "c p")) {
                take_amount(words[later], kind, unit);
            }
        }
        unit->factor = unit->factor * (kind == SIGNAL_PRICE ? KWH_PER_MWH : 1) / energy->size;
        unit->stated = true;
        return known;
    }
    return has_no_unit(text, words, kind, unit);
}

/* No unit is usual enough to go without saying. */
static bool parse_power(const char *text, Unit *unit)
{
    *unit = (Unit){.factor = 1};
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) words = header_words(lower);
    for (char **word = words; *word; word++) {
        const Measure *power = find_measure(powers_w, *word);
        if (power && word > words && is_listed(word[-1], MULTIPLIER_WORDS " kilo mega")) {
            return false;
        }
        if (power) {
            *unit = (Unit){.factor = power->size, .stated = true};
        }
    }
    return unit->stated && !strchr(text, '/');
}

bool unit_parse(const char *text, SignalKind kind, Unit *unit)
{
    if (kind == SIGNAL_GENERATION) {
        return parse_power(text, unit);
    }
    /* A whole unit in brackets stands alone, so that "Zone C ($/MWh)" is not in cents. */
    const char *bracket = strpbrk(text, "([");
    bool whole = bracket && parse_words(bracket, kind, unit) && unit->stated &&
                 (kind == SIGNAL_CARBON || unit->currencies);
    return whole || parse_words(text, kind, unit);
}

bool unit_allows_currency(const Unit *unit, const char *currency)
{
    g_autofree char *code = g_ascii_strup(currency, -1);
    return !unit->currencies || is_listed(code, unit->currencies);
}
