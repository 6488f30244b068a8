#include "models/vm_request.h"

#define TEXT_LIMIT 1000

static const char *const kind_names[] = {"set_rules", "migrate", "abort",  "purge", "drain",
                                         "undrain",   "approve", "reject", "pause", "resume",
                                         "set_mode",  "fence",   NULL};

const Field vm_request_fields[] = {
    {FIELD(VmRequest, kind, FIELD_CHOICE), .required = true, .choices = kind_names},
    {FIELD(VmRequest, vm, FIELD_TEXT), .min = 1, .max = TEXT_LIMIT},
    {FIELD(VmRequest, to, FIELD_TEXT), .min = 1, .max = TEXT_LIMIT},
    {FIELD(VmRequest, host, FIELD_TEXT), .min = 1, .max = TEXT_LIMIT},
    {FIELD(VmRequest, id, FIELD_INT), .max = G_MAXINT},
    {FIELD(VmRequest, force, FIELD_BOOL)},
    {FIELD(VmRequest, mode, FIELD_CHOICE), .choices = balancer_mode_names},
    {FIELD(VmRequest, rules, FIELD_OBJECT)},
    {FIELD(VmRequest, reason, FIELD_TEXT), .max = TEXT_LIMIT},
    {FIELD(VmRequest, by, FIELD_TEXT), .max = TEXT_LIMIT},
    {0},
};
