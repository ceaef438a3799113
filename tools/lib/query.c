// SPDX-License-Identifier: LGPL-2.1-or-later
/* Asking a session. */
#include <errno.h>
#include <string.h>

#include "lib/session.h"

/* Writes as much of @value as the caller's struct, which starts with its size, has room for. */
static int give(void *caller, const void *value, size_t size)
{
	u32 room = *(const u32 *)caller;

	if (room < sizeof(room))
		return -EINVAL;
	memset((char *)caller + sizeof(room), 0, room - sizeof(room));
	memcpy((char *)caller + sizeof(room), (const char *)value + sizeof(room),
	       min((size_t)room, size) - sizeof(room));
	return 0;
}

static bool has_ended(const struct nsdump *session)
{
	return session->source && session->source->ended;
}

int nsdump_get_status(const struct nsdump *session, struct nsdump_status *status)
{
	const struct stream_info *info = &session->model->info;
	struct nsdump_status value = {
		.flags = (info->source == NSD_SOURCE_MODULE ? NSDUMP_STATUS_MODULE : 0) |
			 (info->source == NSD_SOURCE_BPF ? NSDUMP_STATUS_BPF : 0) |
			 (info->flags & NSD_STREAM_FOLLOW ? NSDUMP_STATUS_FOLLOWS : 0) |
			 (has_ended(session) ? NSDUMP_STATUS_ENDED : 0) |
			 (model_complete(session->model) ? NSDUMP_STATUS_COMPLETE : 0),
		.first_time = info->first_time,
		.known_until = session->known_until,
		.forgotten_before = session->forgotten_before,
		.lost_events = info->lost_events,
		.damaged_bytes = info->damaged_bytes,
		.realtime_offset = model_clock_offset(session->model, NSD_CLOCK_REALTIME,
						      session->known_until),
		.unrecorded = model_unrecorded(session->model, 0, session->known_until),
	};

	memcpy(value.boot_id, info->boot_id, strnlen(info->boot_id, sizeof(value.boot_id) - 1));
	return give(status, &value, sizeof(value));
}

int nsdump_find_namespace(struct nsdump *session, const char *name, uint64_t time, uint32_t *ns_id)
{
	struct scope_list runs = { 0 };
	struct error *err = scope_find_runs(session->model, name, session_time(time), &runs);
	const struct pidns *latest = NULL;

	for (size_t i = 0; !err && i < runs.len; i++) {
		const struct pidns *ns = runs.at[i].ns;

		if (latest && latest != ns &&
		    (time == NSDUMP_ANY_TIME || min(ns->ended, latest->ended) >= time))
			err = error_new(
				ENOTUNIQ,
				"'%s' has had several PID namespaces; give a time, or use id:N",
				name);
		if (!latest || ns->ended > latest->ended)
			latest = ns;
	}
	if (!err && latest)
		*ns_id = latest->id;
	vec_deinit(&runs);
	return session_fail(session, err);
}

/* How many tasks the id meant, with the latest in *@task; or a negative errno value. */
static int candidates(const struct nsdump *session, const struct pidns *ns, s32 id, u64 time,
		      const struct task **latest)
{
	bool any = time == NSDUMP_ANY_TIME;
	struct meaning meaning = { 0 };
	u64 from = any ? 0 : time;

	if (!any && time > session->known_until && !has_ended(session))
		return -EAGAIN;
	if (!ns)
		return -ENOENT;
	model_for_each_meant(task, session->model, ns, id, from, time)
		meaning_add(&meaning, task, from);
	*latest = meaning.task;
	if (!meaning.count)
		return grace_before(time) < session->forgotten_before ? -ESTALE : -ESRCH;
	return (int)min(meaning.count, (size_t)INT32_MAX);
}

int32_t nsdump_translate(const struct nsdump *session, uint32_t from, uint32_t to, int32_t id,
			 uint64_t time)
{
	const struct pidns *target = model_namespace(session->model, to);
	const struct task *task = NULL;
	int count = candidates(session, model_namespace(session->model, from), id, time, &task);
	const struct task_id *ids;

	if (count != 1)
		return count < 0 ? count : -ENOTUNIQ;
	if (!target)
		return -ENOENT;
	ids = task_ids_in(task, target);
	return ids ? max(ids->vtid, 0) : 0;
}

static int give_task(const struct task *task, u64 time, struct nsdump_task *caller)
{
	const struct task_state *state = task_state_at(task, time);
	struct nsdump_task value = {
		.flags = (task->type == NSD_TYPE_KERNEL ? NSDUMP_TASK_KERNEL : 0) |
			 (task->flags & TASK_END_GUESSED ? NSDUMP_TASK_END_GUESSED : 0),
		.start_time = task->start_time,
		.end_time = task_held_until(task),
		.monotonic_offset = state->monotonic_offset,
		.ns_id = task->ns->id,
		.level = task->ns->level,
		.uid = state->uid,
	};

	_Static_assert(ARRAY_SIZE(value.tid) == NSD_MAX_LEVELS, "an id for each level");
	memcpy(value.name, state->name, sizeof(value.name));
	for (u32 level = 0; level <= value.level; level++) {
		value.tid[level] = task->ids[level].vtid;
		value.pid[level] = task->ids[level].vpid;
		value.ppid[level] = task_vppid(task, level, time);
	}
	return give(caller, &value, sizeof(value));
}

int nsdump_lookup(const struct nsdump *session, uint32_t ns_id, int32_t id, uint64_t time,
		  size_t index, struct nsdump_task *task)
{
	const struct pidns *ns = model_namespace(session->model, ns_id);
	const struct task *found = NULL;
	int count = candidates(session, ns, id, time, &found);

	if (count < 0 || index >= (size_t)count)
		return count;
	for (; index; index--)
		found = found->ids[ns->level].older;
	return give_task(found, time, task) ?: count;
}

int nsdump_next_task(const struct nsdump *session, uint64_t time, size_t *cursor,
		     struct nsdump_task *task)
{
	while (*cursor < session->model->tasks.len) {
		const struct task *next = session->model->tasks.at[(*cursor)++];

		if (task_shown_at(next, session_time(time)))
			return give_task(next, time, task) ?: 1;
	}
	return 0;
}

static int give_namespace(const struct model *model, const struct pidns *ns,
			  struct nsdump_namespace *caller)
{
	const struct container *container = pidns_container(model, ns);
	struct nsdump_namespace value = {
		.ns_id = ns->id,
		.parent_id = ns->parent ? ns->parent->id : 0,
		.level = ns->level,
		.inode = ns->inum,
		.start_time = ns->start_time,
		.end_time = ns->ended,
		.container_runtime = container ? container->runtime : "",
		.container_id = container ? container->id : "",
		.container_name = container ? container->name : "",
		.container_image = container && container->image ? container->image : "",
	};

	return give(caller, &value, sizeof(value));
}

int nsdump_get_namespace(const struct nsdump *session, uint32_t ns_id, struct nsdump_namespace *ns)
{
	const struct pidns *found = model_namespace(session->model, ns_id);

	return found ? give_namespace(session->model, found, ns) : -ENOENT;
}

int nsdump_next_namespace(const struct nsdump *session, uint64_t time, size_t *cursor,
			  struct nsdump_namespace *ns)
{
	while (*cursor < session->model->namespaces.len) {
		const struct pidns *next = session->model->namespaces.at[(*cursor)++];

		if (pidns_shown_at(next, session_time(time)))
			return give_namespace(session->model, next, ns) ?: 1;
	}
	return 0;
}
