/* The controller's side of launcher.sh: a task's command, its progress and its output. Calls fail
 * as those of guest_agent.h do, and each may be repeated. */
#pragma once

#include "datacenter/libvirt/guest_agent.h"
#include "datacenter/libvirt/reporter.h"

/* What the launcher has reported. */
typedef struct {
    bool started;
    bool exited;
    bool drained; /* nothing is left that could write output */
    int launcher_pid;
    int exit_code;
    double started_uptime_s;
    double exited_uptime_s;
} CommandStatus;

typedef struct {
    OutputChunk origin; /* job_id, attempt and rank */
    char *files;        /* how the paths of its files begin */
    GuestFile status_file;
    GString *status_text;
    CommandStatus status;
    GuestFile streams[STREAM_STDERR + 1];
} GuestCommand;

void guest_command_init(GuestCommand *command, const char *uuid, const OutputChunk *origin);
void guest_command_clear(GuestCommand *command);

/* A list of UTF-8 strings, as the guest's scripts read it. */
char *guest_command_pack(char *const *list);

/* Writes the one of the command's files whose name ends so. */
bool guest_command_write(const GuestCommand *command, virDomain *domain, const char *suffix,
                         const char *text, GError **error);

/* Puts the argv into the guest. Not to be repeated once the command may have begun. */
bool guest_command_stage(GuestCommand *command, virDomain *domain, char *const *argv,
                         GError **error);

/* Runs what was staged, unless that has been done. */
bool guest_command_launch(GuestCommand *command, virDomain *domain, GError **error);

/* Brings command->status up to date. Fails with ERROR_NOT_FOUND if the guest has lost the command's
 * files, and with ERROR_CONFLICT if they have been tampered with. */
bool guest_command_read_status(GuestCommand *command, virDomain *domain, GError **error);

/* Fails with ERROR_NOT_FOUND if the launcher has died without reporting the command's exit. */
bool guest_command_check_launcher(GuestCommand *command, virDomain *domain, GError **error);

typedef enum {
    OUTPUT_FAILED,
    OUTPUT_NONE,
    OUTPUT_SOME, /* and that was all for now */
    OUTPUT_MORE,
} OutputProgress;

/* Reports the next piece of each stream. */
OutputProgress guest_command_read_output(GuestCommand *command, virDomain *domain,
                                         Reporter *reporter, GError **error);

bool guest_read_uptime(virDomain *domain, double *uptime_s, GError **error);

/* Reads the whole lines of a status file. False if the launcher cannot have written them. */
bool command_status_parse(const char *text, CommandStatus *status);
