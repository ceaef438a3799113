// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * endings [COUNT]: a made-up capture of processes that end in every way, to standard output. With
 * COUNT, that many containers run one after the other instead, a millisecond each.
 */
#include <signal.h>
#include <string.h>

#include "lib/world.h"

#define SECOND NSEC_PER_SEC
#define MIB (1ULL << 20)
#define CORE_DUMPED 0x80

/* The arguments are separated by NULs. */
#define run(world, task, name, args) run_program(world, task, name, args, sizeof(args))

static struct world_task *start(struct world *world, struct world_task *parent, struct world_ns *ns)
{
	struct world_task *task = world_process(world, parent, ns, parent->name);
	size_t at = world->records.len;

	world_event(world, NSD_FORK, task);
	((struct nsd_fork *)(world->records.data + at))->creator_pid = parent->ids[0];
	return task;
}

static void run_program(struct world *world, struct world_task *task, const char *name,
			const char *args, size_t size)
{
	world->now += NSEC_PER_USEC;
	strncpy(task->name, name, sizeof(task->name) - 1);
	world_event(world, NSD_EXEC, task);
	record_put_cmdline(&world->records, task->ids[0], args, size, world->now);
}

/* As the module tells it. The record can be changed until the next one is made. */
static struct nsd_exit *end(struct world *world, struct world_task *task, s32 code, u32 flags)
{
	size_t at = world->records.len;
	struct nsd_exit *exit;

	world_event(world, NSD_EXIT, task);
	exit = (void *)(world->records.data + at);
	exit->seq = 1;
	exit->exit_code = code;
	exit->flags |= flags;
	return exit;
}

/* Its name comes after its first events, as it does from a runtime's files. */
static struct world_task *start_web(struct world *world, struct world_task *shim, u64 cgroup)
{
	struct world_ns *ns = world_unshare(world, world->host, WORLD_FIRST_INUM);
	struct nsd_container rec = { .cgroup_id = cgroup };
	struct world_task *task = start(world, shim, ns);
	struct buf *buf = &world->records;
	char id[32];
	size_t at;

	task->cgroup_id = cgroup;
	run(world, task, "server", "server\0--port\00080");
	snprintf(id, sizeof(id), "%012llxffff", cgroup);
	at = record_begin(buf, NSD_CONTAINER);
	rec.runtime = record_add_text(buf, at, "docker");
	rec.id = record_add_text(buf, at, id);
	rec.name = record_add_text(buf, at, "web");
	rec.image = record_add_text(buf, at, "shop/web:1.2");
	record_end(buf, at, &rec, world->now);
	return task;
}

static void tell(struct world *world, struct world_task *shim)
{
	struct world_task *task, *thread;
	struct nsd_exit *exit;

	world->now = 101 * SECOND;
	task = start_web(world, shim, 10);
	world->now = 102 * SECOND;
	thread = start(world, task, task->ns);
	world->now = 103 * SECOND;
	end(world, thread, 0, 0);
	exit = end(world, task, SIGSEGV | CORE_DUMPED, 0);
	exit->cpu_time = 1500 * NSEC_PER_MSEC;
	exit->peak_memory = 3 * MIB;

	/* Both threads see that the process is over, and only the second knows all. */
	world->now = 104 * SECOND;
	task = start_web(world, shim, 11);
	thread = world_thread(world, task, "worker");
	world_event(world, NSD_FORK, thread);
	world->now = 105 * SECOND;
	end(world, thread, SIGKILL, NSD_EXIT_GROUP_DEAD | NSD_EXIT_NOT_OOM)->cpu_time = 1000;
	exit = end(world, task, SIGKILL, NSD_EXIT_OOM);
	exit->cpu_time = 20 * NSEC_PER_MSEC;
	exit->peak_memory = 2048 * MIB;

	world->now = 106 * SECOND;
	task = start(world, shim, world->host);
	run(world, task, "sh", "sh");
	run(world, task, "\033[2J\n", "evil\0\033]0;title\a\nexit \xff\xe2\x80\xae");
	world->now = 107 * SECOND;
	end(world, task, 3 << 8, 0);
	end(world, start(world, shim, world->host), SIGKILL, NSD_EXIT_NOT_OOM);
	/* As an older module tells it, and as perf does. */
	end(world, start(world, shim, world->host), SIGKILL, 0);
	end(world, start(world, shim, world->host), 0, 0)->seq = 0;

	world->now = 108 * SECOND;
	task = start(world, shim, world->host);
	world->now = 109 * SECOND;
	world_lost(world, NSD_LOST_EVENTS, 5);
	task->end_time = world->now;
	world->now = 110 * SECOND;
	world_dump(world);
}

int main(int argc, char **argv)
{
	struct world_task *shim;
	struct world world;

	world_init(&world, 100 * SECOND, NSD_STREAM_FOLLOW);
	shim = world_process(&world, world.tasks.at[0], world.host, "shim");
	world_dump(&world);
	record_put_cmdline(&world.records, shim->ids[0], "shim\0-v", sizeof("shim\0-v"), world.now);
	if (argc == 1)
		tell(&world, shim);
	for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--) {
		struct world_task *task = start_web(&world, shim, 10 + (u64)i);

		world.now += NSEC_PER_MSEC;
		end(&world, task, 1 << 8, 0);
		world.now += NSEC_PER_MSEC;
		/* Or each exit would look through all that ever lived. */
		free(world.tasks.at[--world.tasks.len]);
	}
	world_mark(&world, NSD_STREAM_END);
	world_save(&world, STDOUT_FILENO, 1);
	world_deinit(&world);
	return 0;
}
