/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a container's root folder is in our own mounts. Unlike its monitor, that outlasts it. */
#ifndef NSDUMP_CONTAINERS_MACHINE_ROOT_H
#define NSDUMP_CONTAINERS_MACHINE_ROOT_H

#include "containers/cgroup_path.h"

/* As NSD_PROGRAM has it. */
struct machine_root {
	u64 device, inode;
	char path[CONTAINER_TEXT_MAX]; /* within its file system */
};

/* Makes the folder's path the image, if it is still there and is not a whole file system. */
void machine_root_find(struct storage_reader *reader, const struct machine_root *root,
		       struct container_id *container);

#endif
