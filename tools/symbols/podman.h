/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a container's layers in podman's and CRI-O's storage, for mounts that do not list them. */
#ifndef NSDUMP_SYMBOLS_PODMAN_H
#define NSDUMP_SYMBOLS_PODMAN_H

#include "symbols/layers.h"

/*
 * Adds the layers of the container that @cgroup or @id names, if some storage has it. @uid is the
 * user who ran it, or -1; @hints are further storage roots. False when memory runs out.
 */
bool podman_add_layers(struct layers *layers, const char *cgroup, const char *id, u32 uid,
		       const struct layers *hints);

#endif
