// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Random histories, with few ids and inodes so that both are reused all the time, played against a
 * naive reference: a copy of the whole world after every step. The first dump races with the
 * events, and its records arrive late. Some runs lose events, and some forget the past.
 */
#include <string.h>

#include "model/model.h"
#include "lib/check.h"
#include "lib/world.h"

#define RUNS 100
#define STEPS 400
#define TICK 1000ULL
#define MOST_TASKS 14
#define ID_SPACE 18
#define WINDOW (40 * TICK)

/* What was true of one task after one step. */
struct fact {
	u64 time;
	const struct world_task *task;
	const struct world_task *parent;
	char name[NSD_COMM_LEN];
};

struct run {
	struct world world;
	VEC(struct fact) facts;
	struct record_queue late; /* dump records that were read and not yet delivered */
	u64 seed;
	u64 dumped; /* when the first dump ended */
	s32 cursor; /* of the dump under way, or 0 */
	unsigned int gap; /* steps left in which events are lost */
	bool needs_dump;
};

static u32 roll(struct run *run, u32 limit)
{
	return random_below(&run->seed, limit);
}

static bool inside(const struct world_ns *ns, const struct world_ns *outer)
{
	while (ns && ns != outer)
		ns = ns->parent;
	return ns;
}

/* A leader keeps its id while any of its threads runs. */
static bool holds_id(const struct run *run, const struct world_task *task)
{
	vec_for_each(other, &run->world.tasks)
		if (!(*other)->end_time && (*other == task || (*other)->leader == task))
			return true;
	return false;
}

static struct world_task *holder(const struct run *run, const struct world_ns *ns, s32 id)
{
	vec_for_each(task, &run->world.tasks)
		if (inside((*task)->ns, ns) && (*task)->ids[ns->level] == id &&
		    holds_id(run, *task))
			return *task;
	return NULL;
}

static size_t population(const struct run *run, const struct world_ns *ns)
{
	size_t count = 0;

	vec_for_each(task, &run->world.tasks)
		count += inside((*task)->ns, ns) && holds_id(run, *task);
	return count;
}

static void prepare_ids(struct run *run, struct world_ns *ns)
{
	for (; ns; ns = ns->parent)
		do
			ns->last_pid = ns->init ? (s32)roll(run, ID_SPACE) : 0;
		while (holder(run, ns, ns->last_pid + 1));
}

static u32 lowest_free_inum(const struct run *run)
{
	for (u32 inum = WORLD_FIRST_INUM;; inum++) {
		bool used = false;

		vec_for_each(ns, &run->world.namespaces)
			used |= (*ns)->inum == inum && population(run, *ns);
		if (!used)
			return inum;
	}
}

static struct world_task *running_task(struct run *run)
{
	struct world_task *task;

	do
		task = run->world.tasks.at[roll(run, (u32)run->world.tasks.len)];
	while (task->end_time);
	return task;
}

static void give_birth(struct run *run, struct world_task *creator)
{
	struct world_ns *ns = creator->ns, *entered = running_task(run)->ns;
	u32 kind = roll(run, 6);
	struct world_task *task;

	if (kind == 0 && ns->level < 4)
		ns = world_unshare(&run->world, ns, lowest_free_inum(run));
	else if (kind == 1 && inside(entered, ns))
		ns = entered;
	prepare_ids(run, ns);
	if (kind >= 4)
		task = world_thread(&run->world, creator->leader, creator->name);
	else
		task = world_process(&run->world, creator->leader, ns, creator->name);
	world_event(&run->world, NSD_FORK, task);
}

static void end_thread(struct run *run, struct world_task *task)
{
	struct world_task *leader = task->leader;
	size_t threads = 0;

	vec_for_each(other, &run->world.tasks)
		threads += (*other)->leader == leader && !(*other)->end_time;
	/* An init outlives its namespace's other tasks. */
	if (threads == 1 && leader == leader->ns->init &&
	    (!leader->parent || population(run, leader->ns) > 1U + (task != leader)))
		return;
	world_event(&run->world, NSD_EXIT, task);
	vec_for_each(child, &run->world.tasks) {
		if (threads == 1 && (*child)->parent == leader && holds_id(run, *child)) {
			(*child)->parent = leader->ns->init;
			world_event(&run->world, NSD_REFRESH, *child);
		}
	}
}

/* Every other thread exits. The caller then takes the leader's place, and never exits itself. */
static void execute(struct run *run, struct world_task *caller)
{
	struct world_task *leader = caller->leader;

	vec_for_each(other, &run->world.tasks)
		if ((*other)->leader == leader && *other != caller && !(*other)->end_time)
			world_event(&run->world, NSD_EXIT, *other);
	caller->end_time = run->world.now;
	leader->end_time = 0;
	snprintf(leader->name, NSD_COMM_LEN, "exec%u", roll(run, 1000));
	world_event(&run->world, NSD_RENAME, leader);
	world_event(&run->world, NSD_EXEC, leader);
}

static void act(struct run *run)
{
	struct world_task *task = running_task(run);
	u32 action = roll(run, 10);

	if (action < 4 && population(run, run->world.host) < MOST_TASKS) {
		give_birth(run, task);
	} else if (action < 8) {
		end_thread(run, task);
	} else if (action == 8) {
		execute(run, task);
	} else {
		snprintf(task->name, NSD_COMM_LEN, "name%u", roll(run, 1000));
		world_event(&run->world, NSD_RENAME, task);
	}
}

static void deliver_late(struct run *run)
{
	struct buf *records = &run->world.records;
	const struct nsd_header *rec;

	while ((rec = record_queue_pop(&run->late))) {
		buf_add(records, rec, rec->size);
		((struct nsd_header *)(records->data + records->len - rec->size))->timestamp =
			run->world.now;
	}
}

static void walk(struct run *run)
{
	struct buf *records = &run->world.records;
	struct world_task *task;
	size_t at;

	if (!run->cursor && run->needs_dump && !run->gap) {
		world_mark(&run->world, NSD_DUMP_START);
		run->needs_dump = false;
		run->cursor = 1;
	}
	if (!run->cursor)
		return;
	task = holder(run, run->world.host, run->cursor++);
	at = records->len;
	if (task)
		world_event(&run->world, NSD_TASK, task);
	buf_add(&run->late.buf, records->data + at, records->len - at);
	records->len = at;
	if (!roll(run, 5) || run->cursor > ID_SPACE)
		deliver_late(run);
	if (run->cursor > ID_SPACE) {
		world_mark(&run->world, NSD_DUMP_END);
		run->cursor = 0;
		run->dumped = run->dumped ?: run->world.now;
	}
}

static void step(struct run *run, bool may_lose)
{
	size_t before = run->world.records.len;

	run->world.now += TICK;
	if (may_lose && !run->gap && !roll(run, 40))
		run->gap = 1 + roll(run, 30);
	act(run);
	if (run->gap) {
		run->world.records.len = before;
		run->needs_dump = true;
		if (!--run->gap)
			world_lost(&run->world, NSD_LOST_EVENTS, 1);
	}
	run->world.now += TICK / 4;
	walk(run);
	run->world.now -= TICK / 4;
	vec_for_each(it, &run->world.tasks) {
		struct fact fact = { run->world.now + TICK / 2, *it, (*it)->leader->parent };

		memcpy(fact.name, (*it)->name, NSD_COMM_LEN);
		if (holds_id(run, *it))
			must(vec_push(&run->facts, fact));
	}
}

static void play(struct run *run, bool lossy)
{
	size_t unseen;

	world_init(&run->world, TICK, NSD_STREAM_FOLLOW);
	unseen = run->world.records.len;
	for (int i = 0; i < 60; i++)
		step(run, false);
	run->world.records.len = unseen;
	run->needs_dump = true;
	for (int i = 0; i < STEPS; i++)
		step(run, lossy);
	while (run->gap || run->needs_dump || run->cursor)
		step(run, false);
}

static bool is_same(const struct task *task, const struct world_task *real)
{
	return task && task_tid(task) == real->ids[0] && task->start_time == real->start_time;
}

static void check_fact(const struct model *model, const struct fact *fact)
{
	const struct world_task *real = fact->task;
	const struct task *task = NULL, *again;

	must(model_lookup(model, model->root, real->ids[0], fact->time, fact->time, &task, 1) == 1);
	must(is_same(task, real) && is_same(task->leader, real->leader));
	must(task->ns->level == real->ns->level);
	for (const struct world_ns *ns = real->ns; ns; ns = ns->parent) {
		const struct pidns *known = pidns_ancestor(task->ns, ns->level);

		must(known->inum == ns->inum && known->start_time == ns->init->start_time);
		must(is_same(known->init, ns->init) && known->ended > fact->time);
		must(model_lookup(model, known, real->ids[ns->level], fact->time, fact->time,
				  &again, 1) == 1);
		must(again == task && task->ids[ns->level].vpid == real->leader->ids[ns->level]);
		must(task_vppid(task, ns->level, fact->time) ==
		     (fact->parent && inside(fact->parent->ns, ns) ? fact->parent->ids[ns->level] :
								     0));
	}
	assert_string_equal(task_state_at(task, fact->time)->name, fact->name);
	must(!fact->parent || is_same(model_parent(model, task, fact->time), fact->parent));
}

/* From @from on, the model has exactly the tasks of the reference. */
static void check_exact(const struct run *run, const struct model *model, u64 from)
{
	size_t count = 0;

	vec_for_each(fact, &run->facts) {
		if (fact->time < from)
			continue;
		check_fact(model, fact);
		count++;
		if (fact + 1 < run->facts.at + run->facts.len && fact[1].time == fact->time)
			continue;
		vec_for_each(task, &model->tasks)
			count -= task_shown_at(*task, fact->time);
		assert_int_equal(count, 0);
	}
}

static void run_all(bool lossy, u64 window)
{
	for (u64 seed = 1; seed <= RUNS; seed++) {
		struct run run = { .seed = seed };
		const struct nsd_header *rec;
		struct model *model = NULL;
		size_t at = 0;
		u64 from;

		play(&run, lossy);
		must_succeed(model_create(&model));
		while ((rec = world_next(&run.world, &at))) {
			must_succeed(model_apply(model, rec));
			if (window && model->info.dumps && !model->in_dump)
				model_prune(model, rec->timestamp - window);
		}
		from = lossy ? run.world.now : window ? run.world.now - window : run.dumped;
		check_exact(&run, model, from);
		if (window)
			assert_in_range(model->tasks.len, 1, MOST_TASKS * 3 + window / TICK);
		model_destroy(model);
		world_deinit(&run.world);
		vec_deinit(&run.facts);
		buf_deinit(&run.late.buf);
	}
}

static void every_moment_is_right(void **state)
{
	run_all(false, 0);
}

static void a_dump_heals_lost_events(void **state)
{
	run_all(true, 0);
}

static void forgetting_keeps_the_window_and_bounds_the_model(void **state)
{
	run_all(false, WINDOW);
}

static void forgetting_and_healing_go_together(void **state)
{
	run_all(true, WINDOW);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_moment_is_right),
		cmocka_unit_test(a_dump_heals_lost_events),
		cmocka_unit_test(forgetting_keeps_the_window_and_bounds_the_model),
		cmocka_unit_test(forgetting_and_healing_go_together),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
