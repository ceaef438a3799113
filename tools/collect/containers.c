// SPDX-License-Identifier: LGPL-2.1-or-later
#include "collect/containers.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/utsname.h>

#include <linux/magic.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/table.h"
#include "collect/container_id.h"

#define FILEID_KERNFS 0xfe
#define ROOT_CGROUP_ID 1
#define REMEMBERED_MAX 32768
#define CGROUP_FILE_LIMIT (64U << 10)

enum cgroup_state {
	CGROUP_NEW,
	CGROUP_UNREAD, /* its path could not be had, from the first task at least */
	CGROUP_PLAIN,
	CGROUP_NAMELESS, /* a container that may yet get its host name */
	CGROUP_NAMED,
};

struct containers {
	struct source source;
	struct source *inner;
	struct record_queue added;
	struct table cgroups; /* id -> enum cgroup_state */
	struct table labelled; /* a PID namespace with a UTS namespace -> hash of its label */
	struct buf text;
	struct utsname own;
	int v2_fd;
	bool has_v1;
};

/* A task, and what the module noted at its exec, if anything. */
struct sighting {
	const struct nsd_task *task;
	const struct nsd_program *program;
	u64 time;
};

/* Forgetting, or failing to remember, costs only a repeated record. */
static void remember(struct table *table, u64 key, u64 value)
{
	if (table->len >= REMEMBERED_MAX || !table_put(table, key, value))
		table_deinit(table);
}

static bool read_cgroup_file(struct containers *self, s32 tid)
{
	struct error *err;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/cgroup", tid);
	err = file_read_at(AT_FDCWD, path, CGROUP_FILE_LIMIT, &self->text);
	error_free(err);
	return !err;
}

/* This outlives the task, but needs CAP_DAC_READ_SEARCH. */
static bool path_by_id(struct containers *self, u64 id, char path[PATH_MAX])
{
	union {
		struct file_handle head;
		char bytes[sizeof(struct file_handle) + sizeof(u64)];
	} handle = { { sizeof(id), FILEID_KERNFS } };
	AUTO_CLOSE int fd = -1;
	char link[32];
	ssize_t len;

	memcpy(handle.bytes + sizeof(handle.head), &id, sizeof(id));
	fd = open_by_handle_at(self->v2_fd, &handle.head, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return false;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	len = readlink(link, path, PATH_MAX - 1);
	path[max(len, 0)] = '\0';
	return len > 0;
}

static bool path_by_task(struct containers *self, const struct nsd_task *task, char path[PATH_MAX])
{
	const char *line =
		read_cgroup_file(self, task->tid) ? strstr(self->text.data, "0::/") : NULL;
	struct stat st;

	if (!line)
		return false;
	snprintf(path, PATH_MAX, ".%.*s", (int)strcspn(line + 3, "\n"), line + 3);
	/* The task may have moved since its record, or its id may be another's by now. */
	return !fstatat(self->v2_fd, path, &st, 0) && st.st_ino == task->cgroup_id;
}

/* Nothing shows a UTS namespace's name from outside, so this thread steps in for a moment. */
static bool visit_uts(const struct nsd_task *task, struct utsname *names)
{
	AUTO_CLOSE int own = open("/proc/thread-self/ns/uts", O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int other = -1;
	struct stat st;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/ns/uts", task->tid);
	if (own < 0 || fstat(own, &st) || st.st_ino == task->uts_ns)
		return false;
	other = open(path, O_RDONLY | O_CLOEXEC);
	/* Entering our own first proves that the way back is open. */
	if (other < 0 || fstat(other, &st) || st.st_ino != task->uts_ns ||
	    setns(own, CLONE_NEWUTS) || setns(other, CLONE_NEWUTS))
		return false;
	uname(names);
	return !setns(own, CLONE_NEWUTS);
}

/* A host name that is merely a copy of ours names nothing. */
static void find_host_name(struct containers *self, const struct sighting *seen,
			   struct container_id *container)
{
	struct utsname names;
	const char *name = "";

	if (seen->program)
		name = record_text(seen->program, seen->program->hostname);
	else if (visit_uts(seen->task, &names))
		name = names.nodename;
	if (strcmp(name, self->own.nodename))
		snprintf(container->name, sizeof(container->name), "%s", name);
}

static void find_name(struct containers *self, const struct sighting *seen,
		      struct container_id *container)
{
	if (!*container->name)
		container_find_name("", seen->task->uid, container);
	if (!*container->name)
		find_host_name(self, seen, container);
}

static void add(struct containers *self, struct nsd_container rec,
		const struct container_id *container, u64 time)
{
	struct buf *buf = &self->added.buf;
	size_t at = record_begin(buf, NSD_CONTAINER);

	rec.runtime = record_add_text(buf, at, container->runtime);
	rec.id = record_add_text(buf, at, container->id);
	rec.name = record_add_text(buf, at, container->name);
	record_end(buf, at, &rec, time);
}

static enum cgroup_state examine_cgroup(struct containers *self, const struct sighting *seen)
{
	const struct nsd_task *task = seen->task;
	struct container_id container;
	char path[PATH_MAX];

	if (seen->program && seen->program->cgroup.size)
		snprintf(path, sizeof(path), "%s",
			 record_text(seen->program, seen->program->cgroup));
	else if (!path_by_id(self, task->cgroup_id, path) && !path_by_task(self, task, path))
		return CGROUP_UNREAD;
	if (!container_from_cgroup(path, &container))
		return CGROUP_PLAIN;
	find_name(self, seen, &container);
	add(self, (struct nsd_container){ .cgroup_id = task->cgroup_id }, &container, seen->time);
	return *container.name ? CGROUP_NAMED : CGROUP_NAMELESS;
}

/* Whether the task's cgroup is a container's. */
static bool note_cgroup(struct containers *self, const struct sighting *seen, bool second_chance)
{
	u64 id = seen->task->cgroup_id;
	enum cgroup_state state;

	if (id <= ROOT_CGROUP_ID)
		return false;
	state = table_get(&self->cgroups, id);
	if (state == CGROUP_NEW ||
	    (second_chance && (state == CGROUP_UNREAD || state == CGROUP_NAMELESS))) {
		state = max(state, examine_cgroup(self, seen));
		remember(&self->cgroups, id, state);
	}
	return state >= CGROUP_NAMELESS;
}

static bool find_in_v1(struct containers *self, s32 tid, struct container_id *container)
{
	char *rest, *line;

	if (!read_cgroup_file(self, tid))
		return false;
	for (rest = self->text.data; (line = strsep(&rest, "\n"));)
		if (container_from_cgroup(line, container))
			return true;
	return false;
}

static u64 label_key(const struct nsd_task *task, unsigned int depth)
{
	const struct nsd_level *level = record_level(task, depth);
	u64 key[] = { level->ns_start_time, level->ns_inum, task->uts_ns };

	return hash_bytes(key, sizeof(key), 0);
}

static void note_namespace(struct containers *self, const struct sighting *seen)
{
	const struct nsd_task *task = seen->task;
	const struct nsd_level *own = record_level(task, task->nr_levels - 1);
	struct container_id container = { .runtime = "" };
	u64 key = label_key(task, own->level), label;

	/* A namespace that shares its host name with one around it is part of that container. */
	for (unsigned int depth = 1; depth < own->level; depth++)
		if (table_get(&self->labelled, label_key(task, depth)))
			return;
	if ((self->has_v1 || !task->cgroup_id) && find_in_v1(self, task->tid, &container))
		find_name(self, seen, &container);
	else
		find_host_name(self, seen, &container);
	if (!*container.name && !*container.id)
		return;
	label = hash_bytes(container.name, strlen(container.name), (u8)*container.id) | 1;
	if (table_get(&self->labelled, key) == label)
		return;
	remember(&self->labelled, key, label);
	add(self,
	    (struct nsd_container){ .ns_start_time = own->ns_start_time, .ns_inum = own->ns_inum },
	    &container, seen->time);
}

static void inspect(struct containers *self, const struct nsd_header *rec)
{
	struct sighting seen = { record_task(rec), NULL, rec->timestamp };
	bool first_program;

	if (rec->id == NSD_PROGRAM) {
		seen.program = record_as(rec, nsd_program);
		seen.task = record_bytes(rec, seen.program->task);
	}
	if (!seen.task || seen.task->type == NSD_TYPE_KERNEL)
		return;
	/* By then the host name is set. Under bubblewrap, pid 1 never calls exec and pid 2 does. */
	first_program = (rec->id == NSD_TASK || rec->id == NSD_EXEC || seen.program) &&
			seen.task->nr_levels > 1 &&
			record_level(seen.task, seen.task->nr_levels - 1)->vtid <= 2;
	if (!note_cgroup(self, &seen, first_program || seen.program) && first_program)
		note_namespace(self, &seen);
}

static struct error *containers_next(struct source *source, const struct nsd_header **rec)
{
	struct containers *self = container_of(source, struct containers, source);
	struct error *err;

	if (self->added.buf.len) {
		*rec = record_queue_pop(&self->added);
		return NULL;
	}
	err = source_next(self->inner, rec);
	if (err)
		return err;
	if (*rec && (*rec)->id != NSD_SAMPLE)
		inspect(self, *rec);
	source->horizon = self->inner->horizon;
	source->ended = self->inner->ended && !self->added.buf.len;
	return self->added.buf.failed ? error_oom() : NULL;
}

static void containers_stop(struct source *source)
{
	source_stop(container_of(source, struct containers, source)->inner);
}

static void containers_destroy(struct source *source)
{
	struct containers *self = container_of(source, struct containers, source);

	source_destroy(self->inner);
	table_deinit(&self->cgroups);
	table_deinit(&self->labelled);
	buf_deinit(&self->added.buf);
	buf_deinit(&self->text);
	close_fd(&self->v2_fd);
	free(self);
}

struct error *containers_wrap(struct source *inner, struct source **ret)
{
	static const struct source_ops ops = { containers_next, containers_stop,
					       containers_destroy };
	struct containers *self = calloc(1, sizeof(*self));
	struct statfs fs;

	if (!self) {
		source_destroy(inner);
		return error_oom();
	}
	self->source = (struct source){ &ops, inner->fd };
	self->inner = inner;
	self->has_v1 = statfs("/sys/fs/cgroup", &fs) || fs.f_type != CGROUP2_SUPER_MAGIC;
	self->v2_fd = open(self->has_v1 ? "/sys/fs/cgroup/unified" : "/sys/fs/cgroup",
			   O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	uname(&self->own);
	*ret = &self->source;
	return NULL;
}
