// SPDX-License-Identifier: GPL-2.0-or-later
/* Dumps, and the arguments of every request. */
#include "device-stream.h"

static const unsigned int requests[] = {
	NSD_IOC_INFO,  NSD_IOC_NOW,  NSD_IOC_DUMP, NSD_IOC_FOLLOW,  NSD_IOC_QUERY,
	NSD_IOC_STATS, NSD_IOC_HOLD, NSD_IOC_OPEN, NSD_IOC_RELEASE,
};

static uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void check_info(uint32_t scoped)
{
	static const clockid_t clocks[] = { CLOCK_MONOTONIC, CLOCK_BOOTTIME, CLOCK_REALTIME };
	struct nsd_info info = { .size = sizeof(info) };
	const __u64 *times[] = { &info.monotonic, &info.boottime, &info.realtime };
	int fd = open_device();
	struct stat ns;

	for (size_t i = 0; i < COUNT(clocks); i++) {
		uint64_t before = clock_ns(clocks[i]);

		EQUAL(ioctl(fd, NSD_IOC_INFO, &info), 0);
		CHECK(before <= *times[i] && *times[i] <= clock_ns(clocks[i]));
	}
	EQUAL(stat("/proc/self/ns/pid", &ns), 0);
	EQUAL(info.ns_inum, ns.st_ino);
	EQUAL(info.flags, scoped | NSD_INFO_CAN_FOLLOW | NSD_INFO_CAN_HOLD);
	EQUAL(info.abi_version, NSD_ABI_VERSION);
	CHECK(info.local && info.monotonic <= now_of(fd));
	puts(info.version);
}

static void scoped_info(void)
{
	check_info(NSD_INFO_SCOPED);
}

static void info(void)
{
	check_info(0);
	in_pid_namespace(scoped_info);
}

static void read_sizes(void)
{
	static const size_t sizes[] = { 1, 7, 176, 177, 4096, NSD_READ_MIN, 0 };

	start_sleepers(amount);
	for (size_t i = 0; i < COUNT(sizes); i++)
		EQUAL(count_tasks(NSD_BUFFER_MIN, sizes[i]), amount + 1);
	EQUAL(count_tasks(1 << 20, 0), amount + 1);
}

static void dump_again(void)
{
	struct stream *stream = stream_new(open_device());
	const struct nsd_dump_start *start;

	start_sleepers(200);
	start = expect_record(stream, NSD_DUMP_START);
	CHECK(start->dump_id == 1 && start->reason == NSD_DUMP_ASKED);
	drain(stream);

	EQUAL(request(stream->fd, DUMP, nsd_dump_args, .reason = NSD_DUMP_HEAL), 0);
	stream->read_size = 100;
	start = expect_record(stream, NSD_DUMP_START);
	CHECK(start->dump_id == 2 && start->reason == NSD_DUMP_HEAL);
	FAILS(request(stream->fd, DUMP, nsd_dump_args), EBUSY);
	FAILS(request(stream->fd, FOLLOW, nsd_follow_args), EBUSY);
	FAILS(request(stream->fd, HOLD, nsd_hold_args), EBUSY);
	/* Another reader in the middle of ours. */
	EQUAL(count_tasks(0, 0), 201);
	drain(stream);
	EQUAL(stream->tasks, 201);
	EQUAL(stats_of(stream->fd).dumped_tasks, 2 * 201);
	EQUAL(stats_of(stream->fd).rcu_max_tasks, 64);
}

static int ask(int fd, pid_t tid, void *buffer, uint32_t size)
{
	return request(fd, QUERY, nsd_query_args, .tid = tid, .buffer = (uintptr_t)buffer,
		       .buffer_size = size);
}

static void query(void)
{
	static uint64_t buffer[NSD_READ_MIN / 8];
	const struct nsd_refresh *refresh = (void *)buffer;
	const struct nsd_task *task;
	int fd = open_device();
	pid_t child = start_child();
	siginfo_t status;
	int size;

	if (!child)
		_exit(0);
	EQUAL(waitid(P_PID, child, &status, WEXITED | WNOWAIT), 0);
	size = ask(fd, child, buffer, sizeof(buffer));
	EQUAL(size, refresh->header.size);
	check_record(&refresh->header);
	task = bytes_of(refresh, refresh->task);
	CHECK(task->tid == child && task->ppid == 1 && task->state == 'Z');
	CHECK(task->flags == NSD_TASK_EXITING && !task->net_ns);
	FAILS(ask(fd, child, buffer, size - 1), EMSGSIZE);
	FAILS(ask(fd, child, NULL, size), EFAULT);
	FAILS(ask(fd, 0, buffer, size), EINVAL);
	FAILS(ask(fd, -1, buffer, size), EINVAL);

	expect_success(child);
	EQUAL(ask(fd, child, buffer, sizeof(buffer)), sizeof(*refresh));
	CHECK(refresh->tid == child && !refresh->task.size);
	EQUAL(ask(fd, INT32_MAX, buffer, sizeof(buffer)), sizeof(*refresh));
}

static void bad_values(int fd)
{
	FAILS(ioctl(fd, NSD_IOC(200), NULL), ENOTTY);
	FAILS(request(fd, DUMP, nsd_dump_args, .flags = 1), EINVAL);
	FAILS(request(fd, DUMP, nsd_dump_args, .reason = 99), EINVAL);
	FAILS(request(fd, DUMP, nsd_dump_args, .buffer_size = NSD_BUFFER_MIN - 1), EINVAL);
	FAILS(request(fd, DUMP, nsd_dump_args, .buffer_size = UINT32_MAX), EINVAL);
	FAILS(request(fd, FOLLOW, nsd_follow_args, .flags = 1), EINVAL);
	FAILS(request(fd, FOLLOW, nsd_follow_args, .buffer_size = NSD_BUFFER_MAX + 1), EINVAL);
	FAILS(request(fd, FOLLOW, nsd_follow_args, .latency_ms = NSD_LATENCY_MS_MAX + 1), EINVAL);
	FAILS(request(fd, QUERY, nsd_query_args, .tid = 1, .flags = 1), EINVAL);
	FAILS(request(fd, HOLD, nsd_hold_args, .flags = 1U << 31), EINVAL);
	FAILS(request(fd, HOLD, nsd_hold_args, .flags = NSD_HOLD_NO_FILES), EINVAL);
	FAILS(request(fd, HOLD, nsd_hold_args, .max_holds = NSD_HOLDS_MAX + 1), EINVAL);
	FAILS(request(fd, HOLD, nsd_hold_args, .timeout_ms = NSD_HOLD_TIMEOUT_MS_MAX + 1), EINVAL);
	FAILS(request(fd, OPEN, nsd_held_args, .id = 1), EINVAL);
	FAILS(request(fd, RELEASE, nsd_held_args, .id = 1), EINVAL);
	CHECK(write(fd, "x", 1) == -1);
	FAILS(lseek(fd, 0, SEEK_SET), ESPIPE);
	CHECK(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED);
}

/* One page, with nothing accessible after it. */
static char *fenced_page(void)
{
	char *page =
		mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(page != MAP_FAILED);
	EQUAL(mprotect(page + PAGE, PAGE, PROT_NONE), 0);
	return page;
}

static void bad_arguments(void)
{
	uint32_t *size = (uint32_t *)(fenced_page() + PAGE) - 1;
	int fd = open_device();

	for (size_t i = 0; i < COUNT(requests); i++) {
		FAILS(ioctl(fd, requests[i], NULL), EFAULT);
		*size = 16;
		FAILS(ioctl(fd, requests[i], size), EFAULT);
		*size = 4;
		FAILS(ioctl(fd, requests[i], size), EINVAL);
		*size = UINT32_MAX;
		FAILS(ioctl(fd, requests[i], size), E2BIG);
	}
	bad_values(fd);
	/* None of this has given the session a kind. */
	EQUAL(request(fd, FOLLOW, nsd_follow_args), 0);
	FAILS(request(fd, DUMP, nsd_dump_args), EBUSY);
}

/* Callers built against a later abi.h, and an earlier one. */
static void other_sizes(void)
{
	uint32_t words[64];
	int fd = open_device();

	memset(words, 0xaa, sizeof(words));
	words[0] = 12;
	EQUAL(ioctl(fd, NSD_IOC_INFO, words), 0);
	CHECK(words[0] == 12 && words[2] == NSD_ABI_VERSION && words[3] == 0xaaaaaaaa);
	words[0] = sizeof(words);
	EQUAL(ioctl(fd, NSD_IOC_INFO, words), 0);
	CHECK(words[0] == sizeof(struct nsd_info) && words[words[0] / 4] == 0xaaaaaaaa);

	memset(words, 0, sizeof(words));
	words[0] = sizeof(words);
	words[63] = 1;
	FAILS(ioctl(fd, NSD_IOC_DUMP, words), E2BIG);
	words[63] = 0;
	EQUAL(ioctl(fd, NSD_IOC_DUMP, words), 0);

	fd = open_device();
	words[0] = 8;
	words[2] = 1;
	EQUAL(ioctl(fd, NSD_IOC_DUMP, words), 0);
	EQUAL(stats_of(fd).buffer_size, NSD_DUMP_BUFFER_DEFAULT);
}

static void bad_buffers(void)
{
	struct stream *stream = stream_new(open_device());
	char *edge = fenced_page() + PAGE;
	/* The compiler would refuse the reads that follow. */
	volatile size_t too_much = NSD_READ_MIN;
	ssize_t got;

	start_sleepers(50);
	FAILS(read(stream->fd, edge, too_much), EFAULT);
	got = read(stream->fd, edge - 1000, too_much);
	CHECK(got > 0 && got <= 1000);
	memcpy(stream->data, edge - 1000, got);
	stream->end = got;
	stream->read_size = 4000;
	expect_record(stream, NSD_DUMP_START);
	drain(stream);
	EQUAL(stream->tasks, 51);
}

static void session_cap(void)
{
	int fd = -1;

	for (int i = 0; i < NSD_SESSIONS_MAX; i++)
		fd = open_device();
	FAILS(open(NSD_DEVICE_PATH, O_RDONLY), EUSERS);
	close(fd);
	open_device();
}

static void memory_cap(void)
{
	int fd = -1, last;

	for (unsigned int i = 0; i < NSD_BUFFER_TOTAL_MAX / NSD_BUFFER_MAX; i++) {
		fd = open_device();
		EQUAL(request(fd, DUMP, nsd_dump_args, .buffer_size = NSD_BUFFER_MAX), 0);
	}
	last = open_device();
	FAILS(request(last, DUMP, nsd_dump_args), ENOBUFS);
	close(fd);
	EQUAL(request(last, DUMP, nsd_dump_args), 0);
}

/* int 0x80 takes a 64-bit process through the kernel's entry for 32-bit ones. */
static void compat(void)
{
#ifdef __x86_64__
	struct nsd_info *info = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
	int result = 54; /* ioctl */

	CHECK(info != MAP_FAILED);
	info->size = sizeof(*info);
	__asm__ volatile("int $0x80"
			 : "+a"(result)
			 : "b"(open_device()), "c"(NSD_IOC_INFO), "d"(info)
			 : "memory", "r8", "r9", "r10", "r11");
	EQUAL(result, 0);
	EQUAL(info->abi_version, NSD_ABI_VERSION);
#else
	CHECK(!"this scenario is for x86-64");
#endif
}

int main(int argc, char **argv)
{
	static const struct scenario all[] = {
		{ "info", info, false },
		{ "read-sizes", read_sizes, true },
		{ "dump-again", dump_again, true },
		{ "query", query, true },
		{ "bad-arguments", bad_arguments, true },
		{ "other-sizes", other_sizes, true },
		{ "bad-buffers", bad_buffers, true },
		{ "session-cap", session_cap, false },
		{ "memory-cap", memory_cap, false },
		{ "compat", compat, false },
	};

	return run_scenario(all, COUNT(all), argc, argv);
}
