// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * select NAME [START]: writes a made-up capture to select from, to standard output. It begins 100 s
 * after the boot, which on the wall clock is START seconds since 1970, or 2026-01-01T00:01:40Z.
 */
#include <string.h>

#include "lib/world.h"

#define SECOND NSEC_PER_SEC
#define HOUR (3600 * SECOND)
#define BEGIN (100 * SECOND)

static void sample(struct world *world, const struct world_task *task, unsigned int count)
{
	world_samples(world, task->ids[0], task->leader->ids[0], count);
}

static void rename_to(struct world *world, enum nsd_record_id how, struct world_task *task,
		      const char *name)
{
	snprintf(task->name, sizeof(task->name), "%s", name);
	world_event(world, how, task);
}

static struct world_task *run(struct world *world, struct world_task *parent, const char *name)
{
	struct world_task *task = world_process(world, parent, parent->ns, parent->name);

	world_event(world, NSD_FORK, task);
	rename_to(world, NSD_EXEC, task, name);
	return task;
}

static void reach(struct world *world, u64 seconds)
{
	world->now = BEGIN + seconds * SECOND;
}

/* Each count of samples is another power of two, so a sum tells what went into it. */
static void family(struct world *world)
{
	struct world_task *init = world->tasks.at[0];
	struct world_task *shell = world_process(world, init, world->host, "shell");
	struct world_task *job, *child, *thread;

	world_dump(world);
	reach(world, 10);
	job = run(world, shell, "job");
	sample(world, job, 1);
	reach(world, 20);
	child = run(world, job, "a-very-long-program-name");
	thread = world_thread(world, child, child->name);
	world_event(world, NSD_FORK, thread);
	rename_to(world, NSD_RENAME, thread, "worker, fast");
	sample(world, child, 2);
	sample(world, thread, 4);
	world_lost(world, NSD_LOST_SAMPLES, 7);
	reach(world, 30);
	world_event(world, NSD_EXIT, thread);
	world_event(world, NSD_EXIT, job);
	child->parent = init;
	world_event(world, NSD_REFRESH, child);
	reach(world, 31);
	sample(world, job, 8);
	reach(world, 40);
	sample(world, run(world, child, "grandchild"), 16);
	sample(world, shell, 32);
	world_samples(world, 0, 0, 64);
	reach(world, 50);
	rename_to(world, NSD_RENAME, child, "renamed");
	sample(world, run(world, shell, "late"), 128);
	reach(world, 60);
}

static void pods(struct world *world)
{
	enum {
		OWN,
		PREVIOUS,
		HOST
	};
	static const struct {
		const char *name;
		int pid_ns;
	} all[] = {
		{ "prod/db-0", OWN },
		{ "prod/db-0/postgres", OWN },
		{ "prod/db-0/exporter", OWN },
		{ "prod/web-1", OWN },
		{ "prod/web-1/nginx", PREVIOUS },
		{ "test/db-0/postgres", OWN },
		{ "kube-system/agent-x/agent", HOST },
		{ "test/api/api", OWN },
		{ "test/api/proxy", OWN },
		{ "test/cache/redis", OWN },
		{ "prod/queue/cache", OWN },
		{ "nginx-1", OWN },
		{ "exporter", OWN },
	};
	struct world_task *init = world->tasks.at[0], *task = init;
	char id[32];

	for (u32 i = 0; i < ARRAY_SIZE(all); i++) {
		struct world_ns *ns = all[i].pid_ns == HOST ? world->host : task->ns;

		if (all[i].pid_ns == OWN)
			ns = world_unshare(world, world->host, WORLD_FIRST_INUM + i);
		task = world_process(world, init, ns, "main");
		task->cgroup_id = 10 + i;
	}
	world_dump(world);
	for (u32 i = 0; i < ARRAY_SIZE(all); i++) {
		snprintf(id, sizeof(id), "c0ffee%06u", i);
		world_container(world, 10 + i, "containerd", id, all[i].name);
		sample(world, world->tasks.at[i + 1], 1);
	}
}

/* 60 hours with a sample at each full one. Before the 50th the wall clock is set 10 minutes on. */
static void days(struct world *world)
{
	const struct nsd_stream_start *start = (const void *)world->records.data;
	struct nsd_clocks clocks = { .realtime_offset =
					     start->realtime_offset + 600 * (s64)SECOND };

	world_dump(world);
	for (u64 hour = 0; hour <= 60; hour++) {
		world->now = BEGIN + hour * HOUR;
		sample(world, world->tasks.at[0], 1);
		if (hour == 49 && !record_put(&world->records, NSD_CLOCKS, &clocks, world->now))
			abort();
	}
}

int main(int argc, char **argv)
{
	void (*build)(struct world * world) = argc < 2			 ? NULL :
					      !strcmp(argv[1], "family") ? family :
					      !strcmp(argv[1], "pods")	 ? pods :
					      !strcmp(argv[1], "days")	 ? days :
									   NULL;
	struct world world;

	if (!build)
		return 2;
	world_init(&world, BEGIN, NSD_STREAM_FOLLOW);
	if (argc > 2)
		((struct nsd_stream_start *)world.records.data)->realtime_offset =
			(s64)(strtoull(argv[2], NULL, 10) * SECOND - BEGIN);
	build(&world);
	world_mark(&world, NSD_STREAM_END);
	world_save(&world, STDOUT_FILENO, 0);
	world_deinit(&world);
	return 0;
}
