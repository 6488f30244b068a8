#include "datacenter/libvirt/task_uuid.h"

#include "datacenter/libvirt/domain.h"

char *task_uuid(const char *installation, int64_t job_id, int attempt, int rank)
{
    DomainIdentity identity = domain_identity(installation, job_id, attempt, rank);
    return g_strdup(identity.uuid);
}
