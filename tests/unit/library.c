// SPDX-License-Identifier: GPL-2.0-or-later
/* libnsdump through its public header, on a capture that arrives through a pipe. */
#include <errno.h>
#include <string.h>

#include <nsdump.h>

#include "capture/writer.h"
#include "lib/check.h"
#include "lib/world.h"

#define SECOND NSEC_PER_SEC
#define BOX 2

struct fixture {
	struct world world;
	struct world_task *app;
	struct nsdump *session;
	struct capture_writer *writer;
	size_t sent;
	int fds[2];
};

static void send_records(struct fixture *f)
{
	const struct nsd_header *rec;

	while ((rec = world_next(&f->world, &f->sent)))
		must_succeed(capture_writer_add(f->writer, rec));
	must_succeed(capture_writer_flush(f->writer));
}

/* Thread 2 of the container lives from @from to @to, in seconds. */
static void run_thread(struct fixture *f, u64 from, u64 to)
{
	struct world_task *thread;

	f->world.now = from * SECOND;
	f->app->ns->last_pid = 1;
	thread = world_thread(&f->world, f->app, "worker");
	world_event(&f->world, NSD_FORK, thread);
	f->world.now = to * SECOND;
	world_event(&f->world, NSD_EXIT, thread);
	send_records(f);
	assert_int_equal(nsdump_poll(f->session), NSDUMP_WAIT);
}

static int set_up(void **state)
{
	struct fixture *f = calloc(1, sizeof(*f));
	char path[32];

	must(f && !pipe(f->fds));
	world_init(&f->world, SECOND, NSD_STREAM_FOLLOW);
	f->app = world_process(&f->world, f->world.tasks.at[0],
			       world_unshare(&f->world, f->world.host, WORLD_FIRST_INUM), "app");
	f->app->cgroup_id = 7;
	world_dump(&f->world);
	world_container_of(&f->world, 7, "podman", "c0ffee", "web", "shop:1");
	must_succeed(capture_writer_create(f->fds[1], "pipe", 0, &f->writer));
	send_records(f);
	f->session = nsdump_new();
	snprintf(path, sizeof(path), "/dev/fd/%d", f->fds[0]);
	must(f->session && !nsdump_open_capture(f->session, path));
	*state = f;
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *f = *state;

	nsdump_free(f->session);
	capture_writer_destroy(f->writer);
	close_fd(&f->fds[0]);
	close_fd(&f->fds[1]);
	world_deinit(&f->world);
	free(f);
	return 0;
}

static void an_id_is_translated_by_its_time(void **state)
{
	struct fixture *f = *state;
	struct nsdump_task task = { .size = sizeof(task) };

	run_thread(f, 2, 4);
	run_thread(f, 6, 8);
	assert_int_equal(nsdump_translate(f->session, BOX, NSDUMP_HOST, 2, 3 * SECOND), 3);
	assert_int_equal(nsdump_translate(f->session, BOX, NSDUMP_HOST, 2, 7 * SECOND), 4);
	assert_int_equal(nsdump_translate(f->session, BOX, NSDUMP_HOST, 2, 5 * SECOND), -ESRCH);
	assert_int_equal(nsdump_translate(f->session, NSDUMP_HOST, BOX, 1, 5 * SECOND), 0);
	assert_int_equal(nsdump_translate(f->session, 9, BOX, 1, 5 * SECOND), -ENOENT);
	assert_int_equal(nsdump_translate(f->session, BOX, NSDUMP_HOST, 2, NSDUMP_ANY_TIME),
			 -ENOTUNIQ);
	assert_int_equal(nsdump_lookup(f->session, BOX, 2, NSDUMP_ANY_TIME, 1, &task), 2);
	must(task.tid[0] == 3 && task.pid[1] == 1 && task.ppid[0] == 1 && !task.ppid[1]);
	assert_int_equal(task.end_time, 4 * SECOND);
}

static void the_future_is_not_answered(void **state)
{
	struct nsdump_status status = { .size = sizeof(status) };
	struct fixture *f = *state;

	run_thread(f, 2, 4);
	assert_int_equal(nsdump_translate(f->session, BOX, NSDUMP_HOST, 1, 5 * SECOND), -EAGAIN);
	assert_int_equal(nsdump_sync(f->session, 5 * SECOND, 1), -ETIMEDOUT);
	close_fd(&f->fds[1]);
	assert_int_equal(nsdump_sync(f->session, NSDUMP_ANY_TIME, -1), 0);
	assert_int_equal(nsdump_get_status(f->session, &status), 0);
	assert_int_equal(status.flags & (NSDUMP_STATUS_ENDED | NSDUMP_STATUS_COMPLETE),
			 NSDUMP_STATUS_ENDED);
	assert_non_null(strstr(nsdump_note(f->session, 0), "incomplete"));
}

static void history_is_bounded_and_says_so(void **state)
{
	struct nsdump_task task = { .size = sizeof(task) };
	struct fixture *f = *state;
	size_t cursor = 0, count = 0;

	nsdump_set_history(f->session, 10 * SECOND);
	for (u64 start = 2; start < 1000; start += 2)
		run_thread(f, start, start + 1);
	while (nsdump_next_task(f->session, NSDUMP_ANY_TIME, &cursor, &task) == 1)
		count++;
	assert_in_range(count, 2 + 5, 2 + 7);
	assert_int_equal(nsdump_translate(f->session, BOX, NSDUMP_HOST, 2, 2 * SECOND), -ESTALE);
	assert_int_equal(nsdump_translate(f->session, BOX, NSDUMP_HOST, 2, 990 * SECOND), 497);
}

static void a_smaller_struct_is_not_overrun(void **state)
{
	struct nsdump_namespace ns = { .size = offsetof(struct nsdump_namespace, level),
				       .level = 77 };
	struct fixture *f = *state;
	u32 ns_id = 0;

	run_thread(f, 2, 4);
	assert_int_equal(nsdump_find_namespace(f->session, "web", NSDUMP_ANY_TIME, &ns_id), 0);
	assert_int_equal(nsdump_get_namespace(f->session, ns_id, &ns), 0);
	must(ns.ns_id == BOX && ns.parent_id == NSDUMP_HOST && ns.level == 77);
	ns.size = sizeof(ns);
	assert_int_equal(nsdump_get_namespace(f->session, ns_id, &ns), 0);
	assert_string_equal(ns.container_image, "shop:1");
	assert_int_equal(nsdump_find_namespace(f->session, "db", NSDUMP_ANY_TIME, &ns_id), -ENOENT);
	assert_non_null(strstr(nsdump_error(f->session), "'db'"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_id_is_translated_by_its_time),
		TEST(the_future_is_not_answered),
		TEST(history_is_bounded_and_says_so),
		TEST(a_smaller_struct_is_not_overrun),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
