// SPDX-License-Identifier: GPL-2.0-only
#include <linux/backing-dev-defs.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs_struct.h>
#include <linux/jhash.h>
#include <linux/mm.h>
#include <linux/proc_fs.h>
#include <linux/proc_ns.h>
#include <linux/slab.h>

#include "compat.h"
#include "holds.h"
#include "mntns.h"

#define KNOWN_SETS 512
#define KNOWN_WAYS 4

/* A long timer may fire an eighth late, so long waits are made of short ones. */
#define EXPIRY_STEP (HZ / 10)

/* A file that the reader has been told of. */
struct nsd_known_file {
	struct nsd_file_key key;
	u64 id; /* 0: unused */
	u64 last_lookup;
};

struct references {
	struct path path;
	struct ns_common *mnt_ns; /* for a root, if the layout is known */
};

struct nsd_hold {
	struct list_head link; /* in unused or by_age */
	struct hlist_node id_link; /* unhashed once cancelled */
	struct hlist_node root_link;
	struct references held;
	struct nsd_known_file *known; /* for a file; may have gone to another since */
	u64 id;
	unsigned long expires;
	bool opened;
};

static void put_references(struct references *held)
{
	path_put(&held->path);
	if (held->mnt_ns)
		held->mnt_ns->ops->put(held->mnt_ns);
}

static struct nsd_hold *find(struct nsd_holds *holds, u64 id)
{
	struct nsd_hold *hold;

	hash_for_each_possible(holds->by_id, hold, id_link, id)
		if (hold->id == id)
			return hold;
	return NULL;
}

/* So that the file's next mapping gives the reader another chance. */
static void forget_file(struct nsd_hold *hold)
{
	if (hold->known && hold->known->id == hold->id)
		*hold->known = (struct nsd_known_file){};
}

/* The caller puts the references, without the lock. */
static struct references end_hold(struct nsd_holds *holds, struct nsd_hold *hold)
{
	hash_del(&hold->id_link);
	hash_del(&hold->root_link);
	list_move(&hold->link, &holds->unused);
	holds->count--;
	return hold->held;
}

/* Ends the oldest hold if it is due, or if @all. Otherwise arranges to be asked again. */
static bool expire_one(struct nsd_holds *holds, bool all)
{
	unsigned long now = jiffies;
	struct references held;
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

	put_references(&held);
	return true;
}

static void expire(struct work_struct *work)
{
	struct nsd_holds *holds = container_of(work, struct nsd_holds, expiry.work);

	while (expire_one(holds, false))
		cond_resched();
}

int nsd_holds_init(struct nsd_holds *holds, u32 max_holds, u32 timeout_ms)
{
	u32 i;

	memset(holds, 0, sizeof(*holds));
	holds->pool = kvcalloc(max_holds, sizeof(*holds->pool), GFP_KERNEL_ACCOUNT);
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
	holds->timeout = msecs_to_jiffies(timeout_ms);
	for (i = 0; i < max_holds; i++)
		list_add_tail(&holds->pool[i].link, &holds->unused);
	return 0;
}

void nsd_holds_deinit(struct nsd_holds *holds)
{
	cancel_delayed_work_sync(&holds->expiry);
	while (expire_one(holds, true))
		cond_resched();
	kvfree(holds->pool);
	kvfree(holds->known);
}

/* The caller fills in the references before it drops the lock. */
static struct nsd_hold *new_hold(struct nsd_holds *holds, u32 *flags)
{
	struct nsd_hold *hold = list_first_entry_or_null(&holds->unused, struct nsd_hold, link);

	if (!hold) {
		holds->refused++;
		*flags |= NSD_HOLD_REFUSED;
		return NULL;
	}
	list_del(&hold->link);
	*hold = (struct nsd_hold){ .id = ++holds->taken, .expires = jiffies + holds->timeout };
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
}

/* Returns the entry for @key or, with @found false, the one that it should replace. */
static struct nsd_known_file *look_up(struct nsd_holds *holds, const struct nsd_file_key *key,
				      bool *found)
{
	u32 set = jhash(key, sizeof(*key), 0) % KNOWN_SETS;
	struct nsd_known_file *ways = &holds->known[set * KNOWN_WAYS];
	struct nsd_known_file *oldest = ways;
	int i;

	for (i = 0; i < KNOWN_WAYS; i++) {
		*found = ways[i].id && !memcmp(&ways[i].key, key, sizeof(*key));
		if (*found)
			return &ways[i];
		if (ways[i].last_lookup < oldest->last_lookup)
			oldest = &ways[i];
	}
	return oldest;
}

u64 nsd_holds_take_file(struct nsd_holds *holds, const struct path *path,
			const struct nsd_file_key *key, u32 *flags)
{
	bool found;
	struct nsd_known_file *known = look_up(holds, key, &found);

	lockdep_assert_held(&holds->lock);
	if (!found) {
		struct nsd_hold *hold = new_hold(holds, flags);

		if (!hold)
			return 0;
		hold->held.path = *path;
		path_get(path);
		hold->known = known;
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
	get_fs_root(current->fs, &hold->held.path);
	if (mnt_ns)
		hold->held.mnt_ns = mnt_ns->ops->get(current);
	hash_add(holds->by_root, &hold->root_link, (unsigned long)hold->held.path.mnt);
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

/* Takes references of its own, since the hold can end at any moment. */
static int get_references(struct nsd_holds *holds, u64 id, bool with_ns, struct references *held)
{
	struct nsd_hold *hold;
	int err = 0;

	spin_lock(&holds->lock);
	hold = find(holds, id);
	if (!hold) {
		err = -ENOENT;
	} else if (with_ns && hold->known) {
		err = -EINVAL;
	} else if (with_ns && !(NSD_CAN_GET_NS && hold->held.mnt_ns)) {
		err = -EOPNOTSUPP;
	} else {
		hold->opened = true;
		*held = (struct references){ hold->held.path, with_ns ? hold->held.mnt_ns : NULL };
		path_get(&held->path);
		if (with_ns)
			nsd_ns_get(held->mnt_ns);
	}
	spin_unlock(&holds->lock);
	return err;
}

static int open_path(const struct path *path)
{
	int fd = get_unused_fd_flags(O_CLOEXEC);
	struct file *file;

	if (fd < 0)
		return fd;
	file = dentry_open(path, O_PATH, current_cred());
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}
	fd_install(fd, file);
	return fd;
}

static struct ns_common *get_same_ns(struct ns_common *ns)
{
	nsd_ns_get(ns);
	return ns;
}

int nsd_holds_open(struct nsd_holds *holds, u64 id, u32 flags)
{
	struct references held;
	int ret = get_references(holds, id, flags & NSD_OPEN_MOUNT_NS, &held);

	if (ret)
		return ret;
	ret = held.mnt_ns ? open_related_ns(held.mnt_ns, get_same_ns) : open_path(&held.path);
	put_references(&held);
	return ret;
}

int nsd_holds_release(struct nsd_holds *holds, u64 id)
{
	struct references held;
	struct nsd_hold *hold;

	spin_lock(&holds->lock);
	hold = find(holds, id);
	if (hold)
		held = end_hold(holds, hold);
	spin_unlock(&holds->lock);
	if (!hold)
		return -ENOENT;
	put_references(&held);
	return 0;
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
