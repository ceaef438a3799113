/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Finds where a runtime keeps its state, by the files that its running process has open. That holds
 * for any option, configuration file or packaging.
 */
#ifndef NSDUMP_CONTAINERS_DAEMONS_H
#define NSDUMP_CONTAINERS_DAEMONS_H

#include <limits.h>

#include "base/vec.h"

enum daemon_kind {
	DAEMON_DOCKER, /* its state is its data root */
	DAEMON_CONTAINERD, /* its state is its database */
};

struct daemon {
	enum daemon_kind kind;
	u32 uid; /* the real one */
	u32 depth; /* of its PID namespace */
	char *state; /* through /proc, since it may have other mounts than we do */
};

/* All zeros is a list that has not been made yet. */
struct daemon_list {
	VEC(struct daemon) all; /* those of outer PID namespaces first */
	u64 next_scan;
};

void daemon_list_deinit(struct daemon_list *list);

/*
 * Makes the list anew from the /proc below @root. Gives false and does nothing if that would take
 * more than a small share of the time since the last scan.
 */
bool daemon_list_scan(struct daemon_list *list, const char *root);

/* Any user can start a program of that name, so only root's and @owner's are believed. */
static inline bool daemon_serves(const struct daemon *daemon, enum daemon_kind kind, u32 owner)
{
	return daemon->kind == kind && (!daemon->uid || daemon->uid == owner);
}

/*
 * The folder or disk image from which a container of LXC or systemd-nspawn runs. @pid is its
 * monitor, the parent of its first process.
 */
bool monitor_find_root(const char *root, const char *runtime, s32 pid, char path[PATH_MAX]);

#endif
