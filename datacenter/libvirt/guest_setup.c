#include "datacenter/libvirt/guest_setup.h"

#include <string.h>

static const unsigned char prepare[] = {
#include "prepare_bytes.h"
    0};

static bool write_peers(const GuestCommand *command, virDomain *domain, const TaskOrder *order,
                        GError **error)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (int rank = 0; rank < order->tasks; rank++) {
        Peer peer = job_network_peer(&order->network, rank);
        g_string_append_printf(lines, "%s " JOB_NETWORK_NAME "%d %s\n", peer.address, rank,
                               peer.card);
    }
    return guest_command_write(command, domain, ".peers", lines->str, error);
}

static bool write_paths(const GuestCommand *command, virDomain *domain, const JobData *data,
                        GError **error)
{
    int count = job_file_count(data, DIRECTION_INPUT);
    g_autofree char **paths = g_new0(char *, count + 1);
    g_auto(GStrv) folders = g_new0(char *, count + 1);
    for (int i = 0; i < count; i++) {
        paths[i] = job_file(data, DIRECTION_INPUT, i)->path;
        folders[i] = g_path_get_dirname(paths[i]);
    }
    g_autofree char *packed_paths = guest_command_pack(paths);
    g_autofree char *packed_folders = guest_command_pack(folders);
    return guest_command_write(command, domain, ".inputs", packed_paths, error) &&
           guest_command_write(command, domain, ".folders", packed_folders, error);
}

static bool start_preparing(const GuestCommand *command, virDomain *domain, json_int_t *process,
                            GError **error)
{
    g_autofree char *rank = g_strdup_printf("%d", command->origin.rank);
    const char *argv[] = {"/bin/sh",
                          "-c",
                          (const char *)prepare,
                          "sunward",
                          command->files,
                          G_STRINGIFY(JOB_NETWORK_PREFIX_LENGTH),
                          rank,
                          NULL};
    return guest_spawn(domain, argv, process, error);
}

bool guest_setup_begin(GuestCommand *command, virDomain *domain, const TaskOrder *order,
                       json_int_t *process, GError **error)
{
    const JobData *data = order->spec.data;
    bool has_files =
        job_file_count(data, DIRECTION_INPUT) + job_file_count(data, DIRECTION_OUTPUT) > 0;
    g_auto(GStrv) argv = task_order_argv(order, command->origin.rank, command->files);
    *process = 0;
    return guest_command_stage(command, domain, argv, error) &&
           (!order->script ||
            guest_command_write(command, domain, ".script", order->script, error)) &&
           (!order->bridge || write_peers(command, domain, order, error)) &&
           (!has_files || write_paths(command, domain, data, error)) &&
           (!(has_files || order->bridge) || start_preparing(command, domain, process, error));
}
