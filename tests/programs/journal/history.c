// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * history SEED START SECONDS [BOOT]
 *
 * Writes a capture of a random machine, from START seconds after its boot. Ids are reused all the
 * time, and all programs share their addresses, so that a stale fact gives a wrong name. Whatever is
 * private to the host or to the container "red" or "blue" has "of_host", "of_red" or "of_blue" in it.
 * The host's pid 2, "elder", lives for three quarters of the time, and exits with 42.
 */
#include <string.h>

#include "lib/check.h"
#include "lib/world_code.h"
#include "model/task.h"

#define MOST_PROCESSES 16
#define MOST_THREADS 3
#define PID_MAX 70
#define FUNCTIONS 8
#define SIZE ((u64)FUNCTIONS * WORLD_FUNCTION_SIZE)
#define PROGRAM 0x400000
#define LIBRARIES 0x500000
#define MOVED 0x600000
#define JIT 0x700000
#define PROGRAMS 4 /* in each place. The last has the same symbols as the first */

static const char *const places[] = { "host", "red", "blue" };

struct actor {
	struct world_task *leader; /* NULL if there is no such process */
	struct world_task *threads[MOST_THREADS];
	unsigned int place;
	struct nsd_file jit_map; /* its own, if that has an id */
	bool has_jit;
};

static struct world world;
static struct actor actors[MOST_PROCESSES];
static u64 seed, last_id = 100, due[ARRAY_SIZE(places) * PROGRAMS];
static bool kernel_named[FUNCTIONS];
static char kernel_name[32];

static u32 pick(u32 limit)
{
	return random_below(&seed, limit);
}

static void pass_time(void)
{
	world.now += 1 + pick(20 * NSEC_PER_MSEC);
}

static const char *private_text(const char *what, unsigned int place, u64 number)
{
	static char text[64];

	snprintf(text, sizeof(text), "%s%llu_of_%s", what, number, places[place]);
	return text;
}

static bool is_taken(const struct world_ns *ns, s32 id)
{
	vec_for_each(it, &world.tasks)
		for (const struct world_ns *at = (*it)->ns; at; at = at->parent)
			if (at == ns && !(*it)->end_time &&
			    ((*it)->ids[ns->level] == id || (*it)->leader->ids[ns->level] == id))
				return true;
	return false;
}

static void find_free_ids(struct world_ns *ns)
{
	for (; ns; ns = ns->parent)
		for (ns->last_pid %= PID_MAX; is_taken(ns, ns->last_pid + 1);)
			ns->last_pid = (ns->last_pid + 1) % PID_MAX;
}

static void map_file(const struct actor *actor, u64 start, u32 flags)
{
	u32 number = pick(PROGRAMS), index = actor->place * PROGRAMS + number;
	struct nsd_map map = {
		.flags = flags, .start = start, .length = SIZE, .file_id = index + 1
	};

	world_map(&world, actor->leader, map, private_text("/file", actor->place, number));
	due[index] = due[index] ?: world.now + pick(4) * 4 * NSEC_PER_SEC;
}

static void save_files(u64 time)
{
	for (u32 i = 0; i < ARRAY_SIZE(due); i++) {
		struct nsd_file twin = { .file_id = i + 1,
					 .same_as = i + 2 - PROGRAMS,
					 .kind = NSD_FILE_ELF };

		if (!due[i] || due[i] > time)
			continue;
		due[i] = TIME_MAX;
		if (i % PROGRAMS < PROGRAMS - 1) {
			world_symbols(&world, i + 1, private_text("f", i / PROGRAMS, i), FUNCTIONS);
			continue;
		}
		world_file(&world, &twin, "twin", NULL, 0);
		due[twin.same_as - 1] = due[twin.same_as - 1] ?: world.now;
	}
}

static void write_jit_line(struct actor *actor, u32 function)
{
	char line[128];
	int len = snprintf(line, sizeof(line), "%x %x %s\n", JIT + function * WORLD_FUNCTION_SIZE,
			   WORLD_FUNCTION_SIZE, private_text("jit", actor->place, pick(1000)));

	actor->jit_map.mtime = world_wall_time(&world);
	world_file(&world, &actor->jit_map, "/tmp/perf.map", line, (size_t)len);
}

static void load_program(struct actor *actor)
{
	struct nsd_file mounts = { .file_id = ++last_id, .kind = NSD_FILE_MOUNTINFO };
	const char *text;

	map_file(actor, PROGRAM, 0);
	map_file(actor, LIBRARIES, 0);
	world_mounts(&world, actor->leader, mounts.file_id);
	text = private_text("mounts", actor->place, 0);
	world_file(&world, &mounts, "", text, strlen(text));
}

/* Its code is in shared memory, so that its children run it too. */
static void start_jit(struct actor *actor)
{
	pass_time();
	actor->has_jit = true;
	actor->jit_map = (struct nsd_file){ .file_id = ++last_id, .kind = NSD_FILE_JIT_MAP };
	for (u64 start = JIT; start < JIT + SIZE; start += SIZE / 2)
		world_map(&world, actor->leader,
			  (struct nsd_map){ .start = start, .length = SIZE / 2, .jit_id = last_id },
			  "/dev/zero (deleted)");
	for (u32 i = 0; i < FUNCTIONS; i++)
		write_jit_line(actor, i);
}

static void end_threads(struct actor *actor, int status)
{
	for (size_t i = 0; i < MOST_THREADS; i++) {
		if (actor->threads[i])
			world_exit(&world, actor->threads[i], status);
		actor->threads[i] = NULL;
	}
}

static void run_program(struct actor *actor)
{
	static const char *const names[] = { "sh", "server", "cc", "node" };
	u32 which = pick(ARRAY_SIZE(names));
	bool is_early = pick(2);

	/* A JIT's lines from just before an exec could be either program's. */
	world.now += 20 * NSEC_PER_MSEC;
	end_threads(actor, 0);
	actor->has_jit = false;
	actor->jit_map.file_id = 0;
	if (is_early) {
		world_map(&world, actor->leader, (struct nsd_map){ .flags = NSD_MAP_EXEC }, "");
		load_program(actor);
		pass_time();
	}
	world_exec(&world, actor->leader, names[which],
		   private_text("--key=", actor->place, pick(1000)));
	if (!is_early)
		load_program(actor);
	if (!strcmp(names[which], "node"))
		start_jit(actor);
}

static void start_process(struct actor *actor, const struct actor *parent)
{
	struct world_ns *ns = parent->leader->ns;
	bool unshares = ns->level < 2 && !pick(ns->level ? 8 : 2);
	char id[32];

	if (unshares)
		ns = world_unshare(&world, ns, WORLD_FIRST_INUM + (u32)(actor - actors));
	find_free_ids(ns);
	*actor = (struct actor){ .place = parent->place, .has_jit = parent->has_jit };
	actor->leader = world_process(&world, parent->leader, ns, parent->leader->name);
	if (!unshares || parent->place)
		return world_fork(&world, actor->leader, parent->leader);
	actor->place = 1 + pick(2);
	/* One run of each at a time. */
	for (const struct actor *other = actors; other < actors + MOST_PROCESSES; other++)
		if (other != actor && other->leader && other->place == actor->place)
			actor->place = 0;
	actor->leader->cgroup_id = actor->place ? ++last_id : 1;
	world_fork(&world, actor->leader, parent->leader);
	snprintf(id, sizeof(id), "c0ffee%06llu", last_id);
	if (actor->place)
		world_container(&world, last_id, "podman", id, places[actor->place]);
	run_program(actor);
}

static void end_process(struct actor *actor, int status)
{
	struct world_task *leader = actor->leader;
	bool is_init = leader->ns->init == leader;

	/* Each end can leave it more children. */
	for (size_t i = 0; is_init && i < (size_t)MOST_PROCESSES * MOST_PROCESSES; i++) {
		struct actor *child = &actors[i % MOST_PROCESSES];

		if (child->leader && child->leader->parent == leader)
			end_process(child, 137);
	}
	if (!leader->end_time)
		world_exit(&world, leader, status);
	end_threads(actor, status);
	actor->leader = NULL;
	for (struct actor *it = actors; it < actors + MOST_PROCESSES; it++) {
		if (!it->leader || it->leader->parent != leader)
			continue;
		it->leader->parent = leader->ns->init;
		world_event(&world, NSD_REFRESH, it->leader);
	}
}

static void sample(const struct actor *actor, u64 area)
{
	const struct world_task *task = actor->threads[pick(MOST_THREADS)] ?: actor->leader;
	u32 in_kernel = pick(2), function = pick(FUNCTIONS);
	u64 chain[] = { WORLD_KERNEL + (u64)function * WORLD_FUNCTION_SIZE + 1, area + pick(SIZE),
			LIBRARIES + pick(3 * SIZE), PROGRAM + 1 + pick(SIZE) };

	if (task->end_time)
		return;
	world_chain(&world, task, chain + !in_kernel, ARRAY_SIZE(chain) - !in_kernel,
		    (u16)in_kernel);
	if (!in_kernel || kernel_named[function])
		return;
	kernel_named[function] = true;
	pass_time();
	world_kernel_symbol(&world, kernel_name, function);
}

static void change_thread(struct actor *actor, struct world_task **thread)
{
	if (*thread && !actor->leader->end_time) {
		world_exit(&world, *thread, 0);
		*thread = NULL;
	} else if (!actor->has_jit && !actor->leader->end_time) {
		find_free_ids(actor->leader->ns);
		*thread = world_thread(&world, actor->leader, "worker");
		world_fork(&world, *thread, actor->leader);
	}
}

static void move_code(const struct actor *actor)
{
	map_file(actor, MOVED, 0);
	sample(actor, MOVED);
	pass_time();
	map_file(actor, MOVED, NSD_MAP_LATE);
}

static void act(struct actor *actor)
{
	const struct actor *other = &actors[pick(MOST_PROCESSES)];
	bool is_mortal = actor > actors + 1;
	u32 what = pick(200);

	if (!actor->leader) {
		if (what < 60 && other->leader && !other->leader->end_time && actor != actors + 1)
			start_process(actor, other);
	} else if (what < 5 && is_mortal) {
		end_process(actor, (int)pick(3));
	} else if (what < 10 && is_mortal && !actor->leader->end_time) {
		run_program(actor);
	} else if (what < 12 && is_mortal && actor->threads[0] && !actor->leader->end_time) {
		world_exit(&world, actor->leader, 0);
	} else if (what < 22) {
		change_thread(actor, &actor->threads[pick(MOST_THREADS)]);
	} else if (what < 30) {
		map_file(actor, LIBRARIES + pick(2 * FUNCTIONS) * (u64)WORLD_FUNCTION_SIZE, 0);
	} else if (what < 32) {
		move_code(actor);
	} else if (what < 70 && actor->jit_map.file_id) {
		write_jit_line(actor, pick(FUNCTIONS));
	} else {
		sample(actor, actor->has_jit ? JIT : PROGRAM);
	}
}

int main(int argc, char **argv)
{
	unsigned int boot = argc > 4 ? (unsigned int)strtoul(argv[4], NULL, 10) : 0;
	u64 start, length;

	if (argc < 4)
		return 2;
	seed = strtoull(argv[1], NULL, 10);
	last_id += seed * 10000;
	start = strtoull(argv[2], NULL, 10) * NSEC_PER_SEC;
	length = strtoull(argv[3], NULL, 10) * NSEC_PER_SEC;
	snprintf(kernel_name, sizeof(kernel_name), "kernel%u", boot);
	world_init_recording(&world, start, boot);
	actors[0].leader = world.tasks.at[0];
	actors[1].leader = world_process(&world, actors[0].leader, world.host, "elder");
	world_dump(&world);
	for (struct actor *actor = actors; actor->leader; actor++) {
		world_cmdline(&world, actor->leader, "--key=0_of_host");
		load_program(actor);
	}
	for (pass_time(); world.now < start + length; pass_time()) {
		if (actors[1].leader && world.now > start + length / 4 * 3)
			end_process(&actors[1], 42);
		act(&actors[pick(MOST_PROCESSES)]);
		save_files(world.now);
	}
	save_files(TIME_MAX - 1);
	save_files(TIME_MAX - 1);
	world_mark(&world, NSD_STREAM_END);
	world_save(&world, STDOUT_FILENO, 1);
	world_deinit(&world);
	return 0;
}
