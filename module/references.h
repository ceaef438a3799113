/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a hold keeps alive. Dropping a last reference frees a deleted file or unmounts a file
 * system, which takes as long as that file system likes.
 */
#ifndef NSD_REFERENCES_H
#define NSD_REFERENCES_H

#include <linux/ns_common.h>
#include <linux/path.h>

#include "record.h"

/* Any member may be empty. */
struct nsd_references {
	struct path path; /* a file, or a root directory */
	struct ns_common *mnt_ns;
	struct path mounts[NSD_MOUNTS]; /* by enum nsd_mount */
};

int nsd_references_init(void);
/* Waits for every nsd_references_put_later(). */
void nsd_references_exit(void);

/* These two may sleep. Only the first can wait for a file system. */
void nsd_references_put(const struct nsd_references *references);
void nsd_references_put_later(const struct nsd_references *references);

/* Whether so many of those are waiting that no more references should be taken. */
bool nsd_references_are_backed_up(void);

/*
 * Given a root in mounts[NSD_MOUNT_ROOT] and its mnt_ns, keeps only the mounts in which a file's
 * debug file can be or, without @for_file, a JIT's map. It may sleep.
 */
void nsd_references_narrow(struct nsd_references *references, bool for_file);

/*
 * For NSD_IOC_OPEN with these @flags. The first does not sleep, and gives the empty @part
 * references of its own. The second returns a descriptor, and leaves them to be put.
 */
int nsd_references_get_part(const struct nsd_references *whole, u32 flags,
			    struct nsd_references *part);
int nsd_references_open_part(const struct nsd_references *part, u32 flags);

#endif
