// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns a story on standard input into a capture on standard output, line by line, so that it can
 * stand for a live pipe too. Times are seconds, and the machine booted at 2026-01-01T00:00:00Z.
 *
 *	TIME start follow|snapshot|procfs [LOCAL [BOOT]]
 *		LOCAL is what perf's default clock is ahead by, and BOOT another date of the boot
 *	TIME dump | dumped | end
 *	TIME task|fork TID PID PPID NAME [INODE:VTID:VPID]...	%XX in a name is a byte
 *	TIME exec|rename TID NAME
 *	TIME exit TID
 *	TIME move TID					its process goes to the cgroup of the tasks that follow
 *	TIME offset SECONDS				the time namespace of the tasks that follow
 *	TIME step LOCAL REALTIME BOOTTIME		what these clocks have gained since the boot
 *	TIME cgroup NUMBER				the cgroup of the tasks that follow
 *	TIME container INODE|cgroup:NUMBER NAME [ID [IMAGE]]
 *	TIME sample TID
 *
 * A task of a dump began at 1 s.
 */
#include <err.h>
#include <string.h>

#include "base/table.h"
#include "base/text.h"
#include "base/times.h"
#include "capture/writer.h"

#define BOOT (1767225600 * NSEC_PER_SEC)
#define HOST_INODE 4026531836U

struct actor {
	struct nsd_task task;
	struct nsd_level levels[NSD_MAX_LEVELS];
};

static struct table actors, namespace_starts;
static struct buf out;
static s64 time_offset;
static u64 cgroup_id;
static char *rest;

static char *word(void)
{
	char *next = strsep(&rest, " \n");

	return next ? next : "";
}

static s32 number(void)
{
	return (s32)strtol(word(), NULL, 10);
}

static s64 seconds(void)
{
	const char *text = word();
	u64 ns = 0;

	if (*text && !times_parse_decimal(text + (*text == '-'), NSEC_PER_SEC, &ns, NULL))
		errx(1, "not a time: %s", text);
	return *text == '-' ? -(s64)ns : (s64)ns;
}

static void take_name(char *name)
{
	const char *text = word();

	memset(name, 0, NSD_COMM_LEN);
	for (size_t len = 0; *text && len < NSD_COMM_LEN - 1; text += *text == '%' ? 3 : 1)
		name[len++] =
			(char)(*text == '%' ? strtol((char[]){ text[1], text[2], 0 }, NULL, 16) :
					      *text);
}

static void add_level(struct actor *actor, const struct actor *parent, char *text)
{
	u32 level = actor->task.nr_levels++, inum = (u32)strtoul(text, &text, 10);
	s32 vtid = (s32)strtol(text + 1, &text, 10), vpid = (s32)strtol(text + 1, &text, 10);

	if (vtid == 1 && !table_put(&namespace_starts, inum, actor->task.start_time))
		abort();
	actor->levels[level] = (struct nsd_level){
		.ns_start_time = table_get(&namespace_starts, inum),
		.vtid = vtid,
		.vpid = vpid,
		.vppid = parent ? parent->levels[level].vpid : 0,
		.level = level,
		.ns_inum = inum,
		.parent_ns_inum = actor->levels[level - 1].ns_inum,
	};
	actor->task.pid_ns = inum;
}

static struct actor *create(u64 start_time)
{
	s32 tid = number(), pid = number(), ppid = number();
	const struct actor *parent = table_get_ptr(&actors, (u32)ppid), *leader;
	struct actor *actor = calloc(1, sizeof(*actor));

	free(table_get_ptr(&actors, (u32)tid));
	if (!actor || !table_put_ptr(&actors, (u32)tid, actor))
		abort();
	actor->task = (struct nsd_task){ .tid = tid,
					 .pid = pid,
					 .ppid = ppid,
					 .start_time = start_time,
					 .monotonic_offset = time_offset,
					 .cgroup_id = cgroup_id,
					 .pid_ns = HOST_INODE,
					 .state = 'S',
					 .nr_levels = 1 };
	leader = table_get_ptr(&actors, (u32)pid);
	actor->task.pid_start_time = leader->task.start_time;
	actor->task.ppid_start_time = parent ? parent->task.start_time : 0;
	actor->levels[0] = (struct nsd_level){ NSEC_PER_SEC, tid, pid, ppid, 0, HOST_INODE };
	take_name(actor->task.name);
	for (char *text = word(); *text; text = word())
		add_level(actor, parent, text);
	return actor;
}

/* Every lifecycle event starts with the same two fields. */
static void put_event(enum nsd_record_id id, u64 time)
{
	struct actor *actor = id == NSD_FORK ? create(time) : table_get_ptr(&actors, (u32)number());
	size_t at = record_begin(&out, id);
	union {
		struct nsd_fork fork;
		struct nsd_exec exec;
		struct nsd_exit exit;
		struct nsd_cgroup_move move;
	} event;

	if (!actor)
		errx(1, "no such task");
	memset(&event, 0, sizeof(event));
	if (id == NSD_EXEC || id == NSD_RENAME)
		take_name(actor->task.name);
	if (id == NSD_CGROUP_MOVE) {
		event.move.target_id = actor->task.cgroup_id = cgroup_id;
		event.move.flags = NSD_MOVE_PROCESS;
	}
	if (id == NSD_FORK)
		event.fork.creator_tid = event.fork.creator_pid =
			actor->task.tid == actor->task.pid ? actor->task.ppid : actor->task.pid;
	event.fork.task = record_add_task(&out, at, &actor->task, actor->levels, time);
	record_end(&out, at, &event, time);
}

static void put_start(u64 time)
{
	const char *kind = word();
	bool procfs = !strcmp(kind, "procfs");
	size_t at = record_begin(&out, NSD_STREAM_START);
	s64 local = seconds(), boot = seconds();
	struct nsd_stream_start start = {
		.realtime_offset = boot ?: (s64)BOOT,
		.local_offset = local,
		.source = procfs ? NSD_SOURCE_PROCFS : NSD_SOURCE_MODULE,
		.flags = NSD_STREAM_HAS_REALTIME | NSD_STREAM_HAS_BOOTTIME |
			 (procfs ? 0 : NSD_STREAM_HAS_LOCAL) |
			 (strcmp(kind, "follow") != 0 ? 0 : NSD_STREAM_FOLLOW),
		.ns_inum = HOST_INODE,
		.kernel_release = record_add_text(&out, at, "6.1.0"),
	};

	record_end(&out, at, &start, time);
}

static void put_container(u64 time)
{
	const char *place = word(), *cgroup = text_skip_prefix(place, "cgroup:");
	struct nsd_container container = { .ns_inum = (u32)strtoul(place, NULL, 10) };
	size_t at = record_begin(&out, NSD_CONTAINER);

	container.cgroup_id = cgroup ? strtoull(cgroup, NULL, 10) : 0;
	container.ns_start_time = table_get(&namespace_starts, container.ns_inum);
	container.name = record_add_text(&out, at, word());
	container.id = record_add_text(&out, at, word());
	container.image = record_add_text(&out, at, word());
	record_end(&out, at, &container, time);
}

static void put_sample(u64 time)
{
	struct nsd_sample sample = { .tid = number(), .period = 1 };
	size_t at = record_begin(&out, NSD_SAMPLE);
	u64 address = 0x1000;

	sample.pid = sample.tid;
	sample.chain = record_add_bytes(&out, at, &address, sizeof(address));
	record_end(&out, at, &sample, time);
}

static void play(u64 time, const char *verb)
{
	static const char *const verbs[] = {
		[NSD_FORK] = "fork",	       [NSD_EXEC] = "exec",
		[NSD_RENAME] = "rename",       [NSD_EXIT] = "exit",
		[NSD_DUMP_START] = "dump",     [NSD_DUMP_END] = "dumped",
		[NSD_STREAM_END] = "end",      [NSD_TASK] = "task",
		[NSD_STREAM_START] = "start",  [NSD_CLOCKS] = "offset",
		[NSD_CONTAINER] = "container", [NSD_SAMPLE] = "sample",
		[NSD_PROCESS] = "cgroup",      [NSD_CGROUP_MOVE] = "move",
	};
	enum nsd_record_id id = 0;
	const struct actor *actor;

	if (!strcmp(verb, "step")) {
		struct nsd_clocks clocks = { .local_offset = seconds() };

		clocks.realtime_offset = (s64)BOOT + seconds();
		clocks.boottime_offset = seconds();
		record_put(&out, NSD_CLOCKS, &clocks, time);
		return;
	}
	while (!verbs[id] || strcmp(verbs[id], verb) != 0)
		if (++id == ARRAY_SIZE(verbs))
			errx(1, "no such verb: %s", verb);
	if (id == NSD_STREAM_START) {
		put_start(time);
	} else if (id == NSD_CLOCKS) {
		time_offset = seconds();
	} else if (id == NSD_CONTAINER) {
		put_container(time);
	} else if (id == NSD_PROCESS) {
		cgroup_id = (u64)number();
	} else if (id == NSD_SAMPLE) {
		put_sample(time);
	} else if (id == NSD_TASK) {
		actor = create(NSEC_PER_SEC);
		record_put_task(&out, &actor->task, actor->levels, time);
	} else if (id >= NSD_FORK) {
		put_event(id, time);
	} else {
		record_put(&out, id, &(struct nsd_dump_end){ 0 }, time);
	}
}

int main(void)
{
	struct capture_writer *writer = NULL;
	struct error *error = capture_writer_create(STDOUT_FILENO, "output", 0, &writer);
	char line[1024];

	while (!error && fgets(line, sizeof(line), stdin)) {
		u64 time;

		rest = line + strspn(line, " \t");
		if (strchr("#\n", *rest))
			continue;
		time = (u64)seconds();
		out.len = 0;
		play(time, word());
		if (out.len)
			error = capture_writer_add(writer, (const void *)out.data);
		if (!error)
			error = capture_writer_flush(writer);
	}
	if (error)
		errx(1, "%s", error->message);
	capture_writer_destroy(writer);
	return 0;
}
