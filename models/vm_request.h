/* What a person asks of the core about VMs and hosts. Its JSON form is vm_request_fields. */
#pragma once

#include "models/policy.h"

/* With the members that each needs, and the record that answers it. */
typedef enum {
    REQUEST_SET_RULES, /* vm, rules -> VmRecord */
    REQUEST_MIGRATE,   /* vm, to -> Migration, waiting or running; in any mode, unless paused */
    REQUEST_ABORT,     /* id -> Migration; one that runs ends when its driver says so */
    REQUEST_PURGE,     /* id, force -> Migration, with purge_wanted until it has ended */
    REQUEST_DRAIN,     /* host -> HostRecord */
    REQUEST_UNDRAIN,   /* host -> HostRecord; also gives a host that failed to wake another try */
    REQUEST_APPROVE,   /* id -> Plan */
    REQUEST_REJECT,    /* id -> Plan; of a running plan, the moves that have not started */
    REQUEST_PAUSE,     /* optionally reason -> Control */
    REQUEST_RESUME,    /* -> Control */
    REQUEST_SET_MODE,  /* mode -> Control */
    REQUEST_FENCE,     /* host -> HostRecord */
} VmRequestKind;

typedef struct {
    VmRequestKind kind;
    char *vm;   /* a UUID, or a name that only one VM has */
    char *to;   /* a host, or else a site */
    char *host; /* its name */
    int id;
    bool force; /* the VM was deleted on purpose */
    BalancerMode mode;
    json_t *rules; /* keys of vm_rules_fields; those left out stay, and null removes a rule */
    char *reason;
    char *by; /* who asks; may be NULL */
} VmRequest;

extern const Field vm_request_fields[];
