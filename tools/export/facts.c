// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/facts.h"

#include "model/moment.h"
#include "model/scope_pods.h"

#define MOST_UNRECORDED 20

struct facts {
	fact_visitor visit;
	void *context;
	struct buf text;
};

static void visit_number(struct facts *facts, const char *key, s64 number)
{
	if (number > 0)
		facts->visit(facts->context, key, NULL, number);
}

static void visit_text(struct facts *facts, const char *key, const char *text)
{
	if (*text)
		facts->visit(facts->context, key, text, 0);
}

static void visit_buffer(struct facts *facts, const char *key)
{
	visit_text(facts, key, buf_str(&facts->text));
	facts->text.len = 0;
}

static void visit_pod(struct facts *facts, const struct container *container)
{
	struct slice space = pod_group_name(container, GROUP_K8S_NAMESPACE);
	struct slice pod = pod_group_name(container, GROUP_POD);

	if (!pod.len)
		return;
	buf_add(&facts->text, space.at, space.len);
	visit_buffer(facts, "k8s_namespace");
	pod = slice_from(pod, space.len + 1);
	buf_add(&facts->text, pod.at, pod.len);
	visit_buffer(facts, "pod");
}

static void visit_inner_ids(struct facts *facts, const struct task *task)
{
	u32 last = task->ns->level;

	visit_number(facts, "vpid", task->ids[last].vpid);
	visit_number(facts, "vtid", task->ids[last].vtid);
	for (u32 level = 0; level <= last; level++)
		buf_printf(&facts->text, "%s%d", level ? "/" : "", task->ids[level].vpid);
	visit_buffer(facts, "pids");
	for (u32 level = 0; level <= last; level++)
		buf_printf(&facts->text, "%s%d", level ? "/" : "", task->ids[level].vtid);
	visit_buffer(facts, "tids");
	visit_number(facts, "ns_id", task->ns->id);
}

bool facts_visit(const struct profile *profile, const struct task_state *state, fact_visitor visit,
		 void *context)
{
	const struct container *container = model_container(profile->model, state);
	struct facts facts = { .visit = visit, .context = context };
	const struct task *task = state->task;
	bool done;

	facts_add_path(&facts.text, profile, state);
	visit_buffer(&facts, "namespace");
	if (container) {
		visit_text(&facts, "container", container_label(container));
		visit_text(&facts, "container_id", container->id);
		visit_text(&facts, "runtime", container->runtime);
		visit_text(&facts, "image", container->image ?: "");
		visit_pod(&facts, container);
	}
	visit_number(&facts, "pid", task_pid(task));
	visit_number(&facts, "tid", task_tid(task));
	if (task_tid(task) > 0 && !(task->flags & NSD_TASK_NO_INNER))
		visit_inner_ids(&facts, task);
	if (task_tid(task) > 0 && !(task->flags & TASK_UNSEEN))
		visit_number(&facts, "pid_ns", profile_pid_ns(state));
	done = !facts.text.failed;
	buf_deinit(&facts.text);
	return done;
}

void facts_add_path(struct buf *buf, const struct profile *profile, const struct task_state *state)
{
	u32 count = profile_nr_places(profile, state);

	for (u32 i = 0; i < count; i++) {
		if (i)
			buf_add_char(buf, '/');
		profile_add_place(buf, profile, state, i);
	}
}

const char *facts_name(const struct profile *profile, const struct task_state *state)
{
	return profile_task_name(&(struct profile_stack){
		.state = state,
		.idle = state->task == profile->model->idle,
		.unmatched = state->task->flags & TASK_UNSEEN,
	});
}

static void visit_unrecorded(const struct profile *profile, fact_visitor visit, void *context)
{
	struct window window = scope_window(profile->model, &profile->scope);
	CLEANUP(buf_deinit) struct buf text = { 0 };
	size_t count = 0;

	vec_for_each(gap, &profile->model->gaps) {
		if (!gap_is_in(gap, window) || ++count > MOST_UNRECORDED)
			continue;
		buf_add_str(&text, "Nothing was recorded ");
		gap_add_text(&text, profile->model, gap);
		visit(context, "gap", buf_str(&text), 0);
		text.len = 0;
	}
	if (count <= MOST_UNRECORDED)
		return;
	buf_printf(&text, "Later times in which nothing was recorded: %zu",
		   count - MOST_UNRECORDED);
	visit(context, "gap", buf_str(&text), 0);
}

void facts_visit_gaps(const struct profile *profile, fact_visitor visit, void *context)
{
	const struct stream_info *info = &profile->model->info;
	const struct {
		const char *what;
		u64 count;
	} gaps[] = {
		{ "Lost samples", info->lost_samples },
		{ "Lost task events", info->lost_events },
		{ "Lost mappings", info->lost_mappings },
		{ "Samples whose stack is truncated",
		  profile->summary.with_stack - profile->summary.whole },
		{ "Samples that fell back to frame pointers", profile->summary.degraded },
		{ "Samples without their Python or Java frames", profile->summary.runtime_lost },
		{ "Samples whose function is inferred", profile->summary.inferred },
		{ "Samples whose inlined Java methods are not certain",
		  profile->summary.undescribed },
		{ "Samples of unknown tasks", profile->summary.unmatched },
		{ "Samples whose function has no name",
		  profile->summary.samples - profile->summary.named },
		{ "Samples named from unverified files", profile->summary.unverified },
	};
	char text[80];

	if (!model_complete(profile->model))
		visit(context, "gap", "The capture is incomplete: it has no end, or is damaged", 0);
	visit_unrecorded(profile, visit, context);
	if (profile->summary.hidden_weight)
		visit(context, "gap",
		      profile->hidden_waits == 1U << NSD_WAIT_IDLE ?
			      "Idle sleep is left out; --wait all keeps it" :
			      "Some kinds of wait are left out, by --wait",
		      0);
	if (profile->periods_vary && !profile_counts_waits(profile))
		visit(context, "gap", "Periods vary, so samples are weighed by them", 0);
	for (size_t i = 0; i < ARRAY_SIZE(gaps); i++) {
		snprintf(text, sizeof(text), "%s: %llu", gaps[i].what, gaps[i].count);
		if (gaps[i].count)
			visit(context, "gap", text, 0);
	}
}
