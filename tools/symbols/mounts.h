/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process's view of the files, rebuilt on the host from what was recorded of its mounts. */
#ifndef NSDUMP_SYMBOLS_MOUNTS_H
#define NSDUMP_SYMBOLS_MOUNTS_H

#include "base/error.h"
#include "symbols/layers.h"

/* Text that is not known is empty. */
struct mount_facts {
	const char *mountinfo;
	const char *host_mountinfo;
	const char *flatpak_info;
	const char *root; /* the process's, on the host */
	const char *cgroup;
	const char *container_id;
	u32 uid;
};

/* What is at `target` in the process is at `inside` in the layers. */
struct mount_source {
	char *target;
	char *inside;
	struct layers layers; /* none if it cannot be reached from the host */
};

/* All zeros is an empty one. Sources with one target are other ways to the same files. */
struct mounts {
	VEC(struct mount_source) sources;
};

struct error *mounts_init(struct mounts *mounts, const struct mount_facts *facts);
void mounts_deinit(struct mounts *mounts);

/* As open_regular(), for a path of the process. Symbolic links resolve as they would for it. */
int mounts_open(const struct mounts *mounts, const char *path);

#endif
