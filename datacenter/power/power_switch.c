#include "datacenter/power/power_switch.h"

#include <signal.h>
#include <sys/wait.h>

#include "datacenter/power/redfish.h"
#include "datacenter/process/child.h"

struct PowerSwitch {
    Redfish redfish; /* its url is NULL for commands */
    char **off_command;
    char **on_command;
    char *directory;
    GPid child;               /* 0 for none */
    const char *command_name; /* for messages, since arguments may hold a password */
};

static char *resolve(const char *path, const char *directory)
{
    return path ? g_canonicalize_filename(path, directory) : NULL;
}

PowerSwitch *power_switch_new(const PowerControl *control, const char *directory)
{
    PowerSwitch *power_switch = g_new(PowerSwitch, 1);
    *power_switch = (PowerSwitch){
        .redfish = {.url = g_strdup(control->redfish_url),
                    .credentials_path = resolve(control->credentials_file, directory),
                    .ca_path = resolve(control->ca_file, directory)},
        .off_command = g_strdupv(control->off_command),
        .on_command = g_strdupv(control->on_command),
        .directory = g_strdup(directory),
    };
    return power_switch;
}

void power_switch_free(PowerSwitch *power_switch)
{
    power_switch_release(power_switch);
    g_free(power_switch->redfish.url);
    g_free(power_switch->redfish.credentials_path);
    g_free(power_switch->redfish.ca_path);
    g_strfreev(power_switch->off_command);
    g_strfreev(power_switch->on_command);
    g_free(power_switch->directory);
    g_free(power_switch);
}

bool power_switch_press(PowerSwitch *power_switch, bool on, GError **error)
{
    if (power_switch->redfish.url) {
        return redfish_set_power(&power_switch->redfish, on, error);
    }
    power_switch_release(power_switch);
    power_switch->command_name = on ? "on_command" : "off_command";
    g_autoptr(GError) problem = NULL;
    return g_spawn_async(
               power_switch->directory, on ? power_switch->on_command : power_switch->off_command,
               NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
               detach_child, NULL, &power_switch->child, &problem) ||
           fail(error, ERROR_FAILED, "its %s: %s", power_switch->command_name, problem->message);
}

bool power_switch_is_idle(PowerSwitch *power_switch, GError **error)
{
    int status = 0;
    if (power_switch->child && waitpid(power_switch->child, &status, WNOHANG) == 0) {
        return false;
    }
    power_switch->child = 0;
    g_autoptr(GError) problem = NULL;
    return g_spawn_check_wait_status(status, &problem) ||
           fail(error, ERROR_FAILED, "its %s: %s", power_switch->command_name, problem->message);
}

void power_switch_release(PowerSwitch *power_switch)
{
    if (!power_switch_is_idle(power_switch, NULL) && power_switch->child) {
        kill(-power_switch->child, SIGKILL);
        waitpid(power_switch->child, NULL, 0);
        power_switch->child = 0;
    }
}

bool power_switch_can_sense(const PowerSwitch *power_switch)
{
    return power_switch->redfish.url != NULL;
}

bool power_switch_is_off(const PowerSwitch *power_switch, GError **error)
{
    g_autofree char *state = redfish_power_state(&power_switch->redfish, error);
    return g_strcmp0(state, "Off") == 0;
}
