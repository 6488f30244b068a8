/* Leaves a VM on one host alone, as it was before its move. Each is safe to repeat. */
#pragma once

#include "datacenter/libvirt/whereabouts.h"

/* For VERDICT_ARRIVED. */
bool settle_arrival(const Sighting *source, const Sighting *destination, const char *uuid,
                    GError **error);

/* For VERDICT_STAYED. Copies that cannot be deleted stay marked, and a later move replaces them. */
bool settle_stay(const Sighting *source, const Sighting *destination, const char *uuid,
                 GError **error);
