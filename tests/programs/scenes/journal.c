// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * journal RUN: a made-up capture of one run of a recorder, to standard output. Fed to one journal in
 * the order 1, 2, 3, the runs give it this history, with times of 2026-01-01 in UTC:
 *
 *   run  boot  monotonic  wall clock
 *   1    A     100 - 220  00:01:40 - 00:03:40
 *   2    A     300 - 360  00:05:00 - 00:06:00  then suspended for an hour
 *              360 - 420  01:06:00 - 01:07:00
 *   3    B      20 -  80  03:00:00 - 03:01:00  then the clock is set 10 minutes ahead
 *               80 - 140  03:11:00 - 03:12:00
 *
 * The container web keeps a core busy in boot A. In boot B, db has its pid, its cgroup id and its
 * namespace's inode, and half a core, at the same kernel address.
 *
 * The run "long" stands alone: two hours of boot A.
 *
 * With SCENE_EPOCH, 00:00:00 is so many seconds since 1970 instead. With SCENE_RECORDER, run 3 is
 * that process's, on this boot and now.
 */
#include <fcntl.h>
#include <signal.h>
#include <string.h>

#include "base/host_clock.h"
#include "base/proc_file.h"
#include "lib/world.h"

#define SECOND NSEC_PER_SEC
#define PERIOD (SECOND / 10)
#define KERNEL_TEXT 0xffffffff81000000ULL
#define CGROUP 10
#define BOOT_A "aaaaaaaa-0000-4000-8000-000000000001"
#define BOOT_B "bbbbbbbb-0000-4000-8000-000000000002"

struct history {
	struct world world;
	struct nsd_clocks clocks;
	struct world_task *shim, *busy;
	u64 pace; /* between two samples */
	u64 origin; /* the monotonic time that counts as 0 */
};

static void add_start(struct history *self, const char *boot_id, s32 recorder)
{
	struct nsd_stream_start start = {
		.realtime_offset = self->clocks.realtime_offset,
		.boottime_offset = self->clocks.boottime_offset,
		.source = NSD_SOURCE_MODULE,
		.flags = NSD_STREAM_FOLLOW | NSD_STREAM_HAS_REALTIME | NSD_STREAM_HAS_BOOTTIME,
		.ns_inum = recorder ? proc_ns_inum(AT_FDCWD, "/proc/self/ns/pid") : WORLD_HOST_INUM,
		.recorder_pid = recorder,
	};
	struct buf *buf = &self->world.records;

	buf->len = 0;
	record_begin(buf, NSD_STREAM_START);
	start.boot_id = record_add_text(buf, 0, boot_id);
	start.hostname = record_add_text(buf, 0, "scene");
	record_end(buf, 0, &start, self->world.now);
}

static void add_first_records(struct history *self, const char *container, const char *function)
{
	struct nsd_kernel_symbol symbol = { .start = KERNEL_TEXT, .length = 0x100 };
	struct nsd_sample_event event = { .frequency = SECOND / PERIOD };
	struct world *world = &self->world;
	struct buf *buf = &world->records;
	size_t at = record_begin(buf, NSD_SAMPLE_EVENT);

	event.name = record_add_text(buf, at, "cpu-clock");
	record_end(buf, at, &event, world->now);
	world_dump(world);
	world_container(world, CGROUP, "docker",
			*container == 'w' ? "0123456789ab" : "ba9876543210", container);
	at = record_begin(buf, NSD_KERNEL_SYMBOL);
	symbol.name = record_add_text(buf, at, function);
	record_end(buf, at, &symbol, world->now);
}

/* Pid 1, shim 2, and the container's only process 3. */
static void boot(struct history *self, const char *name)
{
	struct world *world = &self->world;

	world_init(world, self->origin + 5 * SECOND, 0);
	self->shim = world_process(world, world->tasks.at[0], world->host, "shim");
	world->now += 5 * SECOND;
	self->busy = world_process(world, self->shim,
				   world_unshare(world, world->host, WORLD_FIRST_INUM), name);
	self->busy->cgroup_id = CGROUP;
}

static void run_until(struct history *self, u64 seconds)
{
	static const u64 chain[] = { KERNEL_TEXT + 0x10 };
	struct nsd_sample sample = { .tid = self->busy->ids[0],
				     .pid = self->busy->ids[0],
				     .period = PERIOD,
				     .nr_kernel = 1 };
	struct world *world = &self->world;

	while (world->now < self->origin + seconds * SECOND) {
		size_t at = record_begin(&world->records, NSD_SAMPLE);

		world->now += self->pace;
		sample.chain = record_add_bytes(&world->records, at, chain, sizeof(chain));
		record_end(&world->records, at, &sample, world->now);
	}
}

static struct world_task *start(struct history *self, const char *name)
{
	struct world_task *task = world_process(&self->world, self->shim, self->world.host, name);

	world_event(&self->world, NSD_FORK, task);
	return task;
}

static void end(struct history *self, struct world_task *task, s32 code)
{
	size_t at = self->world.records.len;
	struct nsd_exit *exit;

	world_event(&self->world, NSD_EXIT, task);
	exit = (void *)(self->world.records.data + at);
	exit->seq = 1;
	exit->exit_code = code;
}

static void step_clocks(struct history *self, u64 wall, u64 asleep)
{
	self->clocks.realtime_offset += (s64)(wall * SECOND);
	self->clocks.boottime_offset += (s64)(asleep * SECOND);
	record_put(&self->world.records, NSD_CLOCKS, &self->clocks, self->world.now);
}

/* Pid 4 fails, 5 ends between the runs, and 6 lives through the suspend. */
static void play_boot_a(struct history *self, bool second_run)
{
	struct world_task *task, *lost;

	boot(self, "server");
	self->pace = PERIOD;
	self->world.now = 100 * SECOND;
	add_start(self, BOOT_A, 0);
	add_first_records(self, "web", "first_boot_work");
	run_until(self, 110);
	task = start(self, "backup");
	run_until(self, 170);
	end(self, task, 3 << 8);
	lost = start(self, "vanishes");
	run_until(self, 220);
	if (!second_run)
		return;
	lost->end_time = 250 * SECOND;
	self->world.now = 300 * SECOND;
	add_start(self, BOOT_A, 0);
	add_first_records(self, "web", "first_boot_work");
	run_until(self, 310);
	task = start(self, "sleeper");
	run_until(self, 360);
	step_clocks(self, 3600, 3600);
	run_until(self, 410);
	end(self, task, 0);
	run_until(self, 420);
}

/* Pid 4 crashes after the clock was set. */
static void play_boot_b(struct history *self, const char *recorder)
{
	CLEANUP(buf_deinit) struct buf boot_id = { 0 };
	struct world_task *task;

	self->clocks.realtime_offset += (s64)((3 * 3600 - 20) * SECOND);
	if (recorder) {
		struct nsd_clocks real = { 0 };

		clocks_measure(&real);
		self->origin = host_now();
		self->clocks.realtime_offset -= (s64)self->origin;
		self->clocks.boottime_offset = real.boottime_offset;
		proc_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", &boot_id);
		boot_id.len = strcspn(buf_str(&boot_id), "\n");
	}
	boot(self, "postgres");
	self->pace = 2 * PERIOD;
	self->world.now = self->origin + 20 * SECOND;
	add_start(self, recorder ? buf_str(&boot_id) : BOOT_B,
		  recorder ? (s32)strtol(recorder, NULL, 10) : 0);
	add_first_records(self, "db", "second_boot_work");
	run_until(self, 30);
	task = start(self, "cron");
	run_until(self, 80);
	step_clocks(self, 600, 0);
	run_until(self, 130);
	end(self, task, SIGSEGV);
	run_until(self, 140);
}

static void play_long(struct history *self)
{
	boot(self, "server");
	self->pace = 10 * SECOND;
	add_start(self, BOOT_A, 0);
	add_first_records(self, "web", "first_boot_work");
	run_until(self, 7210);
}

int main(int argc, char **argv)
{
	const char *epoch = getenv("SCENE_EPOCH");
	struct history self = { .clocks.realtime_offset =
					(s64)(epoch ? strtoull(epoch, NULL, 10) * SECOND :
						      WORLD_EPOCH) };

	if (argc != 2)
		return 2;
	if (!strcmp(argv[1], "long"))
		play_long(&self);
	else if (!strcmp(argv[1], "3"))
		play_boot_b(&self, getenv("SCENE_RECORDER"));
	else
		play_boot_a(&self, !strcmp(argv[1], "2"));
	world_mark(&self.world, NSD_STREAM_END);
	world_save(&self.world, STDOUT_FILENO, 1);
	world_deinit(&self.world);
	return 0;
}
