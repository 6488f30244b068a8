/* Batch scripts, values as people type them, and a guest's account of its command. */
#include "api/cli/sbatch.h"
#include "api/cli/typed.h"
#include "datacenter/libvirt/guest_command.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const TypedReader readers[] = {typed_text,     typed_number, typed_list,
                                          typed_duration, typed_memory, typed_time};
    GError *error = NULL;
    bool waits = false;
    json_auto_t *job = sbatch_read(input_write("input.sh", data, size), &waits, &error);
    input_check_verdict(job, &error);
    g_autofree char *text = input_text(data, size);
    for (size_t i = 0; i < G_N_ELEMENTS(readers); i++) {
        json_auto_t *value = readers[i](text, &error);
        input_check_verdict(value, &error);
    }
    command_status_parse(text, &(CommandStatus){0});
    return 0;
}
