/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * References to files and root directories, capped in number and in time.
 *
 * A hold is on a path, not on a struct file, which would keep the program's locks alive. Taking
 * one neither sleeps nor allocates. Dropping one may sleep, so probes never do.
 */
#ifndef NSD_HOLDS_H
#define NSD_HOLDS_H

#include <linux/fs.h>
#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "record.h"

#define NSD_HOLDS_HASH_BITS 8

/* Tells contents apart without pinning the file. The pointers are only ever compared. */
struct nsd_file_key {
	u64 device;
	u64 inode;
	u64 size;
	s64 mtime;
	s64 ctime;
	u64 generation;
	u64 medium; /* two images can agree in all the rest, one after the other on one device */
	const void *superblock_at;
	const void *inode_at;
	u64 hash; /* of the rest */
};

struct nsd_holds {
	struct mutex narrowing_mutex; /* held while a hold's mounts are being found */
	spinlock_t lock; /* for all below; outside task_lock() and the channel's lock */
	struct nsd_hold *pool;
	struct nsd_known_file *known;
	struct list_head unused;
	struct list_head by_age; /* oldest first */
	struct list_head wide; /* holds of a narrow session that still have a mount namespace */
	DECLARE_HASHTABLE(by_id, NSD_HOLDS_HASH_BITS);
	DECLARE_HASHTABLE(by_root, NSD_HOLDS_HASH_BITS);
	struct delayed_work expiry;
	struct work_struct narrowing;
	unsigned long timeout; /* in jiffies */
	bool narrow; /* NSD_HOLD_NARROW */
	u64 lookups;
	u64 count;
	u64 taken; /* and so the latest id */
	u64 refused;
	u64 expired;
};

int nsd_holds_init(struct nsd_holds *holds, const struct nsd_hold_args *args);
/* Drops every hold. Nothing may be taking one. */
void nsd_holds_deinit(struct nsd_holds *holds);

void nsd_file_key_init(struct nsd_file_key *key, const struct inode *inode);

/*
 * These need the lock. Those that take return an id, or 0, and add NSD_HOLD_* to @flags. Roots and
 * mounts are the current task's. Cancel a new hold that the reader could not be told of.
 *
 * A file is taken with its debug files' mounts if the session is narrow, unless @flags has
 * NSD_HOLD_OWN_ROOT; and provisionally if it has NSD_HOLD_AT_EXIT.
 */
u64 nsd_holds_take_file(struct nsd_holds *holds, const struct path *path,
			const struct nsd_file_key *key, u32 *flags);
u64 nsd_holds_take_root(struct nsd_holds *holds, u32 *flags);
u64 nsd_holds_take_tmp(struct nsd_holds *holds, u32 *flags);
void nsd_holds_cancel(struct nsd_holds *holds, u64 id);

/* NSD_IOC_OPEN, NSD_IOC_RELEASE and NSD_IOC_RENEW. They may sleep. */
int nsd_holds_open(struct nsd_holds *holds, u64 id, u32 flags);
int nsd_holds_release(struct nsd_holds *holds, u64 id, u32 flags);
int nsd_holds_renew(struct nsd_holds *holds, u64 id);

void nsd_holds_get_stats(struct nsd_holds *holds, struct nsd_stats *stats);

#endif
