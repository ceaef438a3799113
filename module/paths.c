// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cgroup.h>
#include <linux/fs_struct.h>
#include <linux/mount.h>
#include <linux/namei.h>

#include "compat.h"
#include "paths.h"

/* How the private struct mount begins. It is checked at load, and then only `parent` is read. */
struct mount_head {
	struct hlist_node hash;
	struct mount_head *parent; /* the topmost mount is its own */
	struct dentry *mountpoint;
	struct vfsmount mnt;
};

static bool can_count_mounts __ro_after_init;

bool nsd_paths_init(void)
{
	struct mount_head *head, *parent;
	struct path root, above;

	get_fs_root(current->fs, &root);
	above = root;
	path_get(&above);
	follow_up(&above);
	head = container_of(root.mnt, struct mount_head, mnt);
	can_count_mounts =
		!IS_ENABLED(CONFIG_RANDSTRUCT) &&
		!copy_from_kernel_nofault(&parent, &head->parent, sizeof(head->parent)) &&
		parent == container_of(above.mnt, struct mount_head, mnt);
	path_put(&above);
	path_put(&root);
	return can_count_mounts;
}

/* The size of a buffer limits the names in a path, but a mount on top of another adds no name. */
static bool is_below_too_many_mounts(struct vfsmount *mnt)
{
	const struct mount_head *head = container_of(mnt, struct mount_head, mnt), *parent;
	int count;

	if (!can_count_mounts)
		return false;
	rcu_read_lock();
	for (count = 0; count <= NSD_PATH_MOUNTS_MAX; count++, head = parent) {
		parent = READ_ONCE(head->parent);
		if (parent == head)
			break;
	}
	rcu_read_unlock();
	return count > NSD_PATH_MOUNTS_MAX;
}

const char *nsd_file_path(struct file *file, char *buffer, int size)
{
	const struct path *path = file_user_path(file);
	const char *text;

	if (is_below_too_many_mounts(path->mnt))
		return NULL;
	text = d_path(path, buffer, size);
	return IS_ERR(text) ? NULL : text;
}

bool nsd_cgroup_path(struct cgroup *cgroup, char *buffer, int size)
{
#ifdef CONFIG_CGROUPS
	int length = -1;

	/* The work is quadratic in the depth, under a lock that sleeps on a real-time kernel. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT) && cgroup->level <= NSD_PATH_CGROUPS_MAX)
		length = cgroup_path(cgroup, buffer, size);
	/* Some kernels cut a long path off and return the length that is left. */
	if (length >= 0 && length < size - 1)
		return true;
#endif
	buffer[0] = '\0';
	return !IS_ENABLED(CONFIG_CGROUPS);
}
