// SPDX-License-Identifier: GPL-2.0-or-later
/* What a process runs and where: its command line, root, mounts and cgroup. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/host_clock.h"
#include "base/proc_file.h"
#include "record/files/maps_file.h"
#include "record/processes/process_tracker.h"
#include "base/open.h"

#define CMDLINE_MAX 4096
#define UNKNOWN_ROOT "(unknown)"

/*
 * Helpers read /proc/PID: its memory can be on a file system that never answers, and whoever looks
 * at it just as it ends is left to free all that it had mapped.
 */
struct process_query {
	struct job job;
	struct process_tracker *tracker;
	u64 generation;
	char cgroup[];
};

/* What read_process() gives. Its cgroup, its root's path and its maps follow, each with a NUL. */
struct process_facts {
	struct root_identity root; /* zeros if not known */
	bool has_own_root;
};

static struct process_query *query_create(struct process_tracker *tracker,
					  const struct recorded_process *process,
					  const char *cgroup)
{
	struct process_query *query = calloc(1, sizeof(*query) + strlen(cgroup) + 1);

	if (!check_memory(tracker->context, query))
		return NULL;
	query->tracker = tracker;
	query->generation = process->generation;
	query->job.args.origin.pid = process->pid;
	query->job.group = process->generation;
	strcpy(query->cgroup, cgroup);
	return query;
}

/* NULL if the process has gone on to another program, or is forgotten. */
static struct recorded_process *subject_of(const struct process_query *query)
{
	struct recorded_process *process =
		table_get_ptr(&query->tracker->by_pid, (u32)query->job.args.origin.pid);

	return process && process->generation == query->generation ? process : NULL;
}

/* The path in the v2 hierarchy if that is in use, else the longest. */
static const char *read_cgroup(s32 pid, struct buf *text)
{
	const char *best = "";
	char path[32], *rest, *line;

	snprintf(path, sizeof(path), "/proc/%d/cgroup", pid);
	if (proc_read(AT_FDCWD, path, text))
		return best;
	for (rest = text->data; (line = strsep(&rest, "\n"));) {
		const char *cgroup = strchr(line, '/');

		if (cgroup && !strncmp(line, "0::", 3) && cgroup[1])
			return cgroup;
		if (cgroup && strlen(cgroup) > strlen(best))
			best = cgroup;
	}
	return best;
}

static void put_process(struct process_tracker *tracker, const struct recorded_process *process,
			const char *cgroup)
{
	struct nsd_process rec = { .pid = process->pid, .mnt_ns = process->mnt_ns };
	const struct root *root = process->root;
	struct buf *out = &tracker->made.buf;
	size_t at = record_begin(out, NSD_PROCESS);

	rec.mountinfo_id = root ? root->mountinfo.id : 0;
	rec.flatpak_info_id = root ? root->flatpak_info.id : 0;
	rec.root = record_add_text(out, at, root ? root->path ?: UNKNOWN_ROOT : "/");
	rec.cgroup = record_add_text(out, at, cgroup);
	record_end(out, at, &rec, tracker->context->now);
}

static void root_described(void *context, const struct root *root)
{
	AUTO_FREE struct process_query *query = context;
	const struct recorded_process *process = query ? subject_of(query) : NULL;

	if (process && process->root == root && root->path)
		put_process(query->tracker, process, query->cgroup);
}

/* If the path of its root is not known yet, the record comes again when it is. */
static void announce(struct process_tracker *tracker, const struct recorded_process *process,
		     const char *cgroup)
{
	struct root *root = process->root;
	struct process_query *again =
		root && !root->path ? query_create(tracker, process, cgroup) : NULL;

	if (root && roots_describe(root, process->pid ?: getpid(), &process->innermost,
				   root_described, again))
		free(again);
	put_process(tracker, process, cgroup);
}

static void put_cmdline(struct process_tracker *tracker, s32 pid, const void *args, size_t size)
{
	struct nsd_cmdline rec = { .pid = pid };
	struct buf *out = &tracker->made.buf;
	size_t at;

	if (!size)
		return;
	at = record_begin(out, NSD_CMDLINE);
	rec.args = record_add_bytes(out, at, args, size);
	record_end(out, at, &rec, tracker->context->now);
}

void programs_add_host(struct process_tracker *tracker)
{
	struct root *own = &tracker->roots.own;
	CLEANUP(buf_deinit) struct buf text = { 0 };

	announce(tracker,
		 &(struct recorded_process){ .root = own, .mnt_ns = (u32)own->identity.mnt_ns },
		 read_cgroup(getpid(), &text));
}

void programs_add_held(struct process_tracker *tracker, const struct nsd_program *rec)
{
	const struct nsd_task *task = record_bytes(rec, rec->task);
	struct root_identity identity = { .mnt_ns = task->mnt_ns,
					  .device = rec->root_device,
					  .inode = rec->root_inode };
	struct recorded_process *process = tracker_get(tracker, task->pid);

	if (!process)
		return;
	process->mnt_ns = task->mnt_ns;
	process->innermost = *record_level(task, task->nr_levels - 1);
	root_assign(&process->root, rec->flags & NSD_HOLD_OWN_ROOT ?
					    &tracker->roots.own :
					    roots_find(&tracker->roots, identity, NULL));
	announce(tracker, process, record_text(rec, rec->cgroup));
	/* Its exec has the program's path. */
	if (!tracker->context->no_arguments)
		put_cmdline(tracker, task->pid, record_bytes(rec, rec->argv), rec->argv.size);
}

static void read_cmdline(const struct job_args *args, const char *path, struct job_result *result)
{
	AUTO_CLOSE int fd = origin_open_proc(&args->origin, "cmdline", O_RDONLY);
	char text[CMDLINE_MAX];
	ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof(text));

	if (size > 0)
		job_give(result, text, (size_t)size);
}

/* Not the first argument, which a process can overwrite with anything. */
static void read_program_path(const struct job_args *args, const char *path,
			      struct job_result *result)
{
	AUTO_CLOSE int fd = origin_open_proc(&args->origin, "exe", O_PATH);
	char link[PATH_MAX];

	path_of_fd(fd, link);
	if (*link)
		job_give(result, link, strlen(link) + 1);
}

static void cmdline_read(struct job *job, struct job_result *result)
{
	AUTO_FREE struct process_query *query = container_of(job, struct process_query, job);

	if (subject_of(query))
		put_cmdline(query->tracker, job->args.origin.pid, result->data, result->size);
}

static bool is_own_root(int fd)
{
	int flags = AT_EMPTY_PATH | AT_STATX_DONT_SYNC;
	struct statx own, other;

	return !statx(AT_FDCWD, "/", flags, STATX_INO | STATX_MNT_ID, &own) &&
	       !statx(fd, "", flags, STATX_INO | STATX_MNT_ID, &other) &&
	       own.stx_mnt_id == other.stx_mnt_id && own.stx_ino == other.stx_ino;
}

static void read_process(const struct job_args *args, const char *path, struct job_result *result)
{
	AUTO_CLOSE int root = origin_open_proc(&args->origin, "root", O_PATH);
	struct process_facts facts = { .root = root_identity_of(root),
				       .has_own_root = is_own_root(root) };
	CLEANUP(buf_deinit) struct buf text = { 0 };
	CLEANUP(buf_deinit) struct buf all = { 0 };
	char link[PATH_MAX];

	snprintf(link, sizeof(link), "/proc/%d/ns/mnt", proc_live_thread(args->origin.pid));
	facts.root.mnt_ns = root < 0 ? 0 : proc_ns_inum(AT_FDCWD, link);
	path_of_fd(root, link);
	buf_add(&all, &facts, sizeof(facts));
	buf_printf(&all, "%s%c%s%c", read_cgroup(args->origin.pid, &text), 0, link, 0);
	if (args->flags & ASK_MAPPINGS)
		maps_add_code(args->origin.pid, &all);
	buf_add_char(&all, 0);
	if (!all.failed)
		job_give(result, all.data, all.len);
}

static void process_read(struct job *job, struct job_result *result)
{
	AUTO_FREE struct process_query *query = container_of(job, struct process_query, job);
	const struct process_facts *facts = (const void *)result->data;
	struct process_tracker *tracker = query->tracker;
	struct recorded_process *process = subject_of(query);
	char *cgroup, *root;

	if (!process || !result->size)
		return;
	cgroup = result->data + sizeof(*facts);
	root = strchr(cgroup, 0) + 1;
	if (facts->root.mnt_ns && !process->ended) {
		process->mnt_ns = (u32)facts->root.mnt_ns;
		root_assign(&process->root, facts->has_own_root ?
						    &tracker->roots.own :
						    roots_find(&tracker->roots, facts->root, root));
	}
	mappings_add_listed(tracker, process, strchr(root, 0) + 1, root);
	if (job->args.flags & ASK_IN_DUMP)
		tracker->scan_ended = host_now();
	if (!(job->args.flags & ASK_PROGRAM) || !*cgroup)
		return;
	announce(tracker, process, cgroup);
	job->work = tracker->context->no_arguments ? read_program_path : read_cmdline;
	job->done = cmdline_read;
	job->lane = JOB_QUICK;
	pool_submit(&tracker->context->pool, job);
	query = NULL;
}

void programs_ask(struct process_tracker *tracker, struct recorded_process *process, u32 what)
{
	struct pool *pool = &tracker->context->pool;
	struct process_query *query;

	if (!(what & ASK_MAPPINGS) && pool_is_swamped(pool))
		return;
	query = query_create(tracker, process, "");
	if (!query)
		return;
	query->job.work = read_process;
	query->job.done = process_read;
	query->job.args.flags = what;
	query->job.lane = what & ASK_MAPPINGS ? JOB_SCAN : JOB_QUICK;
	pool_submit(pool, &query->job);
}
