/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saves what each root directory is made of, for finding its files after the fact. */
#ifndef NSDUMP_RECORD_FILES_ROOTS_H
#define NSDUMP_RECORD_FILES_ROOTS_H

#include "base/intern.h"
#include "record/context.h"

/* Its numbers are reused, so a root is forgotten with the last process that has it. */
struct root_identity {
	u64 mnt_ns;
	u64 device;
	u64 inode;
};

struct root {
	struct root_identity identity;
	const char *path; /* the target of /proc/PID/root, or NULL while that is not known */
	struct file_ref mountinfo; /* both are zeros until roots_describe() */
	struct file_ref flatpak_info;

	/* Private. */
	struct roots *roots;
	unsigned int users;
	bool has_mountinfo; /* or has asked for it */
};

struct roots {
	struct record_context *context;
	struct root own; /* the recorder's */
	struct table by_identity;
	struct intern paths;
};

void roots_init(struct roots *roots, struct record_context *context);
/* Once no root has a user. */
void roots_deinit(struct roots *roots);

/* Give the result to root_assign(). It is NULL without memory. @path may be NULL. */
struct root *roots_find(struct roots *roots, struct root_identity identity, const char *path);
/* Makes *@user refer to @root instead of what it did. Either may be NULL. */
void root_assign(struct root **user, struct root *root);

/*
 * Saves the mounts and /.flatpak-info, once for each root. @pid is a process that has it, and
 * @innermost that process's last level. False if it is not done yet, and @done will then be called.
 */
bool roots_describe(struct root *root, s32 pid, const struct nsd_level *innermost,
		    void (*done)(void *context, const struct root *root), void *context);

/* For helpers: of the directory at @fd, with no mount namespace. Zeros if it cannot be told. */
struct root_identity root_identity_of(int fd);

#endif
