// SPDX-License-Identifier: GPL-2.0-or-later
/* The device under load. AMOUNT sets each scenario's size. */
#include <stdatomic.h>

#include "device-stream.h"

/* Namespaces cost far more than threads, so a long run makes a few thousand of them. */
#define THREADS_PER_ROUND (48 + amount / 2000 * 2)
#define MAX_WORKERS 64

static void *return_at_once(void *unused)
{
	return unused;
}

static void run_threads(long count)
{
	pthread_t thread;

	while (count--) {
		EQUAL(pthread_create(&thread, NULL, return_at_once, NULL), 0);
		EQUAL(pthread_join(thread, NULL), 0);
	}
}

static void *exec_self(void *unused)
{
	execl("/proc/self/exe", "x", "nothing", NULL);
	return unused;
}

/* Leaves an orphan, for the end of its namespace to kill, and execs from a second thread. */
static void end_awkwardly(void)
{
	pthread_t thread;

	if (!fork())
		sleep_for_ever(NULL);
	EQUAL(unshare(CLONE_NEWNS | CLONE_NEWUTS), 0);
	prctl(PR_SET_NAME, "awkward");
	EQUAL(pthread_create(&thread, NULL, exec_self, NULL), 0);
	sleep_for_ever(NULL);
}

static void inner_life(void)
{
	run_threads(THREADS_PER_ROUND / 2);
	in_child(end_awkwardly);
}

static void outer_life(void)
{
	run_threads(THREADS_PER_ROUND / 2);
	in_pid_namespace(inner_life);
}

/* Two processes for each of two namespaces, and three tasks in end_awkwardly(). */
#define BIRTHS_PER_ROUND (THREADS_PER_ROUND + 7)

static void churn_for_ever(void)
{
	for (;;)
		in_pid_namespace(outer_life);
}

static pid_t start(void (*body)(void))
{
	pid_t pid = start_child();

	if (!pid) {
		body();
		_exit(0);
	}
	return pid;
}

/* Returns true once @pid has ended, which it must do with success. */
static bool has_ended(pid_t pid)
{
	int status = 0;
	pid_t ended = waitpid(pid, &status, WNOHANG);

	CHECK(ended >= 0);
	EQUAL(status, 0);
	return ended;
}

static void expect_running(pid_t pid)
{
	CHECK(!has_ended(pid));
}

static void on_every_cpu(void (*body)(long share))
{
	long count = sysconf(_SC_NPROCESSORS_ONLN);
	pid_t workers[MAX_WORKERS];

	CHECK(count > 0 && count <= MAX_WORKERS);
	for (long i = 0; i < count; i++) {
		workers[i] = start_child();
		if (!workers[i]) {
			body((amount + count - 1) / count);
			_exit(0);
		}
	}
	while (count--)
		expect_success(workers[count]);
}

static void check_accounts(struct stream *stream)
{
	struct nsd_stats stats;

	drain(stream);
	stats = stats_of(stream->fd);
	EQUAL(stream->delivered + stream->lost, stats.events);
	EQUAL(stream->lost, stats.lost_events);
}

static void release_all(struct stream *holder)
{
	const struct nsd_header *record;

	while ((record = next_record(holder))) {
		const struct nsd_mapped *mapped = AS(nsd_mapped, record);

		if (record->id != NSD_MAPPED || !(mapped->flags & NSD_HOLD_NEW_ROOT))
			continue;
		/* These race with the timeout, on purpose. */
		close(request(holder->fd, OPEN, nsd_held_args, .id = mapped->root_id));
		close(request(holder->fd, OPEN, nsd_held_args, .id = mapped->root_id,
			      .flags = NSD_OPEN_MOUNT_NS));
		request(holder->fd, RELEASE, nsd_held_args, .id = mapped->root_id);
	}
}

static void churn_share(long births)
{
	for (; births > 0; births -= BIRTHS_PER_ROUND)
		in_pid_namespace(outer_life);
}

static void churn_everywhere(void)
{
	on_every_cpu(churn_share);
}

static void dump_for_ever(void)
{
	for (;;) {
		CHECK(count_tasks(NSD_BUFFER_MIN, 0) > 100);
		usleep(50000);
	}
}

static void churn(void)
{
	struct stream *holder = hold((struct nsd_hold_args){ .max_holds = 4, .timeout_ms = 30 });
	struct stream *small = follow(NSD_BUFFER_MIN, 0), *stream;
	const struct nsd_header *record;
	long births = 0, exits = 0;
	pid_t dumper, load;
	bool ended;

	start_sleepers(100);
	dumper = start(dump_for_ever);
	stream = follow(0, 0);
	load = start(churn_everywhere);
	do {
		ended = has_ended(load);
		is_readable(stream->fd, 100);
		while ((record = next_record(stream))) {
			births += record->id == NSD_FORK;
			exits += record->id == NSD_EXIT;
		}
		drain(small);
		release_all(holder);
	} while (!ended);
	expect_running(dumper);

	check_accounts(stream);
	check_accounts(small);
	check_accounts(holder);
	EQUAL(stream->lost, 0);
	CHECK(births >= amount && births == exits);
	printf("%ld births and exits; the smallest buffer counted %llu of %llu events as lost\n",
	       births, (unsigned long long)small->lost,
	       (unsigned long long)(small->lost + small->delivered));
}

static void storm_everywhere(void)
{
	on_every_cpu(run_threads);
}

static void storm(void)
{
	struct stream *stream = follow(0, 0);
	pid_t load = start(storm_everywhere);

	while (!has_ended(load)) {
		is_readable(stream->fd, 100);
		drain(stream);
	}
	check_accounts(stream);
	EQUAL(stream->lost, 0);
	CHECK(stream->delivered >= 2 * (uint64_t)amount);
}

static void threads(void)
{
	struct stream *stream = stream_new(open_device());
	struct nsd_stats stats;

	start_sleepers(amount);
	EQUAL(count_tasks(NSD_BUFFER_MIN, 0), amount + 1);
	drain(stream);
	stats = stats_of(stream->fd);
	EQUAL(stats.dumped_tasks, amount + 1);
	EQUAL(stats.rcu_max_tasks, 64);
	printf("%llu tasks in %llu RCU sections\n", stats.dumped_tasks, stats.rcu_sections);
}

static void read_for_ever(void)
{
	for (;;) {
		struct stream *follower = follow(NSD_BUFFER_MIN, 1);
		struct stream *holder =
			hold((struct nsd_hold_args){ .buffer_size = NSD_BUFFER_MIN });

		follower->read_size = 1;
		count_tasks(NSD_BUFFER_MIN, 1);
		is_readable(follower->fd, 10);
		for (int i = 0; i < 20; i++)
			next_record(follower);
		stream_close(follower);
		stream_close(holder);
	}
}

/* Readers are stopped and killed wherever they happen to be. A bystander must not notice. */
static void readers(void)
{
	struct stream *bystander = follow(0, 0);
	pid_t load = start(churn_for_ever);
	unsigned int seed = 1;

	for (long i = 0; i < amount; i++) {
		pid_t reader = start(read_for_ever);

		usleep(rand_r(&seed) % 300000);
		if (i % 2)
			EQUAL(kill(reader, SIGSTOP), 0);
		CHECK(count_tasks(0, 0) >= 3);
		drain(bystander);
		expect_running(reader);
		kill_child(reader);
	}
	expect_running(load);
	EQUAL(bystander->lost, 0);
}

struct shared {
	int fd;
	atomic_long records, lost, winners;
	atomic_bool stop;
};

static void *read_shared(void *argument)
{
	uint64_t data[NSD_READ_MIN / 8];
	struct shared *shared = argument;

	for (;;) {
		bool last = shared->stop;
		ssize_t got = read(shared->fd, data, sizeof(data));
		const struct nsd_header *record;

		if (!got || (got < 0 && last))
			return NULL;
		if (got < 0)
			is_readable(shared->fd, 10);
		for (ssize_t at = 0; at < got; at += record->size) {
			record = (const void *)((char *)data + at);
			CHECK(at + record->size <= got);
			check_record(record);
			if (record->id == NSD_LOST)
				shared->lost += (long)AS(nsd_lost, record)->count;
			else
				shared->records++;
		}
	}
}

static void *follow_shared(void *argument)
{
	struct shared *shared = argument;

	if (request(shared->fd, FOLLOW, nsd_follow_args, .buffer_size = NSD_BUFFER_MIN))
		EQUAL(errno, EBUSY);
	else
		shared->winners++;
	return NULL;
}

static void start_pair(pthread_t *pair, void *(*body)(void *), struct shared *shared)
{
	for (int i = 0; i < 2; i++)
		EQUAL(pthread_create(&pair[i], NULL, body, shared), 0);
}

static void join_pair(const pthread_t *pair)
{
	for (int i = 0; i < 2; i++)
		EQUAL(pthread_join(pair[i], NULL), 0);
}

static void one_descriptor(void)
{
	struct shared dump = { .fd = open_device() }, feed = { .fd = open_device() };
	pthread_t pair[2];

	start_sleepers(amount);
	start_pair(pair, read_shared, &dump);
	join_pair(pair);
	EQUAL(dump.records, stats_of(dump.fd).dumped_tasks + 2);
	CHECK(dump.records >= amount + 4);

	start_pair(pair, follow_shared, &feed);
	join_pair(pair);
	EQUAL(feed.winners, 1);
	start_pair(pair, read_shared, &feed);
	run_threads(amount);
	feed.stop = true;
	join_pair(pair);
	read_shared(&feed);
	CHECK(feed.records + feed.lost >= 2 * amount);
	EQUAL(feed.records + feed.lost, stats_of(feed.fd).events);
}

/* Sessions begin while the CPU is away and end while it is there, and the other way round. */
static void hotplug(void)
{
	struct stream *lasting = follow(0, 0), *previous = follow(NSD_BUFFER_MIN, 0);
	struct stream *holder = hold((struct nsd_hold_args){ .timeout_ms = 30 });
	pid_t load = start(churn_for_ever);

	for (long i = 0; i < 2 * amount; i++) {
		write_file("/sys/devices/system/cpu/cpu1/online", i % 2 ? "1" : "0");
		drain(previous);
		stream_close(previous);
		previous = follow(NSD_BUFFER_MIN, 0);
		CHECK(count_tasks(0, 0) >= 2);
		CHECK(is_readable(lasting->fd, PATIENCE_MS));
		drain(lasting);
		release_all(holder);
	}
	expect_running(load);
	EQUAL(lasting->lost, 0);
}

/* Deep ones, since their paths take long to spell. */
#define NESTED "/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a"
#define CGROUPS "/sys/fs/cgroup"

static pid_t execer;

static void exec_for_ever(void)
{
	execl("/proc/self/exe", "x", "exec-for-ever", NULL);
}

static void move_for_ever(void)
{
	int procs[] = { open(CGROUPS NESTED "/0/cgroup.procs", O_WRONLY),
			open(CGROUPS NESTED "/1/cgroup.procs", O_WRONLY) };

	for (unsigned int i = 0;; i++)
		CHECK(dprintf(procs[i % 2], "%d", execer) > 0);
}

static void check_path(const struct nsd_header *record, struct nsd_span path)
{
	char folder[256];
	struct stat status;

	if (!path.size)
		return;
	CHECK(snprintf(folder, sizeof(folder), CGROUPS "%s", (const char *)bytes_of(record, path)));
	EQUAL(stat(folder, &status), 0);
	EQUAL(task_of(record)->cgroup_id, status.st_ino);
}

/* The caller makes the two cgroups. */
static void moved_execs(void)
{
	struct stream *holder =
		hold((struct nsd_hold_args){ .flags = NSD_HOLD_NO_FILES | NSD_HOLD_NO_ROOTS });
	struct stream *stream = follow(0, 0);
	const struct nsd_header *record;
	long execs = 0, overtaken = 0;
	pid_t mover;

	execer = start(exec_for_ever);
	mover = start(move_for_ever);
	while (execs < amount) {
		expect_running(execer);
		expect_running(mover);
		is_readable(stream->fd, 100);
		while ((record = next_record(stream))) {
			if (record->id != NSD_EXEC)
				continue;
			check_path(record, AS(nsd_exec, record)->cgroup);
			overtaken += !AS(nsd_exec, record)->cgroup.size;
			execs++;
		}
		while ((record = next_record(holder)))
			if (record->id == NSD_PROGRAM)
				check_path(record, AS(nsd_program, record)->cgroup);
	}
	CHECK(overtaken < execs);
	printf("%ld of %ld execs were overtaken by a move\n", overtaken, execs);
}

static void rename_for_ever(void)
{
	static const char *const names[] = { "short", "a much longer name" };

	for (unsigned int i = 0;; i++) {
		EQUAL(prctl(PR_SET_NAME, names[i % 2]), 0);
		EQUAL(sethostname(names[i % 2], strlen(names[i % 2])), 0);
		EQUAL(nice(i % 2 ? -1 : 1), !(i % 2));
	}
}

/* Dumps and execs read what another task keeps changing. */
static void renames(void)
{
	struct stream *holder = hold((struct nsd_hold_args){ .timeout_ms = 30 });
	struct stream *stream = follow(NSD_BUFFER_MIN, 0);
	pid_t renamer;

	EQUAL(unshare(CLONE_NEWUTS), 0);
	renamer = start(rename_for_ever);
	execer = start(exec_for_ever);
	for (long i = 0; i < amount; i++) {
		EQUAL(count_tasks(0, 0), 3);
		drain(holder);
		for (int j = 0; j < 50; j++)
			next_record(stream);
	}
	expect_running(renamer);
	expect_running(execer);
}

int main(int argc, char **argv)
{
	static const struct scenario all[] = {
		{ "nothing", do_nothing, false },
		{ "load", churn_for_ever, true },
		{ "churn", churn, true },
		{ "storm", storm, true },
		{ "threads", threads, true },
		{ "readers", readers, true },
		{ "one-descriptor", one_descriptor, true },
		{ "hotplug", hotplug, true },
		{ "exec-for-ever", exec_for_ever, false },
		{ "moved-execs", moved_execs, true },
		{ "renames", renames, true },
	};

	return run_scenario(all, COUNT(all), argc, argv);
}
