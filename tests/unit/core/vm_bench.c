#include "tests/unit/core/vm_bench.h"

static const char base_settings[] =
    "{'server_models': {'node': {'cores': 4, 'memory_gib': 16, 'frequencies_ghz': [2],"
    "   'power_w': [100, 200], 'sleep_w': 10, 'wake_s': 60}},"
    " 'policy': {'scheduler': 'earliest'},"
    " 'sites': [{'name': 'a', 'carbon': {}, 'price': {}, 'cooling': {'pue': 1.5}, 'hosts': ["
    "   {'name': 'a', 'model': 'node', 'count': 3, 'uri': 'test://{host}',"
    "    'power': {'off_command': ['off', '{host}'], 'on_command': ['on', '{host}']}}]}]}";

static json_t *parse(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    json_t *json = json_loads(quoted, 0, NULL);
    g_assert_nonnull(json);
    return json;
}

static void put(VmBench *bench, const char *kind, const char *key, json_t *record)
{
    json_object_set_new(json_object_get(bench->store, kind), key, record);
}

static void put_by_id(VmBench *bench, const char *kind, int id, json_t *record)
{
    g_autofree char *key = g_strdup_printf("%d", id);
    put(bench, kind, key, record);
}

static void store_job(VmBench *bench, const Job *job)
{
    Job *copy = bench->jobs->pdata[job->id - 1];
    g_free(copy->attempt.shares);
    copy->state = job->state;
    copy->placement = job->placement;
    copy->attempt = job->attempt;
    copy->attempt.shares = g_memdup2(job->attempt.shares, job->attempt.share_count * sizeof(Share));
}

static void store(VmBench *bench, const CoreOutput *output)
{
    for (guint i = 0; i < output->vms->len; i++) {
        const VmRecord *record = output->vms->pdata[i];
        put(bench, "vms", record->uuid, vm_record_to_json(record, bench->fleet));
    }
    for (guint i = 0; i < output->migrations->len; i++) {
        const Migration *migration = output->migrations->pdata[i];
        put_by_id(bench, "migrations", migration->id, migration_to_json(migration, bench->fleet));
    }
    for (guint i = 0; i < output->plans->len; i++) {
        const Plan *plan = output->plans->pdata[i];
        put_by_id(bench, "plans", plan->id, plan_to_json(plan, bench->fleet));
    }
    for (guint i = 0; i < output->hosts->len; i++) {
        const HostRecord *host = output->hosts->pdata[i];
        put(bench, "hosts", bench->fleet->hosts[host->host].name,
            host_record_to_json(host, bench->fleet));
    }
    if (output->control) {
        put(bench, "control", "", control_to_json(output->control));
    }
    for (guint i = 0; i < output->jobs->len; i++) {
        store_job(bench, output->jobs->pdata[i]);
    }
    g_array_append_vals(bench->entries, output->entries->data, output->entries->len);
}

static void note_command(VmBench *bench, const Command *command)
{
    static const char *const names[] = {
        [COMMAND_START] = "start", [COMMAND_STOP] = "stop",   [COMMAND_MIGRATE] = "migrate",
        [COMMAND_ABORT] = "abort", [COMMAND_PURGE] = "purge", [COMMAND_SLEEP] = "sleep",
        [COMMAND_WAKE] = "wake"};
    if (command->kind == COMMAND_BALANCE) {
        bench->round = command->round;
        return;
    }
    GString *text = bench->commands;
    g_string_append_printf(text, "%s%s ", text->len ? ", " : "", names[command->kind]);
    if (command->migration) {
        g_string_append_printf(text, "%d", command->migration->id);
    } else {
        int host = command->job ? command->job->attempt.shares[0].host : command->host;
        g_string_append(text, bench->fleet->hosts[host].name);
    }
}

static Time finish_turn(VmBench *bench)
{
    Time next;
    do {
        next = core_decide(bench->core);
        const CoreOutput *output = core_output(bench->core);
        store(bench, output);
        for (guint i = 0; i < output->commands->len; i++) {
            note_command(bench, &g_array_index(output->commands, Command, i));
        }
        core_clear_output(bench->core);
    } while (next <= bench->now);
    return next;
}

void vm_bench_wait(VmBench *bench, Time seconds)
{
    Time end = bench->now + seconds;
    for (Time next = finish_turn(bench); bench->now < end; next = finish_turn(bench)) {
        bench->now = MIN(next, end);
        core_set_time(bench->core, bench->now);
    }
}

void vm_bench_send(VmBench *bench, Event event)
{
    core_handle(bench->core, &event);
    finish_turn(bench);
}

VmBench *vm_bench_new(const char *settings)
{
    json_auto_t *config = parse(base_settings);
    json_auto_t *changes = parse(settings);
    json_object_update_recursive(config, changes);
    g_autoptr(GError) error = NULL;
    Fleet *fleet = fleet_from_json(config, FLEET_SERVED, &error);
    g_assert_no_error(error);
    fleet->sites[0].carbon.series = series_new_daily((double[]){400}, 1);
    fleet->sites[0].price.series = series_new_daily((double[]){100}, 1);
    VmBench *bench = g_new(VmBench, 1);
    *bench = (VmBench){
        .fleet = fleet,
        .core = core_new(fleet, VM_BENCH_START, true, NULL),
        .now = VM_BENCH_START,
        .store = parse("{'control': {}, 'hosts': {}, 'vms': {}, 'migrations': {}, 'plans': {}}"),
        .commands = g_string_new(NULL),
        .entries = g_array_new(FALSE, FALSE, sizeof(LedgerEntry)),
        .jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_free),
    };
    for (int host = 0; host < VM_BENCH_HOSTS; host++) {
        g_autoptr(Inventory) inventory = vm_bench_inventory(bench, host, "");
        vm_bench_send(bench, (Event){EVENT_HOST_UP, .host = host});
        vm_bench_send(bench, (Event){EVENT_INVENTORY, .host = host, .inventory = inventory});
    }
    return bench;
}

void vm_bench_free(VmBench *bench)
{
    g_clear_pointer(&bench->round, round_free);
    core_free(bench->core);
    fleet_free(bench->fleet);
    json_decref(bench->store);
    g_string_free(bench->commands, TRUE);
    g_array_unref(bench->entries);
    g_ptr_array_unref(bench->jobs);
    g_free(bench);
}

static bool is_closed_plan(const json_t *record)
{
    const char *state = json_string_value(json_object_get(record, "state"));
    return json_object_get(record, "moves") &&
           !g_strv_contains((const char *[]){"recommended", "pending", "running", NULL}, state);
}

static void restore_all(VmBench *bench, const char *kind,
                        bool (*restore)(Core *, const json_t *, GError **))
{
    const char *key;
    json_t *record;
    json_object_foreach (json_object_get(bench->store, kind), key, record) {
        g_assert_true(is_closed_plan(record) || restore(bench->core, record, NULL));
    }
}

static Job *copy_job(const Job *job)
{
    JobSpec spec = job_spec_copy(&job->spec);
    Job *copy = job_new(job->id, &spec, job->submitted);
    copy->state = job->state;
    copy->placement = job->placement;
    copy->attempt = job->attempt;
    copy->attempt.shares = g_memdup2(job->attempt.shares, job->attempt.share_count * sizeof(Share));
    return copy;
}

void vm_bench_restart(VmBench *bench)
{
    g_clear_pointer(&bench->round, round_free);
    core_free(bench->core);
    bench->core = core_new(bench->fleet, bench->now, true, NULL);
    restore_all(bench, "control", core_restore_control);
    restore_all(bench, "hosts", core_restore_host);
    restore_all(bench, "vms", core_restore_vm);
    restore_all(bench, "migrations", core_restore_migration);
    restore_all(bench, "plans", core_restore_plan);
    for (guint i = 0; i < bench->jobs->len; i++) {
        core_restore(bench->core, copy_job(bench->jobs->pdata[i]));
    }
    finish_turn(bench);
}

static DomainReport describe_domain(const char *word)
{
    Vm *vm = vm_new();
    vm->name = g_strndup(word, strcspn(word, ":"));
    vm->cpu_ghz = 2;
    vm->memory_gib = g_str_has_suffix(word, ":big") ? 12 : 4;
    return (DomainReport){
        .uuid = {{g_ascii_tolower(word[0])}},
        .vm = vm,
        .state = g_str_has_suffix(word, ":stopped") ? VM_STOPPED : VM_RUNNING,
        .is_incoming = g_str_has_suffix(word, ":incoming"),
        .is_job = g_str_has_suffix(word, ":job"),
        .obstacle = g_str_has_suffix(word, ":pci") ? g_strdup("it has a PCI device") : NULL,
        .cpu_class = g_str_has_suffix(word, ":avx") ? g_strdup("avx") : NULL,
        .used_ghz = 0.5,
    };
}

Inventory *vm_bench_inventory(const VmBench *bench, int host, const char *domains)
{
    Inventory *inventory = inventory_new(bench->now);
    inventory->used_from = bench->now - MINUTE_S;
    inventory->cpu_classes = host == 0 ? NULL : g_new0(char *, 1);
    g_auto(GStrv) words = g_strsplit(domains, " ", -1);
    for (char **word = words; *word; word++) {
        DomainReport domain = describe_domain(*word);
        g_array_append_val(inventory->domains, domain);
    }
    return inventory;
}

void vm_bench_list(VmBench *bench, int host, const char *domains)
{
    vm_bench_wait(bench, 1);
    g_autoptr(Inventory) inventory = vm_bench_inventory(bench, host, domains);
    vm_bench_send(bench, (Event){EVENT_HOST_UP, .host = host});
    vm_bench_send(bench, (Event){EVENT_INVENTORY, .host = host, .inventory = inventory});
}

void vm_bench_end_move(VmBench *bench, int migration, bool arrived)
{
    vm_bench_send(bench, (Event){EVENT_MIGRATION_ENDED, .migration = migration, .time = bench->now,
                                 .arrived = arrived, .message = arrived ? NULL : "the link broke",
                                 .figures = MIGRATION_FIGURES_UNKNOWN});
}

void vm_bench_answer_round(VmBench *bench)
{
    g_assert_nonnull(bench->round);
    round_run(bench->round);
    vm_bench_send(bench, (Event){EVENT_ROUND_READY, .round = g_steal_pointer(&bench->round)});
}

void vm_bench_submit(VmBench *bench, int cores, Time not_before)
{
    json_auto_t *json = json_pack("{s[s] si si so}", "command", "true", "runtime_s", HOUR_S,
                                  "cores_per_task", cores, "not_before", time_to_json(not_before));
    JobSpec spec;
    g_assert_true(job_spec_from_json(json, &spec, NULL));
    Job *job = job_new(bench->jobs->len + 1, &spec, bench->now);
    g_ptr_array_add(bench->jobs, copy_job(job));
    vm_bench_send(bench, (Event){EVENT_JOB_SUBMITTED, .job = job});
}

static void request(VmBench *bench, const char *text, GError **error)
{
    json_auto_t *json = parse(text);
    VmRequest decoded = {0};
    g_assert_true(codec_decode(vm_request_fields, json, "", &decoded, NULL));
    json_decref(core_request(bench->core, &decoded, error));
    codec_clear(vm_request_fields, &decoded);
    finish_turn(bench);
}

void vm_bench_ask(VmBench *bench, const char *text)
{
    g_autoptr(GError) error = NULL;
    request(bench, text, &error);
    g_assert_no_error(error);
}

void vm_bench_refuse(VmBench *bench, const char *text, const char *pattern)
{
    g_autoptr(GError) error = NULL;
    request(bench, text, &error);
    const char *message = error ? error->message : "it was accepted";
    if (!g_pattern_match_simple(pattern, message)) {
        g_error("%s: expected \"%s\", got \"%s\"", text, pattern, message);
    }
}

void vm_bench_manage(VmBench *bench, const char *vm)
{
    g_autofree char *text =
        g_strdup_printf("{'kind': 'set_rules', 'vm': '%s', 'rules': {'managed': true}}", vm);
    vm_bench_ask(bench, text);
}

void vm_bench_expect(VmBench *bench, const char *commands)
{
    g_assert_cmpstr(bench->commands->str, ==, commands);
    g_string_truncate(bench->commands, 0);
}

const json_t *vm_bench_record(const VmBench *bench, const char *kind, const char *key)
{
    return json_object_get(json_object_get(bench->store, kind), key);
}

void vm_bench_check(const VmBench *bench, const char *kind, const char *key, const char *members)
{
    const json_t *record = vm_bench_record(bench, kind, key);
    json_auto_t *expected = parse(members);
    const char *name;
    json_t *value;
    json_object_foreach (expected, name, value) {
        if (!json_equal(value, json_object_get(record, name))) {
            g_error("%s %s: expected %s in %s", kind, key, members, json_dumps(record, 0));
        }
    }
}

Figures vm_bench_total(VmBench *bench, int host, OwnerKind owner)
{
    core_settle(bench->core);
    finish_turn(bench);
    Figures total = {0};
    for (guint i = 0; i < bench->entries->len; i++) {
        const LedgerEntry *entry = &g_array_index(bench->entries, LedgerEntry, i);
        if (entry->host == host && entry->owner == owner) {
            figures_add(&total, &entry->figures);
        }
    }
    return total;
}
