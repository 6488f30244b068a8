#include "datacenter/formats/reporting_file.h"

#include "datacenter/formats/file.h"
#include "datacenter/formats/signal.h"
#include "models/reporting.h"

static bool load_factor(Factor *factor, const char *path, const char *config_path, GError **error)
{
    if (!factor->source || factor->years) {
        return true;
    }
    g_auto(SignalSettings) settings;
    if (!signal_settings_from_json(factor->source, SIGNAL_CARBON, path, &settings, error)) {
        return false;
    }
    if (settings.feed || settings.forecast) {
        return fail_field(error, path, settings.feed ? "feed" : "forecast",
                          "is only for the site's carbon; give yearly, constant, daily or file");
    }
    file_resolve_in_place(config_path, &settings.file);
    Provenance provenance;
    g_autoptr(GError) cause = NULL;
    factor->series = signal_load(&settings, NULL, &provenance, &cause);
    if (!factor->series) {
        return fail_field(error, path, "", "%s", cause->message);
    }
    factor->basis = provenance.basis;
    factor->synthetic = settings.synthetic;
    return provenance.accounting != ACCOUNTING_MARGINAL ||
           fail_field(error, path, "", "is marginal, and Scope 2 takes only average factors");
}

bool reporting_load(Fleet *fleet, int site, const char *config_path, GError **error)
{
    Site *owner = &fleet->sites[site];
    if (!owner->reporting_source) {
        return true;
    }
    g_autofree char *path = g_strdup_printf("sites[%d].reporting", site);
    g_autofree char *location = g_strconcat(path, ".location", NULL);
    g_autofree char *residual_mix = g_strconcat(path, ".residual_mix", NULL);
    g_autoptr(GTimeZone) zone = NULL;
    return settings_find_zone(owner->reporting_source, path, &zone, error) &&
           (owner->reporting = reporting_from_json(owner->reporting_source, zone, path, error)) &&
           load_factor(&owner->reporting->location, location, config_path, error) &&
           load_factor(&owner->reporting->residual_mix, residual_mix, config_path, error);
}
