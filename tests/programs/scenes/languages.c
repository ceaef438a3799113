// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * languages [COUNT]: a made-up capture with the frames of runtimes, to standard output.
 *
 * For 20 seconds, the containers api (Python) and shop (Java) have one sample a second each. With
 * COUNT, api then runs so many functions that are all new, and at last its first ones again.
 */
#include "capture/runtime_frame.h"
#include "lib/world_code.h"

#define TEXT 0x400000
#define NATIVE(number) (TEXT + (number)*WORLD_FUNCTION_SIZE + 8)
#define DEPTH_MAX 8

struct scene {
	struct world world;
	struct told_frames told;
};

/* One entry of a chain: a frame if it has a function, or else its id as it is. */
#define ADDRESS(entry)        \
	{                     \
		.id = (entry) \
	}
#define PYTHON(name, path, number)                                      \
	{                                                               \
		.function = (name), .source = (path), .line = (number), \
		.language = NSD_LANGUAGE_PYTHON                         \
	}
#define JAVA(name, number, bits)                                               \
	{                                                                      \
		.function = (name), .source = "Basket.java", .line = (number), \
		.language = NSD_LANGUAGE_JAVA, .flags = (bits)                 \
	}

static const struct runtime_frame in_python[] = {
	ADDRESS(NATIVE(3)),
	ADDRESS(NATIVE(2) | NSD_CHAIN_INTERNAL),
	PYTHON("Basket.price", "/app/basket.py", 12),
	PYTHON("<module>", "/app/basket.py", 40),
	PYTHON("<module>", "/app/se;rve\033.py", 3),
	ADDRESS(NATIVE(1) | NSD_CHAIN_INTERNAL),
	ADDRESS(NATIVE(0)),
};

static const struct runtime_frame in_java[] = {
	JAVA("shop.Basket.tax", 31, NSD_FRAME_INLINED | NSD_FRAME_INFERRED),
	JAVA("shop.Basket.total", 22, 0),
	ADDRESS(NATIVE(0)),
};

static void add_sample(struct scene *scene, const struct world_task *task,
		       const struct runtime_frame *frames, size_t count)
{
	u64 chain[DEPTH_MAX];

	told_frames_begin_sample(&scene->told, count);
	for (size_t i = 0; i < count; i++) {
		struct runtime_frame frame = frames[i];

		chain[i] = frame.id = frame.function ? runtime_frame_id(&frame) : frame.id;
		if (frame.function && told_frames_add(&scene->told, frame.id))
			runtime_frame_put(&scene->world.records, &frame, scene->world.now);
	}
	world_chain(&scene->world, task, chain, count, 0);
}

static void add_lost_sample(struct world *world, const struct world_task *task)
{
	size_t at = world->records.len;

	world_chain(world, task, (u64[]){ NATIVE(1), NATIVE(0) }, 2, 0);
	((struct nsd_sample *)(void *)(world->records.data + at))->flags |= NSD_SAMPLE_RUNTIME_LOST;
}

static struct world_task *start(struct world *world, const char *name, u64 cgroup_id)
{
	struct world_ns *ns = world_unshare(world, world->host, WORLD_FIRST_INUM + (u32)cgroup_id);
	struct world_task *task = world_process(world, world->tasks.at[0], ns, name);

	task->cgroup_id = cgroup_id;
	world_event(world, NSD_FORK, task);
	world_container(world, cgroup_id, "docker", name, name);
	world_map(world, task, (struct nsd_map){ .start = TEXT, .length = 4096, .file_id = 1 },
		  "/usr/bin/runtime");
	return task;
}

int main(int argc, char **argv)
{
	struct scene scene = { 0 };
	struct world *world = &scene.world;
	struct world_task *api, *shop;
	char name[32];

	world_init_recording(world, 100 * NSEC_PER_SEC, 0);
	world_dump(world);
	api = start(world, "api", 10);
	shop = start(world, "shop", 11);
	world_symbols(world, 1, "native", 4);
	add_lost_sample(world, api);
	for (int i = 0; i < 20; i++, world->now += NSEC_PER_SEC) {
		add_sample(&scene, api, in_python, ARRAY_SIZE(in_python));
		add_sample(&scene, shop, in_java, ARRAY_SIZE(in_java));
	}
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : -1; left >= 0; left--) {
		snprintf(name, sizeof(name), "made_%ld", left);
		world->now += 100 * NSEC_PER_USEC;
		if (left)
			add_sample(&scene, api, &(struct runtime_frame)PYTHON(name, "", 0), 1);
		else
			add_sample(&scene, api, in_python, ARRAY_SIZE(in_python));
	}
	world_mark(world, NSD_STREAM_END);
	world_save(world, STDOUT_FILENO, 1);
	told_frames_deinit(&scene.told);
	world_deinit(world);
	return 0;
}
