/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Processes' root directories, in which debug files and JIT maps are looked for. A root keeps its
 * mounts alive after its container has ended, so it is let go soon after its last use.
 */
#ifndef NSDUMP_RECORD_ROOTS_H
#define NSDUMP_RECORD_ROOTS_H

#include "base/vec.h"
#include "record/store.h"

struct root {
	int fd; /* O_PATH */
	int ns_fd; /* its mount namespace, or -1 */
	u64 key; /* the same for the same directory of the same mount */
	u64 mountinfo_id; /* 0 until roots_describe() */
	u64 flatpak_info_id;

	/* Private. */
	unsigned int users;
	u64 used;
	bool lacks_mountinfo;
};

struct roots {
	struct store *store;
	struct root *own; /* the recorder's */
	VEC(struct root *) all;
	struct table by_key;
	struct table by_hold; /* the module's root_id -> key */
	u64 last_hold;
};

struct error *roots_init(struct roots *roots, struct store *store);
/* Once no job is left. */
void roots_deinit(struct roots *roots);

/* These two give a root that lasts until the next sweep, or NULL. */
struct root *roots_of_process(struct roots *roots, s32 pid);
/* From the root_id and flags of every record of the module's: it ends the hold. */
struct root *roots_of_hold(struct roots *roots, u64 root_id, u32 flags);

/* Makes *@user refer to @root instead of what it did. Either may be NULL. */
void root_assign(struct root **user, struct root *root);

/*
 * Saves the mounts and /.flatpak-info, once for each root. @pid is a process that has it, and
 * @innermost that process's last level.
 */
void roots_describe(struct roots *roots, struct root *root, s32 pid,
		    const struct nsd_level *innermost);
/* For mountinfo.c. */
u64 root_key_of(int fd);
int open_of_process(s32 pid, const char *name, int flags);

/* Lets go of the roots that have had no user for a while. */
void roots_sweep(struct roots *roots);

#endif
