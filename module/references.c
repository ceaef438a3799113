// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/nospec.h>
#include <linux/proc_fs.h>
#include <linux/proc_ns.h>
#include <linux/slab.h>
#include <linux/stringhash.h>
#include <linux/user_namespace.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "references.h"

#define LATE_PUTS_MAX NSD_HOLDS_MAX

/* Each is a work item of its own, so that one that waits holds up no other. */
struct late_put {
	struct work_struct work;
	struct nsd_references references;
};

static struct workqueue_struct *late_puts;
static atomic_t nr_late_puts;

int nsd_references_init(void)
{
	late_puts = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, WQ_MAX_ACTIVE);
	return late_puts ? 0 : -ENOMEM;
}

void nsd_references_exit(void)
{
	destroy_workqueue(late_puts);
}

/* A deleted file is the likeliest to wait, so it comes last. */
void nsd_references_put(const struct nsd_references *references)
{
	int i;

	if (references->mnt_ns)
		references->mnt_ns->ops->put(references->mnt_ns);
	for (i = 0; i < NSD_MOUNTS; i++)
		path_put(&references->mounts[i]);
	path_put(&references->path);
}

static void put_now(struct work_struct *work)
{
	struct late_put *put = container_of(work, struct late_put, work);

	nsd_references_put(&put->references);
	kfree(put);
	atomic_dec(&nr_late_puts);
}

void nsd_references_put_later(const struct nsd_references *references)
{
	struct late_put *put = kmalloc(sizeof(*put), GFP_KERNEL | __GFP_NOFAIL);

	put->references = *references;
	INIT_WORK(&put->work, put_now);
	atomic_inc(&nr_late_puts);
	queue_work(late_puts, &put->work);
}

bool nsd_references_are_backed_up(void)
{
	return atomic_read(&nr_late_puts) > LATE_PUTS_MAX;
}

/* Moves @path into the mount on it, or else to the next component of *@name. */
static bool step_down(struct path *path, const char **name)
{
	struct dentry *child;
	struct qstr next;

	if (d_mountpoint(path->dentry) && follow_down_one(path))
		return true;
	if (!**name)
		return false;
	next = (struct qstr)QSTR_INIT(*name + 1, strcspn(*name + 1, "/"));
	next.hash = full_name_hash(path->dentry, next.name, next.len);
	child = d_lookup(path->dentry, &next);
	if (!child)
		return false;
	dput(path->dentry);
	path->dentry = child;
	*name += 1 + next.len;
	return true;
}

/*
 * Gives what is mounted at @name below @root, or an empty path. A mount point and the directories
 * above it stay in the dentry cache, so no file system is asked. Each step keeps a reference to
 * where it began, so that none here is the last; that also bounds a walk up stacked mounts.
 */
static struct path find_mount(const struct path *root, const char *name)
{
	struct nsd_references trail = { .path = *root };
	struct path found = {};
	int i;

	path_get(&trail.path);
	for (i = 0; i < ARRAY_SIZE(trail.mounts); i++) {
		trail.mounts[i] = trail.path;
		path_get(&trail.path);
		if (!step_down(&trail.path, &name))
			break;
	}
	if (!*name && trail.path.dentry == trail.path.mnt->mnt_root)
		swap(found, trail.path);
	nsd_references_put_later(&trail);
	return found;
}

void nsd_references_narrow(struct nsd_references *references, bool for_file)
{
	static const char *const names[NSD_MOUNTS] = NSD_MOUNT_POINTS;
	struct nsd_references spare = { .mnt_ns = references->mnt_ns };
	struct path *mounts = references->mounts;
	int i, nearest = NSD_MOUNT_ROOT;

	references->mnt_ns = NULL;
	for (i = NSD_MOUNT_ROOT + 1; i < NSD_MOUNTS; i++)
		if (for_file != (i == NSD_MOUNT_TMP))
			mounts[i] = find_mount(&mounts[NSD_MOUNT_ROOT], names[i]);
	/* Of the mounts on the way to one directory, the last hides the others. */
	for (i = NSD_MOUNT_ROOT + 1; i <= NSD_MOUNT_USR_LIB_DEBUG; i++) {
		if (mounts[i].mnt) {
			swap(spare.mounts[nearest], mounts[nearest]);
			nearest = i;
		}
	}
	nsd_references_put_later(&spare);
}

int nsd_references_get_part(const struct nsd_references *whole, u32 flags,
			    struct nsd_references *part)
{
	const struct path *path = &whole->path;

	if (flags == NSD_OPEN_MOUNT_NS) {
		if (!NSD_CAN_GET_NS || !whole->mnt_ns)
			return -EOPNOTSUPP;
		part->mnt_ns = whole->mnt_ns;
		nsd_ns_get(part->mnt_ns);
		return 0;
	}
	if (flags >= NSD_OPEN_MOUNT(0) && flags < NSD_OPEN_MOUNT(NSD_MOUNTS))
		path = &whole->mounts[array_index_nospec(flags - NSD_OPEN_MOUNT(0), NSD_MOUNTS)];
	else if (flags && flags != NSD_OPEN_USER_NS && flags != NSD_OPEN_PARENT)
		return -EINVAL;
	if (!path->mnt)
		return -ENOENT;
	part->path = *path;
	path_get(path);
	return 0;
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

static int open_parent(const struct path *path)
{
	struct nsd_references parent = { .path = { .dentry = dget_parent(path->dentry) } };
	int ret = -ENOENT;

	parent.path.mnt = mntget(path->mnt);
	/* A file can be a mount's root, or have been moved out from below it. */
	if (parent.path.dentry != path->dentry &&
	    is_subdir(parent.path.dentry, path->mnt->mnt_root))
		ret = open_path(&parent.path);
	nsd_references_put_later(&parent);
	return ret;
}

static struct ns_common *get_mount_ns(struct ns_common *ns)
{
	nsd_ns_get(ns);
	return ns;
}

static struct ns_common *get_owner_ns(struct ns_common *ns)
{
	return &get_user_ns(container_of(ns, struct user_namespace, ns))->ns;
}

int nsd_references_open_part(const struct nsd_references *part, u32 flags)
{
	struct user_namespace *owner;

	switch (flags) {
	case NSD_OPEN_MOUNT_NS:
		return open_related_ns(part->mnt_ns, get_mount_ns);
	case NSD_OPEN_USER_NS:
		owner = part->path.dentry->d_sb->s_user_ns;
		return owner == &init_user_ns ? -ENOENT : open_related_ns(&owner->ns, get_owner_ns);
	case NSD_OPEN_PARENT:
		return open_parent(&part->path);
	default:
		return open_path(&part->path);
	}
}
