#include "controller/daemon/answers.h"

#include "controller/core/sharing.h"
#include "sql/calls.h"

void answer_requests(Core *core, GArray *calls)
{
    for (guint i = 0; i < calls->len; i++) {
        Call *call = &g_array_index(calls, Call, i);
        VmRequest request = {0};
        if (call->kind == CALL_REQUEST &&
            codec_decode(vm_request_fields, call->body, "", &request, &call->refusal)) {
            call->answer = core_request(core, &request, &call->refusal);
        }
        if (call->kind == CALL_RESERVATION) {
            call->answer = core_reserve(core, call->body, &call->refusal);
        }
        codec_clear(vm_request_fields, &request);
    }
}

void answer_quotes(Core *core, GArray *calls)
{
    for (guint i = 0; i < calls->len; i++) {
        Call *call = &g_array_index(calls, Call, i);
        g_auto(JobSpec) spec = {0};
        if (call->kind == CALL_QUOTE && job_spec_from_json(call->body, &spec, &call->refusal)) {
            call->answer = core_quote(core, &spec);
        }
    }
}
