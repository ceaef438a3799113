// SPDX-License-Identifier: GPL-2.0-or-later
/* What places, tasks and misses are called in every output. */

#include "profile/profile.h"

const char *profile_miss_name(enum profile_miss miss)
{
	static const char *const names[] = {
		[MISS_NONE] = "none",
		[MISS_NO_MAPPING] = "no_mapping",
		[MISS_NOT_FOUND] = "not_found",
		[MISS_OTHER_BUILD] = "other_build",
		[MISS_BAD_FILE] = "bad_file",
		[MISS_NO_SYMBOL] = "no_symbol",
		[MISS_NO_JIT_MAP] = "no_jit_map",
		[MISS_NO_KERNEL_SYMBOLS] = "no_kernel_symbols",
		[MISS_UNNAMED_INPUT] = "unnamed_input",
		[MISS_AMBIGUOUS] = "ambiguous",
	};

	return names[miss];
}

/* The task's container, if none of its namespaces stands for that. */
static const struct container *extra_container(const struct model *model,
					       const struct task_state *state)
{
	const struct container *container = model_container(model, state);

	for (const struct pidns *ns = state->task->ns; container && ns->parent; ns = ns->parent)
		if (pidns_container(model, ns) == container)
			return NULL;
	return container;
}

u32 profile_pid_ns(const struct task_state *state)
{
	return state->pid_ns ?: state->task->ns->inum;
}

const char *profile_place_apart(const struct profile *profile, const struct task_state *state)
{
	if (state->task == profile->model->idle)
		return "[idle]";
	return state->task->flags & TASK_UNSEEN ? "[unknown]" : NULL;
}

u32 profile_nr_places(const struct profile *profile, const struct task_state *state)
{
	const struct pidns *ns = state->task->ns;
	/* perf.data can name a task's own namespace without saying where that lies. */
	bool unplaced = ns->inum && profile_pid_ns(state) != ns->inum;

	if (profile_place_apart(profile, state))
		return 1;
	return ns->level + 1 + (unplaced || extra_container(profile->model, state));
}

void profile_add_place(struct buf *buf, const struct profile *profile,
		       const struct task_state *state, u32 index)
{
	const struct pidns *ns = pidns_ancestor(state->task->ns, index);
	const struct container *container = model_container(profile->model, state);
	const char *apart = profile_place_apart(profile, state);

	if (apart)
		buf_add_str(buf, apart);
	else if (ns)
		pidns_add_label(buf, profile->model, ns);
	else if (!container)
		buf_printf(buf, "pid:[%u]", state->pid_ns);
	else
		container_add_label(buf, container);
}

void profile_add_places(struct buf *buf, const struct profile *profile,
			const struct task_state *state)
{
	u32 count = profile_nr_places(profile, state);

	for (u32 i = count > 1; i < count; i++) {
		profile_add_place(buf, profile, state, i);
		buf_add_str(buf, i + 1 < count ? "/" : "");
	}
}

struct place_key profile_place_key(const struct profile *profile, const struct task_state *state)
{
	const struct container *container = model_container(profile->model, state);
	const struct pidns *ns = state->task->ns;
	const struct container *owner = ns->parent ? pidns_container(profile->model, ns) : NULL;

	/* runc works in a container's cgroup before it is in the container's namespace. */
	if (container && (container == owner || extra_container(profile->model, state)))
		return (struct place_key){ .container = container->lineage };
	return (struct place_key){
		.ns = owner ? owner->lineage : ns->id,
		.container = container ? container->lineage : 0,
		.inode = container ? 0 : profile_pid_ns(state),
	};
}

struct profile_stack profile_shown_stack(const struct profile *profile,
					 const struct profile_stack *stack)
{
	const struct task *recorder = model_recorder_of(profile->model, stack->state->task);
	struct profile_stack shown = *stack;

	if (recorder)
		shown.state = recorder->state;
	return shown;
}

const char *profile_task_name(const struct profile_stack *stack)
{
	if (stack->idle)
		return "[idle]";
	return stack->state->name[0] ? stack->state->name : "[unknown task]";
}
