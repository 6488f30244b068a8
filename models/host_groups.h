/* Turns the sites' lists of `hosts` into a fleet's pools and hosts. */
#pragma once

#include "models/fleet.h"

typedef struct HostGroups HostGroups;

HostGroups *host_groups_new(Fleet *fleet);
void host_groups_free(HostGroups *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostGroups, host_groups_free)

/* Adds the pools of the fleet's last site, whose place in the document is `path`. */
bool host_groups_add(HostGroups *builder, const json_t *hosts, const char *path, GError **error);

/* Makes the hosts, once every site has been added. */
bool host_groups_lay_out(const HostGroups *builder, GError **error);
