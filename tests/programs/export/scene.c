// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes a capture of one second, whose every value the export tests know, to standard output.
 *
 *   scene          the containers and samples in small()
 *   scene large    10,000 tasks in 500 containers, and 100,000 distinct stacks
 *   scene empty    a task, and no samples
 *   scene crashes  a container that is started three times, and processes that end badly
 *   scene deep     stacks around the depth at which Sysprof gives up
 *   scene private  what a recorder saves of processes in two containers and outside them
 */
#include <err.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "base/intern.h"
#include "capture/writer.h"

#define START (100 * NSEC_PER_SEC)
#define BOOT_OFFSET (5 * NSEC_PER_SEC)
#define FIRST_INODE 4026532000U
#define PERIOD NSEC_PER_MSEC

struct actor {
	struct nsd_task task;
	struct nsd_level levels[3];
};

static struct capture_writer *writer;
static struct intern frames;
static struct buf buf;
static u64 now = START;

static void emit(const struct nsd_header *rec)
{
	struct error *err = rec ? capture_writer_add(writer, rec) : error_oom();

	if (err)
		errx(1, "%s", err->message);
	buf.len = 0;
}

static void wait_until(u64 milliseconds)
{
	now = START + milliseconds * NSEC_PER_MSEC;
}

/* In its parent's namespaces, where its ids are @pid, then 2 and 3. Starts now, or long ago. */
static struct actor child_of(const struct actor *parent, s32 pid, const char *name)
{
	struct actor it = *parent;

	it.task.tid = it.task.pid = pid;
	it.task.ppid = parent->task.pid;
	it.task.start_time = it.task.pid_start_time = now > START ? now : (u64)pid;
	it.task.ppid_start_time = parent->task.pid_start_time;
	memset(it.task.name, 0, sizeof(it.task.name));
	snprintf(it.task.name, sizeof(it.task.name), "%s", name);
	for (u32 level = 0; level < it.task.nr_levels; level++) {
		it.levels[level].vtid = it.levels[level].vpid = level ? (s32)level + 1 : pid;
		it.levels[level].vppid = parent->levels[level].vpid;
	}
	return it;
}

static struct actor thread_of(const struct actor *leader, s32 tid, s32 vtid, const char *name)
{
	struct actor it = *leader;

	it.task.tid = it.levels[0].vtid = tid;
	it.levels[1].vtid = vtid;
	memset(it.task.name, 0, sizeof(it.task.name));
	snprintf(it.task.name, sizeof(it.task.name), "%s", name);
	return it;
}

static void name_container(const struct actor *it, u64 cgroup, const char *name)
{
	const struct nsd_level *own = &it->levels[it->task.nr_levels - 1];
	struct nsd_container rec = { .cgroup_id = cgroup };
	size_t at = record_begin(&buf, NSD_CONTAINER);
	char id[32];

	if (!cgroup) {
		rec.ns_inum = own->ns_inum;
		rec.ns_start_time = own->ns_start_time;
	}
	snprintf(id, sizeof(id), "c0ffee%06llu", cgroup ?: it->task.start_time % 999983);
	rec.runtime = record_add_text(&buf, at, "podman");
	rec.id = record_add_text(&buf, at, id);
	rec.name = record_add_text(&buf, at, name);
	rec.image = record_add_text(&buf, at, strcmp(name, "web") ? "" : "shop:1");
	emit(record_end(&buf, at, &rec, now));
}

/* Makes it pid 1 of a new namespace. */
static struct actor unshared(struct actor it, u32 inode)
{
	u32 level = it.task.nr_levels++;

	it.task.pid_ns = FIRST_INODE + inode;
	it.levels[level] = (struct nsd_level){ .ns_start_time = it.task.start_time,
					       .vtid = 1,
					       .vpid = 1,
					       .level = level,
					       .ns_inum = it.task.pid_ns,
					       .parent_ns_inum = it.levels[level - 1].ns_inum };
	return it;
}

static void dump(struct actor it)
{
	emit(record_put_task(&buf, &it.task, it.levels, now));
}

static void birth(struct actor it)
{
	struct nsd_fork rec = { .creator_tid = it.task.ppid, .creator_pid = it.task.ppid };
	size_t at = record_begin(&buf, NSD_FORK);

	rec.task = record_add_task(&buf, at, &it.task, it.levels, now);
	emit(record_end(&buf, at, &rec, now));
}

static void end_with(struct actor it, struct nsd_exit rec)
{
	size_t at = record_begin(&buf, NSD_EXIT);

	rec.flags |= it.task.tid == it.task.pid ? NSD_EXIT_GROUP_DEAD : 0;
	rec.task = record_add_task(&buf, at, &it.task, it.levels, now);
	emit(record_end(&buf, at, &rec, now));
}

static void death(struct actor it)
{
	end_with(it, (struct nsd_exit){ 0 });
}

/* Every function has the same address, as those of different programs may. */
static u64 frame(const char *function)
{
	size_t known = frames.entries.len;
	struct nsd_frame rec = { .frame_id = intern_add_str(&frames, function) + 1ULL,
				 .address = 0x401000 };
	size_t at;

	if (frames.entries.len > known) {
		at = record_begin(&buf, NSD_FRAME);
		rec.function = record_add_text(&buf, at, function);
		rec.path = record_add_text(&buf, at, "/app/program");
		emit(record_end(&buf, at, &rec, now));
	}
	return rec.frame_id;
}

static void sample_chain(struct nsd_sample rec, const u64 *chain, size_t len, int count)
{
	rec.period = PERIOD;
	rec.flags |= NSD_SAMPLE_UNWOUND;
	while (count--) {
		size_t at = record_begin(&buf, NSD_SAMPLE);

		rec.chain = record_add_bytes(&buf, at, chain, len * sizeof(*chain));
		emit(record_end(&buf, at, &rec, now += NSEC_PER_USEC));
	}
}

/* @stack has the leaf first, and commas between the functions. */
static void sample(s32 pid, s32 tid, const char *stack, int count)
{
	struct nsd_sample rec = { .pid = pid, .tid = tid, .cpu = 1, .flags = NSD_SAMPLE_NAMED };
	AUTO_FREE char *copy = strdup(stack);
	u64 chain[2048];
	size_t len = 0;

	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		rec.nr_kernel += !strncmp(name, "sys_", 4);
		chain[len++] = frame(name);
	}
	sample_chain(rec, chain, len, count);
}

/* In a file that exists nowhere. */
static void sample_without_name(s32 pid, int count)
{
	struct nsd_map map = {
		.pid = pid, .start = 0x7000000, .length = 0x2000, .file_offset = 0x1000
	};
	size_t at = record_begin(&buf, NSD_MAP);

	map.build_id = record_add_bytes(&buf, at, "0123456789abcdefghij", 20);
	map.path = record_add_text(&buf, at, "/app/gone.so");
	emit(record_end(&buf, at, &map, now));
	sample_chain((struct nsd_sample){ .pid = pid, .tid = pid }, &(u64){ 0x7000010 }, 1, count);
}

/* A container of a millisecond. Each has the same pid and the same namespace inode. */
static void blink(const struct actor *init, u64 milliseconds, const char *name, const char *stack,
		  int count)
{
	struct actor it;

	wait_until(milliseconds);
	it = unshared(child_of(init, 400, name), 3);
	birth(it);
	name_container(&it, 0, name);
	sample(400, 400, stack, count);
	wait_until(milliseconds + 1);
	death(it);
}

/* 200 samples: web has 120, of which the namespace inside it has 20. */
static void small(const struct actor *init)
{
	static const char *const names[] = { "a b 1",	    "x;y",	   "<b>&",
					     "new\nline",   "\033[31mred", "bad\xff\xc3",
					     "</script><i>" };
	struct actor server = unshared(child_of(init, 100, "server"), 1);
	struct actor sidecar = child_of(init, 300, "agent");

	sidecar.task.cgroup_id = 77;
	dump(server);
	dump(thread_of(&server, 101, 7, "worker"));
	dump(unshared(child_of(&server, 200, "job"), 2));
	dump(sidecar);
	for (s32 i = 0; i < (s32)ARRAY_SIZE(names); i++)
		dump(child_of(init, 20 + i, names[i]));
	emit(record_put(&buf, NSD_DUMP_END, &(struct nsd_dump_end){ 0 }, now));
	name_container(&server, 0, "web");
	name_container(&sidecar, 77, "sidecar");
	wait_until(100);
	sample(100, 100, "parse,serve,main", 60);
	sample(100, 101, "sys_write,reply,start_thread", 40);
	blink(init, 250, "first", "early,main", 3);
	wait_until(600);
	sample(200, 200, "crunch,crunch,main", 20);
	sample(300, 300, "watch,main", 30);
	sample_without_name(300, 10);
	for (s32 i = 0; i < (s32)ARRAY_SIZE(names); i++)
		sample(20 + i, 20 + i, "<!--<script>\"&amp;\xff\n,main", 2);
	sample(0, 0, "sys_idle", 15);
	sample(999, 999, "stray", 4);
	blink(init, 750, "second", "late,main", 4);
	emit(record_put(&buf, NSD_LOST, &(struct nsd_lost){ .count = 9, .kind = NSD_LOST_SAMPLES },
			now));
}

static void large(const struct actor *init)
{
	CLEANUP(buf_deinit) struct buf stack = { 0 };
	u32 seed = 1;
	char name[16];

	emit(record_put(&buf, NSD_DUMP_END, &(struct nsd_dump_end){ 0 }, now));
	for (s32 box = 0; box < 500; box++) {
		struct actor tasks[20];
		s32 pid = 1000 + box * 20;

		wait_until(1 + (u64)box * 3 / 2);
		for (s32 i = 0; i < 20; i++) {
			tasks[i] = i ? child_of(&tasks[0], pid + i, "worker") :
				       unshared(child_of(init, pid, "server"), 1 + (u32)box);
			tasks[i].levels[1].vtid = tasks[i].levels[1].vpid = i + 1;
			birth(tasks[i]);
		}
		snprintf(name, sizeof(name), "box%d", box);
		name_container(&tasks[0], 0, name);
		for (s32 i = 0; i < 200; i++) {
			stack.len = 0;
			buf_printf(&stack, "leaf_%d", box * 200 + i);
			for (u32 depth = 15; depth; depth--)
				buf_printf(&stack, ",step_%u_%u", depth,
					   ((seed = seed * 1103515245 + 12345) >> 16) % depth);
			sample(pid + i % 20, pid + i % 20, buf_str(&stack), 1);
		}
		for (s32 i = 20; i--;)
			death(tasks[i]);
	}
}

/* A sample each of stacks of 1,023, 1,024 and 2,000 frames, the last with a part in the kernel. */
static void deep_stacks(void)
{
	static const int depths[] = { 1023, 1024, 2000 };

	emit(record_put(&buf, NSD_DUMP_END, &(struct nsd_dump_end){ 0 }, now));
	for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
		CLEANUP(buf_deinit) struct buf stack = { 0 };

		buf_printf(&stack, "%sleaf%d", depths[i] == 2000 ? "sys_" : "", depths[i]);
		for (int level = 2; level < depths[i]; level++)
			buf_add_str(&stack, ",again");
		buf_add_str(&stack, ",main");
		sample(1, 1, buf_str(&stack), 1);
	}
}

/* Each run of "looper" has a namespace of its own, with the ids 2 to 4. One stack is 41 deep. */
static void crashes(const struct actor *init)
{
	static const int statuses[] = { W_EXITCODE(0, 0), W_EXITCODE(3, 0), SIGKILL };
	static const char *const names[] = { "fine", "failing", "greedy" };
	CLEANUP(buf_deinit) struct buf deep = { 0 };

	emit(record_put(&buf, NSD_DUMP_END, &(struct nsd_dump_end){ 0 }, now));
	buf_add_str(&deep, "bottom");
	for (int i = 0; i < 40; i++)
		buf_printf(&deep, ",level%d", i);
	sample(1, 1, buf_str(&deep), 10);
	for (u32 i = 0; i < 3; i++) {
		struct actor run, job;

		wait_until(200 + 200 * i);
		run = unshared(child_of(init, 500 + (s32)i, "crasher"), 1 + i);
		job = child_of(init, 600 + (s32)i, names[i]);
		birth(run);
		name_container(&run, 0, "looper");
		birth(job);
		sample(run.task.pid, run.task.pid, "crash,main", 2);
		wait_until(201 + 200 * i);
		end_with(run, (struct nsd_exit){ .seq = 1 + 2 * i, .exit_code = SIGSEGV });
		end_with(job, (struct nsd_exit){ .seq = 2 + 2 * i,
						 .exit_code = statuses[i],
						 .flags = i == 2 ? NSD_EXIT_OOM : 0,
						 .cpu_time = 900 * NSEC_PER_USEC,
						 .peak_memory = 64 << 20 });
	}
}

/* Its program, command line, cgroup and file all have @word in them. Every file is the same one. */
static void run_program(struct actor it, const char *word)
{
	struct nsd_process process = { .pid = it.task.pid };
	struct nsd_cmdline cmdline = { .pid = it.task.pid };
	struct nsd_map map = {
		.pid = it.task.pid, .start = 0x1000, .length = 0x1000, .file_id = 1
	};
	struct nsd_file file = { .file_id = 1, .kind = NSD_FILE_ELF, .miss = NSD_MISS_GONE };
	struct nsd_exec exec = { .old_tid = it.task.tid };
	size_t at = record_begin(&buf, NSD_EXEC);
	static bool has_file;
	char path[64];

	snprintf(path, sizeof(path), "/%s", word);
	exec.task = record_add_task(&buf, at, &it.task, it.levels, now);
	exec.filename = record_add_text(&buf, at, path);
	emit(record_end(&buf, at, &exec, now));
	at = record_begin(&buf, NSD_CMDLINE);
	cmdline.args = record_add_text(&buf, at, word);
	emit(record_end(&buf, at, &cmdline, now));
	at = record_begin(&buf, NSD_PROCESS);
	process.cgroup = record_add_text(&buf, at, path);
	emit(record_end(&buf, at, &process, now));
	at = record_begin(&buf, NSD_MAP);
	map.path = record_add_text(&buf, at, path);
	emit(record_end(&buf, at, &map, now));
	if (!has_file) {
		at = record_begin(&buf, NSD_FILE);
		file.path = record_add_text(&buf, at, path);
		emit(record_end(&buf, at, &file, now));
	}
	has_file = true;
	sample_chain((struct nsd_sample){ .pid = it.task.pid, .tid = it.task.tid }, &map.start, 1,
		     1);
	sample(it.task.pid, it.task.tid, word, 1);
}

/* "secret" is in all that neither container may show. One pid is used outside, inside and outside. */
static void private(const struct actor *init)
{
	struct actor runtime = child_of(init, 50, "runtime"), it;

	runtime.task.uid = 4242;
	dump(runtime);
	emit(record_put(&buf, NSD_DUMP_END, &(struct nsd_dump_end){ .nr_tasks = 2 }, now));
	run_program(runtime, "secret-of-ancestor");
	runtime.task.uid = 0;
	for (u32 i = 0; i < 3; i++) {
		wait_until(100 + 100 * i);
		it = child_of(&runtime, 100, i == 1 ? "server" : "secret-task");
		it = i ? unshared(it, 1) : it;
		birth(it);
		if (i)
			name_container(&it, 0, i == 1 ? "web" : "secret-box");
		run_program(it, i == 1 ? "word-of-web" : "secret-of-other");
		death(it);
	}
	wait_until(500);
	it = child_of(&runtime, 300, "agent");
	it.task.cgroup_id = 77;
	birth(it);
	name_container(&it, 77, "sidecar");
	run_program(it, "word-of-sidecar");
}

static void begin(void)
{
	struct nsd_stream_start start = {
		.realtime_offset = 1700000000 * (s64)NSEC_PER_SEC,
		.boottime_offset = BOOT_OFFSET,
		.source = NSD_SOURCE_MODULE,
		.flags = NSD_STREAM_FOLLOW | NSD_STREAM_HAS_REALTIME | NSD_STREAM_HAS_BOOTTIME,
		.ns_inum = FIRST_INODE,
	};
	struct nsd_sample_event event = { .frequency = 1000 };
	size_t at;

	emit(record_put(&buf, NSD_STREAM_START, &start, now));
	at = record_begin(&buf, NSD_SAMPLE_EVENT);
	event.name = record_add_text(&buf, at, "cpu-clock");
	emit(record_end(&buf, at, &event, now));
	emit(record_put(&buf, NSD_DUMP_START, &(struct nsd_dump_start){ 0 }, now));
}

int main(int argc, char **argv)
{
	struct actor nobody = { { .pid_ns = FIRST_INODE, .nr_levels = 1, .state = 'S' },
				{ { .ns_start_time = 1, .ns_inum = FIRST_INODE } } };
	struct actor init = child_of(&nobody, 1, "init");

	if (capture_writer_create(STDOUT_FILENO, "standard output", 1, &writer))
		errx(1, "out of memory");
	begin();
	dump(init);
	if (argc == 1)
		small(&init);
	else if (!strcmp(argv[1], "large"))
		large(&init);
	else if (!strcmp(argv[1], "crashes"))
		crashes(&init);
	else if (!strcmp(argv[1], "deep"))
		deep_stacks();
	else if (!strcmp(argv[1], "private"))
	private(&init);
	wait_until(1000);
	emit(record_put(&buf, NSD_STREAM_END, &(struct nsd_stream_end){ 0 }, now));
	if (capture_writer_flush(writer))
		errx(1, "cannot write");
	capture_writer_destroy(writer);
	intern_deinit(&frames);
	buf_deinit(&buf);
	return 0;
}
