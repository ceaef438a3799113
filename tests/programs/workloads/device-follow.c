// SPDX-License-Identifier: GPL-2.0-or-later
/* Lifecycle events: what they say, when the reader is woken, and how loss is told. */
#include <limits.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include "device-stream.h"

static void rename_self(long times)
{
	while (times--)
		EQUAL(prctl(PR_SET_NAME, "again"), 0);
}

static void run_inner_init(void)
{
	pid_t init;

	EQUAL(unshare(CLONE_NEWPID), 0);
	init = start_child();
	if (!init) {
		prctl(PR_SET_NAME, "a long name that is cut");
		execl("/proc/self/exe", "x", "exit-7", NULL);
	}
	EQUAL(waitpid(init, NULL, 0), init);
}

static void exit_7(void)
{
	_exit(7);
}

static void story(void)
{
	struct stream *stream = follow(0, 0);
	const struct nsd_rename *rename;
	const struct nsd_level *inner;
	const struct nsd_fork *birth;
	const struct nsd_exec *exec;
	const struct nsd_exit *end;
	struct nsd_pid_ns ns;

	in_child(run_inner_init);

	birth = expect_record(stream, NSD_FORK);
	CHECK(birth->creator_tid == 1 && task_of(&birth->header)->tid == 2);
	ns = *AS(nsd_pid_ns, expect_record(stream, NSD_PID_NS));
	CHECK(ns.level == 1 && ns.init_tid == 3);

	birth = expect_record(stream, NSD_FORK);
	inner = AS(nsd_level, task_of(&birth->header) + 1) + 1;
	EQUAL(task_of(&birth->header)->nr_levels, 2);
	CHECK(birth->creator_pid == 2 && birth->creator_ns == ns.parent_ns_inum);
	CHECK(inner->vtid == 1 && inner->vppid == 0 && inner->ns_inum == ns.ns_inum);
	EQUAL(inner->ns_start_time, ns.ns_start_time);

	rename = expect_record(stream, NSD_RENAME);
	CHECK(!strcmp(rename->old_name, "device-follow"));
	CHECK(!strcmp(task_of(&rename->header)->name, "a long name tha"));

	exec = expect_record(stream, NSD_EXEC);
	CHECK(!strcmp(bytes_of(exec, exec->filename), "/proc/self/exe") && exec->old_tid == 3);
	CHECK(!strcmp(task_of(&exec->header)->name, "exe"));

	end = expect_record(stream, NSD_EXIT);
	CHECK(end->exit_code == 7 << 8 && end->flags == NSD_EXIT_GROUP_DEAD);
	CHECK(task_of(&end->header)->flags == NSD_TASK_EXITING && task_of(&end->header)->net_ns);
	EQUAL(task_of(expect_record(stream, NSD_EXIT))->tid, 2);
	CHECK(!next_record(stream));
}

static void rename_sibling(void)
{
	struct stream *stream = follow(NSD_BUFFER_MIN, 0);
	const struct nsd_task *task;
	pthread_t thread;
	uint32_t net_ns;
	char path[64];
	int length;

	EQUAL(pthread_create(&thread, NULL, sleep_for_ever, NULL), 0);
	task = task_of(expect_record(stream, NSD_FORK));
	net_ns = task->net_ns;
	length = snprintf(path, sizeof(path), "/proc/self/task/%d/comm", task->tid);
	CHECK(length > 0);
	write_file(path, "sibling");
	do
		task = task_of(next_record(stream));
	while (strcmp(task->name, "sibling") != 0);
	CHECK(task->pid == getpid() && task->tid != getpid() && task->net_ns == net_ns);
}

static void longest_filename(void)
{
	struct stream *stream = follow(NSD_BUFFER_MIN, 0);
	static char path[PATH_MAX];
	const struct nsd_exec *exec;
	pid_t child;

	memset(path, '/', sizeof(path));
	memcpy(path + sizeof(path) - sizeof("proc/self/exe"), "proc/self/exe",
	       sizeof("proc/self/exe"));
	child = start_child();
	if (!child)
		execl(path, "x", "exit-7", NULL);
	EQUAL(waitpid(child, NULL, 0), child);
	expect_record(stream, NSD_FORK);
	exec = expect_record(stream, NSD_EXEC);
	CHECK(!strcmp(bytes_of(exec, exec->filename), path));
}

static uint64_t inode_of(const char *path)
{
	struct stat status;

	EQUAL(stat(path, &status), 0);
	return status.st_ino;
}

static const void *skip_to(struct stream *stream, uint16_t id)
{
	const struct nsd_header *record;

	while (!(record = next_record(stream)) || record->id != id)
		CHECK(record || is_readable(stream->fd, PATIENCE_MS));
	return record;
}

/* Writes @id to @file, which moves a task to the cgroup @path. */
static const struct nsd_cgroup_move *move(struct stream *stream, const char *file, pid_t id,
					  const char *path)
{
	const struct nsd_cgroup_move *record;
	char text[16];

	CHECK(snprintf(text, sizeof(text), "%d", id) > 0);
	write_file(file, text);
	record = skip_to(stream, NSD_CGROUP_MOVE);
	CHECK(!strcmp(bytes_of(record, record->cgroup), path));
	return record;
}

static const struct nsd_exec *exec_in_child(struct stream *stream)
{
	pid_t child = start_child();

	if (!child)
		execl("/proc/self/exe", "x", "exit-7", NULL);
	EQUAL(waitpid(child, NULL, 0), child);
	return skip_to(stream, NSD_EXEC);
}

static void cgroup_moves(void)
{
	struct stream *stream = follow(0, 0);
	const struct nsd_cgroup_move *record;
	char text[16];
	pid_t child;

	EQUAL(chdir("/sys/fs/cgroup"), 0);
	EQUAL(mkdir("moved", 0755), 0);
	record = move(stream, "moved/cgroup.procs", 1, "/moved");
	CHECK(!record->hierarchy && record->flags == NSD_MOVE_PROCESS);
	EQUAL(record->target_id, inode_of("moved"));
	EQUAL(task_of(&record->header)->cgroup_id, record->target_id);
	record = move(stream, "moved/cgroup.threads", 1, "/moved");
	CHECK(!record->flags && task_of(&record->header)->tid == 1);

	/* A leader that has exited stays behind. */
	child = start_child();
	if (!child) {
		start_sleepers(1);
		syscall(SYS_exit, 0);
	}
	EQUAL(task_of(skip_to(stream, NSD_EXIT))->tid, child);
	record = move(stream, "cgroup.procs", child, "/");
	EQUAL(task_of(&record->header)->tid, child + 1);
	EQUAL(task_of(&record->header)->cgroup_id, inode_of("."));
	EQUAL(kill(child, SIGKILL), 0);
	EQUAL(waitid(P_PID, child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT), 0);

	/* A zombie does not move, so the next event is about the next move. */
	CHECK(snprintf(text, sizeof(text), "%d", child) > 0);
	write_file("moved/cgroup.procs", text);
	move(stream, "cgroup.procs", 1, "/");
	EQUAL(waitpid(child, NULL, 0), child);
	EQUAL(rmdir("moved"), 0);
}

/* Needs the pids controller, which the guest's v2 hierarchy must not be using. */
static void cgroup_v1(void)
{
	struct stream *stream = follow(0, 0);
	const struct nsd_cgroup_move *record;
	const struct nsd_exec *exec;
	uint64_t id;

	EQUAL(unshare(CLONE_NEWNS), 0);
	EQUAL(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
	CHECK(!mkdir("pids", 0755) && !mount("none", "pids", "cgroup", 0, "pids"));
	CHECK(!mkdir("other", 0755) && !mount("none", "other", "cgroup", 0, "none,name=other"));
	EQUAL(mkdir("pids/old", 0755), 0);
	id = inode_of("pids/old") | NSD_CGROUP_V1;

	write_file("other/cgroup.procs", "1");
	CHECK(!next_record(stream));
	record = move(stream, "pids/old/cgroup.procs", 1, "/old");
	CHECK(record->hierarchy && record->target_id == id);
	EQUAL(task_of(&record->header)->cgroup_id, id);
	exec = exec_in_child(stream);
	EQUAL(task_of(&exec->header)->cgroup_id, id);
	CHECK(!strcmp(bytes_of(exec, exec->cgroup), "/old"));

	record = move(stream, "pids/cgroup.procs", 1, "/");
	EQUAL(task_of(&record->header)->cgroup_id, inode_of("/sys/fs/cgroup"));
	EQUAL(rmdir("pids/old"), 0);
}

static void deep_cgroup(void)
{
	struct stream *stream = follow(0, 0);

	EQUAL(chdir("/sys/fs/cgroup"), 0);
	for (int depth = 1; depth <= 33; depth++) {
		CHECK(!mkdir("d", 0755) && !chdir("d"));
		if (depth < 32)
			continue;
		write_file("cgroup.procs", "1");
		EQUAL(exec_in_child(stream)->cgroup.size, depth == 32 ? 65 : 0);
	}
	write_file("/sys/fs/cgroup/cgroup.procs", "1");
	for (int depth = 33; depth; depth--)
		CHECK(!chdir("..") && !rmdir("d"));
}

static void exit_with_threads(void)
{
	start_sleepers(8);
}

static void group_exits(void)
{
	struct stream *stream = follow(0, 0);
	const struct nsd_header *record;
	int races = 0;

	for (long i = 0; i < amount; i++) {
		int exits = 0, ends = 0, totals = 0;

		in_child(exit_with_threads);
		while ((record = next_record(stream))) {
			if (record->id != NSD_EXIT)
				continue;
			exits++;
			ends += !!(AS(nsd_exit, record)->flags & NSD_EXIT_GROUP_DEAD);
			totals +=
				AS(nsd_exit, record)->cpu_time || AS(nsd_exit, record)->peak_memory;
		}
		races += totals > 1;
		EQUAL(exits, 9);
		EQUAL(ends, 1);
	}
	printf("%d of %ld processes had several threads that found none alive\n", races, amount);
}

static void waking(void)
{
	struct stream *lazy = follow(NSD_BUFFER_MIN * 4, NSD_LATENCY_MS_MAX);
	struct stream *prompt = follow(NSD_BUFFER_MIN * 4, 1);
	uint64_t before = now_of(lazy->fd);
	bool woken;

	CHECK(!is_readable(prompt->fd, 0));
	rename_self(1);
	CHECK(is_readable(prompt->fd, PATIENCE_MS));
	woken = is_readable(lazy->fd, 0);
	CHECK(!woken || now_of(lazy->fd) - before > NSD_LATENCY_MS_MAX * 900000ULL);
	/* A read does not wait for the latency. */
	expect_record(lazy, NSD_RENAME);

	rename_self(NSD_READ_MIN / sizeof(struct nsd_task));
	CHECK(is_readable(lazy->fd, 0));
	drain(lazy);
	CHECK(!is_readable(lazy->fd, 0));
}

static void on_alarm(int signal)
{
	(void)signal;
}

static void blocking(void)
{
	struct stream *stream = follow(NSD_BUFFER_MIN, 0);
	struct sigaction action = { .sa_handler = on_alarm };
	char byte;

	EQUAL(fcntl(stream->fd, F_SETFL, 0), 0);
	EQUAL(sigaction(SIGALRM, &action, NULL), 0);
	ualarm(20000, 20000);
	FAILS(read(stream->fd, &byte, 1), EINTR);
	ualarm(0, 0);

	if (!start_child()) {
		usleep(50000);
		_exit(0);
	}
	expect_record(stream, NSD_FORK);
	expect_record(stream, NSD_EXIT);
}

static void loss(void)
{
	struct stream *stream = follow(NSD_BUFFER_MIN, 0);

	/* At the very end, with no event to follow it. */
	rename_self(500);
	drain(stream);
	CHECK(stream->lost && stream->delivered);
	EQUAL(stream->delivered + stream->lost, 500);

	/* In the middle, with the reader part of the way through a record. */
	stream->read_size = 1;
	for (int round = 0; round < 3; round++) {
		rename_self(100);
		for (int i = 0; i < 20; i++)
			CHECK(next_record(stream) != NULL);
	}
	drain(stream);
	EQUAL(stream->delivered + stream->lost, 800);
	EQUAL(stats_of(stream->fd).events, 800);
	EQUAL(stats_of(stream->fd).lost_events, stream->lost);
}

static void rename_for_ever(void)
{
	for (;;) {
		rename_self(20);
		usleep(1000);
	}
}

static void horizon(void)
{
	struct stream *stream = follow(0, 0);
	pid_t writer = start_child();

	if (!writer)
		rename_for_ever();
	while (stream->delivered < 500) {
		uint64_t promised = now_of(stream->fd);

		drain(stream);
		if (promised > stream->timestamp)
			stream->timestamp = promised;
	}
	kill_child(writer);
}

int main(int argc, char **argv)
{
	static const struct scenario all[] = {
		{ "exit-7", exit_7, false },
		{ "story", story, true },
		{ "rename-sibling", rename_sibling, false },
		{ "longest-filename", longest_filename, true },
		{ "cgroup-moves", cgroup_moves, true },
		{ "cgroup-v1", cgroup_v1, true },
		{ "deep-cgroup", deep_cgroup, true },
		{ "group-exits", group_exits, true },
		{ "waking", waking, true },
		{ "blocking", blocking, true },
		{ "loss", loss, true },
		{ "horizon", horizon, true },
	};

	return run_scenario(all, COUNT(all), argc, argv);
}
