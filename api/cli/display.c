#include "api/cli/display.h"

#include <math.h>
#include <stdio.h>

#define MISSING "-"
#define SIGNIFICANT_DIGITS 3
#define DECIMALS_LIMIT 9
#define KILO 1e3

const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : MISSING;
}

bool flag_at(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

bool has_text(const json_t *object, const char *key)
{
    return json_is_string(json_object_get(object, key));
}

bool has_ended(const json_t *job)
{
    return g_strv_contains((const char *[]){"succeeded", "failed", "cancelled", NULL},
                           text_at(job, "state"));
}

static Shown show_number(const json_t *json, double scale, const char *unit)
{
    Shown shown = {MISSING};
    if (json_is_number(json)) {
        double number = json_number_value(json) * scale;
        int decimals =
            number == trunc(number) ? 0 : SIGNIFICANT_DIGITS - 1 - (int)floor(log10(fabs(number)));
        snprintf(shown.text, sizeof shown.text, "%.*f%s", CLAMP(decimals, 0, DECIMALS_LIMIT),
                 number, unit);
    }
    return shown;
}

Shown number_at(const json_t *object, const char *key)
{
    return show_number(json_object_get(object, key), 1, "");
}

static Shown show_kilos(const json_t *json, const char *unit, const char *kilo_unit)
{
    return fabs(json_number_value(json)) < 1 ? show_number(json, KILO, unit)
                                             : show_number(json, 1, kilo_unit);
}

Shown carbon_at(const json_t *object, const char *key)
{
    return show_kilos(json_object_get(object, key), " g", " kg");
}

Shown energy_at(const json_t *object, const char *key)
{
    return show_kilos(json_object_get(object, key), " Wh", " kWh");
}

Shown labels_of(const json_t *object)
{
    static const char *const labels[] = {"synthetic", "estimated", "simulated", "measured",
                                         "modelled"};
    Shown shown = {""};
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        if (flag_at(object, labels[i])) {
            g_strlcat(shown.text, *shown.text ? ", " : "", sizeof shown.text);
            g_strlcat(shown.text, labels[i], sizeof shown.text);
        }
    }
    return shown;
}

void display_line(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = cli_printable(text);
    printf("%-12s%s\n", label, printable);
}

bool display_reply(const CliCall *call, json_t *reply, void (*display)(const json_t *))
{
    if (reply) {
        (call->json ? cli_print_json : display)(reply);
    }
    json_decref(reply);
    return reply != NULL;
}

void display_rows(const json_t *reply, const char *key, const char *const *headings,
                  void (*add_row)(Table *table, const json_t *item))
{
    g_autoptr(Table) table = table_new(headings);
    const json_t *list = json_object_get(reply, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        add_row(table, json_array_get(list, i));
    }
    if (!list) {
        add_row(table, reply);
    }
    table_print(table);
}

char *join_words(const json_t *words)
{
    GString *line = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(words); i++) {
        const char *word = json_string_value(json_array_get(words, i));
        word = word ? word : MISSING;
        bool plain = *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-/=")];
        g_autofree char *quoted = plain ? g_strdup(word) : g_shell_quote(word);
        g_string_append_printf(line, "%s%s", i ? " " : "", quoted);
    }
    return g_string_free(line, FALSE);
}

static void display_figures(const json_t *figures, const char *currency)
{
    display_line("Energy", "%s", energy_at(figures, "energy_kwh").text);
    display_line("Carbon", "%s; %s saved against the baseline",
                 carbon_at(figures, "carbon_kg").text, carbon_at(figures, "carbon_saved_kg").text);
    display_line("Profit", "%s %s, of %s %s revenue", number_at(figures, "profit").text, currency,
                 number_at(figures, "revenue").text, currency);
    display_line("Figures", "%s", labels_of(figures).text);
}

void display_if_given(const char *label, const json_t *object, const char *key)
{
    if (has_text(object, key)) {
        display_line(label, "%s", text_at(object, key));
    }
}

void display_job(const json_t *job)
{
    g_autofree char *command = join_words(json_object_get(job, "command"));
    g_autofree char *hosts = join_words(json_object_get(job, "hosts"));
    display_line("Job", "%s", number_at(job, "id").text);
    display_if_given("Name", job, "name");
    display_if_given("Project", job, "project");
    if (json_is_integer(json_object_get(job, "workflow"))) {
        display_line("Workflow", "%s", number_at(job, "workflow").text);
    }
    if (json_is_integer(json_object_get(job, "array_index"))) {
        display_line("Array index", "%s", number_at(job, "array_index").text);
    }
    display_line("Command", "%s", command);
    display_line("Size", "%s x %s cores for %s s", number_at(job, "tasks").text,
                 number_at(job, "cores_per_task").text, number_at(job, "runtime_s").text);
    display_line("State", "%s%s", text_at(job, "state"), flag_at(job, "late") ? ", late" : "");
    display_if_given("Reason", job, "reason");
    if (json_is_integer(json_object_get(job, "exit_code"))) {
        display_line("Exit code", "%s", number_at(job, "exit_code").text);
    }
    if (has_text(job, "site")) {
        display_line("Site", "%s at %s GHz%s%s", text_at(job, "site"),
                     number_at(job, "frequency_ghz").text, *hosts ? ", on " : "", hosts);
    }
    display_if_given("Submitted", job, "submitted");
    display_if_given("Start", job, "start");
    display_if_given(has_ended(job) ? "End" : "Planned end", job, "end");
    display_if_given("Deadline", job, "deadline");
    if (json_is_object(json_object_get(job, "figures"))) {
        display_figures(json_object_get(job, "figures"), text_at(job, "currency"));
    }
}

static void add_option(Table *table, const char *label, const json_t *option)
{
    if (!json_is_object(option)) {
        return;
    }
    table_add(table, "%s", label);
    table_add(table, "%s", text_at(option, "site"));
    table_add(table, "%s", text_at(option, "start"));
    table_add(table, "%s%s", text_at(option, "end"), flag_at(option, "late") ? " (late)" : "");
    table_add(table, "%s", number_at(option, "frequency_ghz").text);
    table_add(table, "%s", energy_at(option, "energy_kwh").text);
    table_add(table, "%s", carbon_at(option, "carbon_kg").text);
    table_add(table, "%s", number_at(option, "cost").text);
    table_add(table, "%s", number_at(option, "profit").text);
    const json_t *transfer = json_object_get(option, "transfer");
    if (transfer) {
        table_add(table, "%s s, egress %s", number_at(transfer, "duration_s").text,
                  number_at(transfer, "egress_cost").text);
    }
}

static void display_options(const json_t *explanation)
{
    bool has_files = json_object_get(json_object_get(explanation, "chosen"), "transfer");
    g_autoptr(Table) table = table_new(
        (const char *[]){"OPTION", "SITE", "START", "END", ">GHZ", ">ENERGY", ">CARBON", ">COST",
                         ">PROFIT", has_files ? "OF WHICH TRANSFER" : NULL, NULL});
    add_option(table, "chosen", json_object_get(explanation, "chosen"));
    add_option(table, "run now", json_object_get(explanation, "run_now"));
    const json_t *alternatives = json_object_get(explanation, "alternatives");
    for (size_t i = 0; i < json_array_size(alternatives); i++) {
        add_option(table, "alternative", json_array_get(alternatives, i));
    }
    putchar('\n');
    table_print(table);
    g_autofree char *currency = cli_printable(text_at(explanation, "currency"));
    printf("Money is in %s. The virtual carbon tax was %s a tonne; nobody pays it.%s\n", currency,
           number_at(explanation, "virtual_carbon_tax_per_tonne").text,
           flag_at(explanation, "synthetic") ? " These figures are synthetic." : "");
}

static void display_legs(const json_t *legs)
{
    g_autoptr(Table) table =
        table_new((const char *[]){"FROM", "UNTIL", "STATE", "TASKS", "CORES A TASK", "GHZ", NULL});
    for (size_t i = 0; i < json_array_size(legs); i++) {
        const json_t *leg = json_array_get(legs, i);
        table_add(table, "%s", text_at(leg, "start"));
        table_add(table, "%s", text_at(leg, "end"));
        table_add(table, "%s", text_at(leg, "state"));
        table_add(table, "%s", number_at(leg, "tasks").text);
        table_add(table, "%s", number_at(leg, "cores_per_task").text);
        table_add(table, "%s", number_at(leg, "frequency_ghz").text);
    }
    putchar('\n');
    table_print(table);
}

void display_explanation(const json_t *explanation)
{
    g_autofree char *summary = cli_printable(text_at(explanation, "summary"));
    puts(summary);
    if (json_is_object(json_object_get(explanation, "chosen"))) {
        display_options(explanation);
    }
    if (json_object_get(explanation, "legs")) {
        display_legs(json_object_get(explanation, "legs"));
    }
    const json_t *ruled_out = json_object_get(explanation, "ruled_out");
    if (json_array_size(ruled_out) > 0) {
        g_autoptr(Table) table = table_new((const char *[]){"RULED OUT", "BY", "WHY", NULL});
        for (size_t i = 0; i < json_array_size(ruled_out); i++) {
            const json_t *verdict = json_array_get(ruled_out, i);
            table_add(table, "%s", text_at(verdict, "site"));
            table_add(table, "%s", text_at(verdict, "rule"));
            table_add(table, "%s", text_at(verdict, "detail"));
        }
        putchar('\n');
        table_print(table);
    }
}
