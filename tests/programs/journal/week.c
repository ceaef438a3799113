// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * week DIR HOURS
 *
 * Gives the journal's own writer, with the recorder's defaults, that many hours of a make-believe
 * server: one busy CPU, 400 lasting tasks, a brief process every two seconds, and a container that is
 * replaced every five minutes. It prints "KIND PID SECONDS" for three processes and a moment of their
 * lives: "brief" lives for a second, "lasting" for most of the time, and "endless" throughout.
 */
#include <err.h>

#include "lib/check.h"
#include "lib/world_code.h"
#include "record/journal/writer.h"

#define MINUTE (60 * NSEC_PER_SEC)
#define START (100 * NSEC_PER_SEC)
#define DAEMONS 100
#define THREADS 4 /* of each, with its leader */
#define CONTAINERS 10 /* the first daemons are their inits */
#define PROGRAMS 20
#define LIBC (PROGRAMS + 1)
#define FUNCTIONS 2000
#define KERNEL_FUNCTIONS 600
#define PID_MAX 32768

struct running {
	struct world_task *tasks[THREADS];
	u64 program;
	u64 bases[2]; /* of that, and of libc */
};

static struct world world;
static struct journal_writer *writer;
static struct running daemons[DAEMONS], brief;
static u64 seed = 1, last_cgroup = 100;

static u32 pick(u32 limit)
{
	return random_below(&seed, limit);
}

/* Small numbers are far likelier. */
static u32 pick_skewed(u32 limit)
{
	return pick(1 + pick(1 + pick(limit)));
}

static void check(struct error *error)
{
	if (error)
		errx(1, "%s", error->message);
}

static void tell(const char *note)
{
	errx(1, "%s", note);
}

static void flush(void)
{
	const struct nsd_header *rec;

	for (size_t at = 0; (rec = world_next(&world, &at));)
		check(journal_writer_add(writer, (struct nsd_header *)rec));
	world.records.len = 0;
}

static void find_free_pid(void)
{
	bool taken = true;

	while (taken) {
		world.host->last_pid %= PID_MAX;
		taken = false;
		vec_for_each(task, &world.tasks)
			taken |= (*task)->ids[0] == world.host->last_pid + 1;
		world.host->last_pid += taken;
	}
}

static void load_program(struct running *it)
{
	const u64 ids[] = { it->program, LIBC };
	char path[32];

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		it->bases[i] = (i ? 0x7f0000000000 : 0x550000000000) + ((u64)pick(1 << 28) << 12);
		snprintf(path, sizeof(path), "/usr/lib/file%llu", ids[i]);
		world_map(&world, it->tasks[0],
			  (struct nsd_map){ .start = it->bases[i],
					    .length = (u64)FUNCTIONS * WORLD_FUNCTION_SIZE,
					    .file_id = ids[i] },
			  path);
	}
}

static void start_process(struct running *it, struct world_task *parent, bool is_container,
			  size_t threads)
{
	struct world_ns *ns = parent->ns;
	char name[32], args[64];

	*it = (struct running){ .program = 1 + pick(PROGRAMS) };
	if (is_container)
		ns = world_unshare(&world, ns, WORLD_FIRST_INUM + (u32)(it - daemons));
	find_free_pid();
	it->tasks[0] = world_process(&world, parent, ns, parent->name);
	it->tasks[0]->cgroup_id = is_container ? ++last_cgroup : parent->cgroup_id;
	world_fork(&world, it->tasks[0], parent);
	if (is_container) {
		snprintf(name, sizeof(name), "service%td", it - daemons);
		snprintf(args, sizeof(args), "%016llx", seed);
		world_container(&world, last_cgroup, "docker", args, name);
	}
	snprintf(name, sizeof(name), "program%llu", it->program);
	snprintf(args, sizeof(args), "--config /etc/%s.conf --job %u", name, pick(100000));
	world_exec(&world, it->tasks[0], name, args);
	load_program(it);
	for (size_t i = 1; i < threads; i++) {
		find_free_pid();
		it->tasks[i] = world_thread(&world, it->tasks[0], "worker");
		world_fork(&world, it->tasks[i], it->tasks[0]);
	}
}

static void end_process(struct running *it)
{
	for (size_t i = THREADS; i--;)
		if (it->tasks[i])
			world_exit(&world, it->tasks[i], !pick(20));
	it->tasks[0] = NULL;
	world_forget_ended(&world);
}

/* A walk down a call tree, in which each function has a few callees and one of them is hot. */
static size_t add_calls(u64 *end, u64 base, u32 functions, u64 root, size_t depth)
{
	for (size_t i = 1; i <= depth; i++) {
		u64 callee = pick(12) ? 0 : 1 + pick_skewed(3);

		*(end - i) = base + root % functions * WORLD_FUNCTION_SIZE + 16 * callee + 5;
		root = (root * 31 + callee * 17 + 7) % functions;
	}
	*(end - depth) += pick(64);
	return depth;
}

static void sample(void)
{
	const struct running *it =
		brief.tasks[0] && !pick(10) ? &brief : &daemons[pick_skewed(DAEMONS)];
	u64 chain[64], *end = chain + ARRAY_SIZE(chain);
	size_t user = add_calls(end, it->bases[1], FUNCTIONS, 0, 2), kernel = 0;

	user += add_calls(end - user, it->bases[0], FUNCTIONS, it->program, 6 + pick(16));
	if (!pick(4))
		kernel = add_calls(end - user, WORLD_KERNEL, KERNEL_FUNCTIONS, 0, 4 + pick(8));
	world_chain(&world, it->tasks[pick(THREADS)] ?: it->tasks[0], end - user - kernel,
		    user + kernel, (u16)kernel);
}

static void begin(void)
{
	char name[32];

	world_init_recording(&world, START, 0);
	world_dump(&world);
	for (u64 id = 1; id <= LIBC; id++) {
		snprintf(name, sizeof(name), "function_of_file%llu", id);
		world_symbols(&world, id, name, FUNCTIONS);
	}
	for (unsigned int i = 0; i < KERNEL_FUNCTIONS; i++)
		world_kernel_symbol(&world, "kernel", i);
	for (size_t i = 0; i < DAEMONS; i++)
		start_process(&daemons[i], world.tasks.at[0], i < CONTAINERS, THREADS);
}

static void print_process(const char *kind, const struct running *it)
{
	printf("%s %d %.3f\n", kind, it->tasks[0]->ids[0], (double)world.now / NSEC_PER_SEC + 0.1);
}

/* The moment that is printed lies at the same place in its segment, whatever the length. */
static void pass_second(u64 second, u64 seconds)
{
	struct running *lasting = &daemons[DAEMONS - 1], *replaced = NULL;

	if (second % 2) {
		end_process(&brief);
		if (second % 300 == 1)
			replaced = &daemons[pick(CONTAINERS)];
		else if (second == seconds / 6 * 5 / 600 * 600 + 303)
			replaced = lasting;
	} else {
		start_process(&brief, daemons[pick(2 * CONTAINERS)].tasks[0], false, 1);
	}
	if (replaced) {
		end_process(replaced);
		start_process(replaced, world.tasks.at[0], replaced != lasting, THREADS);
	}
	if (second == seconds / 6 / 600 * 600 + 450) {
		print_process("brief", &brief);
		print_process("lasting", lasting);
		print_process("endless", lasting - 1);
	}
}

int main(int argc, char **argv)
{
	CLEANUP(journal_folder_close) struct journal_folder folder = JOURNAL_FOLDER_NONE;
	u64 seconds = argc == 3 ? strtoull(argv[2], NULL, 10) * 3600 : 0;

	if (!seconds)
		errx(2, "usage: week DIR HOURS");
	folder.settings = (struct journal_settings){ .path = argv[1],
						     .keep = MINUTE * 60 * 24 * 7,
						     .segment_length = 10 * MINUTE,
						     .max_size = 1 << 30,
						     .group = NO_GROUP };
	check(journal_folder_open(&folder) ?: journal_writer_create(&folder, tell, &writer));
	begin();
	for (u64 tick = 0; tick < seconds * 19; tick++) {
		world.now = START + tick * WORLD_PERIOD + 1 + pick(20 * NSEC_PER_USEC);
		if (!(tick % 19))
			pass_second(tick / 19, seconds);
		sample();
		flush();
	}
	world_mark(&world, NSD_STREAM_END);
	flush();
	journal_writer_destroy(writer);
	world_deinit(&world);
	return 0;
}
