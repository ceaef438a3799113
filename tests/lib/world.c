// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/world.h"

#include <string.h>

#include "capture/writer.h"

static void require(bool condition)
{
	if (!condition)
		abort();
}

void world_init(struct world *world, u64 now, u32 stream_flags)
{
	struct nsd_stream_start start = {
		.realtime_offset = WORLD_EPOCH,
		.source = NSD_SOURCE_MODULE,
		.flags = stream_flags | NSD_STREAM_HAS_REALTIME,
		.ns_inum = WORLD_HOST_INUM,
	};

	*world = (struct world){ .now = 1 };
	world->host = world_unshare(world, NULL, WORLD_HOST_INUM);
	world_process(world, NULL, world->host, "init");
	world->now = now;
	require(record_put(&world->records, NSD_STREAM_START, &start, now));
}

void world_deinit(struct world *world)
{
	vec_for_each(task, &world->tasks)
		free(*task);
	vec_for_each(ns, &world->namespaces)
		free(*ns);
	vec_deinit(&world->tasks);
	vec_deinit(&world->namespaces);
	buf_deinit(&world->records);
}

struct world_ns *world_unshare(struct world *world, struct world_ns *parent, u32 inum)
{
	struct world_ns *ns = calloc(1, sizeof(*ns));

	require(ns && vec_push(&world->namespaces, ns));
	*ns = (struct world_ns){ .parent = parent,
				 .level = parent ? parent->level + 1 : 0,
				 .inum = inum };
	return ns;
}

struct world_task *world_process(struct world *world, struct world_task *parent,
				 struct world_ns *ns, const char *name)
{
	struct world_task *task = calloc(1, sizeof(*task) + (ns->level + 1) * sizeof(s32));

	require(task && vec_push(&world->tasks, task));
	task->ns = ns;
	task->leader = task;
	task->parent = parent;
	task->start_time = world->now;
	task->cgroup_id = parent ? parent->cgroup_id : 1;
	snprintf(task->name, sizeof(task->name), "%s", name);
	ns->init = ns->init ?: task;
	for (; ns; ns = ns->parent)
		task->ids[ns->level] = ++ns->last_pid;
	return task;
}

struct world_task *world_thread(struct world *world, struct world_task *leader, const char *name)
{
	struct world_task *task = world_process(world, leader, leader->ns, name);

	task->leader = leader;
	task->parent = NULL;
	return task;
}

static s32 id_in(const struct world_task *task, const struct world_ns *wanted)
{
	for (const struct world_ns *ns = task ? task->ns : NULL; ns; ns = ns->parent)
		if (ns == wanted)
			return task->ids[ns->level];
	return 0;
}

static void describe(const struct world *world, const struct world_task *task, struct nsd_task *rec,
		     struct nsd_level *levels)
{
	const struct world_task *parent = task->leader->parent;
	bool starts = !(world->task_flags & NSD_TASK_NO_START);

	*rec = (struct nsd_task){
		.tid = task->ids[0],
		.pid = task->leader->ids[0],
		.ppid = id_in(parent, world->host),
		.start_time = starts ? task->start_time : 0,
		.start_boottime = starts ? task->start_time : 0,
		.pid_start_time = starts ? task->leader->start_time : 0,
		.ppid_start_time = starts && parent ? parent->start_time : 0,
		.cgroup_id = task->cgroup_id,
		.pid_ns = task->ns->inum,
		.flags = world->task_flags,
		.state = task->end_time ? 'Z' : 'S',
		.nr_levels = (u16)(world->task_flags & NSD_TASK_NO_INNER ? 1 : task->ns->level + 1),
	};
	memcpy(rec->name, task->name, sizeof(rec->name));
	for (const struct world_ns *ns = task->ns; ns; ns = ns->parent)
		levels[ns->level] = (struct nsd_level){
			.ns_start_time = starts ? ns->init->start_time : 0,
			.vtid = task->ids[ns->level],
			.vpid = task->leader->ids[ns->level],
			.vppid = id_in(parent, ns),
			.level = ns->level,
			.ns_inum = ns->inum,
			.parent_ns_inum = ns->parent ? ns->parent->inum : 0,
		};
}

static u32 exit_flags(const struct world *world, const struct world_task *task)
{
	vec_for_each(other, &world->tasks)
		if (*other != task && (*other)->leader == task->leader && !(*other)->end_time)
			return 0;
	return NSD_EXIT_GROUP_DEAD;
}

void world_event(struct world *world, enum nsd_record_id id, struct world_task *task)
{
	struct nsd_level levels[NSD_MAX_LEVELS];
	struct buf *buf = &world->records;
	union {
		struct nsd_fork fork;
		struct nsd_exec exec;
		struct nsd_rename rename;
		struct nsd_cgroup_move move;
		struct nsd_exit exit;
		struct nsd_refresh refresh;
	} event;
	struct nsd_span span;
	struct nsd_task rec;
	size_t at;

	describe(world, task, &rec, levels);
	if (id == NSD_TASK) {
		require(record_put_task(buf, &rec, levels, world->now));
		return;
	}
	at = record_begin(buf, id);
	span = record_add_task(buf, at, &rec, levels, world->now);
	if (id == NSD_FORK)
		event.fork = (struct nsd_fork){ .task = span };
	else if (id == NSD_EXEC)
		event.exec = (struct nsd_exec){ .task = span,
						.filename = record_add_text(buf, at, task->name) };
	else if (id == NSD_RENAME)
		event.rename = (struct nsd_rename){ .task = span };
	else if (id == NSD_CGROUP_MOVE)
		event.move = (struct nsd_cgroup_move){ .task = span,
						       .cgroup = record_add_text(buf, at, "/to"),
						       .target_id = task->cgroup_id,
						       .flags = NSD_MOVE_PROCESS };
	else if (id == NSD_EXIT)
		event.exit = (struct nsd_exit){ .task = span, .flags = exit_flags(world, task) };
	else
		event.refresh = (struct nsd_refresh){ .task = span, .tid = rec.tid };
	require(record_end(buf, at, &event, world->now));
	if (id == NSD_EXIT)
		task->end_time = world->now;
}

void world_mark(struct world *world, enum nsd_record_id id)
{
	static const u64 zeros[64];

	require(record_put(&world->records, id, zeros, world->now));
}

void world_dump(struct world *world)
{
	world_mark(world, NSD_DUMP_START);
	vec_for_each(task, &world->tasks)
		if (!(*task)->end_time)
			world_event(world, NSD_TASK, *task);
	world_mark(world, NSD_DUMP_END);
}

void world_lost(struct world *world, enum nsd_loss kind, u64 count)
{
	struct nsd_lost lost = { .count = count, .kind = kind, .cpu = -1 };

	require(record_put(&world->records, NSD_LOST, &lost, world->now));
}

void world_samples(struct world *world, s32 tid, s32 pid, unsigned int count)
{
	struct nsd_sample sample = { .tid = tid, .pid = pid, .period = 1 };

	while (count--)
		require(record_put(&world->records, NSD_SAMPLE, &sample, world->now));
}

void world_container(struct world *world, u64 cgroup_id, const char *runtime, const char *id,
		     const char *name)
{
	world_container_of(world, cgroup_id, runtime, id, name, "");
}

void world_container_of(struct world *world, u64 cgroup_id, const char *runtime, const char *id,
			const char *name, const char *image)
{
	struct nsd_container container = { .cgroup_id = cgroup_id };
	size_t at = record_begin(&world->records, NSD_CONTAINER);

	container.runtime = record_add_text(&world->records, at, runtime);
	container.id = record_add_text(&world->records, at, id);
	container.name = record_add_text(&world->records, at, name);
	container.image = record_add_text(&world->records, at, image);
	require(record_end(&world->records, at, &container, world->now));
}

const struct nsd_header *world_next(const struct world *world, size_t *at)
{
	const struct nsd_header *rec = (const void *)(world->records.data + *at);

	if (*at == world->records.len)
		return NULL;
	*at += rec->size;
	return rec;
}

void world_save(const struct world *world, int fd, int zstd_level)
{
	struct capture_writer *writer = NULL;
	const struct nsd_header *rec;
	size_t at = 0;

	require(!capture_writer_create(fd, "the capture", zstd_level, &writer));
	while ((rec = world_next(world, &at)))
		require(!capture_writer_add(writer, rec));
	require(!capture_writer_flush(writer));
	capture_writer_destroy(writer);
}
