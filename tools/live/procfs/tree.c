// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/procfs/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <linux/nsfs.h>

#include "base/proc_file.h"

/* How often a process is read again because its parent has just gone. */
#define ADOPTION_TRIES 4

struct error *proc_view_open(struct proc_view *view)
{
	CLEANUP(buf_deinit) struct buf status = { 0 };
	const char *ids;

	*view = (struct proc_view){ .fd = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC) };
	if (view->fd < 0)
		return error_errno("cannot open /proc");
	errno = proc_read(view->fd, "self/status", &status);
	if (errno == EMFILE || errno == ENFILE)
		return error_errno("cannot read /proc/self/status");
	if (errno) {
		char target[16];

		/* In another namespace's /proc the link exists, and leads nowhere. */
		if (faccessat(view->fd, "self", F_OK, AT_SYMLINK_NOFOLLOW) ||
		    readlinkat(view->fd, "self", target, sizeof(target)) >= 0)
			return error_new(ENOENT,
					 "/proc is not mounted; run: mount -t proc proc /proc");
		view->foreign = true;
		view->ns_inum = proc_ns_inum(view->fd, "1/ns/pid");
		return NULL;
	}
	view->ns_inum = proc_ns_inum(view->fd, "self/ns/pid");
	ids = proc_value(status.data, "\nNSpid:\t");
	for (; ids && *ids && *ids != '\n'; ids++)
		view->above += *ids == '\t';
	return NULL;
}

bool proc_is_routine(int code)
{
	return code == ESRCH || code == ENOENT || code == EACCES || code == EPERM;
}

static u32 level_of(const struct proc_tree *tree, const struct proc_process *process)
{
	return process->nr_ids - 1 - tree->view->above;
}

static struct proc_ns *add_ns(struct proc_tree *tree, struct proc_ns *parent, u32 inum)
{
	struct proc_ns *ns = calloc(1, sizeof(*ns));

	if (!ns || !vec_push(&tree->namespaces, ns)) {
		free(ns);
		tree->failure = ENOMEM;
		return NULL;
	}
	*ns = (struct proc_ns){ .parent = parent,
				.start_time = 0,
				.inum = inum,
				.level = parent ? parent->level + 1 : 0 };
	if (inum && !table_put_ptr(&tree->by_inum, inum, ns))
		tree->failure = ENOMEM;
	return ns;
}

/* The inodes of the namespace at @fd and its ancestors, outermost first. Takes @fd over. */
static bool read_ancestry(int fd, u32 level, u32 *inums)
{
	AUTO_CLOSE int ns = fd;

	for (;; level--) {
		struct stat st;

		if (ns < 0 || fstat(ns, &st))
			return false;
		inums[level] = (u32)st.st_ino;
		if (!level)
			return true;
		fd = ioctl(ns, NS_GET_PARENT);
		close(ns);
		ns = fd;
	}
}

static void read_ns(struct proc_tree *tree, int dirfd, struct proc_process *process)
{
	u32 level = level_of(tree, process), inums[NSD_MAX_LEVELS];
	struct proc_ns *ns = tree->root;
	int fd;

	if (!level && !tree->view->above) {
		process->ns = ns;
		return;
	}
	fd = openat(dirfd, "ns/pid", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	/* The kernel names only parents that are the reader's namespace or below it. */
	if (!read_ancestry(fd, level, inums) || (ns->inum && inums[0] != ns->inum)) {
		process->outside = tree->view->above;
		return;
	}
	for (u32 i = 1; ns && i <= level; i++) {
		struct proc_ns *known = table_get_ptr(&tree->by_inum, inums[i]);

		ns = known && known->parent == ns ? known : add_ns(tree, ns, inums[i]);
	}
	process->ns = ns;
}

static int read_leader(struct proc_tree *tree, int dirfd, struct proc_task *task)
{
	int code = dirfd < 0 ? errno : proc_task_read(tree->reader, dirfd, task);

	if (code && !proc_is_routine(code))
		tree->failure = code;
	return code;
}

/* NULL, with errno set, if it is gone or forbidden. */
static struct proc_process *add_process(struct proc_tree *tree, s32 pid)
{
	struct proc_process *process;
	struct proc_task task = { 0 };
	int dirfd = proc_open_id(tree->view->fd, pid), code = read_leader(tree, dirfd, &task);

	process = code ? NULL : calloc(1, sizeof(*process) + task.nr_ids * sizeof(s32));
	if (process && vec_push(&tree->found, process)) {
		process->start_time = task.fields.start_time;
		process->ppid = task.ppid;
		process->nr_ids = task.nr_ids;
		memcpy(process->pids, task.pids, task.nr_ids * sizeof(s32));
		process->outside = task.nr_ids <= tree->view->above;
		if (!process->outside)
			read_ns(tree, dirfd, process);
		if (!table_put_ptr(&tree->by_pid, (u32)pid, process))
			tree->failure = ENOMEM;
	} else if (!code) {
		free(process);
		process = NULL;
		tree->failure = ENOMEM;
	}
	close_fd(&dirfd);
	errno = code;
	return process;
}

/* False if its parent is still the same, or it has gone itself. */
static bool was_adopted(struct proc_tree *tree, struct proc_process *process)
{
	AUTO_CLOSE int dirfd = proc_open_id(tree->view->fd, process->pids[0]);
	struct proc_task task = { 0 };

	if (read_leader(tree, dirfd, &task) || task.fields.start_time != process->start_time ||
	    task.ppid == process->ppid)
		return false;
	process->ppid = task.ppid;
	return true;
}

static struct proc_process *find_parent(struct proc_tree *tree, struct proc_process *process)
{
	for (int tries = 0; process->ppid && tries < ADOPTION_TRIES; tries++) {
		struct proc_process *parent = table_get_ptr(&tree->by_pid, (u32)process->ppid);

		if (!parent)
			parent = add_process(tree, process->ppid);
		/* One that is younger, or deeper, has only taken the parent's pid. */
		if (parent && parent->start_time <= process->start_time &&
		    parent->nr_ids <= process->nr_ids)
			return parent;
		if (!was_adopted(tree, process))
			break;
	}
	return NULL;
}

/* Appends @process after those of its ancestors that are still missing. */
static void place(struct proc_tree *tree, struct proc_process *process)
{
	size_t first = tree->processes.len;

	for (; process && !process->placed; process = process->parent) {
		process->placed = true;
		process->parent = find_parent(tree, process);
		if (!vec_push(&tree->processes, process))
			tree->failure = ENOMEM;
	}
	for (size_t last = tree->processes.len; first + 1 < last; first++, last--) {
		process = tree->processes.at[first];
		tree->processes.at[first] = tree->processes.at[last - 1];
		tree->processes.at[last - 1] = process;
	}
}

/*
 * A parent is always in its child's namespace or an ancestor of that. So a namespace that may not
 * be read can follow from a child's, here, or from the parent's, in inherit_ns().
 */
static void tell_parent_ns(const struct proc_tree *tree, const struct proc_process *process)
{
	struct proc_process *parent = process->parent;

	if (!process->ns || !parent || parent->ns || parent->outside)
		return;
	parent->ns = process->ns;
	while (parent->ns->level > level_of(tree, parent))
		parent->ns = parent->ns->parent;
}

static void inherit_ns(struct proc_tree *tree, struct proc_process *process)
{
	const struct proc_process *parent = process->parent;
	struct proc_ns *ns = parent ? parent->ns : NULL;

	if (!ns && tree->view->above) {
		process->outside = parent && parent->outside && parent->nr_ids > tree->view->above;
		tree->unplaced += !process->outside;
		return;
	}
	for (ns = ns ? ns : tree->root; ns && ns->level < level_of(tree, process);)
		ns = add_ns(tree, ns, 0);
	process->ns = ns;
}

static void complete_namespaces(struct proc_tree *tree)
{
	for (size_t i = tree->processes.len; i--;)
		tell_parent_ns(tree, tree->processes.at[i]);
	vec_for_each(it, &tree->processes) {
		struct proc_process *process = *it;

		if (!process->ns && !process->outside)
			inherit_ns(tree, process);
		if (process->ns && process->pids[process->nr_ids - 1] == 1)
			process->ns->start_time = process->start_time;
	}
}

static void add_all(struct proc_tree *tree)
{
	DIR *proc = opendir("/proc");
	s32 pid;

	if (!proc) {
		tree->failure = errno;
		return;
	}
	while (!tree->failure && (pid = proc_next_id(proc)))
		if (!add_process(tree, pid) && (errno == EACCES || errno == EPERM))
			tree->unreadable++;
	closedir(proc);
}

struct error *proc_tree_read(struct proc_tree *tree, const struct proc_view *view,
			     struct proc_reader *reader, s32 only)
{
	tree->view = view;
	tree->reader = reader;
	tree->root = add_ns(tree, NULL, view->ns_inum);
	if (!tree->root)
		return error_oom();
	if (only)
		add_process(tree, only);
	else
		add_all(tree);
	for (size_t i = 0; !tree->failure && i < tree->found.len; i++)
		place(tree, tree->found.at[i]);
	if (!tree->failure)
		complete_namespaces(tree);
	errno = tree->failure;
	return tree->failure ? error_errno("cannot read /proc") : NULL;
}

void proc_tree_deinit(struct proc_tree *tree)
{
	vec_for_each(process, &tree->found)
		free(*process);
	vec_for_each(ns, &tree->namespaces)
		free(*ns);
	vec_deinit(&tree->found);
	vec_deinit(&tree->namespaces);
	vec_deinit(&tree->processes);
	table_deinit(&tree->by_pid);
	table_deinit(&tree->by_inum);
	*tree = (struct proc_tree){ 0 };
}
