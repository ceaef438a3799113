// SPDX-License-Identifier: LGPL-2.1-or-later
/* The running system as /proc shows it: statedumps, a task at a time, and queries. */
#include <errno.h>
#include <fcntl.h>

#include "base/host_clock.h"
#include "base/proc_file.h"
#include "live/procfs/tree.h"
#include "live/session.h"

struct proc_dump {
	struct live_session session;
	struct proc_view view;
	struct proc_reader reader;
	struct proc_tree tree;
	size_t next_process;
	int process_fd; /* of the process whose threads are being listed */
	DIR *threads;
	struct buf found; /* the task that a query is about */
	bool begun;
	u32 dump_id;
	u32 nr_tasks;
	/* Tasks of which something stayed unknown. */
	u32 without_namespaces;
	u32 without_cgroup;
	u32 without_parent;
};

static void leave_process(struct proc_dump *dump)
{
	if (dump->threads)
		closedir(dump->threads);
	dump->threads = NULL;
	close_fd(&dump->process_fd);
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

/* Appends the next task's record to @out, or sets *@done. Parents come before their children. */
static struct error *next_task(struct proc_dump *dump, struct buf *out, bool *done)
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

/* In place of a dump: fills `found`, unless /proc does not show a task under @tid at level 0. */
static struct error *find_task(struct proc_dump *dump, s32 tid)
{
	AUTO_CLOSE int fd = tid > 0 && !dump->view.above ? proc_open_id(dump->view.fd, tid) : -1;
	const struct proc_process *process;
	struct proc_task task;
	struct error *err;

	dump->found.len = 0;
	if (fd < 0 || proc_task_read(&dump->reader, fd, &task))
		return NULL;
	err = find_processes(dump, task.pids[0]);
	process = table_get_ptr(&dump->tree.by_pid, (u32)task.pids[0]);
	if (err || !process || !process->ns || process->nr_ids != task.nr_ids)
		return err;
	proc_task_read_more(&dump->reader, fd, fd, &task);
	put_task(dump, process, &task, &dump->found);
	return dump->found.failed ? error_oom() : NULL;
}

static void add_gap(struct buf *text, u32 count, const char *what, const char *one,
		    const char *many)
{
	if (count)
		buf_printf(text, "%s%s%u %s", text->len ? ", " : "", what, count,
			   count == 1 ? one : many);
}

/* Appends a note on what stayed unknown, if anything did. */
static void put_gaps(const struct proc_dump *dump, struct buf *out)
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

static struct proc_dump *dump_of(struct live_session *session)
{
	return container_of(session, struct proc_dump, session);
}

static struct error *procfs_open(struct live_session **ret)
{
	struct proc_dump *dump = calloc(1, sizeof(*dump));
	struct live_session *session;
	struct error *err;

	if (!dump)
		return error_oom();
	*ret = session = &dump->session;
	session->source = &procfs_source;
	session->fd = dump->process_fd = -1;
	clocks_measure(&session->clocks);
	session->clocks.header.timestamp = host_now();
	proc_reader_init(&dump->reader, &session->clocks);
	err = proc_view_open(&dump->view);
	session->ns_inum = dump->view.ns_inum;
	session->flags = NSD_STREAM_HAS_REALTIME | NSD_STREAM_HAS_BOOTTIME;
	if (dump->view.foreign || (session->ns_inum && session->ns_inum != INITIAL_PID_NS))
		session->flags |= NSD_STREAM_SCOPED;
	return err;
}

static void procfs_close(struct live_session *session)
{
	struct proc_dump *dump = dump_of(session);

	leave_process(dump);
	proc_tree_deinit(&dump->tree);
	proc_reader_deinit(&dump->reader);
	close_fd(&dump->view.fd);
	buf_deinit(&dump->found);
	free(dump);
}

/* The first read finds the processes, so that a caller can first open events of its own. */
static struct error *procfs_dump(struct live_session *session, u32 buffer_size,
				 enum nsd_dump_reason reason)
{
	dump_of(session)->begun = false;
	return NULL;
}

/* Whoever follows has events to join, and those carry the reader's own ids. */
static struct error *procfs_follow(struct live_session *session, u32 buffer_size)
{
	if (!dump_of(session)->view.foreign)
		return NULL;
	return error_new(ENOENT,
			 "/proc belongs to another PID namespace; run under: unshare --mount-proc");
}

static struct error *begin_dump(struct proc_dump *dump, struct buf *out)
{
	struct nsd_dump_start start = { .dump_id = ++dump->dump_id };

	dump->begun = true;
	if (dump->view.foreign)
		record_put_note(out, host_now(),
				"/proc belongs to another PID namespace, so level 0 is that one; "
				"to see your own, run under: unshare --mount-proc");
	record_put(out, NSD_DUMP_START, &start, host_now());
	return find_processes(dump, 0);
}

static struct error *procfs_read(struct live_session *session)
{
	struct proc_dump *dump = dump_of(session);
	struct nsd_dump_end end = { .dump_id = dump->dump_id };
	struct buf *out = &session->batch.buf;
	struct error *err;
	bool done = false;

	if (!dump->begun)
		return begin_dump(dump, out);
	err = next_task(dump, out, &done);
	if (err || !done)
		return err;
	end.nr_tasks = dump->nr_tasks;
	record_put(out, NSD_DUMP_END, &end, host_now());
	if (dump->dump_id == 1)
		put_gaps(dump, out);
	return NULL;
}

static struct error *procfs_query(struct live_session *session, s32 tid, struct buf *out,
				  const struct nsd_header **answer)
{
	struct proc_dump *dump = dump_of(session);
	struct nsd_refresh refresh = { .tid = tid };
	u64 now = host_now();
	struct error *err = find_task(dump, tid);
	const struct nsd_task *task = (const void *)dump->found.data;
	size_t at;

	if (err)
		return err;
	at = record_begin(out, NSD_REFRESH);
	if (dump->found.len)
		refresh.task = record_add_task(out, at, task, record_level(task, 0), now);
	*answer = record_end(out, at, &refresh, now);
	return *answer ? NULL : error_oom();
}

const struct live_source procfs_source = {
	.name = "procfs",
	.title = "/proc",
	.kind = NSD_SOURCE_PROCFS,
	.dump_lacks = "is slower and has start times only to a clock tick",
	.follow_lacks = "misses short-lived tasks and has start times only to a clock tick",
	.open = procfs_open,
	.close = procfs_close,
	.dump = procfs_dump,
	.follow = procfs_follow,
	.read = procfs_read,
	.query = procfs_query,
	.now = live_host_now,
};
