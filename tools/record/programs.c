// SPDX-License-Identifier: GPL-2.0-or-later
/* What a process runs and where: its command line, root, mounts and cgroup. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/host_clock.h"
#include "base/proc_file.h"
#include "record/maps_file.h"
#include "record/spaces.h"
#include "base/open.h"

#define CMDLINE_MAX 4096
#define UNKNOWN_ROOT "(unknown)"

/*
 * Helpers read /proc/PID: its memory can be on a file system that never answers, and whoever looks
 * at it just as it ends is left to free all that it had mapped.
 */
struct question {
	struct job job;
	struct spaces *spaces;
	u64 generation;
	char cgroup[];
};

/* What read_process() gives. Its cgroup, its root's path and its maps follow, each with a NUL. */
struct process_facts {
	struct root_identity root; /* zeros if not known */
	bool has_own_root;
};

static struct question *question_create(struct spaces *spaces, const struct space *space,
					const char *cgroup)
{
	struct question *question = calloc(1, sizeof(*question) + strlen(cgroup) + 1);

	if (!question) {
		sink_fail(&spaces->store->sink, error_oom());
		return NULL;
	}
	question->spaces = spaces;
	question->generation = space->generation;
	question->job.args.origin.pid = space->pid;
	question->job.group = space->generation;
	strcpy(question->cgroup, cgroup);
	return question;
}

/* NULL if the process has gone on to another program, or is forgotten. */
static struct space *subject_of(const struct question *question)
{
	struct space *space =
		table_get_ptr(&question->spaces->by_pid, (u32)question->job.args.origin.pid);

	return space && space->generation == question->generation ? space : NULL;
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

static void put_process(struct spaces *spaces, const struct space *space, const char *cgroup)
{
	struct nsd_process rec = { .pid = space->pid, .mnt_ns = space->mnt_ns };
	struct sink *sink = &spaces->store->sink;
	const struct root *root = space->root;

	sink_begin(sink, NSD_PROCESS);
	rec.mountinfo_id = root ? root->mountinfo_id : 0;
	rec.flatpak_info_id = root ? root->flatpak_info_id : 0;
	rec.root = sink_text(sink, root ? root->path ?: UNKNOWN_ROOT : "/");
	rec.cgroup = sink_text(sink, cgroup);
	sink_end(sink, &rec);
}

static void root_described(void *context, const struct root *root)
{
	AUTO_FREE struct question *question = context;
	const struct space *space = question ? subject_of(question) : NULL;

	if (space && space->root == root && root->path)
		put_process(question->spaces, space, question->cgroup);
}

/* If the path of its root is not known yet, the record comes again when it is. */
static void announce(struct spaces *spaces, const struct space *space, const char *cgroup)
{
	struct root *root = space->root;
	struct question *again =
		root && !root->path ? question_create(spaces, space, cgroup) : NULL;

	if (root &&
	    roots_describe(root, space->pid ?: getpid(), &space->innermost, root_described, again))
		free(again);
	put_process(spaces, space, cgroup);
}

static void put_cmdline(struct sink *sink, s32 pid, const void *args, size_t size)
{
	struct nsd_cmdline rec = { .pid = pid };

	if (!size)
		return;
	sink_begin(sink, NSD_CMDLINE);
	rec.args = sink_bytes(sink, args, size);
	sink_end(sink, &rec);
}

void programs_add_host(struct spaces *spaces)
{
	struct root *own = &spaces->roots.own;
	CLEANUP(buf_deinit) struct buf text = { 0 };

	announce(spaces, &(struct space){ .root = own, .mnt_ns = (u32)own->identity.mnt_ns },
		 read_cgroup(getpid(), &text));
}

void programs_add_held(struct spaces *spaces, const struct nsd_program *rec)
{
	const struct nsd_task *task = record_bytes(rec, rec->task);
	struct root_identity identity = { .mnt_ns = task->mnt_ns,
					  .device = rec->root_device,
					  .inode = rec->root_inode };
	struct space *space = spaces_get(spaces, task->pid);

	if (!space)
		return;
	space->mnt_ns = task->mnt_ns;
	space->innermost = *record_level(task, task->nr_levels - 1);
	root_assign(&space->root, rec->flags & NSD_HOLD_OWN_ROOT ?
					  &spaces->roots.own :
					  roots_find(&spaces->roots, identity, NULL));
	announce(spaces, space, record_text(rec, rec->cgroup));
	put_cmdline(&spaces->store->sink, task->pid, record_bytes(rec, rec->argv), rec->argv.size);
}

static void read_cmdline(const struct job_args *args, const char *path, struct job_result *result)
{
	AUTO_CLOSE int fd = origin_open_proc(&args->origin, "cmdline", O_RDONLY);
	char text[CMDLINE_MAX];
	ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof(text));

	if (size > 0)
		job_give(result, text, (size_t)size);
}

static void cmdline_read(struct job *job, struct job_result *result)
{
	AUTO_FREE struct question *question = container_of(job, struct question, job);

	if (subject_of(question))
		put_cmdline(&question->spaces->store->sink, job->args.origin.pid, result->data,
			    result->size);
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

	snprintf(link, sizeof(link), "/proc/%d/ns/mnt", args->origin.pid);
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
	AUTO_FREE struct question *question = container_of(job, struct question, job);
	const struct process_facts *facts = (const void *)result->data;
	struct spaces *spaces = question->spaces;
	struct space *space = subject_of(question);
	char *cgroup, *root;

	if (!space || !result->size)
		return;
	cgroup = result->data + sizeof(*facts);
	root = strchr(cgroup, 0) + 1;
	if (facts->root.mnt_ns && !space->ended) {
		space->mnt_ns = (u32)facts->root.mnt_ns;
		root_assign(&space->root, facts->has_own_root ?
						  &spaces->roots.own :
						  roots_find(&spaces->roots, facts->root, root));
	}
	mappings_add_listed(spaces, space, strchr(root, 0) + 1, root);
	if (job->args.flags & ASK_IN_DUMP)
		spaces->scan_ended = host_now();
	if (!(job->args.flags & ASK_PROGRAM) || !*cgroup)
		return;
	announce(spaces, space, cgroup);
	job->work = read_cmdline;
	job->done = cmdline_read;
	job->lane = JOB_QUICK;
	pool_submit(&spaces->store->pool, job);
	question = NULL;
}

void programs_ask(struct spaces *spaces, struct space *space, u32 what)
{
	struct pool *pool = &spaces->store->pool;
	struct question *question;

	if (!(what & ASK_MAPPINGS) && pool_is_swamped(pool))
		return;
	question = question_create(spaces, space, "");
	if (!question)
		return;
	question->job.work = read_process;
	question->job.done = process_read;
	question->job.args.flags = what;
	question->job.lane = what & ASK_MAPPINGS ? JOB_SCAN : JOB_QUICK;
	pool_submit(pool, &question->job);
}
