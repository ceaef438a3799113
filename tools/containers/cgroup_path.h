/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a cgroup's path, and then the runtime's own files, say about a container. */
#ifndef NSDUMP_CONTAINERS_CGROUP_PATH_H
#define NSDUMP_CONTAINERS_CGROUP_PATH_H

#include "containers/storage.h"

/* Room for the longest NAMESPACE/POD/CONTAINER. */
#define CONTAINER_TEXT_MAX 384

struct container_id {
	const char *runtime;
	char id[CONTAINER_TEXT_MAX];
	char name[CONTAINER_TEXT_MAX]; /* empty if not known */
	char image[CONTAINER_TEXT_MAX]; /* likewise */
	u32 owner; /* the user whose systemd slice it is in, or 0 */
};

/* The innermost container in @path. False if there is none. */
bool container_from_cgroup(const char *path, struct container_id *container);

/*
 * Fills in the name and the image if the runtime's files have them. @uid is that of one of its
 * tasks, which may be the owner of a rootless container.
 */
void container_find_name(struct storage_reader *reader, u32 uid, struct container_id *container);

#endif
