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

/* Whether a cgroup in whose @path there is no container is worth a search of the runtimes' files. */
bool cgroup_may_be_container(const char *path);

/* Whether its runtime has a monitor for each container, and no images but their root folders. */
bool container_is_machine(const struct container_id *container);

/* Whether @text has an id of Docker's kind, and nothing else. */
bool is_hex_id(const char *text);
/* Takes @suffix off, unless nothing would be left. */
bool cut_suffix(char *text, const char *suffix);

/*
 * Fills in the name and the image if the runtime's files have them. @uid is that of one of its
 * tasks, which may be the owner of a rootless container.
 */
void container_find_name(struct storage_reader *reader, u32 uid, struct container_id *container);
/* The same for the container that a runtime has put at @path. Without one, the id stays empty. */
void container_find_by_cgroup(struct storage_reader *reader, u32 uid, const char *path,
			      struct container_id *container);
/* Fills in the image of a machine, whose first process is a child of process @monitor. */
void container_find_root(struct storage_reader *reader, s32 monitor,
			 struct container_id *container);

#endif
