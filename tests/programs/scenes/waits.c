// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A made-up capture of 20 seconds with time off the CPU and page faults, to standard output. The
 * container shop has these threads:
 *
 *   worker   in each second: 0.5 s on the CPU in app_1, with 100 page faults; then 0.5 s on disk in
 *            app_2, or from the tenth second on, on a lock in app_3
 *   reader   sleeps throughout in a function whose name shows that it takes a lock
 *   idler    50 of them, which have no work
 *
 * The waits of the last two are told every 5 seconds. With an argument it is a later run of the
 * recorder, which numbers the clock and page faults the other way round.
 */
#include "lib/world_code.h"

#define SECONDS 20
#define SWEEP 5
#define IDLERS 50
#define STEP (NSEC_PER_SEC / 10)
#define APP(number) (0x400010 + (number)*WORLD_FUNCTION_SIZE)
#define LIBC 0x800010

enum event {
	CLOCK,
	FAULTS,
	OFF_CPU,
};

static bool is_later;

static u16 number_of(enum event event)
{
	return (u16)(is_later && event != OFF_CPU ? !event : event);
}

static void declare(struct world *world, enum event number, const char *name)
{
	struct nsd_sample_event event = { .number = number_of(number) };
	size_t at = record_begin(&world->records, NSD_SAMPLE_EVENT);

	event.name = record_add_text(&world->records, at, name);
	record_end(&world->records, at, &event, world->now);
}

/* A wait is in the kernel, below @leaf, which app_0 has called. */
static void sample(struct world *world, const struct world_task *task, enum event number,
		   enum nsd_wait kind, u64 period, u64 leaf)
{
	const u64 chain[] = { WORLD_KERNEL + 16, leaf, APP(0) };
	size_t at = world->records.len;
	struct nsd_sample *made;

	world_chain(world, task, chain + !kind, ARRAY_SIZE(chain) - !kind, !!kind);
	made = (void *)(world->records.data + at);
	made->number = number_of(number);
	made->period = period;
	made->flags |= kind << NSD_SAMPLE_WAIT_SHIFT;
}

static void work_for_a_second(struct world *world, const struct world_task *worker, bool on_lock)
{
	for (int i = 0; i < 5; i++) {
		world->now += STEP;
		sample(world, worker, FAULTS, NSD_WAIT_NONE, 20, APP(1));
		sample(world, worker, CLOCK, NSD_WAIT_NONE, STEP, APP(1));
	}
	world->now += 5 * STEP;
	sample(world, worker, OFF_CPU, on_lock ? NSD_WAIT_LOCK : NSD_WAIT_DISK, 5 * STEP,
	       APP(2 + on_lock));
}

int main(int argc, char **argv)
{
	struct world_task *worker, *sleepers[1 + IDLERS];
	struct world scene, *world = &scene;

	is_later = argc > 1;
	world_init_recording(world, (is_later ? 200 : 100) * NSEC_PER_SEC, 0);
	declare(world, CLOCK, "cpu-clock");
	declare(world, FAULTS, "page-faults");
	declare(world, OFF_CPU, NSD_OFF_CPU);
	worker = world_process(world, world->tasks.at[0],
			       world_unshare(world, world->host, WORLD_FIRST_INUM), "worker");
	worker->cgroup_id = 10;
	for (size_t i = 0; i < ARRAY_SIZE(sleepers); i++)
		sleepers[i] = world_thread(world, worker, i ? "idler" : "reader");
	world_dump(world);
	world_container(world, 10, "docker", "5409", "shop");
	world_map(world, worker,
		  (struct nsd_map){ .start = 0x400000, .length = 4096, .file_id = 1 }, "/app");
	world_map(world, worker,
		  (struct nsd_map){ .start = 0x800000, .length = 4096, .file_id = 2 },
		  "/lib/libc.so.6");
	world_symbols(world, 1, "app", 5);
	world_symbols(world, 2, "pthread_rwlock", 1);
	world_kernel_symbol(world, "kernel", 0);
	for (int second = 1; second <= SECONDS; second++) {
		work_for_a_second(world, worker, second > SECONDS / 2);
		for (size_t i = 0; second % SWEEP == 0 && i < ARRAY_SIZE(sleepers); i++)
			sample(world, sleepers[i], OFF_CPU, NSD_WAIT_IDLE, SWEEP * NSEC_PER_SEC,
			       i ? APP(4) : LIBC);
	}
	world_mark(world, NSD_STREAM_END);
	world_save(world, STDOUT_FILENO, 1);
	world_deinit(world);
	return 0;
}
