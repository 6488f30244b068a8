/* A task's VM as libvirt sees it. The domain is persistent and carries a mark from just before its
 * command is launched, so even a VM that died unobserved tells whether the command may have run. */
#pragma once

#include "datacenter/libvirt/boot_files.h"
#include "datacenter/libvirt/job_network.h"

#define DOMAIN_NAME_SIZE 64

typedef struct {
    char uuid[VIR_UUID_STRING_BUFLEN];
    char name[DOMAIN_NAME_SIZE];
    int64_t job_id;
    int attempt;
    int rank;
} DomainIdentity;

typedef struct {
    const DomainIdentity *identity;
    bool uses_kvm;
    int cores;
    int memory_mib;
    const BootFiles *files; /* on the host; the disk is the overlay */
    const char *bridge;     /* NULL for no network card */
    JobNetwork network;
    bool may_move;
} DomainSpec;

typedef struct {
    bool active;
    bool marked;
    bool agent_connected;
} DomainState;

DomainIdentity domain_identity(const char *installation, int64_t job_id, int attempt, int rank);

/* Whether it runs a task of any installation, and of this one. Neither asks the host. */
bool domain_has_task_name(virDomain *domain);
bool domain_identify(virDomain *domain, const char *installation, DomainIdentity *identity);

char *domain_xml(const DomainSpec *spec);

/* Sets `domain` to NULL if it is certain that there is none. */
bool domain_find(virConnect *connection, const DomainIdentity *identity, virDomain **domain,
                 GError **error);

/* A domain that is NULL or has ceased to exist is neither active nor marked. */
bool domain_read_state(virDomain *domain, DomainState *state, GError **error);

/* Why an inactive domain is so, to follow "the VM". */
const char *domain_end_text(virDomain *domain);

/* Defines and boots. */
virDomain *domain_create(virConnect *connection, const DomainSpec *spec, GError **error);

bool domain_mark(virDomain *domain, GError **error);

typedef enum {
    REPOSE_UNKNOWN, /* the host does not say, or a save or restore is under way */
    REPOSE_ACTIVE,
    REPOSE_SAVED,
    REPOSE_DEAD,
} Repose;

Repose domain_read_repose(virDomain *domain);

/* Two ErrandCalls. */
bool domain_save(virDomain *domain, void *unused, GError **error);
bool domain_restore(virDomain *domain, void *unused, GError **error);

/* Holds all its CPUs together to the time of so many cores, or with 0 frees them. */
bool domain_set_quota(virDomain *domain, int cores, GError **error);

/* Succeeds once it is certain that there is no such domain. */
bool domain_remove(virConnect *connection, const DomainIdentity *identity, GError **error);
