// SPDX-License-Identifier: GPL-2.0-or-later
/* Samples, containers, and sources that know less than the module does. */
#include "model/scope.h"
#include "lib/check.h"
#include "lib/world.h"

#define SECOND NSEC_PER_SEC

struct fixture {
	struct world world;
	struct world_task *init;
	struct model *model;
	size_t applied;
};

static int set_up(void **state)
{
	struct fixture *f = calloc(1, sizeof(*f));

	must(f);
	world_init(&f->world, SECOND, NSD_STREAM_FOLLOW);
	f->init = f->world.tasks.at[0];
	must_succeed(model_create(&f->model));
	*state = f;
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *f = *state;

	model_destroy(f->model);
	world_deinit(&f->world);
	free(f);
	return 0;
}

/* Applies what is new, lets a second pass, and gives the latest holder of @tid. */
static const struct task *catch_up(struct fixture *f, s32 tid)
{
	const struct nsd_header *rec;

	while ((rec = world_next(&f->world, &f->applied)))
		must_succeed(model_apply(f->model, rec));
	f->world.now += SECOND;
	return model_last_holder(f->model, f->model->root, tid, TIME_MAX);
}

static struct world_task *start_container(struct fixture *f, struct world_task *parent, u32 inum)
{
	return world_process(&f->world, parent, world_unshare(&f->world, parent->ns, inum), "app");
}

static void a_sample_before_the_dump_finds_its_task(void **state)
{
	struct fixture *f = *state;

	world_samples(&f->world, 1, 1, 2);
	world_samples(&f->world, 2, 2, 3);
	world_samples(&f->world, 0, 0, 4);
	catch_up(f, 0);
	world_process(&f->world, f->init, f->world.host, "born later");
	world_dump(&f->world);
	assert_int_equal(catch_up(f, 1)->samples, 2);
	assert_int_equal(catch_up(f, 2)->samples, 0);
	assert_int_equal(f->model->info.unmatched_samples, 3);
	assert_int_equal(f->model->idle->samples, 4);
}

static void a_sample_after_an_exit_counts_unless_events_were_lost(void **state)
{
	struct fixture *f = *state;

	world_event(&f->world, NSD_EXIT, world_process(&f->world, f->init, f->world.host, "dying"));
	catch_up(f, 0);
	world_samples(&f->world, 2, 2, 1);
	world_lost(&f->world, NSD_LOST_EVENTS, 1);
	world_samples(&f->world, 2, 2, 10);
	assert_int_equal(catch_up(f, 2)->samples, 1);
	assert_int_equal(f->model->info.unmatched_samples, 10);
}

static void a_damaged_dump_ends_nobody(void **state)
{
	struct fixture *f = *state;

	world_dump(&f->world);
	catch_up(f, 0);
	world_mark(&f->world, NSD_DUMP_START);
	world_lost(&f->world, NSD_LOST_BYTES, 1);
	world_mark(&f->world, NSD_DUMP_END);
	assert_int_equal(catch_up(f, 1)->ended, TIME_MAX);
}

static void without_start_times_a_birth_means_another_task(void **state)
{
	struct fixture *f = *state;
	const struct task *first, *second;

	f->world.task_flags = NSD_TASK_NO_START;
	world_event(&f->world, NSD_FORK, start_container(f, f->init, WORLD_FIRST_INUM));
	first = catch_up(f, 2);
	f->world.host->last_pid = 1;
	world_event(&f->world, NSD_FORK, start_container(f, f->init, WORLD_FIRST_INUM));
	second = catch_up(f, 2);
	must(first != second && first->ns != second->ns);
	must(first->flags & TASK_END_GUESSED);
	assert_int_equal(first->ended + 1, second->start_time);
}

static void without_inodes_a_namespace_follows_the_parent(void **state)
{
	struct fixture *f = *state;
	struct world_task *one = start_container(f, f->init, 0);
	struct world_task *other = start_container(f, f->init, 0);

	world_process(&f->world, one, one->ns, "child");
	world_process(&f->world, other, other->ns, "child");
	f->world.task_flags = NSD_TASK_NO_START;
	world_dump(&f->world);
	assert_ptr_equal(catch_up(f, 2)->ns, catch_up(f, 4)->ns);
	assert_ptr_equal(catch_up(f, 3)->ns, catch_up(f, 5)->ns);
	assert_int_equal(f->model->namespaces.len, 3);
}

static void a_better_source_completes_a_task(void **state)
{
	struct fixture *f = *state;
	struct world_task *app = start_container(f, f->init, WORLD_FIRST_INUM);
	const struct task *task;

	f->world.task_flags = NSD_TASK_NO_START | NSD_TASK_NO_INNER;
	world_event(&f->world, NSD_FORK, app);
	task = catch_up(f, 2);
	assert_int_equal(task->ns->level, 0);
	f->world.task_flags = 0;
	world_dump(&f->world);
	assert_ptr_equal(catch_up(f, 2), task);
	assert_ptr_equal(model_last_holder(f->model, task->ns, 1, TIME_MAX), task);
	assert_int_equal(task->flags, 0);
}

static void a_container_is_forgotten_with_its_tasks(void **state)
{
	struct fixture *f = *state;
	struct world_task *gone = start_container(f, f->init, WORLD_FIRST_INUM);
	struct world_task *stays = start_container(f, f->init, WORLD_FIRST_INUM + 1);
	struct scope scope;

	gone->cgroup_id = 10;
	stays->cgroup_id = 11;
	start_container(f, stays, WORLD_FIRST_INUM + 2);
	world_dump(&f->world);
	world_container(&f->world, 10, "podman", "aa", "gone");
	world_container(&f->world, 11, "podman", "bb", "stays");
	world_event(&f->world, NSD_EXIT, gone);
	catch_up(f, 0);
	model_prune(f->model, f->world.now);
	assert_int_equal(f->model->containers.len, 1);
	must_fail(scope_resolve(f->model, "gone", TIME_ANY, &scope));
	/* The namespace inside it is not a second match. */
	must_succeed(scope_resolve(f->model, "stays", TIME_ANY, &scope));
	assert_int_equal(model_namespace(f->model, scope.ns_id)->inum, WORLD_FIRST_INUM + 1);
}

static const struct task *run_web(struct fixture *f, u32 number, const char *id,
				  struct world_task **init)
{
	*init = start_container(f, f->init, WORLD_FIRST_INUM + number);
	(*init)->cgroup_id = 10 + number;
	world_dump(&f->world);
	world_container(&f->world, 10 + number, "containerd", id, "web");
	return catch_up(f, (*init)->ids[0]);
}

static void a_scope_covers_later_runs_and_no_namesake(void **state)
{
	struct fixture *f = *state;
	struct world_task *first, *other;
	const struct task *task;
	struct scope scope;

	run_web(f, 0, "aa", &first);
	must_succeed(scope_resolve(f->model, "web", TIME_ANY, &scope));
	world_event(&f->world, NSD_EXIT, first);
	f->world.now += NSEC_PER_SEC;
	catch_up(f, 0);
	model_prune(f->model, f->world.now);
	assert_int_equal(f->model->containers.len, 0);

	task = run_web(f, 1, "bb", &other);
	assert_true(scope_contains(f->model, &scope, task->state));
	task = run_web(f, 2, "cc", &other);
	assert_false(scope_contains(f->model, &scope, task->state));
}

static void a_moved_process_is_the_containers_from_that_moment(void **state)
{
	struct fixture *f = *state;
	struct world_task *leader = world_process(&f->world, f->init, f->world.host, "exec");
	struct world_task *thread = world_thread(&f->world, leader, "worker");
	const struct task *task;
	u64 moved;

	leader->cgroup_id = thread->cgroup_id = 5;
	world_dump(&f->world);
	world_container(&f->world, 10, "docker", "aa", "web");
	catch_up(f, 0);
	moved = f->world.now;
	leader->cgroup_id = 10;
	world_event(&f->world, NSD_CGROUP_MOVE, leader);
	for (task = catch_up(f, leader->ids[0]); task; task = task->next_thread) {
		assert_null(model_container(f->model, task_state_at(task, moved - 1)));
		assert_string_equal(model_container(f->model, task_state_at(task, moved))->name,
				    "web");
	}
	assert_string_equal(catch_up(f, thread->ids[0])->state->name, "worker");
	assert_int_equal(f->model->info.events, 1);
}

static void a_redacted_move_does_not_say_where_to(void **state)
{
	struct fixture *f = *state;
	size_t at = f->world.records.len;
	struct nsd_cgroup_move *move;

	f->init->cgroup_id = 10;
	world_event(&f->world, NSD_CGROUP_MOVE, f->init);
	move = (void *)(f->world.records.data + at);
	assert_non_null(memmem(move, move->header.size, "/to", 3));
	record_redact(&move->header);
	assert_null(memmem(move, move->header.size, "/to", 3));
	assert_int_equal(move->target_id | record_task(&move->header)->cgroup_id, 0);
}

static void exits_after_the_one_that_ends_the_process_add_to_it(void **state)
{
	struct fixture *f = *state;
	struct world_task *leader = world_process(&f->world, f->init, f->world.host, "job");
	struct world_task *thread = world_thread(&f->world, leader, "worker");
	struct world_task *order[] = { thread, leader };
	const struct task *task;

	world_dump(&f->world);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		size_t at = f->world.records.len;
		struct nsd_exit *exit;

		world_event(&f->world, NSD_EXIT, order[i]);
		exit = (void *)(f->world.records.data + at);
		exit->seq = i + 1;
		exit->flags = i ? 0 : NSD_EXIT_GROUP_DEAD;
		exit->cpu_time = 100 * (i + 1);
		task = catch_up(f, leader->ids[0]);
		assert_int_equal(task->process->cpu_time, 100 * (i + 1));
		assert_int_equal(task->process->end_reports, i + 1);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_sample_before_the_dump_finds_its_task),
		TEST(a_sample_after_an_exit_counts_unless_events_were_lost),
		TEST(a_damaged_dump_ends_nobody),
		TEST(without_start_times_a_birth_means_another_task),
		TEST(without_inodes_a_namespace_follows_the_parent),
		TEST(a_better_source_completes_a_task),
		TEST(a_container_is_forgotten_with_its_tasks),
		TEST(a_scope_covers_later_runs_and_no_namesake),
		TEST(a_moved_process_is_the_containers_from_that_moment),
		TEST(a_redacted_move_does_not_say_where_to),
		TEST(exits_after_the_one_that_ends_the_process_add_to_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
