// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes a capture whose every value the tests know, to standard output.
 *
 *   story whole        a dump, lifecycle events, losses and samples
 *   story many N       a dump of N tasks
 *   story cmdline      a command line
 *   story live         a note for each line of standard input, at once
 *   story clock NS T   the wall clock's offset is NS ("none": not known), and the end is at T
 */
#include <err.h>
#include <string.h>

#include "capture/writer.h"

#define HOST_NS 4026531836U
#define INNER_NS 4026532000U
#define START (100 * NSEC_PER_SEC)
#define OFFSET 1700000000123456789LL

static struct capture_writer *writer;
static struct buf buf;
static u64 now = START;

static void must(struct error *err)
{
	if (err)
		errx(1, "%s", err->message);
}

static void emit(const struct nsd_header *rec)
{
	must(rec ? capture_writer_add(writer, rec) : error_oom());
	buf.len = 0;
	now += NSEC_PER_MSEC;
}

struct subject {
	struct nsd_task task;
	struct nsd_level levels[NSD_MAX_LEVELS];
};

/* At level L > 0 its ids are those of level 0 plus 1000 L. Its parent is 1, or in its namespace. */
static struct subject subject(s32 tid, s32 pid, s32 ppid, u32 depth, const char *name, char state)
{
	struct subject it = { {
		.tid = tid,
		.pid = pid,
		.ppid = ppid,
		.uid = 1000,
		.start_time = (u64)tid * 1000,
		.pid_start_time = (u64)pid * 1000,
		.ppid_start_time = (u64)ppid * 1000,
		.cgroup_id = depth ? 77 : 1,
		.monotonic_offset = depth ? -5 : 0,
		.pid_ns = depth ? INNER_NS + depth : HOST_NS,
		.state = (u8)state,
		.nr_levels = (u16)(depth + 1),
	} };

	snprintf(it.task.name, sizeof(it.task.name), "%s", name);
	for (u32 level = 0; level <= depth; level++) {
		s32 shift = (s32)level * 1000;

		it.levels[level] = (struct nsd_level){
			.ns_start_time = level,
			.vtid = tid + shift,
			.vpid = pid + shift,
			.vppid = level && ppid == 1 ? 0 : ppid + shift,
			.level = level,
			.ns_inum = level ? INNER_NS + level : HOST_NS,
			.parent_ns_inum = level ? it.levels[level - 1].ns_inum : 0,
		};
	}
	return it;
}

static void dump_task(struct subject it)
{
	emit(record_put_task(&buf, &it.task, it.levels, now));
}

static void start(s64 offset, u32 flags)
{
	struct nsd_stream_start rec = {
		.realtime_offset = offset,
		.source = NSD_SOURCE_MODULE,
		.flags = flags | NSD_STREAM_FOLLOW,
		.ns_inum = HOST_NS,
	};
	size_t at = record_begin(&buf, NSD_STREAM_START);

	rec.boot_id = record_add_text(&buf, at, "01234567-89ab-cdef-0123-456789abcdef");
	rec.hostname = record_add_text(&buf, at, "a\"b\\c\033");
	emit(record_end(&buf, at, &rec, now));
}

static void dump(void)
{
	static const char *const names[] = { "a b 1",	    "x;y",	   "<b>&", "new\nline",
					     "\033[31mred", "bad\xff\xc3", "",	   "q\"\\, }" };
	struct nsd_container container = { .cgroup_id = 77 };
	size_t at;

	emit(record_put(&buf, NSD_DUMP_START, &(struct nsd_dump_start){ .dump_id = 1 }, now));
	dump_task(subject(1, 1, 0, 0, "init", 'S'));
	dump_task(subject(10, 10, 1, 2, "server", 'R'));
	dump_task(subject(11, 10, 1, 2, "worker", 'D'));
	dump_task(subject(12, 12, 1, 32, "deep", 'Z'));
	for (s32 i = 0; i < (s32)ARRAY_SIZE(names); i++)
		dump_task(subject(20 + i, 20 + i, 1, 0, names[i], 'T'));
	emit(record_put(&buf, NSD_DUMP_END, &(struct nsd_dump_end){ .dump_id = 1, .nr_tasks = 12 },
			now));
	at = record_begin(&buf, NSD_CONTAINER);
	container.runtime = record_add_text(&buf, at, "podman");
	container.name = record_add_text(&buf, at, "web");
	emit(record_end(&buf, at, &container, now));
}

static void sample(s32 tid, s32 pid, size_t stack_size)
{
	static const u64 chain[] = { 0xffffffff81000010, 0x401000 };
	static const u8 stack[9000] = { 0xde, 0xad };
	struct nsd_sample rec = { .tid = tid, .pid = pid, .period = 5, .cpu = 1, .nr_kernel = 1 };
	size_t at = record_begin(&buf, NSD_SAMPLE);

	rec.chain = record_add_bytes(&buf, at, chain, sizeof(chain));
	rec.stack = record_add_bytes(&buf, at, stack, stack_size);
	emit(record_end(&buf, at, &rec, now));
}

/* Thread 11 forks a child with @name, which becomes "tool" and exits. */
static void life(const char *name)
{
	struct subject it = subject(30, 30, 10, 2, name, 'R');
	struct nsd_fork born = { .creator_tid = 11,
				 .creator_pid = 10,
				 .creator_name = "worker",
				 .creator_ns = INNER_NS + 2 };
	struct nsd_exec exec = { .old_tid = 30 };
	struct nsd_exit ended = { .exit_code = 256, .prio = 20 };
	size_t at = record_begin(&buf, NSD_FORK);

	it.task.start_time = it.task.pid_start_time = now;
	born.task = record_add_task(&buf, at, &it.task, it.levels, now);
	emit(record_end(&buf, at, &born, now));
	strcpy(it.task.name, "tool");
	at = record_begin(&buf, NSD_EXEC);
	exec.task = record_add_task(&buf, at, &it.task, it.levels, now);
	exec.filename = record_add_text(&buf, at, "/bin/tool");
	emit(record_end(&buf, at, &exec, now));
	sample(30, 30, 2);
	at = record_begin(&buf, NSD_EXIT);
	ended.task = record_add_task(&buf, at, &it.task, it.levels, now);
	emit(record_end(&buf, at, &ended, now));
}

static void lose(enum nsd_loss kind, u64 count)
{
	struct nsd_lost lost = { .count = count, .since = now - 1, .kind = kind, .cpu = -1 };

	emit(record_put(&buf, NSD_LOST, &lost, now));
}

static void cmdline(void)
{
	static const char args[] = "tool\0a b\0\0cut";
	struct nsd_cmdline rec = { .pid = 10 };
	size_t at = record_begin(&buf, NSD_CMDLINE);

	rec.args = record_add_bytes(&buf, at, args, sizeof(args) - 1);
	emit(record_end(&buf, at, &rec, now));
}

static void whole(void)
{
	dump();
	life("worker");
	sample(11, 10, 9000);
	sample(999, 999, 0);
	lose(NSD_LOST_EVENTS, 7);
	emit(record_put(&buf, NSD_REFRESH, &(struct nsd_refresh){ .tid = 30 }, now));
	lose(NSD_LOST_SAMPLES, 3);
	emit(&(struct nsd_header){ 4000, sizeof(struct nsd_header), sizeof(struct nsd_header),
				   now });
}

static void live(void)
{
	char line[256];

	for (;;) {
		must(capture_writer_flush(writer));
		if (!fgets(line, sizeof(line), stdin))
			break;
		line[strcspn(line, "\n")] = '\0';
		emit(record_put_note(&buf, now, "%s", line));
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	must(capture_writer_create(STDOUT_FILENO, "standard output", 0, &writer));
	if (!strcmp(mode, "clock") && argc == 4) {
		start(strtoll(argv[2], NULL, 10),
		      strcmp(argv[2], "none") ? NSD_STREAM_HAS_REALTIME : 0);
		now = strtoull(argv[3], NULL, 10);
	} else {
		start(OFFSET, NSD_STREAM_HAS_REALTIME);
		if (!strcmp(mode, "whole"))
			whole();
		else if (!strcmp(mode, "cmdline"))
			cmdline();
		else if (!strcmp(mode, "live"))
			live();
		else if (!strcmp(mode, "many") && argc == 3)
			for (s32 tid = 1; tid <= strtol(argv[2], NULL, 10); tid++)
				dump_task(subject(tid, tid, 0, (u32)tid % 3, "many", 'S'));
		else
			errx(2, "usage: story whole | many N | cmdline | live | clock NS T");
	}
	emit(record_put(&buf, NSD_STREAM_END, &(struct nsd_stream_end){ 0 }, now));
	must(capture_writer_flush(writer));
	capture_writer_destroy(writer);
	buf_deinit(&buf);
	return 0;
}
