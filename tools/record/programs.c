// SPDX-License-Identifier: GPL-2.0-or-later
/* What a process runs and where: its command line, root, mounts and cgroup. */
#include <fcntl.h>
#include <string.h>

#include "collect/proc_file.h"
#include "record/spaces.h"

#define CMDLINE_MAX 4096

/* A process can keep its arguments in memory that never answers, so a helper reads them. */
struct question {
	struct job job;
	struct spaces *spaces;
	u64 generation;
};

void programs_read_root(s32 pid, const struct root *held, char root[PATH_MAX])
{
	char path[32];
	ssize_t len;

	if (held)
		snprintf(path, sizeof(path), "/proc/self/fd/%d", held->fd);
	else
		snprintf(path, sizeof(path), "/proc/%d/root", pid);
	len = readlink(path, root, PATH_MAX - 1);
	if (len > 0)
		root[len] = '\0';
	else
		strcpy(root, "/");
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

static void put_process(struct spaces *spaces, struct nsd_process rec, struct root *root, s32 pid,
			const struct nsd_level *innermost, const char *cgroup)
{
	struct sink *sink = &spaces->store->sink;
	char path[PATH_MAX] = "/";

	if (root) {
		roots_describe(&spaces->roots, root, pid, innermost);
		rec.mountinfo_id = root->mountinfo_id;
		rec.flatpak_info_id = root->flatpak_info_id;
	}
	if (root != spaces->roots.own)
		programs_read_root(pid, root, path);
	sink_begin(sink, NSD_PROCESS);
	rec.root = sink_text(sink, path);
	rec.cgroup = sink_text(sink, cgroup);
	sink_end(sink, &rec);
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
	put_process(spaces, (struct nsd_process){ .mnt_ns = spaces->own_mnt_ns }, spaces->roots.own,
		    getpid(), &(struct nsd_level){ 0 }, read_cgroup(getpid(), &spaces->text));
}

void programs_add_held(struct spaces *spaces, const struct nsd_program *rec)
{
	const struct nsd_task *task = record_bytes(rec, rec->task);
	struct root *root = roots_of_hold(&spaces->roots, rec->root_id, rec->flags);
	struct space *space = spaces_get(spaces, task->pid);

	if (space && root)
		root_assign(&space->root, root);
	put_process(spaces, (struct nsd_process){ .pid = task->pid, .mnt_ns = task->mnt_ns }, root,
		    task->pid, record_level(task, task->nr_levels - 1),
		    record_text(rec, rec->cgroup));
	put_cmdline(&spaces->store->sink, task->pid, record_bytes(rec, rec->argv), rec->argv.size);
}

static void read_cmdline(const struct job_args *args, const char *path, struct job_result *result)
{
	char name[32], text[CMDLINE_MAX];
	AUTO_CLOSE int fd = -1;
	ssize_t size;

	snprintf(name, sizeof(name), "/proc/%d/cmdline", args->pid);
	fd = open(name, O_RDONLY | O_CLOEXEC);
	size = fd < 0 ? -1 : read(fd, text, sizeof(text));
	if (size > 0)
		job_give(result, text, (size_t)size);
}

static void answered(struct job *job, struct job_result *result)
{
	AUTO_FREE struct question *question = container_of(job, struct question, job);
	struct spaces *spaces = question->spaces;
	const struct space *space = table_get_ptr(&spaces->by_pid, (u32)job->args.pid);
	char text[CMDLINE_MAX];

	if (result->size && space && space->generation == question->generation &&
	    pread(result->fd, text, sizeof(text), 0) == (ssize_t)result->size)
		put_cmdline(&spaces->store->sink, space->pid, text, result->size);
}

void programs_ask(struct spaces *spaces, struct space *space)
{
	struct nsd_process rec = { .pid = space->pid, .mnt_ns = space->mnt_ns };
	const char *cgroup = read_cgroup(space->pid, &spaces->text);
	struct question *question;

	if (!*cgroup)
		return;
	spaces_find_root(spaces, space);
	put_process(spaces, rec, space->root, space->pid, &space->innermost, cgroup);
	question = pool_is_swamped(&spaces->store->pool) ? NULL : malloc(sizeof(*question));
	if (!question)
		return;
	*question = (struct question){
		{ read_cmdline, answered, { -1, -1, .pid = space->pid }, .group = (u32)space->pid },
		spaces,
		space->generation,
	};
	pool_submit(&spaces->store->pool, &question->job);
}
