/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the symbols of the files that processes mapped: in the stream, or else on this machine.
 * A known build id decides. Without one, only the process's own view of the files is searched, and
 * what is found there is unverified. Results belong to the finder.
 */
#ifndef NSDUMP_SYMBOLS_FINDER_H
#define NSDUMP_SYMBOLS_FINDER_H

#include "base/intern.h"
#include "model/model.h"
#include "elf/binary.h"
#include "symbols/by_build_id.h"
#include "symbols/jit_map.h"
#include "symbols/jitdump.h"
#include "symbols/miss.h"
#include "symbols/mounts.h"
#include "symbols/stored_files.h"

/* What a process record says. Processes that see the same files share one. */
struct mount_view {
	u32 mnt_ns;
	u64 mountinfo_id;
	u64 flatpak_info_id;
	const char *root;
	const char *cgroup;
};

/* Whose files are meant. */
struct file_owner {
	const struct model *model;
	const struct task_state *state; /* settled */
	const struct mount_view *view; /* or NULL */
};

struct file_query {
	struct file_owner owner;
	const char *path;
	struct build_id build_id;
	bool id_by_path; /* the id was read from the path afterwards, so may be another file's */
	u64 file_id;
	bool path_is_shared; /* the stream has several files at this path */
	u64 device, inode; /* or 0 */
	u64 time; /* when it was mapped, or 0 */
};

struct found_file {
	struct binary *binary; /* loaded; or NULL, and `miss` says why */
	struct jit_map *jit; /* instead, for a JIT map */
	struct jitdump *jitdump; /* or for a jitdump. With a miss too, it lacks its end */
	size_t jit_size; /* of the data that was parsed */
	s64 jit_written; /* the mtime of one that was left behind, or of a jitdump's record; or 0 */
	struct build_id build_id;
	const char *origin;
	const char *warning; /* such as why a debug file was refused; or empty */
	bool unverified;
	struct miss miss;
};

/* Set `options` and zero the rest. */
struct finder {
	const struct symbol_options *options;
	struct stored_files stored;
	struct binaries binaries;
	bool narrowed; /* only one namespace is asked about, so --symfs is meant for that */

	/* Private. */
	struct id_search by_id;
	struct intern text;
	struct intern views;
	const struct mount_view *host;
	struct table mounts; /* a hash of an owner -> struct mounts */
	struct intern questions;
	VEC(struct found_file *) answers; /* one for each question */
	struct table by_content; /* a hash of a file's identity -> struct binary */
	char boot_id[40];
	char hostname[65];
};

struct error *finder_start(struct finder *finder);
void finder_deinit(struct finder *finder);

/* The view of a process record; NULL without memory. */
const struct mount_view *finder_add_view(struct finder *finder, const struct nsd_process *rec);
/* The owner's view as this machine can reach it. *@mounts is NULL if it is the host's own. */
struct error *finder_mounts(struct finder *finder, const struct file_owner *owner,
			    const struct mounts **mounts);

struct error *finder_find(struct finder *finder, const struct file_query *query,
			  const struct found_file **found);
/* The JIT map with @jit_id, or else the one that the owner left in its /tmp. */
struct error *finder_find_jit(struct finder *finder, const struct file_owner *owner, u64 jit_id,
			      const struct found_file **ret);
/* The jitdump with @jit_id, or else the one that the owner left at @path. */
struct error *finder_find_jitdump(struct finder *finder, const struct file_owner *owner, u64 jit_id,
				  const char *path, const struct found_file **ret);

/* Whether the stream comes from this machine, and from this boot of it. */
bool finder_same_machine(const struct finder *finder, const struct model *model);
bool finder_same_boot(const struct finder *finder, const struct model *model);

/*
 * A time of the stream in nanoseconds since the epoch. For a stream without that clock it is the
 * latest that it can have been, going by when the input was written.
 */
s64 finder_wall_time(const struct finder *finder, const struct model *model, u64 time);

#endif
