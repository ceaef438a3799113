// SPDX-License-Identifier: GPL-2.0-or-later
/* scene NAME [COUNT]: writes a made-up capture, whose every value is known, to standard output. */
#include <string.h>

#include "lib/world.h"

#define SECOND NSEC_PER_SEC

static struct world_task *contain(struct world *world, struct world_task *parent, const char *name)
{
	u32 inum = WORLD_FIRST_INUM + (u32)world->namespaces.len;

	return world_process(world, parent, world_unshare(world, parent->ns, inum), name);
}

static void sample(struct world *world, const struct world_task *task, unsigned int count)
{
	world_samples(world, task->ids[0], task->leader->ids[0], count);
}

/* Two containers, one with a namespace inside and a visitor; one without a namespace; odd names. */
static void nested(struct world *world, unsigned long count)
{
	struct world_task *init = world->tasks.at[0];
	struct world_task *shell = world_process(world, init, world->host, "shell");
	struct world_task *web = contain(world, shell, "nginx");
	struct world_task *db = contain(world, shell, "postgres");
	struct world_task *agent = world_process(world, shell, world->host, "agent");
	struct world_task *thread, *inner;

	web->cgroup_id = 10;
	db->cgroup_id = 11;
	agent->cgroup_id = 12;
	thread = world_thread(world, web, "worker");
	inner = contain(world, web, "sandbox");
	world_process(world, init, web->ns, "visitor")->cgroup_id = 10;
	world_process(world, db, db->ns, "a\n\033[2J\xff\"<b>");
	world_dump(world);
	world_container(world, 10, "podman", "aaaa11112222333344445555", "web");
	world_container(world, 11, "docker", "aaaa99998888777766665555", "");
	world_container(world, 12, "podman", "bbbb", "monitor");
	sample(world, web, 10);
	sample(world, thread, 20);
	sample(world, inner, 40);
	sample(world, shell, 5);
	world_samples(world, 0, 0, 22);
	world_samples(world, 999, 999, 3);
}

/* Twice, a second apart, a namespace with the same inode whose init has the same host pid. */
static void reuse(struct world *world, unsigned long count)
{
	world_dump(world);
	for (unsigned int i = 0; i < 2; i++) {
		struct world_task *task;

		world->now += SECOND;
		world->host->last_pid = 1;
		task = world_process(world, world->tasks.at[0],
				     world_unshare(world, world->host, WORLD_FIRST_INUM), "runc");
		world_event(world, NSD_FORK, task);
		world->now += SECOND;
		snprintf(task->name, sizeof(task->name), "%s", i ? "second" : "first");
		world_event(world, NSD_EXEC, task);
		sample(world, task, 1 + i);
		world->now += SECOND;
		world_event(world, NSD_EXIT, task);
	}
	world_lost(world, NSD_LOST_EVENTS, 6);
}

static void deep(struct world *world, unsigned long count)
{
	struct world_task *task = world->tasks.at[0];

	world->host->last_pid = 4000000;
	while (task->ns->level + 1 < NSD_MAX_LEVELS)
		task = contain(world, task, "fifteen-letters");
	world_thread(world, task, "thread");
	world_dump(world);
	sample(world, task, 1);
}

static void chain(struct world *world, unsigned long count)
{
	struct world_task *task = world->tasks.at[0];

	while (--count)
		task = world_process(world, task, world->host, "link");
	world_dump(world);
}

/* The same with its ends joined, and a process that is its own parent. */
static void cycle(struct world *world, unsigned long count)
{
	struct world_task *task = world_process(world, NULL, world->host, "loop");

	task->parent = task;
	for (task = world->tasks.at[0]; --count;)
		task = world_process(world, task, world->host, "link");
	world->tasks.at[0]->parent = task;
	world_dump(world);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*build)(struct world *world, unsigned long count);
	} scenes[] = {
		{ "nested", nested }, { "reuse", reuse }, { "deep", deep },
		{ "chain", chain },   { "cycle", cycle },
	};

	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(scenes); i++) {
		struct world world;

		if (strcmp(argv[1], scenes[i].name) != 0)
			continue;
		world_init(&world, 100 * SECOND, NSD_STREAM_FOLLOW);
		scenes[i].build(&world, argc > 2 ? strtoul(argv[2], NULL, 10) : 1);
		world_mark(&world, NSD_STREAM_END);
		world_save(&world, STDOUT_FILENO, 0);
		world_deinit(&world);
		return 0;
	}
	return 2;
}
