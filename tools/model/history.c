// SPDX-License-Identifier: LGPL-2.1-or-later
/* A task's memory, and its lists of states and parents. */
#include <string.h>

#include "model/internal.h"

static struct parentage *parentage_alloc(unsigned int nr_ids)
{
	struct parentage *parentage = calloc(1, sizeof(*parentage) + nr_ids * sizeof(s32));

	if (parentage)
		parentage->start_time = TIME_MAX;
	return parentage;
}

struct task *task_alloc(unsigned int nr_ids, bool is_leader)
{
	size_t size = sizeof(struct task) + nr_ids * sizeof(struct task_id);
	struct task *task = calloc(1, size + (is_leader ? sizeof(struct process) : 0));

	if (!task)
		return NULL;
	task->ended = TIME_MAX;
	task->state = calloc(1, sizeof(*task->state));
	if (is_leader) {
		task->leader = task;
		task->process = (void *)((char *)task + size);
		task->process->ended = TIME_MAX;
		task->process->earlier_peak = UINT64_MAX;
		task->process->parentage = parentage_alloc(nr_ids);
	}
	if (!task->state || (is_leader && !task->process->parentage)) {
		task_free(task);
		return NULL;
	}
	task->state->task = task;
	task->state->uid = NSD_UID_UNKNOWN;
	return task;
}

static void free_states(struct task_state *state)
{
	while (state) {
		struct task_state *older = state->older;

		free(state->filename);
		free(state->cmdline);
		free(state);
		state = older;
	}
}

static void free_parentages(struct parentage *parentage)
{
	while (parentage) {
		struct parentage *older = parentage->older;

		free(parentage);
		parentage = older;
	}
}

void task_free(struct task *task)
{
	if (!task)
		return;
	free_states(task->state);
	if (task == task->leader)
		free_parentages(task->process->parentage);
	free(task);
}

void task_forget_history(struct task *task, u64 time)
{
	struct task_state *state = (struct task_state *)task_state_at(task, time);
	struct parentage *parentage = (struct parentage *)task_parentage_at(task, time);

	free_states(state->older);
	state->older = NULL;
	free_parentages(parentage->older);
	parentage->older = NULL;
}

/* What the record does not know stays as it was. */
static void overlay(struct task_state *state, const struct nsd_task *rec)
{
	if (*rec->name || !(rec->flags & NSD_TASK_NO_START))
		memcpy(state->name, rec->name, NSD_COMM_LEN);
	if (rec->uid != NSD_UID_UNKNOWN)
		state->uid = rec->uid;
	if (rec->time_ns || rec->monotonic_offset)
		state->monotonic_offset = rec->monotonic_offset;
	if (rec->state)
		state->state = (char)rec->state;
	state->cgroup_id = rec->cgroup_id ?: state->cgroup_id;
	state->pid_ns = rec->pid_ns ?: state->pid_ns;
	state->mnt_ns = rec->mnt_ns ?: state->mnt_ns;
	state->net_ns = rec->net_ns ?: state->net_ns;
	state->uts_ns = rec->uts_ns ?: state->uts_ns;
	state->ipc_ns = rec->ipc_ns ?: state->ipc_ns;
	state->user_ns = rec->user_ns ?: state->user_ns;
	state->cgroup_ns = rec->cgroup_ns ?: state->cgroup_ns;
	state->time_ns = rec->time_ns ?: state->time_ns;
}

/* Running or sleeping changes all the time and is not history. Becoming a zombie is. */
static bool differs(const struct task_state *a, const struct task_state *b)
{
	size_t from = offsetof(struct task_state, cgroup_id);

	return memcmp(a->name, b->name, NSD_COMM_LEN) != 0 ||
	       memcmp((const char *)a + from, (const char *)b + from,
		      offsetof(struct task_state, state) - from) != 0 ||
	       (a->state == 'Z') != (b->state == 'Z');
}

static bool copy_text(char **copy, const char *text)
{
	*copy = text && *text ? strdup(text) : NULL;
	return *copy || !text || !*text;
}

bool task_update_state(struct task *task, const struct nsd_task *rec, const char *filename,
		       u64 time)
{
	struct task_state *old = task->state;
	struct task_state next = *old;
	struct task_state *state;

	overlay(&next, rec);
	if (task->flags & TASK_INFERRED) {
		task->flags &= (u16)~TASK_INFERRED;
		task->type = rec->type;
		task->start_boottime = rec->start_boottime;
		next.since = time;
		*old = next;
		return copy_text(&old->filename, filename);
	}
	if (!filename && !differs(old, &next)) {
		old->state = next.state;
		return true;
	}
	state = malloc(sizeof(*state));
	if (!state)
		return false;
	*state = next;
	state->since = time;
	state->older = old;
	state->cmdline = NULL;
	task->state = state;
	return copy_text(&state->filename, filename ?: old->filename) &&
	       (filename || copy_text(&state->cmdline, old->cmdline));
}

bool task_set_cmdline(struct task *task, const char *args, size_t size, u64 time)
{
	struct task_state *state = (struct task_state *)task_state_at(task, time);
	char *cmdline;

	while (size && !args[size - 1])
		size--;
	if (!size)
		return true;
	cmdline = malloc(size + 1);
	if (!cmdline)
		return false;
	for (size_t i = 0; i < size; i++)
		cmdline[i] = (char)(args[i] ?: ' ');
	cmdline[size] = '\0';
	free(state->cmdline);
	state->cmdline = cmdline;
	return true;
}

static bool names_parent(const struct parentage *parentage, const struct nsd_task *rec)
{
	return parentage->vppid[0] == rec->ppid &&
	       (parentage->start_time == TIME_MAX || (rec->flags & NSD_TASK_NO_START) ||
		times_agree(parentage->start_time, rec->ppid_start_time, NSD_TASK_COARSE_START));
}

/* An adopter is an ancestor or an init, and so older than the parent that it replaces. */
static bool is_stale(const struct parentage *parentage, const struct nsd_task *rec)
{
	return !rec->ppid || (parentage->older && names_parent(parentage->older, rec)) ||
	       (!(rec->flags & NSD_TASK_NO_START) && rec->ppid_start_time > parentage->start_time);
}

static void fill_parentage(struct parentage *parentage, const struct task *leader,
			   const struct nsd_task *rec)
{
	for (u32 level = 0; level < rec->nr_levels && level <= leader->ns->level; level++)
		parentage->vppid[level] = record_level(rec, level)->vppid;
	parentage->vppid[0] = rec->ppid;
	if (!(rec->flags & NSD_TASK_NO_START) && rec->ppid_start_time)
		parentage->start_time = rec->ppid_start_time;
}

bool task_update_parent(struct model *model, struct task *task, const struct nsd_task *rec,
			u64 time)
{
	struct parentage *old = task->process->parentage;
	const struct task *leader = task->leader;
	struct parentage *parentage;
	const struct task *parent;

	if (!old->vppid[0] || names_parent(old, rec)) {
		if (!old->vppid[0])
			old->since = time;
		fill_parentage(old, leader, rec);
		return true;
	}
	if (is_stale(old, rec))
		return true;
	parentage = parentage_alloc(leader->flags & NSD_TASK_NO_INNER ? NSD_MAX_LEVELS :
									leader->ns->level + 1);
	if (!parentage)
		return false;
	fill_parentage(parentage, leader, rec);
	/* Adoption has no event of its own: it happened when the old parent ended. */
	parent = model_parent(model, leader, TIME_MAX);
	parentage->since = parent ? min(parent->process->ended, time) : time;
	parentage->older = old;
	task->process->parentage = parentage;
	return true;
}
