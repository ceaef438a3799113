// SPDX-License-Identifier: LGPL-2.1-or-later
#include "live/procfs/dump.h"

#include <errno.h>
#include <fcntl.h>

#include "base/host_clock.h"
#include "base/proc_file.h"

struct error *proc_dump_init(struct proc_dump *dump)
{
	*dump = (struct proc_dump){ .process_fd = -1 };
	clocks_measure(&dump->clocks);
	proc_reader_init(&dump->reader, &dump->clocks);
	return proc_view_open(&dump->view);
}

static void leave_process(struct proc_dump *dump)
{
	if (dump->threads)
		closedir(dump->threads);
	dump->threads = NULL;
	close_fd(&dump->process_fd);
}

void proc_dump_deinit(struct proc_dump *dump)
{
	leave_process(dump);
	proc_tree_deinit(&dump->tree);
	proc_reader_deinit(&dump->reader);
	close_fd(&dump->view.fd);
}

static struct error *find_processes(struct proc_dump *dump, s32 only)
{
	leave_process(dump);
	proc_tree_deinit(&dump->tree);
	proc_reader_forget(&dump->reader);
	dump->next_process = 0;
	dump->nr_tasks = 0;
	return proc_tree_read(&dump->tree, &dump->view, &dump->reader, only);
}

struct error *proc_dump_begin(struct proc_dump *dump)
{
	return find_processes(dump, 0);
}

static void fill_levels(const struct proc_process *process, const struct proc_task *task, u32 above,
			struct nsd_level *levels)
{
	const struct proc_process *parent = process->parent;

	for (const struct proc_ns *ns = process->ns; ns; ns = ns->parent) {
		u32 at = above + ns->level;

		levels[ns->level] = (struct nsd_level){
			.ns_start_time = ns->start_time,
			.vtid = task->tids[at],
			.vpid = task->pids[at],
			.vppid = parent && at < parent->nr_ids ? parent->pids[at] : 0,
			.level = ns->level,
			.ns_inum = ns->inum,
			.parent_ns_inum = ns->parent ? ns->parent->inum : 0,
		};
	}
	/* A hidden parent's id is known at /proc's own level. */
	if (!above)
		levels[0].vppid = process->ppid;
}

static void put_task(struct proc_dump *dump, const struct proc_process *process,
		     struct proc_task *task, struct buf *out)
{
	struct nsd_level levels[NSD_MAX_LEVELS] = { 0 };
	struct nsd_task *fields = &task->fields;

	fill_levels(process, task, dump->view.above, levels);
	fields->tid = levels[0].vtid;
	fields->pid = levels[0].vpid;
	fields->ppid = levels[0].vppid;
	fields->pid_start_time = process->start_time;
	if (fields->ppid && process->parent)
		fields->ppid_start_time = process->parent->start_time;
	fields->pid_ns = process->ns->inum;
	fields->nr_levels = (u16)(process->ns->level + 1);
	record_put_task(out, fields, levels, host_now());
	dump->nr_tasks++;
	dump->without_namespaces += task->lacks_namespaces;
	dump->without_cgroup += task->lacks_cgroup;
	dump->without_parent += process->ppid && !process->parent;
}

/* These two give 0 or an errno value. */
static int enter_process(struct proc_dump *dump, const struct proc_process *process,
			 struct buf *out)
{
	struct proc_task task;
	int code, fd;

	dump->process_fd = proc_open_id(dump->view.fd, process->pids[0]);
	if (dump->process_fd < 0)
		return errno;
	code = proc_task_read(&dump->reader, dump->process_fd, &task);
	if (code)
		return code;
	if (task.fields.start_time != process->start_time || task.nr_ids != process->nr_ids)
		return ESRCH;
	proc_task_read_more(&dump->reader, dump->process_fd, dump->process_fd, &task);
	put_task(dump, process, &task, out);
	if (task.nr_threads == 1)
		return 0;
	fd = openat(dump->process_fd, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return errno;
	dump->threads = fdopendir(fd);
	if (dump->threads)
		return 0;
	close(fd);
	return ENOMEM;
}

static int next_thread(struct proc_dump *dump, const struct proc_process *process, struct buf *out)
{
	s32 tid = proc_next_id(dump->threads);
	AUTO_CLOSE int fd = -1;
	struct proc_task task;
	int code;

	if (!tid)
		leave_process(dump);
	if (!tid || tid == process->pids[0])
		return 0;
	fd = proc_open_id(dirfd(dump->threads), tid);
	if (fd < 0)
		return errno;
	code = proc_task_read(&dump->reader, fd, &task);
	if (code)
		return code;
	/* By calling exec it may have become the leader, which has its record. */
	if (task.tids[0] != tid || task.nr_ids != process->nr_ids)
		return ESRCH;
	proc_task_read_more(&dump->reader, fd, dump->process_fd, &task);
	put_task(dump, process, &task, out);
	return 0;
}

struct error *proc_dump_next(struct proc_dump *dump, struct buf *out, bool *done)
{
	u32 before = dump->nr_tasks;

	while (dump->nr_tasks == before) {
		struct proc_process **next = dump->tree.processes.at + dump->next_process;
		int code = 0;

		*done = !dump->threads && dump->next_process == dump->tree.processes.len;
		if (*done)
			break;
		if (dump->threads) {
			code = next_thread(dump, next[-1], out);
		} else {
			leave_process(dump);
			dump->next_process++;
			if ((*next)->ns)
				code = enter_process(dump, *next, out);
		}
		errno = code;
		if (code && !proc_is_routine(code))
			return error_errno("cannot read /proc");
	}
	return out->failed || dump->reader.text.failed ? error_oom() : NULL;
}

struct error *proc_dump_one(struct proc_dump *dump, s32 tid, struct buf *out,
			    const struct nsd_task **task)
{
	AUTO_CLOSE int fd = tid > 0 && !dump->view.above ? proc_open_id(dump->view.fd, tid) : -1;
	const struct proc_process *process;
	size_t at = out->len;
	struct proc_task found;
	struct error *err;

	*task = NULL;
	if (fd < 0 || proc_task_read(&dump->reader, fd, &found))
		return NULL;
	err = find_processes(dump, found.pids[0]);
	process = table_get_ptr(&dump->tree.by_pid, (u32)found.pids[0]);
	if (err || !process || !process->ns || process->nr_ids != found.nr_ids)
		return err;
	proc_task_read_more(&dump->reader, fd, fd, &found);
	put_task(dump, process, &found, out);
	if (out->failed)
		return error_oom();
	*task = (const void *)(out->data + at);
	return NULL;
}

static void add_gap(struct buf *text, u32 count, const char *what, const char *one,
		    const char *many)
{
	if (count)
		buf_printf(text, "%s%s%u %s", text->len ? ", " : "", what, count,
			   count == 1 ? one : many);
}

void proc_dump_put_gaps(const struct proc_dump *dump, struct buf *out)
{
	const struct proc_tree *tree = &dump->tree;
	CLEANUP(buf_deinit) struct buf text = { 0 };

	if (faccessat(dump->view.fd, "1", F_OK, 0) && errno == ENOENT)
		buf_add_str(&text, "other users' processes (it is mounted with hidepid)");
	add_gap(&text, tree->unreadable + tree->unplaced, "", "process", "processes");
	add_gap(&text, dump->without_parent, "the parent of ", "task", "tasks");
	add_gap(&text, dump->without_namespaces, "the namespaces of ", "task", "tasks");
	add_gap(&text, dump->without_cgroup, "the cgroup of ", "task", "tasks");
	if (text.len)
		record_put_note(out, host_now(), "/proc does not show %s; unknown numbers are 0%s",
				buf_str(&text), geteuid() ? ", and root sees more" : "");
}
