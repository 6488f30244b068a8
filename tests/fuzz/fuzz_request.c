/* The JSON that the API and the agent take: jobs, workflows, WfFormat, reports and orders. */
#include "datacenter/formats/wfformat.h"
#include "models/host_orders.h"
#include "models/workflow.h"
#include "tests/fuzz/input.h"

#define SUBMITTED 1900000000

/* The leader must be able to read every job that the API has stored. */
static void check_job(const json_t *json)
{
    GError *error = NULL;
    g_auto(JobSpec) spec = {0};
    bool is_valid = job_spec_from_json(json, &spec, &error);
    input_check_verdict(is_valid, &error);
    if (is_valid) {
        json_auto_t *written = job_spec_to_json(&spec);
        g_autofree char *text = json_dumps(written, JSON_STYLE);
        json_auto_t *stored = json_loads(text, 0, NULL);
        g_auto(JobSpec) again = {0};
        job_spec_from_json(stored, &again, &error);
        g_assert_no_error(error);
    }
}

static void check_workflow(json_t *json)
{
    GError *error = NULL;
    g_autoptr(Workflow) workflow = workflow_from_json(json, SUBMITTED, &error);
    bool is_valid = workflow && workflow_link(workflow, &error);
    input_check_verdict(is_valid, &error);
    if (is_valid) {
        workflow_time(workflow, &(Pace){0});
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *json =
        json_loadb((const char *)data, size, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);
    if (!json) {
        return 0;
    }
    GError *error = NULL;
    g_autoptr(HostReport) report = host_report_from_json(json, &error);
    input_check_verdict(report, &error);
    g_autoptr(HostOrders) orders = host_orders_from_json(json, &error);
    input_check_verdict(orders, &error);
    check_job(json);
    json_auto_t *workflow =
        wfformat_is(json) ? wfformat_to_workflow(json, WFFORMAT_TO_RUN, &error) : json_incref(json);
    input_check_verdict(workflow, &error);
    if (workflow) {
        check_workflow(workflow);
    }
    return 0;
}
