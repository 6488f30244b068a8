/* The network of a parallel job's tasks, on a bridge that other jobs share. The cards of one
 * attempt have a prefix of their own, and the hosts' filter passes frames only within it. So each
 * guest is told its peers' cards, and nothing is broadcast. */
#pragma once

#include "datacenter/libvirt/library.h"

#define JOB_NETWORK_FILTER "sunward-task"
#define JOB_NETWORK_PREFIX_LENGTH 19
/* A task's name is this and its rank. */
#define JOB_NETWORK_NAME "task"

typedef struct {
    guint64 first_card;
    guint32 subnet;
} JobNetwork;

typedef struct {
    char card[sizeof "00:00:00:00:00:00"];
    char address[sizeof "255.255.255.255"];
} Peer;

JobNetwork job_network_make(const char *installation, int64_t job_id, int attempt);
Peer job_network_peer(const JobNetwork *network, int rank);

void job_network_append_interface(const JobNetwork *network, int rank, const char *bridge,
                                  GString *xml);

/* Gives a host the filter, without which libvirt starts no VM that has such an interface. */
bool job_network_provide_filter(virConnect *connection, GError **error);
