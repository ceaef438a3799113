// SPDX-License-Identifier: GPL-2.0-or-later
/* After a failure the helpers return numbers that mean nothing, so none is used as an index. */
#include "export/html_index.h"

#include "model/image.h"

static u32 label_of(struct html_index *index, const char *name, enum html_kind kind, u32 detail)
{
	struct html_label label = { .name = intern_add_str(&index->names, name),
				    .kind = kind,
				    .detail = detail };
	u32 number = intern_add(&index->labels, &label, sizeof(label));

	index->failed |= label.name == INTERN_NONE || number == INTERN_NONE;
	return number;
}

static void add_run(struct html_place *place, const struct html_place *run)
{
	place->several_ids |= run->container != place->container;
	place->several_images |= !have_same_image(run->container, place->container);
	/* runc works in a container's cgroup before it is in the container's namespace. */
	if (run->guest && !place->guest)
		return;
	if (place->guest && !run->guest) {
		place->guest = false;
		place->ns = place->last_ns = run->ns;
		place->inode = run->inode;
	}
	if (run->ns->id < place->ns->id)
		place->ns = run->ns;
	if (run->ns->id > place->last_ns->id)
		place->last_ns = run->ns;
	if (run->inode != place->inode)
		place->inode = 0;
}

/* Place number @depth on the way to @state, which is needed only below the namespace @ns. */
static u32 place_within(struct html_index *index, u32 parent, const struct pidns *ns,
			const struct task_state *state, u32 depth)
{
	const struct model *model = index->profile->model;
	struct html_place place = {
		.ns = ns, .last_ns = ns, .parent = parent, .guest = depth > ns->level
	};
	CLEANUP(buf_deinit) struct buf name = { 0 };
	u64 key[3];
	u32 number;

	place.container = place.guest ? model_container(model, state) : pidns_container(model, ns);
	place.inode = place.guest ? profile_pid_ns(state) : ns->inum;
	key[0] = table_key(parent, place.guest && !place.container);
	key[1] = place.container ? place.container->lineage : 0;
	key[2] = place.container ? 0 : table_key(ns->id, place.inode);
	number = intern_add(&index->place_keys, key, sizeof(key));
	if (number < index->places.len) {
		add_run(&index->places.at[number], &place);
		return number;
	}
	if (place.guest)
		profile_add_place(&name, index->profile, state, depth);
	else
		pidns_add_label(&name, model, ns);
	place.label = label_of(index, buf_str(&name), HTML_PLACE, number);
	index->failed |= number == INTERN_NONE || name.failed || !vec_push(&index->places, place);
	return number;
}

static u32 place_apart(struct html_index *index, const char *name)
{
	struct html_place place = { .ns = index->profile->model->root,
				    .last_ns = index->profile->model->root,
				    .apart = true,
				    .parent = index->top };
	u32 number = intern_add_str(&index->place_keys, name);

	if (number < index->places.len)
		return number;
	place.label = label_of(index, name, HTML_PLACE, number);
	index->failed |= number == INTERN_NONE || !vec_push(&index->places, place);
	return number;
}

static u32 place_of(struct html_index *index, const struct task_state *state)
{
	const struct pidns *ns = state->task->ns;
	u32 count = profile_nr_places(index->profile, state), place = index->top;
	const char *apart = profile_place_apart(index->profile, state);

	if (apart)
		return place_apart(index, apart);
	for (u32 depth = 0; depth < count; depth++)
		place = place_within(index, place, pidns_ancestor(ns, depth) ?: ns, state, depth);
	return place;
}

static u32 add_member(struct html_index *index, const struct lifetime *life, u32 place, u32 leader)
{
	u64 key = table_key((u32)(life - index->lifetimes.list.at), place);
	u32 number = (u32)index->members.len;
	struct html_member member = { .life = life, .place = place, .leader = min(leader, number) };

	if (table_get(&index->member_keys, key))
		return (u32)table_get(&index->member_keys, key) - 1;
	index->failed |= !vec_push(&index->members, member) ||
			 !table_put(&index->member_keys, key, number + 1ULL);
	return number;
}

static u32 member_of(struct html_index *index, const struct task *task, u32 place)
{
	u32 leader = add_member(index, lifetimes_find(&index->lifetimes, task->leader), place,
				HTML_NONE);

	return add_member(index, lifetimes_find(&index->lifetimes, task), place, leader);
}

static u32 child(struct html_index *index, u32 parent, u32 label)
{
	u64 key = table_key(parent, label);
	u64 known = table_get(&index->node_keys, key);

	if (known)
		return (u32)known - 1;
	index->failed |=
		!vec_push(&index->nodes, (struct html_node){ .parent = parent, .label = label }) ||
		!table_put(&index->node_keys, key, index->nodes.len);
	return (u32)index->nodes.len - 1;
}

static u32 function_label(struct html_index *index, const struct profile_frame *frame)
{
	u64 known = table_get(&index->function_labels, frame->function_id);
	enum html_kind kind = frame->kernel ? HTML_KERNEL : HTML_USER;
	u32 path, label;

	if (known)
		return (u32)known - 1;
	if (frame->language)
		kind = HTML_LANGUAGE + frame->language - 1;
	path = intern_add_str(&index->names, index->profile->files.at[frame->file].path);
	label = label_of(index, frame->function, frame->named ? kind : HTML_UNNAMED, path);
	index->failed |= path == INTERN_NONE ||
			 !table_put(&index->function_labels, frame->function_id, label + 1ULL);
	return label;
}

/* Place N is node N. */
static void add_stack(struct html_index *index, const struct profile_stack *stack,
		      struct html_stack *entry)
{
	struct profile_stack shown = profile_shown_stack(index->profile, stack);
	u32 node = index->members.at[entry->member].place;

	node = child(index, node, label_of(index, profile_task_name(&shown), HTML_TASK, 0));
	for (u32 i = stack->nr_frames; i--;)
		node = child(index, node,
			     function_label(index, &index->profile->frames.at[stack->frames[i]]));
	entry->node = node;
}

struct error *html_index_build(struct html_index *index, const struct profile *profile)
{
	struct error *err = lifetimes_collect(&index->lifetimes, profile);

	if (err)
		return err;
	index->profile = profile;
	index->top = HTML_NONE;
	if (profile->summary.idle || profile->summary.unmatched)
		index->top = place_apart(index, "all");
	place_within(index, index->top, profile->model->root, NULL, 0);
	vec_for_each(life, &index->lifetimes.list)
		member_of(index, life->task, place_of(index, life->state));
	vec_for_each(stack, &profile->stacks) {
		u32 member = member_of(index, stack->state->task, place_of(index, stack->state));

		index->failed |= !vec_push(&index->stacks, (struct html_stack){ .member = member });
	}
	vec_for_each(place, &index->places)
		child(index, place->parent, place->label);
	for (size_t i = 0; i < profile->stacks.len && !index->failed; i++)
		add_stack(index, &profile->stacks.at[i], &index->stacks.at[i]);
	return index->failed ? error_oom() : NULL;
}

void html_index_deinit(struct html_index *index)
{
	lifetimes_deinit(&index->lifetimes);
	vec_deinit(&index->places);
	vec_deinit(&index->members);
	vec_deinit(&index->nodes);
	vec_deinit(&index->stacks);
	intern_deinit(&index->names);
	intern_deinit(&index->labels);
	intern_deinit(&index->place_keys);
	table_deinit(&index->member_keys);
	table_deinit(&index->node_keys);
	table_deinit(&index->function_labels);
}
