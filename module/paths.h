/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Paths for probes, which cannot be preempted. Any user can nest mounts or cgroups so deeply that
 * the kernel takes milliseconds to spell a path, so these give up on a deep one.
 */
#ifndef NSD_PATHS_H
#define NSD_PATHS_H

#include <linux/fs.h>

struct cgroup;

#define NSD_PATH_MOUNTS_MAX 128
#define NSD_PATH_CGROUPS_MAX 32

/* Call from a process. Returns false if mounts cannot be counted, and so have no limit. */
bool nsd_paths_init(void);

/* As the current task sees it. It is somewhere in @buffer, or NULL if it is too long or deep. */
const char *nsd_file_path(struct file *file, char *buffer, int size);

/*
 * Needs rcu_read_lock(). False, with an empty @buffer, if the path is too long or deep, or the kernel
 * is a real-time one.
 */
bool nsd_cgroup_path(struct cgroup *cgroup, char *buffer, int size);

#endif
