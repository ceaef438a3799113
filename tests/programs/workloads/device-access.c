// SPDX-License-Identifier: GPL-2.0-or-later
/* Who may open the device, what a descriptor grants, and what a scoped session sees. */
#include <linux/capability.h>
#include <sys/syscall.h>

#include "device-stream.h"

#define NOBODY 65534

static int passed[4];
static uint64_t held_id;

static void keep_only(int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2] = {};

	if (capability >= 0) {
		data[capability / 32].effective = 1U << capability % 32;
		data[capability / 32].permitted = 1U << capability % 32;
	}
	EQUAL(syscall(SYS_capset, &header, data), 0);
}

static void expect_useless(int fd)
{
	struct pollfd entry = { .fd = fd, .events = POLLIN };
	static char buffer[NSD_READ_MIN];

	FAILS(read(fd, buffer, sizeof(buffer)), EPERM);
	CHECK(poll(&entry, 1, 0) == 1 && entry.revents == POLLERR);
	FAILS(request(fd, INFO, nsd_info), EPERM);
	FAILS(request(fd, NOW, nsd_now), EPERM);
	FAILS(request(fd, STATS, nsd_stats), EPERM);
	FAILS(request(fd, DUMP, nsd_dump_args), EPERM);
	FAILS(request(fd, FOLLOW, nsd_follow_args), EPERM);
	FAILS(request(fd, HOLD, nsd_hold_args), EPERM);
	FAILS(request(fd, QUERY, nsd_query_args, .tid = 1, .buffer = (uintptr_t)buffer,
		      .buffer_size = sizeof(buffer)),
	      EPERM);
	FAILS(request(fd, OPEN, nsd_held_args, .id = held_id), EPERM);
	FAILS(request(fd, RELEASE, nsd_held_args, .id = held_id), EPERM);
}

static void expect_all_useless(void)
{
	for (size_t i = 0; i < COUNT(passed); i++)
		expect_useless(passed[i]);
}

static void as_nobody(void)
{
	EQUAL(setresuid(NOBODY, NOBODY, NOBODY), 0);
	FAILS(open(NSD_DEVICE_PATH, O_RDONLY), EACCES);
	expect_all_useless();
}

/* These two own the device node, so only the module stands in their way. */
static void as_root_without_capabilities(void)
{
	keep_only(-1);
	FAILS(open(NSD_DEVICE_PATH, O_RDONLY), EPERM);
	expect_all_useless();
}

static void as_root_of_user_namespace(void)
{
	EQUAL(unshare(CLONE_NEWUSER), 0);
	write_file("/proc/self/uid_map", "0 0 1");
	FAILS(open(NSD_DEVICE_PATH, O_RDONLY), EPERM);
	expect_all_useless();
}

static void with_perfmon(void)
{
	int fd;

	keep_only(CAP_PERFMON);
	CHECK(count_tasks(0, 0) > 0);
	fd = open_device();
	FAILS(request(fd, HOLD, nsd_hold_args), EPERM);
	EQUAL(request(fd, FOLLOW, nsd_follow_args, .buffer_size = NSD_BUFFER_MIN), 0);
	expect_useless(passed[3]);
}

static void with_sys_admin(void)
{
	keep_only(CAP_SYS_ADMIN);
	CHECK(count_tasks(0, 0) > 0);
	stream_close(hold((struct nsd_hold_args){}));
}

static void strangers(void)
{
	struct stream *holder = hold((struct nsd_hold_args){});

	passed[0] = open_device();
	passed[1] = open_device();
	EQUAL(request(passed[1], DUMP, nsd_dump_args), 0);
	passed[2] = follow(NSD_BUFFER_MIN, 0)->fd;
	passed[3] = holder->fd;
	map_code("/proc/self/exe");
	held_id = AS(nsd_mapped, expect_record(holder, NSD_MAPPED))->file_id;

	in_child(as_nobody);
	in_child(as_root_without_capabilities);
	in_child(as_root_of_user_namespace);
	in_pid_namespace(expect_all_useless);
	in_child(with_perfmon);
	in_child(with_sys_admin);
}

static int to_inside[2], to_outside[2];

static void signal_peer(const int *pipe_fds)
{
	EQUAL(write(pipe_fds[1], "", 1), 1);
}

static void await_peer(const int *pipe_fds)
{
	char byte;

	EQUAL(read(pipe_fds[0], &byte, 1), 1);
}

static void *exec_self(void *unused)
{
	execl("/proc/self/exe", "x", "nothing", NULL);
	return unused;
}

static void exec_from_thread(void)
{
	pthread_t thread;

	EQUAL(pthread_create(&thread, NULL, exec_self, NULL), 0);
	sleep_for_ever(NULL);
}

static void watch_from_inside(void)
{
	struct stream *holder = hold((struct nsd_hold_args){});
	struct stream *stream = follow(NSD_BUFFER_MIN, 0);
	struct stream *dump = stream_new(open_device());
	const struct nsd_header *record;
	const struct nsd_fork *birth;
	const struct nsd_task *task;

	expect_record(dump, NSD_DUMP_START);
	task = expect_record(dump, NSD_TASK);
	CHECK(task->tid == 1 && !task->ppid && task->nr_levels == 1);
	expect_record(dump, NSD_DUMP_END);

	signal_peer(to_outside);
	await_peer(to_inside);

	/* Of all that happened outside, only the visitor shows, without its parent. */
	birth = expect_record(stream, NSD_FORK);
	task = task_of(&birth->header);
	CHECK(task->tid == 2 && !task->ppid && task->nr_levels == 1);
	CHECK(!birth->creator_tid && !birth->creator_pid && !birth->creator_ns);
	CHECK(!birth->creator_name[0]);
	expect_record(stream, NSD_EXIT);
	CHECK(!next_record(stream) && !next_record(holder));
	EQUAL(stats_of(stream->fd).events, 2);

	in_child(exec_from_thread);
	while ((record = next_record(stream)) && record->id != NSD_EXEC)
		;
	CHECK(record && task_of(record)->tid == 3 && AS(nsd_exec, record)->old_tid == 0);
}

static void scoped(void)
{
	int own = open("/proc/self/ns/pid", O_RDONLY), inner;
	pid_t init;

	CHECK(!pipe(to_inside) && !pipe(to_outside));
	EQUAL(unshare(CLONE_NEWPID), 0);
	init = start_child();
	if (!init) {
		watch_from_inside();
		_exit(0);
	}
	close(to_outside[1]);
	await_peer(to_outside);
	inner = open("/proc/self/ns/pid_for_children", O_RDONLY);

	EQUAL(setns(own, CLONE_NEWPID), 0);
	in_child(exec_from_thread);
	in_pid_namespace(exec_from_thread);
	EQUAL(setns(inner, CLONE_NEWPID), 0);
	in_child(do_nothing);

	signal_peer(to_inside);
	expect_success(init);
}

int main(int argc, char **argv)
{
	static const struct scenario all[] = {
		{ "nothing", do_nothing, false },
		{ "strangers", strangers, true },
		{ "scoped", scoped, false },
	};

	return run_scenario(all, COUNT(all), argc, argv);
}
