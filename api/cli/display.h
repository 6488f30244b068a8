/* The API's replies, for people. What is missing shows as "-". */
#pragma once

#include "api/cli/cli.h"
#include "api/cli/table.h"

/* Small enough to return, so that it can be an argument of printf without being freed. */
typedef struct {
    char text[64];
} Shown;

const char *text_at(const json_t *object, const char *key);
bool flag_at(const json_t *object, const char *key);
bool has_text(const json_t *object, const char *key);

/* With spaces between, and quoted where a shell would need it. */
char *join_words(const json_t *words);

/* To three significant digits, without an exponent. */
Shown number_at(const json_t *object, const char *key);

/* A mass in kg or an energy in kWh, in the unit that suits its size. */
Shown carbon_at(const json_t *object, const char *key);
Shown energy_at(const json_t *object, const char *key);

/* Which of synthetic, estimated, simulated, measured and modelled are true of the object. */
Shown labels_of(const json_t *object);

/* A line of a label and its value, with control characters replaced. */
void display_line(const char *label, const char *format, ...) G_GNUC_PRINTF(2, 3);
void display_if_given(const char *label, const json_t *object, const char *key);

/* A table with a row for each item of the list `key`, or for `reply` itself if it has no such list.
 */
void display_rows(const json_t *reply, const char *key, const char *const *headings,
                  void (*add_row)(Table *table, const json_t *item));

void display_job(const json_t *job);
void display_explanation(const json_t *explanation);

/* Prints `reply` as JSON or through `display`, and frees it. False if it is NULL. */
bool display_reply(const CliCall *call, json_t *reply, void (*display)(const json_t *));

/* Whether the job or log has a state that is final. */
bool has_ended(const json_t *job);
