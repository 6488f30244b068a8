#include "datacenter/libvirt/task_order.h"

#include <inttypes.h>
#include <string.h>

#include "datacenter/process/child.h"
#include "models/admission.h"
#include "models/course.h"
#include "models/job_environment.h"

TaskOrder task_order_make(const Fleet *fleet, const BootImage *images, const char *installation,
                          const Job *job)
{
    const Image *image = fleet_find_image(fleet, job->spec.image);
    const Pool *pool = fleet_pool_of(fleet, job->attempt.shares[0].host);
    return (TaskOrder){
        .installation = installation,
        .image = image ? &images[image - fleet->images] : NULL,
        .job_id = job->id,
        .spec = job_spec_to_run(job),
        .script = g_strdup(job_script(job)),
        .environment = job_environment(job),
        .tasks = job_tasks(job),
        .cores = job_task_vcpus(job),
        .may_move = job->spec.migratable,
        .memory_mib = admission_task_memory_mib(fleet, pool, &job->spec),
        .bridge = job_tasks(job) > 1 ? g_strdup(fleet->sites[pool->site].job_bridge) : NULL,
        .network = job_network_make(installation, job->id, job->attempt.number),
        .migration = fleet->migration,
        .may_shrink = job->course != NULL,
        .allowed_cores = job_task_cores(job),
        .launched = job->attempt.launched,
        .started = job->attempt.started != TIME_NEVER,
        .was_saved =
            job->attempt.started != TIME_NEVER && job->course && job->course->suspensions > 0,
    };
}

void task_order_clear(TaskOrder *order)
{
    job_spec_clear(&order->spec);
    g_free(order->script);
    g_strfreev(order->environment);
    g_free(order->bridge);
    g_slist_free(order->forgone);
}

/* To Slurm, each task is a node of its own. */
static void add_numbers(GStrvBuilder *argv, const TaskOrder *order, int rank)
{
    const struct {
        const char *name;
        int64_t value;
    } numbers[] = {
        {"SUNWARD_JOB_ID", order->job_id},
        {"SUNWARD_RANK", rank},
        {"SUNWARD_TASKS", order->tasks},
        {"SUNWARD_CORES", order->cores},
        {"SLURM_PROCID", rank},
        {"SLURM_NODEID", rank},
        {"SLURM_LOCALID", 0},
        {"SLURM_NNODES", order->tasks},
        {"SLURM_JOB_NUM_NODES", order->tasks},
        {"SLURM_CPUS_ON_NODE", order->cores},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        add_word(argv, "%s=%" PRId64, numbers[i].name, numbers[i].value);
    }
}

static void add_peers(GStrvBuilder *argv, const TaskOrder *order)
{
    g_autoptr(GString) addresses = g_string_new(NULL);
    for (int rank = 0; rank < order->tasks; rank++) {
        Peer peer = job_network_peer(&order->network, rank);
        g_string_append_printf(addresses, "%s%s", rank ? " " : "", peer.address);
    }
    add_word(argv, "SUNWARD_PEERS=%s", addresses->str);
    add_word(argv, "SLURM_JOB_NODELIST=" JOB_NETWORK_NAME "[0-%d]", order->tasks - 1);
}

/* env would take such a name for a variable or an option. */
static void add_program(GStrvBuilder *argv, const char *name)
{
    if (strchr(name, '=')) {
        g_strv_builder_add_many(argv, "/bin/sh", "-c", "exec \"$0\" \"$@\"", NULL);
    }
    g_strv_builder_add(argv, name);
}

/* Reads "#!" as Linux does, which cannot be left to do it: /run is often mounted noexec. */
static void add_interpreter(GStrvBuilder *argv, const char *script)
{
    g_autofree char *line = g_strndup(script, strcspn(script, "\n"));
    char *program = g_str_has_prefix(line, "#!") ? g_strstrip(line + strlen("#!")) : "";
    char *argument = strpbrk(program, " \t");
    if (argument) {
        *argument++ = '\0';
    }
    add_program(argv, *program ? program : "/bin/sh");
    if (argument) {
        g_strv_builder_add(argv, g_strchug(argument));
    }
}

char **task_order_argv(const TaskOrder *order, int rank, const char *files)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, "env");
    g_strv_builder_addv(argv, (const char **)order->environment);
    add_numbers(argv, order, rank);
    if (order->bridge) {
        add_peers(argv, order);
    }
    if (order->script) {
        add_interpreter(argv, order->script);
        add_word(argv, "%s.script", files);
    } else {
        add_program(argv, order->spec.command[0]);
    }
    g_strv_builder_addv(argv, (const char **)order->spec.command + 1);
    return g_strv_builder_end(argv);
}
