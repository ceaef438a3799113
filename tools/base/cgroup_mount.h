/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a cgroup hierarchy is mounted, and the way from a path in /proc/PID/cgroup to its folder. */
#ifndef NSDUMP_BASE_CGROUP_MOUNT_H
#define NSDUMP_BASE_CGROUP_MOUNT_H

#include "base/buf.h"

#define ROOT_CGROUP_ID 1

struct cgroup_mount {
	int fd; /* with O_PATH; -1 if the hierarchy is not mounted */
	struct buf root; /* the cgroup at that mount, as /proc spells it; empty for "/" */
};

/*
 * Takes the mount that shows most of the hierarchy, from the text of /proc/self/mountinfo.
 * @controller names a hierarchy of version 1, such as "cpu". NULL is that of version 2.
 */
void cgroup_mount_init(struct cgroup_mount *mount, const char *mountinfo, const char *controller);
/*
 * Process 1's mount of the whole hierarchy, if @own shows only a part, as in a pod that shares the
 * host's PID namespace. It is for finding cgroups by id, and spells their paths as the host does.
 */
void cgroup_mount_init_wider(struct cgroup_mount *wider, const struct cgroup_mount *own,
			     const char *controller);
void cgroup_mount_deinit(struct cgroup_mount *mount);

/* What is left of @path below the mount, empty or from its slash on; NULL if it is not there. */
const char *cgroup_mount_below(const struct cgroup_mount *mount, const char *path);

/* The inode of that folder, which is the kernel's id for the cgroup; or 0. @path may end a line. */
u64 cgroup_mount_inode(const struct cgroup_mount *mount, const char *path);

/* The path in the text of /proc/PID/cgroup, which ends at a newline; or NULL. */
const char *cgroup_path_in(const char *text, const char *controller);

#endif
