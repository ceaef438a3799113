// SPDX-License-Identifier: GPL-2.0-only
#include <linux/backing-dev-defs.h>
#include <linux/fs_struct.h>
#include <linux/jhash.h>
#include <linux/mm.h>
#include <linux/proc_ns.h>
#include <linux/slab.h>

#include "compat.h"
#include "holds.h"
#include "mntns.h"
#include "references.h"

#define KNOWN_SETS 512
#define KNOWN_WAYS 4

/* A long timer may fire an eighth late, so long waits are made of short ones. */
#define EXPIRY_STEP (HZ / 10)

/* A file that the reader has been told of. */
struct nsd_known_file {
	struct nsd_file_key key;
	u64 id; /* 0: unused */
	u64 last_lookup;
	bool provisional; /* the reader may well drop its hold, so the id is not to be repeated */
};

struct nsd_hold {
	struct list_head link; /* in unused or by_age */
	struct hlist_node id_link; /* unhashed once cancelled */
	struct hlist_node root_link;
	struct list_head wide_link; /* in wide, or empty */
	struct nsd_references held;
	struct nsd_known_file *known; /* for a file; may have gone to another since */
	u64 id;
	unsigned long expires;
	bool opened;
};

static void put_references(const struct nsd_holds *holds, const struct nsd_references *held)
{
	if (holds->narrow)
		nsd_references_put_later(held);
	else
		nsd_references_put(held);
}

static struct nsd_hold *find(struct nsd_holds *holds, u64 id)
{
	struct nsd_hold *hold;

	hash_for_each_possible(holds->by_id, hold, id_link, id)
		if (hold->id == id)
			return hold;
	return NULL;
}

static bool owns_known_file(const struct nsd_hold *hold)
{
	return hold->known && hold->known->id == hold->id;
}

/* So that the file's next mapping gives the reader another chance. */
static void forget_file(struct nsd_hold *hold)
{
	if (owns_known_file(hold))
		*hold->known = (struct nsd_known_file){};
}

/* The caller puts the references, without the lock. */
static struct nsd_references end_hold(struct nsd_holds *holds, struct nsd_hold *hold)
{
	hash_del(&hold->id_link);
	hash_del(&hold->root_link);
	list_del_init(&hold->wide_link);
	list_move(&hold->link, &holds->unused);
	holds->count--;
	return hold->held;
}

/* Ends the oldest hold if it is due, or if @all. Otherwise arranges to be asked again. */
static bool expire_one(struct nsd_holds *holds, bool all)
{
	unsigned long now = jiffies;
	struct nsd_references held;
	struct nsd_hold *hold;

	spin_lock(&holds->lock);
	hold = list_first_entry_or_null(&holds->by_age, struct nsd_hold, link);
	if (!hold || (!all && time_before(now, hold->expires))) {
		if (hold)
			queue_delayed_work(system_long_wq, &holds->expiry,
					   min_t(unsigned long, hold->expires - now, EXPIRY_STEP));
		spin_unlock(&holds->lock);
		return false;
	}
	if (!hold->opened && hash_hashed(&hold->id_link)) {
		holds->expired++;
		forget_file(hold);
	}
	held = end_hold(holds, hold);
	spin_unlock(&holds->lock);

	put_references(holds, &held);
	return true;
}

static void expire(struct work_struct *work)
{
	struct nsd_holds *holds = container_of(work, struct nsd_holds, expiry.work);

	while (expire_one(holds, false))
		cond_resched();
}

/*
 * Following mounts may sleep, so a probe keeps the whole namespace for the moment until this.
 * An @id of 0 is the hold that has waited longest.
 */
static void narrow_one(struct nsd_holds *holds, u64 id)
{
	struct nsd_references references = {};
	struct nsd_hold *hold;
	bool for_file;

	lockdep_assert_held(&holds->narrowing_mutex);
	spin_lock(&holds->lock);
	hold = id ? find(holds, id) :
		    list_first_entry_or_null(&holds->wide, struct nsd_hold, wide_link);
	if (!hold || list_empty(&hold->wide_link)) {
		spin_unlock(&holds->lock);
		return;
	}
	list_del_init(&hold->wide_link);
	swap(references.mounts[NSD_MOUNT_ROOT], hold->held.mounts[NSD_MOUNT_ROOT]);
	swap(references.mnt_ns, hold->held.mnt_ns);
	for_file = hold->held.path.mnt;
	id = hold->id;
	spin_unlock(&holds->lock);

	nsd_references_narrow(&references, for_file);

	spin_lock(&holds->lock);
	hold = find(holds, id);
	if (hold)
		memcpy(hold->held.mounts, references.mounts, sizeof(references.mounts));
	spin_unlock(&holds->lock);
	if (!hold)
		nsd_references_put_later(&references);
}

/* One at a time, since the block layer shares this queue's workers. */
static void narrow(struct work_struct *work)
{
	struct nsd_holds *holds = container_of(work, struct nsd_holds, narrowing);

	mutex_lock(&holds->narrowing_mutex);
	narrow_one(holds, 0);
	mutex_unlock(&holds->narrowing_mutex);
	spin_lock(&holds->lock);
	if (!list_empty(&holds->wide))
		queue_work(system_highpri_wq, work);
	spin_unlock(&holds->lock);
}

int nsd_holds_init(struct nsd_holds *holds, const struct nsd_hold_args *args)
{
	u32 i;

	memset(holds, 0, sizeof(*holds));
	holds->pool = kvcalloc(args->max_holds, sizeof(*holds->pool), GFP_KERNEL_ACCOUNT);
	holds->known = kvcalloc(KNOWN_SETS * KNOWN_WAYS, sizeof(*holds->known), GFP_KERNEL_ACCOUNT);
	if (!holds->pool || !holds->known) {
		kvfree(holds->pool);
		kvfree(holds->known);
		return -ENOMEM;
	}
	spin_lock_init(&holds->lock);
	INIT_LIST_HEAD(&holds->unused);
	INIT_LIST_HEAD(&holds->by_age);
	INIT_DELAYED_WORK(&holds->expiry, expire);
	INIT_LIST_HEAD(&holds->wide);
	INIT_WORK(&holds->narrowing, narrow);
	mutex_init(&holds->narrowing_mutex);
	holds->timeout = msecs_to_jiffies(args->timeout_ms);
	holds->narrow = args->flags & NSD_HOLD_NARROW;
	for (i = 0; i < args->max_holds; i++)
		list_add_tail(&holds->pool[i].link, &holds->unused);
	return 0;
}

void nsd_holds_deinit(struct nsd_holds *holds)
{
	cancel_work_sync(&holds->narrowing);
	cancel_delayed_work_sync(&holds->expiry);
	while (expire_one(holds, true))
		cond_resched();
	mutex_destroy(&holds->narrowing_mutex);
	kvfree(holds->pool);
	kvfree(holds->known);
}

/* The caller fills in the references before it drops the lock. */
static struct nsd_hold *new_hold(struct nsd_holds *holds, u32 *flags)
{
	struct nsd_hold *hold = list_first_entry_or_null(&holds->unused, struct nsd_hold, link);

	if (!hold || (holds->narrow && nsd_references_are_backed_up())) {
		holds->refused++;
		*flags |= NSD_HOLD_REFUSED;
		return NULL;
	}
	list_del(&hold->link);
	*hold = (struct nsd_hold){ .id = ++holds->taken, .expires = jiffies + holds->timeout };
	INIT_LIST_HEAD(&hold->wide_link);
	list_add_tail(&hold->link, &holds->by_age);
	hash_add(holds->by_id, &hold->id_link, hold->id);
	holds->count++;
	queue_delayed_work(system_long_wq, &holds->expiry,
			   min_t(unsigned long, holds->timeout, EXPIRY_STEP));
	return hold;
}

void nsd_file_key_init(struct nsd_file_key *key, const struct inode *inode)
{
	struct timespec64 mtime = inode_get_mtime(inode);
	struct timespec64 ctime = inode_get_ctime(inode);
	const struct super_block *sb = inode->i_sb;

	*key = (struct nsd_file_key){
		.device = new_encode_dev(sb->s_dev),
		.inode = inode->i_ino,
		.size = i_size_read(inode),
		.mtime = timespec64_to_ns(&mtime),
		.ctime = timespec64_to_ns(&ctime),
		.generation = inode->i_generation,
		.medium = sb->s_bdev ? nsd_disk_sequence(sb->s_bdev) : sb->s_bdi->id,
		.superblock_at = sb,
		.inode_at = inode,
	};
	key->hash = jhash(key, offsetof(struct nsd_file_key, hash), 0);
}

/* Shorter than a call of memcmp(), which counts under the lock. */
static __always_inline bool is_same_file(const struct nsd_file_key *a, const struct nsd_file_key *b)
{
	return a->hash == b->hash && a->device == b->device && a->inode == b->inode &&
	       a->size == b->size && a->mtime == b->mtime && a->ctime == b->ctime &&
	       a->generation == b->generation && a->medium == b->medium &&
	       a->superblock_at == b->superblock_at && a->inode_at == b->inode_at;
}

/* Returns the entry for @key or, with @found false, the one that it should replace. */
static struct nsd_known_file *look_up(struct nsd_holds *holds, const struct nsd_file_key *key,
				      bool *found)
{
	u32 set = (u32)key->hash % KNOWN_SETS;
	struct nsd_known_file *ways = &holds->known[set * KNOWN_WAYS];
	struct nsd_known_file *oldest = ways;
	int i;

	for (i = 0; i < KNOWN_WAYS; i++) {
		*found = ways[i].id && is_same_file(&ways[i].key, key);
		if (*found)
			return &ways[i];
		if (ways[i].last_lookup < oldest->last_lookup)
			oldest = &ways[i];
	}
	return oldest;
}

static void get_root(struct nsd_hold *hold, struct path *root)
{
	struct ns_common *mnt_ns = nsd_mntns_of(current->nsproxy);

	get_fs_root(current->fs, root);
	if (mnt_ns)
		hold->held.mnt_ns = mnt_ns->ops->get(current);
}

static void get_mounts(struct nsd_holds *holds, struct nsd_hold *hold)
{
	get_root(hold, &hold->held.mounts[NSD_MOUNT_ROOT]);
	list_add_tail(&hold->wide_link, &holds->wide);
	queue_work(system_highpri_wq, &holds->narrowing);
}

u64 nsd_holds_take_file(struct nsd_holds *holds, const struct path *path,
			const struct nsd_file_key *key, u32 *flags)
{
	bool found;
	struct nsd_known_file *known = look_up(holds, key, &found);

	lockdep_assert_held(&holds->lock);
	if (!found || known->provisional) {
		struct nsd_hold *hold = new_hold(holds, flags);

		if (!hold)
			return 0;
		hold->held.path = *path;
		path_get(path);
		if (holds->narrow && !(*flags & NSD_HOLD_OWN_ROOT) && current->nsproxy)
			get_mounts(holds, hold);
		hold->known = known;
		known->provisional = *flags & NSD_HOLD_AT_EXIT;
		known->key = *key;
		known->id = hold->id;
		*flags |= NSD_HOLD_NEW_FILE;
	}
	known->last_lookup = ++holds->lookups;
	return known->id;
}

u64 nsd_holds_take_root(struct nsd_holds *holds, u32 *flags)
{
	/* Another thread may be changing these, so they are only compared. */
	const struct vfsmount *mnt = READ_ONCE(current->fs->root.mnt);
	const struct dentry *dentry = READ_ONCE(current->fs->root.dentry);
	struct ns_common *mnt_ns = nsd_mntns_of(current->nsproxy);
	struct nsd_hold *hold;

	lockdep_assert_held(&holds->lock);
	hash_for_each_possible(holds->by_root, hold, root_link, (unsigned long)mnt)
		if (hold->held.path.mnt == mnt && hold->held.path.dentry == dentry &&
		    hold->held.mnt_ns == mnt_ns)
			return hold->id;

	hold = new_hold(holds, flags);
	if (!hold)
		return 0;
	get_root(hold, &hold->held.path);
	hash_add(holds->by_root, &hold->root_link, (unsigned long)hold->held.path.mnt);
	*flags |= NSD_HOLD_NEW_ROOT;
	return hold->id;
}

u64 nsd_holds_take_tmp(struct nsd_holds *holds, u32 *flags)
{
	struct nsd_hold *hold = new_hold(holds, flags);

	if (!hold)
		return 0;
	get_mounts(holds, hold);
	*flags |= NSD_HOLD_NEW_ROOT;
	return hold->id;
}

void nsd_holds_cancel(struct nsd_holds *holds, u64 id)
{
	struct nsd_hold *hold = find(holds, id);

	lockdep_assert_held(&holds->lock);
	if (!hold)
		return;
	forget_file(hold);
	hash_del(&hold->id_link);
	hash_del(&hold->root_link);
	hold->expires = jiffies;
	list_move(&hold->link, &holds->by_age);
}

int nsd_holds_open(struct nsd_holds *holds, u64 id, u32 flags)
{
	struct nsd_references part = {};
	struct nsd_hold *hold;
	int ret;

	mutex_lock(&holds->narrowing_mutex);
	narrow_one(holds, id);
	mutex_unlock(&holds->narrowing_mutex);

	spin_lock(&holds->lock);
	hold = find(holds, id);
	if (!hold)
		ret = -ENOENT;
	else if (flags == NSD_OPEN_MOUNT_NS && (hold->known || holds->narrow))
		ret = -EINVAL;
	else
		ret = nsd_references_get_part(&hold->held, flags, &part);
	spin_unlock(&holds->lock);
	if (ret)
		return ret;

	ret = nsd_references_open_part(&part, flags);
	put_references(holds, &part);

	spin_lock(&holds->lock);
	hold = find(holds, id);
	if (hold && ret >= 0 && (!flags || !hold->known))
		hold->opened = true;
	spin_unlock(&holds->lock);
	return ret;
}

/* For a file whose hold has ended. */
static void forget_id(struct nsd_holds *holds, u64 id)
{
	int i;

	for (i = 0; i < KNOWN_SETS * KNOWN_WAYS; i++) {
		if (holds->known[i].id == id) {
			holds->known[i] = (struct nsd_known_file){};
			return;
		}
	}
}

int nsd_holds_release(struct nsd_holds *holds, u64 id, u32 flags)
{
	struct nsd_references held;
	struct nsd_hold *hold;

	spin_lock(&holds->lock);
	hold = find(holds, id);
	if (hold) {
		if (flags & NSD_RELEASE_FORGET)
			forget_file(hold);
		if (owns_known_file(hold))
			hold->known->provisional = false;
		held = end_hold(holds, hold);
	} else if (flags & NSD_RELEASE_FORGET) {
		forget_id(holds, id);
	}
	spin_unlock(&holds->lock);
	if (!hold)
		return -ENOENT;
	put_references(holds, &held);
	return 0;
}

int nsd_holds_renew(struct nsd_holds *holds, u64 id)
{
	struct nsd_hold *hold;

	spin_lock(&holds->lock);
	hold = find(holds, id);
	if (hold) {
		hold->expires = jiffies + holds->timeout;
		list_move_tail(&hold->link, &holds->by_age);
	}
	spin_unlock(&holds->lock);
	return hold ? 0 : -ENOENT;
}

void nsd_holds_get_stats(struct nsd_holds *holds, struct nsd_stats *stats)
{
	spin_lock(&holds->lock);
	stats->holds = holds->count;
	stats->holds_taken = holds->taken;
	stats->holds_refused = holds->refused;
	stats->holds_expired = holds->expired;
	spin_unlock(&holds->lock);
}
