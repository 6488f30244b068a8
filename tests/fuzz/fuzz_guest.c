/* A guest agent's replies, one for each part of the input, through a task's whole life. */
#include <libvirt/libvirt-qemu.h>

#include "datacenter/libvirt/guest_command.h"
#include "tests/fuzz/input.h"

#define ROUNDS 2

static InputParts replies;

/* In place of libvirt's. */
// NOLINTNEXTLINE(readability-identifier-naming)
char *virDomainQemuAgentCommand(G_GNUC_UNUSED virDomain *domain, G_GNUC_UNUSED const char *cmd,
                                G_GNUC_UNUSED int timeout, G_GNUC_UNUSED unsigned int flags)
{
    return g_strdup(input_next_part(&replies));
}

static void check_output(G_GNUC_UNUSED void *context, const OutputChunk *chunk)
{
    g_assert_cmpuint(chunk->size, <=, GUEST_READ_PIECE_BYTES);
    g_free(g_memdup2(chunk->bytes, chunk->size)); /* for the sanitizer to see */
}

/* A failure's words reach logs and terminals. */
static void check(bool succeeded, GError **error)
{
    for (const char *next = *error ? (*error)->message : ""; *next; next++) {
        g_assert_false(g_ascii_iscntrl(*next));
    }
    input_check_verdict(succeeded, error);
}

static void follow(GuestCommand *command, Reporter *reporter)
{
    GError *error = NULL;
    double uptime_s;
    check(guest_command_read_status(command, NULL, &error), &error);
    check(guest_command_check_launcher(command, NULL, &error), &error);
    check(guest_read_uptime(NULL, &uptime_s, &error), &error);
    check(guest_command_read_output(command, NULL, reporter, &error) != OUTPUT_FAILED, &error);
    g_assert_true(!command->status.exited ||
                  (command->status.exit_code >= 0 && command->status.exit_code <= G_MAXUINT8));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    replies = input_split(data, size);
    Reporter reporter;
    reporter_init(&reporter, &(DriverSink){.output = check_output});
    GuestCommand command;
    guest_command_init(&command, "uuid", &(OutputChunk){0});
    GError *error = NULL;
    json_int_t process = 0;
    bool ended;
    check(guest_command_write(&command, NULL, ".argv", "true", &error), &error);
    check(guest_spawn(NULL, (const char *[]){"sh", NULL}, &process, &error), &error);
    check(guest_await(NULL, process, &ended, &error), &error);
    for (int round = 0; round < ROUNDS; round++) {
        follow(&command, &reporter);
    }
    guest_command_clear(&command);
    reporter_clear(&reporter);
    input_parts_clear(&replies);
    return 0;
}
