/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the cgroups that hold a container and nothing else. Any call may wait for the kernel. */
#ifndef NSDUMP_RECORD_CGROUPS_LOCATE_H
#define NSDUMP_RECORD_CGROUPS_LOCATE_H

#include "base/cgroup_mount.h"
#include "containers/task_place.h"

/* All but the first are of version 1, and some of those may be the same. */
enum hierarchy {
	HIERARCHY_UNIFIED,
	HIERARCHY_CPUACCT,
	HIERARCHY_CPU,
	HIERARCHY_MEMORY,
	HIERARCHIES
};

struct cgroup_host {
	struct cgroup_mount mounts[HIERARCHIES];
	u64 newest[HIERARCHIES]; /* a cgroup with a higher inode was made after the start */
	struct place_reader places;
	struct buf text;
};

/* What the stream has told of a container. Any of it may be 0 or empty, or no longer true. */
struct container_lead {
	u64 cgroup_id; /* of `tid` */
	u64 ns_start_time;
	u64 born; /* it did not run before this time */
	u32 ns_inum; /* if `tid` is the init of the container's PID namespace */
	s32 tid;
	s32 launcher; /* the init's parent */
	char id[CONTAINER_TEXT_MAX];
	char path[512]; /* of the cgroup, from the root of its hierarchy */
};

/* A container's cgroup in one hierarchy. Paths are relative to the mount, and start with a dot. */
struct cgroup_place {
	char *own; /* has all of the container and nothing else; or NULL */
	char *inner; /* its child that the task is in, or without `own` the task's cgroup; or NULL */
	u64 inode; /* of `own` */
	bool by_namespace; /* `own` is not named after it, but held only its PID namespace */
};

void cgroup_host_init(struct cgroup_host *host);
void cgroup_host_deinit(struct cgroup_host *host);

/* The first hierarchy in which it has a cgroup of its own, or HIERARCHIES. */
enum hierarchy cgroup_locate(struct cgroup_host *host, const struct container_lead *lead,
			     struct cgroup_place places[HIERARCHIES]);
void cgroup_places_deinit(struct cgroup_place places[HIERARCHIES]);

/* The folder of `own`, with O_PATH; -1 if it has gone, even if another has its path now. */
int cgroup_open(const struct cgroup_host *host, const struct cgroup_place places[HIERARCHIES],
		enum hierarchy hierarchy);
/* The pid of a process in the cgroup at @dir or below it, or 0 if there is none. */
s32 cgroup_any_process(int dir);

#endif
