#include "api/cli/study_console.h"

#include <stdio.h>
#include <unistd.h>

#define BAR_WIDTH 40
#define REFUSALS_SHOWN 3

static void warn_once(const char *domain, GLogLevelFlags level, const char *message, void *seen)
{
    if (g_hash_table_add(seen, g_strdup(message))) {
        g_log_default_handler(domain, level, message, NULL);
    }
}

static void warn_of_weather(const Fleet *fleet, const Simulation *result)
{
    for (const Site *site = fleet->sites; site < fleet->sites + fleet->site_count; site++) {
        const Weather *weather = &site->weather;
        if (cooling_plant(site->cooling) && !series_repeats_yearly(weather->temperature_c) &&
            (result->start < weather_start(weather) || result->end > weather_end(weather))) {
            g_warning("the weather data of %s runs from %s to %s, which does not cover the run; "
                      "its nearest day stands in for the rest",
                      site->name, time_format(weather_start(weather)).text,
                      time_format(weather_end(weather)).text);
        }
    }
}

static void warn_of_gaps(const Simulation *result)
{
    for (guint i = 0; i < MIN(result->refusals->len, REFUSALS_SHOWN); i++) {
        g_warning("refused %s", (const char *)result->refusals->pdata[i]);
    }
    if (result->cancelled > 0) {
        g_warning("jobs that never ran, since one that they waited for failed or was refused: %d",
                  result->cancelled);
    }
    if (result->refusals->len > REFUSALS_SHOWN) {
        g_warning("refused %u jobs in all", result->refusals->len);
    }
    if (result->estimated) {
        g_warning("some carbon or price values are estimates, by their source or in place of "
                  "missing ones");
    }
}

static void draw_progress(double done)
{
    if (done >= 1) {
        fputs("\r\033[K", stderr);
        return;
    }
    g_autofree char *bar = g_strnfill((gsize)(done * BAR_WIDTH), '#');
    fprintf(stderr, "\r[%-*s] %3.0f%%", BAR_WIDTH, bar, done * 100);
}

void study_console_warn_once(void)
{
    g_log_set_handler_full(NULL, G_LOG_LEVEL_WARNING, warn_once,
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           (GDestroyNotify)g_hash_table_unref);
}

bool study_console_run(GPtrArray *trials, GError **error)
{
    if (!study_run(trials, isatty(STDERR_FILENO) ? draw_progress : NULL, error)) {
        return false;
    }
    for (guint i = 0; i < trials->len; i++) {
        const Trial *trial = trials->pdata[i];
        warn_of_gaps(trial->result);
        warn_of_weather(trial->fleet, trial->result);
    }
    return true;
}
