/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* containerd's database, which knows a container from before its start until it is deleted. */
#ifndef NSDUMP_CONTAINERS_CONTAINERD_H
#define NSDUMP_CONTAINERS_CONTAINERD_H

#include "base/buf.h"

/* All zeros is an empty one. What the database does not say stays empty. */
struct containerd_entry {
	struct buf space; /* containerd's namespace, in which the id is unique */
	struct buf id;
	struct buf image;
	struct buf name; /* nerdctl's */
	struct buf spec; /* the JSON of its bundle */
};

void containerd_entry_deinit(struct containerd_entry *entry);

/* These read the database at @fd, and give false unless exactly one container fits. */
bool containerd_find_id(int fd, const char *id, struct containerd_entry *entry);
/* The container whose cgroup is at @path or above it. One that is deleted has only its id. */
bool containerd_find_cgroup(int fd, const char *path, struct containerd_entry *entry);

#endif
