// SPDX-License-Identifier: GPL-2.0-or-later
/* The reader's side of the BPF source, on a ring that the test fills. No program is loaded. */
#include <string.h>

#include "base/host_clock.h"
#include "lib/check.h"
#include "live/bpf/tracer.h"

#define RING_SIZE (1 << 16)

static struct tracer_globals globals;
static unsigned long consumed;
static struct tracer tracer;

static int set_up(void **unused)
{
	globals = (struct tracer_globals){ 0 };
	consumed = 0;
	tracer = (struct tracer){
		.session.source = &bpf_source,
		.kind = &follow_kind,
		.state = calloc(1, follow_kind.state_size),
		.globals = &globals,
		.ring = { .consumed = &consumed,
			  .produced = calloc(1, (size_t)getpagesize() + RING_SIZE),
			  .size = RING_SIZE },
	};
	return 0;
}

static int tear_down(void **unused)
{
	buf_deinit(&tracer.session.batch.buf);
	free(tracer.ring.produced);
	follow_kind.deinit(&tracer);
	free(tracer.state);
	return 0;
}

/* A report about thread @tid of process 10, which the caller may still change. */
static struct task_report *put_report(u16 id, u64 time, s32 tid)
{
	char *entry = (char *)tracer.ring.produced + getpagesize() + *tracer.ring.produced;
	struct task_report *report = (void *)(entry + BPF_RINGBUF_HDR_SZ);

	*(u32 *)entry = sizeof(*report);
	*tracer.ring.produced += BPF_RINGBUF_HDR_SZ + sizeof(*report);
	report->lost = globals.lost;
	report->event.header = (struct nsd_header){ .id = id, .timestamp = time };
	report->task = (struct nsd_task){ .tid = tid,
					  .pid = 10,
					  .name = "old",
					  .cgroup_id = 1,
					  .nr_levels = 1,
					  .levels = { sizeof(struct nsd_task),
						      sizeof(struct nsd_level) } };
	return report;
}

static const struct nsd_header *take(u16 id, u64 time)
{
	const struct nsd_header *rec;

	/* Calibrating would run a program. */
	tracer.calibrated_at = host_now() + 1000 * NSEC_PER_SEC;
	assert_null(live_fill(&tracer.session));
	assert_non_null(live_peek(&tracer.session));
	assert_null(live_take(&tracer.session, &rec));
	assert_int_equal(rec->id, id);
	if (time)
		assert_int_equal(rec->timestamp, time);
	return rec;
}

static void losses_take_their_place_in_the_sequence(void **unused)
{
	put_report(NSD_FORK, 100, 10);
	globals.lost = 3;
	put_report(NSD_FORK, 200, 11);
	globals.lost = 5;
	assert_int_equal(record_as(take(NSD_FORK, 100), nsd_fork)->seq, 1);
	assert_int_equal(record_as(take(NSD_LOST, 200), nsd_lost)->count, 3);
	assert_int_equal(record_as(take(NSD_FORK, 200), nsd_fork)->seq, 5);
	assert_int_equal(record_as(take(NSD_LOST, 0), nsd_lost)->count, 2);
}

static void an_overtaken_report_undoes_no_move_or_rename(void **unused)
{
	struct task_report *report = put_report(NSD_CGROUP_MOVE, 200, 10);
	const struct nsd_header *rec;

	report->task.cgroup_id = 2;
	report->event.move.flags = NSD_MOVE_PROCESS;
	strcpy(put_report(NSD_RENAME, 210, 11)->task.name, "new");
	for (u64 time = 100; time <= 300; time += 200) {
		report = put_report(NSD_EXIT, time, 11);
		memcpy(report->data + 64, "inner\0outer", 12);
		report->event.exit.cgroup =
			(struct nsd_span){ offsetof(struct task_report, data) + 64, 12 };
	}
	take(NSD_CGROUP_MOVE, 200);
	take(NSD_RENAME, 210);
	rec = take(NSD_EXIT, 210);
	assert_int_equal(record_task(rec)->cgroup_id, 2);
	assert_string_equal(record_task(rec)->name, "new");
	assert_int_equal(record_as(rec, nsd_exit)->cgroup.size, 0);
	rec = take(NSD_EXIT, 300);
	assert_int_equal(record_task(rec)->cgroup_id, 1);
	assert_string_equal(record_text(rec, record_as(rec, nsd_exit)->cgroup), "/outer/inner");
}

static void only_one_thread_tells_of_its_process_s_end(void **unused)
{
	for (s32 tid = 10; tid <= 12; tid++) {
		struct task_report *report = put_report(NSD_EXIT, 100, tid);

		report->event.exit.flags = NSD_EXIT_GROUP_DEAD;
		report->nr_threads = 2;
		report->task.pid_start_time = tid == 12 ? 60 : 50;
	}
	assert_int_equal(record_as(take(NSD_EXIT, 100), nsd_exit)->flags, NSD_EXIT_GROUP_DEAD);
	assert_int_equal(record_as(take(NSD_EXIT, 100), nsd_exit)->flags, 0);
	assert_int_equal(record_as(take(NSD_EXIT, 100), nsd_exit)->flags, NSD_EXIT_GROUP_DEAD);
}

static void so_it_is_when_many_processes_end_at_once(void **unused)
{
	for (s32 i = 0; i < 4; i++) {
		struct task_report *report = put_report(NSD_EXIT, 100, 10 + i);

		report->event.exit.flags = NSD_EXIT_GROUP_DEAD;
		report->nr_threads = 2;
		report->task.pid = 10 + i % 2 * 65536;
	}
	for (s32 i = 0; i < 4; i++)
		assert_int_equal(record_as(take(NSD_EXIT, 100), nsd_exit)->flags,
				 i < 2 ? NSD_EXIT_GROUP_DEAD : 0);
}

static void an_overtaken_move_undoes_no_exec(void **unused)
{
	strcpy(put_report(NSD_EXEC, 200, 10)->task.name, "new");
	put_report(NSD_CGROUP_MOVE, 100, 10);
	take(NSD_EXEC, 200);
	assert_string_equal(record_task(take(NSD_CGROUP_MOVE, 200))->name, "new");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(losses_take_their_place_in_the_sequence, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(an_overtaken_report_undoes_no_move_or_rename,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(only_one_thread_tells_of_its_process_s_end, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(so_it_is_when_many_processes_end_at_once, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(an_overtaken_move_undoes_no_exec, set_up,
						tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
