// SPDX-License-Identifier: GPL-2.0-or-later
/* Loading the module over and over, and making each of its allocations and copies fail in turn. */
#include <sys/syscall.h>

#include "device-stream.h"

static int load(void)
{
	const char *path = getenv("NSDUMP_MODULE");
	int fd, result, error;

	CHECK(path != NULL);
	fd = open(path, O_RDONLY);
	result = (int)syscall(SYS_finit_module, fd, "", 0);
	error = errno;
	close(fd);
	errno = error;
	return result;
}

static int unload(void)
{
	return (int)syscall(SYS_delete_module, NSD_DEVICE_NAME, O_NONBLOCK);
}

/* Closes its sessions with events unread, timers running and files held. */
static void reload(void)
{
	for (long i = 0; i < amount; i++) {
		struct stream *follower, *holder;

		EQUAL(load(), 0);
		follower = follow(NSD_BUFFER_MIN, 1 + i % 30);
		holder = hold((struct nsd_hold_args){ .buffer_size = NSD_BUFFER_MIN,
						      .timeout_ms = 1 + i % 200 });
		munmap(map_code("/proc/self/exe"), PAGE);
		CHECK(count_tasks(0, 0) > 1);
		FAILS(unload(), EWOULDBLOCK);
		stream_close(holder);
		stream_close(follower);
		EQUAL(unload(), 0);
	}
}

static uint64_t buffer[NSD_READ_MIN / 8];
static uint64_t held_id;

static int call_open(int fd)
{
	(void)fd;
	return open(NSD_DEVICE_PATH, O_RDONLY);
}

static int call_info(int fd)
{
	return request(fd, INFO, nsd_info);
}

static int call_dump(int fd)
{
	return request(fd, DUMP, nsd_dump_args, .buffer_size = NSD_BUFFER_MIN);
}

static int call_read(int fd)
{
	return (int)read(fd, buffer, sizeof(struct nsd_dump_start));
}

static int call_follow(int fd)
{
	return request(fd, FOLLOW, nsd_follow_args, .buffer_size = NSD_BUFFER_MIN);
}

static int call_query(int fd)
{
	return request(fd, QUERY, nsd_query_args, .tid = 1, .buffer = (uintptr_t)buffer,
		       .buffer_size = sizeof(buffer));
}

static int call_hold(int fd)
{
	return request(fd, HOLD, nsd_hold_args, .buffer_size = NSD_BUFFER_MIN, .max_holds = 4);
}

static int call_open_root(int fd)
{
	return request(fd, OPEN, nsd_held_args, .id = held_id);
}

static int call_open_ns(int fd)
{
	return request(fd, OPEN, nsd_held_args, .id = held_id, .flags = NSD_OPEN_MOUNT_NS);
}

static void map_in_own_mounts(void)
{
	EQUAL(unshare(CLONE_NEWNS), 0);
	map_code("/proc/self/exe");
}

static void hold_a_root(int fd)
{
	EQUAL(call_hold(fd), 0);
	in_child(map_in_own_mounts);
	CHECK(read(fd, buffer, sizeof(buffer)) > 0);
	held_id = AS(nsd_mapped, buffer)->root_id;
}

static const struct call {
	const char *name;
	int (*run)(int fd);
	void (*prepare)(int fd);
	bool gives_descriptor;
} calls[] = {
	{ "open", call_open, NULL, true },
	{ "info", call_info, NULL, false },
	{ "dump", call_dump, NULL, false },
	{ "read", call_read, NULL, false },
	{ "follow", call_follow, NULL, false },
	{ "query", call_query, NULL, false },
	{ "hold", call_hold, NULL, false },
	{ "open root", call_open_root, hold_a_root, true },
	{ "open mount namespace", call_open_ns, hold_a_root, true },
};

/* This write can itself be what fails. */
static void disarm(int control)
{
	while (pwrite(control, "0", 1, 0) != 1)
		;
}

/* Fails the @nth allocation or copy of the call. Returns false if it makes fewer. */
static bool fail_nth(const struct call *call, int control, int nth, int *failures)
{
	int fd = open_device(), result, error;
	char text[16] = "";
	int length = snprintf(text, sizeof(text), "%d", nth);

	if (call->prepare)
		call->prepare(fd);
	EQUAL(pwrite(control, text, length, 0), length);
	result = call->run(fd);
	error = errno;
	/* Reading the count could be what fails, and then the call did not get that far. */
	if (pread(control, text, sizeof(text), 0) <= 0)
		text[0] = '1';
	disarm(control);
	if (result < 0) {
		errno = error;
		CHECK(error == ENOMEM || error == EFAULT);
		++*failures;
		/* The session is as it was. */
		result = call->run(fd);
		CHECK(result >= 0);
	}
	if (call->gives_descriptor)
		close(result);
	close(fd);
	return text[0] == '0';
}

/* Removing a probe allocates, and has no way to fail. A probe left behind would use freed memory. */
static void fail_while_closing(int control, int (*start)(int fd))
{
	for (const char *nth = "1234"; *nth; nth++) {
		int fd = open_device();

		EQUAL(start(fd), 0);
		EQUAL(pwrite(control, nth, 1, 0), 1);
		close(fd);
		disarm(control);
		in_child(map_in_own_mounts);
	}
}

static void faults(void)
{
	int control = open("/proc/thread-self/fail-nth", O_RDWR);

	CHECK(control >= 0);
	for (size_t i = 0; i < COUNT(calls); i++) {
		int nth = 1, failures = 0;

		while (fail_nth(&calls[i], control, nth, &failures))
			nth++;
		printf("%s: %d sites, %d failed the call\n", calls[i].name, nth - 1, failures);
		CHECK(failures > 0);
	}
	fail_while_closing(control, call_follow);
	fail_while_closing(control, call_hold);
}

int main(int argc, char **argv)
{
	static const struct scenario all[] = {
		{ "reload", reload, false },
		{ "faults", faults, true },
	};

	return run_scenario(all, COUNT(all), argc, argv);
}
