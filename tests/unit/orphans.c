// SPDX-License-Identifier: GPL-2.0-or-later
/* The watch, against a made-up kernel whose processes fork, exit, linger and are adopted. */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "live/orphans.h"

#include <cmocka.h>

#define PIDS 24

struct process {
	enum {
		FREE,
		RUNNING,
		EXITING,
		ZOMBIE
	} state;
	u64 start;
	s32 ppid;
};

static struct world {
	struct process real[PIDS];
	s32 told_ppid[PIDS]; /* what a reader of the stream believes; -1: it has ended */
	struct watch watch;
	struct buf out;
	u64 now;
	unsigned int seed, queries;
	bool losing;
} world;

static struct nsd_task describe(s32 pid, struct nsd_level *level)
{
	const struct process *process = &world.real[pid];

	*level = (struct nsd_level){ .vtid = pid, .vpid = pid, .vppid = process->ppid };
	return (struct nsd_task){
		.tid = pid,
		.pid = pid,
		.ppid = process->ppid,
		.start_time = process->start,
		.pid_start_time = process->start,
		.ppid_start_time = world.real[process->ppid].start,
		.flags = process->state == RUNNING ? 0 : NSD_TASK_EXITING,
		.nr_levels = 1,
	};
}

static struct nsd_span add_task(struct buf *buf, size_t at, s32 pid)
{
	struct nsd_level level;
	struct nsd_task task = describe(pid, &level);

	return record_add_task(buf, at, &task, &level, world.now);
}

static void send_event(enum nsd_record_id id, s32 pid)
{
	struct nsd_exit exit = { .flags = NSD_EXIT_GROUP_DEAD };
	struct nsd_fork fork = { 0 };
	size_t at;

	if (world.losing)
		return;
	world.out.len = 0;
	at = record_begin(&world.out, id);
	exit.task = fork.task = add_task(&world.out, at, pid);
	watch_add(&world.watch,
		  record_end(&world.out, at, id == NSD_FORK ? (void *)&fork : &exit, world.now));
	world.told_ppid[pid] = id == NSD_FORK ? world.real[pid].ppid : -1;
}

static void send_dump(void)
{
	struct nsd_dump_start start = { 0 };
	struct nsd_dump_end end = { 0 };

	world.losing = false;
	watch_add(&world.watch, record_put(&world.out, NSD_DUMP_START, &start, world.now));
	for (s32 pid = 1; pid < PIDS; pid++) {
		struct nsd_level level;
		struct nsd_task task = describe(pid, &level);

		world.told_ppid[pid] = world.real[pid].state == FREE ? -1 : task.ppid;
		if (world.real[pid].state != FREE)
			watch_add(&world.watch, record_put_task(&world.out, &task, &level, 0));
	}
	watch_add(&world.watch, record_put(&world.out, NSD_DUMP_END, &end, world.now));
}

static struct error *answer(struct live_session *session, s32 tid, struct buf *out,
			    const struct nsd_header **rec)
{
	struct nsd_refresh refresh = { .tid = tid };
	size_t at = record_begin(out, NSD_REFRESH);

	world.queries++;
	if (world.real[tid].state != FREE)
		refresh.task = add_task(out, at, tid);
	*rec = record_end(out, at, &refresh, world.now);
	return NULL;
}

static const struct live_source made_up = { .query = answer };
static struct live_session session = { .source = &made_up };

/* Returns how many answers held news. */
static unsigned int ask_after(u64 pause)
{
	struct record_queue answers = { 0 };
	const struct nsd_header *rec;
	unsigned int count = 0;

	world.now += pause;
	assert_null(watch_ask(&world.watch, world.now, &session, &answers.buf));
	for (; (rec = record_queue_pop(&answers)); count++)
		world.told_ppid[record_as(rec, nsd_refresh)->tid] =
			record_task(rec) ? record_task(rec)->ppid : -1;
	buf_deinit(&answers.buf);
	return count;
}

static void be_born(s32 pid, s32 ppid)
{
	world.real[pid] = (struct process){ RUNNING, ++world.now, ppid };
	send_event(NSD_FORK, pid);
}

/* One step towards its end. Children go to the grandparent, as if that were a subreaper. */
static void decline(s32 pid)
{
	struct process *process = &world.real[pid];

	process->state = process->state == ZOMBIE ? FREE : process->state + 1;
	if (process->state == EXITING)
		send_event(NSD_EXIT, pid);
	for (s32 child = 2; child < PIDS && process->state == ZOMBIE; child++)
		if (world.real[child].ppid == pid)
			world.real[child].ppid = process->ppid;
}

static void begin(unsigned int seed)
{
	world = (struct world){ .seed = seed, .real[1] = { RUNNING, 1, 0 }, .now = 1 };
	send_dump();
}

static void finish(void)
{
	watch_deinit(&world.watch);
	buf_deinit(&world.out);
}

static s32 random_below(s32 limit)
{
	return rand_r(&world.seed) % limit;
}

static void play_step(void)
{
	s32 pid = 2 + random_below(PIDS - 2), other = 1 + random_below(PIDS - 1);
	s32 dice = random_below(100);

	if (dice < 1)
		world.losing = true;
	else if (dice < 4)
		send_dump();
	else if (dice < 25)
		ask_after((u64)random_below(5) * NSEC_PER_MSEC);
	else if (world.real[pid].state == FREE)
		be_born(pid, world.real[other].state == RUNNING ? other : 1);
	else if (dice < 70)
		decline(pid);
}

static void random_histories_end_with_the_truth(void **unused)
{
	for (unsigned int seed = 0; seed < 500; seed++) {
		size_t alive = 0;

		begin(seed);
		for (int step = 0; step < 400; step++)
			play_step();
		if (world.losing)
			send_dump();
		for (s32 pid = 2; pid < PIDS; pid++)
			while (world.real[pid].state > RUNNING)
				decline(pid);
		ask_after(10 * NSEC_PER_SEC);
		for (s32 pid = 1; pid < PIDS; pid++) {
			const struct process *process = &world.real[pid];

			alive += process->state != FREE;
			if (world.told_ppid[pid] != (process->state == FREE ? -1 : process->ppid))
				fail_msg("seed %u: wrong about %d", seed, pid);
		}
		assert_int_equal(world.watch.tasks.len, alive);
		assert_int_equal(world.watch.pending.len, 0);
		finish();
	}
}

static void ordinary_lives_cost_no_questions(void **unused)
{
	begin(0);
	for (int i = 0; i < 100; i++) {
		be_born(2, 1);
		while (world.real[2].state != FREE)
			decline(2);
		ask_after(NSEC_PER_MSEC);
	}
	assert_int_equal(world.queries, 0);
	assert_int_equal(world.watch.tasks.len, 1);
	finish();
}

static void a_slow_adoption_is_asked_about_seldom_and_told_once(void **unused)
{
	begin(0);
	be_born(2, 1);
	be_born(3, 2);
	decline(2);
	assert_true(world.watch.urgent);
	for (int i = 0; i < 10000; i++)
		assert_int_equal(ask_after(NSEC_PER_MSEC), 0);
	assert_in_range(world.queries, 5, 20);
	decline(2);
	assert_int_equal(ask_after(10 * NSEC_PER_SEC), 1);
	assert_int_equal(world.told_ppid[3], 1);
	assert_int_equal(ask_after(10 * NSEC_PER_SEC), 0);
	finish();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_histories_end_with_the_truth),
		cmocka_unit_test(ordinary_lives_cost_no_questions),
		cmocka_unit_test(a_slow_adoption_is_asked_about_seldom_and_told_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
