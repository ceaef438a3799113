// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/roots.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/hash.h"

/* Records that name a hold can still be on their way after we have ended it. */
#define LINGER (500 * NSEC_PER_MSEC)

/* Asks for no attribute that a file system would have to fetch, or could refuse. */
u64 root_key_of(int fd)
{
	struct statx st;

	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO | STATX_MNT_ID, &st) &&
	    statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &st))
		return 0;
	return hash_bytes((u64[]){ st.stx_mnt_id, st.stx_ino }, 2 * sizeof(u64), 0);
}

static void free_root(struct roots *roots, struct root *root)
{
	table_remove(&roots->by_key, root->key);
	store_close_fd(roots->store, &root->fd);
	store_close_fd(roots->store, &root->ns_fd);
	free(root);
}

/* Takes @fd over. */
static struct root *intern_root(struct roots *roots, int fd)
{
	u64 key = fd < 0 ? 0 : root_key_of(fd);
	struct root *root = key ? table_get_ptr(&roots->by_key, key) : NULL;

	if (root || !key || !(root = malloc(sizeof(*root)))) {
		close_fd(&fd);
	} else {
		*root = (struct root){ store_keep_fd(roots->store, fd), -1, key };
		if (root->fd < 0 || !table_put_ptr(&roots->by_key, key, root) ||
		    !vec_push(&roots->all, root)) {
			free_root(roots, root);
			return NULL;
		}
	}
	if (root)
		root->used = roots->store->sink.now;
	return root;
}

struct error *roots_init(struct roots *roots, struct store *store)
{
	roots->store = store;
	root_assign(&roots->own, intern_root(roots, open("/", O_PATH | O_CLOEXEC)));
	return roots->own ? NULL : error_errno("cannot open /");
}

void roots_deinit(struct roots *roots)
{
	vec_for_each(root, &roots->all)
		free_root(roots, *root);
	vec_deinit(&roots->all);
	table_deinit(&roots->by_key);
	table_deinit(&roots->by_hold);
}

int open_of_process(s32 pid, const char *name, int flags)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return open(path, flags | O_CLOEXEC);
}

/* Without its namespace, the mounts below a root come apart when the container ends. */
static bool lacks_namespace(const struct roots *roots, const struct root *root)
{
	return root && root != roots->own && root->ns_fd < 0;
}

struct root *roots_of_process(struct roots *roots, s32 pid)
{
	struct root *root = intern_root(roots, open_of_process(pid, "root", O_PATH));

	if (lacks_namespace(roots, root))
		root->ns_fd = store_keep_fd(roots->store, open_of_process(pid, "ns/mnt", O_RDONLY));
	return root;
}

struct root *roots_of_hold(struct roots *roots, u64 root_id, u32 flags)
{
	struct store *store = roots->store;
	u64 key = table_get(&roots->by_hold, root_id);
	struct root *root;

	if (!root_id)
		return flags & NSD_HOLD_OWN_ROOT ? roots->own : NULL;
	if (key) {
		root = table_get_ptr(&roots->by_key, key);
		root->used = store->sink.now;
		return root;
	}
	root = intern_root(roots, hold_open(store->hold, root_id, 0));
	if (lacks_namespace(roots, root))
		root->ns_fd =
			store_keep_fd(store, hold_open(store->hold, root_id, NSD_OPEN_MOUNT_NS));
	hold_release(store->hold, root_id);
	roots->last_hold = max(roots->last_hold, root_id);
	if (root && !table_put(&roots->by_hold, root_id, root->key))
		sink_fail(&store->sink, error_oom());
	return root;
}

void root_assign(struct root **user, struct root *root)
{
	if (root)
		root->users++;
	if (*user)
		(*user)->users--;
	*user = root;
}

static void forget_holds(struct roots *roots)
{
	struct table kept = { 0 };

	for (size_t i = 0; i < roots->by_hold.cap; i++) {
		const struct table_slot *slot = &roots->by_hold.slots[i];

		/* Ids only grow, and one that is this old cannot come again. */
		if (slot->value && slot->key + 2 * NSD_HOLDS_MAX > roots->last_hold &&
		    table_get(&roots->by_key, slot->value) &&
		    !table_put(&kept, slot->key, slot->value))
			break;
	}
	table_deinit(&roots->by_hold);
	roots->by_hold = kept;
}

void roots_sweep(struct roots *roots)
{
	size_t kept = 0;

	vec_for_each(it, &roots->all) {
		if ((*it)->users || roots->store->sink.now - (*it)->used < LINGER)
			roots->all.at[kept++] = *it;
		else
			free_root(roots, *it);
	}
	roots->all.len = kept;
	forget_holds(roots);
}
