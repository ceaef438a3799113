/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A stack of host directories, read as overlayfs would read it. */
#ifndef NSDUMP_SYMBOLS_LAYERS_H
#define NSDUMP_SYMBOLS_LAYERS_H

#include "base/vec.h"

/* All zeros is an empty stack. The first is on top. */
struct layers {
	VEC(char *) paths;
};

/* False when memory runs out. */
bool layers_add(struct layers *layers, const char *fmt, ...) PRINTF(2, 3);
/* Adds the layers that an overlay's mount options name. */
bool layers_add_overlay(struct layers *layers, const char *options);
/*
 * For mounts that do not name them: adds the layers of the container that @cgroup or @id names, if
 * a storage of podman or CRI-O has it. @uid is the user who ran it, or -1; @hints are further roots.
 */
bool layers_add_podman(struct layers *layers, const char *cgroup, const char *id, u32 uid,
		       const struct layers *hints);

/*
 * An O_PATH descriptor for the topmost entry at @path, which has no "." or "..", or -1. Honours
 * whiteouts and opaque directories, and follows no symbolic link inside a layer.
 */
int layers_look_up(const struct layers *layers, const char *path);

void layers_deinit(struct layers *layers);

#endif
