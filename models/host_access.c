#include "models/host_access.h"

static const Field power_fields[] = {
    {FIELD(PowerControl, redfish_url, FIELD_TEXT), .min = 1},
    {FIELD(PowerControl, credentials_file, FIELD_TEXT), .min = 1},
    {FIELD(PowerControl, ca_file, FIELD_TEXT), .min = 1},
    {FIELD(PowerControl, off_command, FIELD_TEXTS), .min = 1},
    {FIELD(PowerControl, on_command, FIELD_TEXTS), .min = 1},
    {FIELD(PowerControl, timeout_s, FIELD_INT), .min = 1, .max = DAY_S},
    {0},
};

char *host_text(const char *text, const char *host)
{
    if (!text) {
        return NULL;
    }
    GString *replaced = g_string_new(text);
    g_string_replace(replaced, HOST_PLACEHOLDER, host, 0);
    return g_string_free(replaced, FALSE);
}

static void name_host(char **text, const char *host)
{
    g_autofree char *pattern = *text;
    *text = host_text(pattern, host);
}

static void name_host_in_each(char **texts, const char *host)
{
    for (; texts && *texts; texts++) {
        name_host(texts, host);
    }
}

static bool check_method(const PowerControl *control, const char *path, GError **error)
{
    bool by_redfish = control->redfish_url && control->credentials_file && !control->off_command &&
                      !control->on_command;
    bool by_commands = !control->redfish_url && control->off_command && control->on_command;
    return by_redfish || by_commands ||
           fail_field(error, path, "",
                      "needs either redfish_url and credentials_file, or off_command and "
                      "on_command");
}

PowerControl *power_control_from_json(const json_t *json, const char *path, const char *host,
                                      GError **error)
{
    PowerControl *control = g_new0(PowerControl, 1);
    control->timeout_s = 10 * MINUTE_S;
    if (!codec_decode(power_fields, json, path, control, error) ||
        !check_method(control, path, error)) {
        power_control_free(control);
        return NULL;
    }
    name_host(&control->redfish_url, host);
    name_host(&control->credentials_file, host);
    name_host(&control->ca_file, host);
    name_host_in_each(control->off_command, host);
    name_host_in_each(control->on_command, host);
    return control;
}

void power_control_free(PowerControl *control)
{
    if (control) {
        codec_clear(power_fields, control);
        g_free(control);
    }
}
