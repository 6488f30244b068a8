/* The hard rules that do not depend on how full a host is. */
#pragma once

#include "lbalancer/problem.h"

/* Gathers the groups and failed pairs, and marks the VMs that break a rule where they are. */
void restrictions_resolve(Problem *problem);
void restrictions_clear(Problem *problem);

/* The first such rule against the VM's going to `host`, convergence aside. */
Rule restrictions_check(const Problem *problem, int vm, int host, Asker asker);

/* Only those against its being on the host at all, however it came there. */
Rule restrictions_check_place(const Problem *problem, int vm, int host);
