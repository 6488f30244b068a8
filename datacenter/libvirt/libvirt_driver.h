/* Runs each task of an attempt in its own VM, and finds and moves web VMs, through libvirt. */
#pragma once

#include "models/driver.h"

/* Connects to the fleet's libvirt hosts in the background, and reports each as up or down.
 * `installation` is a UUID that tells this database's VMs from any other Sunward's on the same
 * hosts. Fails if an image's files are missing.
 *
 * libvirt's event loop runs GLib's default main context on a thread of its own, so other parts must
 * keep their sources in another context. */
Driver *libvirt_driver_new(const Fleet *fleet, const char *installation, const DriverSink *sink,
                           GError **error);
