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
 * An O_PATH descriptor for the topmost entry at @path, which has no "." or "..", or -1. Honours
 * whiteouts and opaque directories, and follows no symbolic link inside a layer.
 */
int layers_look_up(const struct layers *layers, const char *path);

void layers_deinit(struct layers *layers);

#endif
