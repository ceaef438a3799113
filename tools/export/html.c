// SPDX-License-Identifier: GPL-2.0-or-later
/* One self-contained page: what the build made of page/, around the capture as JSON. */
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "base/times.h"
#include "capture/source.h"
#include "export/export.h"
#include "export/facts.h"
#include "export/html_cgroups.h"
#include "export/html_index.h"
#include "model/ending.h"
#include "model/moment.h"

#define DATA_MARK "@DATA@"

static const unsigned char page[] = {
#include "page.inc"
	0
};

struct writer {
	const struct export_job *job;
	struct html_index index;
	struct json json;
	struct buf scratch;
};

/* As a terminal would get it: controls are spelled out, and cannot reorder the page's text. */
static void add_text(struct writer *w, const char *key, const char *text)
{
	w->scratch.len = 0;
	text_add_printable(&w->scratch, text);
	json_text(&w->json, key, buf_str(&w->scratch));
}

static u64 microseconds(const struct writer *w, u64 time)
{
	return (time - w->index.lifetimes.first) / NSEC_PER_USEC;
}

static void add_life(struct writer *w, const struct lifetime *life)
{
	json_u64(&w->json, "from", microseconds(w, life->from));
	json_u64(&w->json, "to", microseconds(w, life->to));
	json_u64(&w->json, "born", life->born);
	json_u64(&w->json, "ended", life->ended);
}

static void add_ending(struct writer *w, const struct task *task)
{
	struct ending ending = task_ending(task, scope_end(w->job->scope));

	if (ending.kind == ENDING_NONE || ending.kind == ENDING_UNKNOWN)
		return;
	w->scratch.len = 0;
	ending_add_text(&w->scratch, &ending);
	json_text(&w->json, "ending", buf_str(&w->scratch));
	if (ending_failed(&ending))
		json_u64(&w->json, "failed", 1);
	w->scratch.len = 0;
	ending_add_usage(&w->scratch, &ending);
	if (w->scratch.len)
		json_text(&w->json, "usage", buf_str(&w->scratch));
}

static void add_pair(struct writer *w, u64 first, u64 second)
{
	json_u64(&w->json, NULL, first);
	json_u64(&w->json, NULL, second);
}

static void add_name(struct writer *w, u32 i)
{
	add_text(w, NULL, intern_get(&w->index.names, i));
}

static void add_label(struct writer *w, u32 i)
{
	const struct html_label *label = intern_get(&w->index.labels, i);

	add_pair(w, label->name, label->kind);
	json_u64(&w->json, NULL, label->detail);
}

static void add_place(struct writer *w, u32 i)
{
	const struct html_place *place = &w->index.places.at[i];
	const struct container *container = place->container;
	struct lifetime life = lifetimes_of_namespace(&w->index.lifetimes, place->ns);
	struct lifetime last = lifetimes_of_namespace(&w->index.lifetimes, place->last_ns);

	life.to = last.to;
	life.ended = last.ended;
	json_open(&w->json, NULL, '{');
	json_s64(&w->json, "parent", (s32)place->parent);
	json_u64(&w->json, "label", place->label);
	json_u64(&w->json, "guest", place->guest);
	json_u64(&w->json, "level", place->ns->level);
	json_u64(&w->json, "inode", place->inode);
	json_u64(&w->json, "id", place->ns == place->last_ns ? place->ns->id : 0);
	add_life(w, &life);
	if (place->apart)
		json_u64(&w->json, "apart", 1);
	if (container) {
		add_text(w, "runtime", container->runtime);
		add_text(w, "container", place->several_ids ? "" : container->id);
		add_text(w, "image", place->several_images ? "" : container->image ?: "");
	}
	json_close(&w->json, '}');
}

static void add_member(struct writer *w, u32 i)
{
	const struct html_member *member = &w->index.members.at[i];
	const struct lifetime *life = member->life;
	const struct task *task = life->task;
	const struct parentage *parentage = task_parentage_at(task, life->from);

	json_open(&w->json, NULL, '{');
	json_u64(&w->json, "place", member->place);
	json_u64(&w->json, "leader", member->leader);
	add_text(w, "name", facts_name(w->job->profile, life->state));
	if (life->state->filename)
		add_text(w, "program", life->state->filename);
	add_life(w, life);
	if (task == task->leader)
		add_ending(w, task);
	json_u64(&w->json, "ns", task->ns->id);
	/* The runs of a container are one place, and can differ in this. */
	if (!w->index.places.at[member->place].inode && profile_pid_ns(life->state))
		json_u64(&w->json, "inode", profile_pid_ns(life->state));
	if (task->flags & NSD_TASK_NO_INNER)
		json_u64(&w->json, "outerOnly", 1);
	if (task->flags & TASK_END_GUESSED)
		json_u64(&w->json, "guessed", 1);
	json_open(&w->json, "ids", '[');
	for (u32 level = 0; level <= task->ns->level; level++) {
		json_open(&w->json, NULL, '[');
		json_s64(&w->json, NULL, task->ids[level].vpid);
		json_s64(&w->json, NULL, task->ids[level].vtid);
		json_s64(&w->json, NULL, parentage->vppid[level]);
		json_close(&w->json, ']');
	}
	json_close(&w->json, ']');
	json_close(&w->json, '}');
}

/* Distances have fewer digits than positions. */
static void add_node(struct writer *w, u32 i)
{
	const struct html_node *node = &w->index.nodes.at[i];

	add_pair(w, i - node->parent, node->label);
}

static void add_stack(struct writer *w, u32 i)
{
	add_pair(w, w->index.stacks.at[i].member, w->index.stacks.at[i].node);
}

static void add_sample(struct writer *w, u32 i)
{
	const struct profile_sample *sample = &w->job->profile->samples.at[i];
	u64 before = i ? microseconds(w, sample[-1].time) : 0;

	w->job->progress(i, w->job->profile->samples.len);
	add_pair(w, microseconds(w, sample->time) - before, sample->stack);
}

static void add_period(struct writer *w, u32 i)
{
	json_u64(&w->json, NULL, w->job->profile->samples.at[i].period);
}

static void add_gap(void *context, const char *key, const char *text, s64 unused)
{
	add_text(context, NULL, text);
}

static void add_ns_option(struct buf *part, const struct model *model, const struct scope *scope)
{
	const struct container *named = NULL;

	vec_for_each(container, &model->containers)
		if (scope_names(scope, *container))
			named = *container;
	buf_add_str(part, " --ns ");
	if (named)
		container_add_label(part, named);
	else
		pidns_add_label(part, model, model_namespace(model, scope->ns_id));
}

/* The options that would select it. */
static void add_part(struct writer *w)
{
	const struct scope *scope = w->job->scope;
	const struct task_choice *choice = scope->choice;
	CLEANUP(buf_deinit) struct buf part = { 0 };

	if (scope_is_narrow(scope))
		add_ns_option(&part, w->job->model, scope);
	for (size_t i = 0; choice && i < choice->pids.len; i++)
		buf_printf(&part, "%s%d", i ? "," : " --pid ", choice->pids.at[i]);
	if (choice && choice->names.len)
		buf_printf(&part, " --name %s", choice->names.at[0]);
	for (int i = 0; i < 2; i++) {
		u64 time = i ? scope->until : scope->since;

		if (!time)
			continue;
		buf_add_str(&part, i ? " --until " : " --since ");
		scope_add_time(&part, w->job->model,
			       w->job->model->info.of_journal ? "2000-01-01T00:00Z" : "+0", time);
	}
	if (part.len)
		add_text(w, "part", buf_str(&part) + 1);
	w->scratch.failed |= part.failed;
}

static void add_unrecorded(struct writer *w)
{
	struct window shown = { w->index.lifetimes.first, w->index.lifetimes.last };

	json_open(&w->json, "unrecorded", '[');
	vec_for_each(gap, &w->job->model->gaps) {
		if (!gap_is_in(gap, shown))
			continue;
		json_open(&w->json, NULL, '{');
		json_u64(&w->json, "from", microseconds(w, max(gap->from, shown.since)));
		json_u64(&w->json, "to", microseconds(w, min(gap->to, shown.until)));
		w->scratch.len = 0;
		gap_add_text(&w->scratch, w->job->model, gap);
		json_text(&w->json, "text", buf_str(&w->scratch));
		json_close(&w->json, '}');
	}
	json_close(&w->json, ']');
}

static void add_head(struct writer *w)
{
	const struct stream_info *info = &w->job->model->info;
	const struct profile_summary *summary = &w->job->profile->summary;
	u64 first = w->index.lifetimes.first;

	json_open(&w->json, NULL, '{');
	json_u64(&w->json, "duration", microseconds(w, w->index.lifetimes.last));
	json_u64(&w->json, "start",
		 model_to_clock(w->job->model, NSD_CLOCK_MONOTONIC, first) / NSEC_PER_USEC);
	json_u64(&w->json, "frequency", w->job->profile->frequency);
	if (summary->samples && profile_counts_time(w->job->profile))
		json_u64(&w->json, "sampleTime", summary->weight / summary->samples);
	json_bool(&w->json, "waits", profile_counts_waits(w->job->profile));
	add_text(w, "title", w->job->title);
	add_part(w);
	add_text(w, "hostname", info->hostname);
	add_text(w, "kernel", info->kernel_release);
	add_text(w, "source", source_kind_name(info->source));
	add_text(w, "event", w->job->profile->event);
	if (info->flags & NSD_STREAM_HAS_REALTIME) {
		w->scratch.len = 0;
		times_add_iso(&w->scratch,
			      model_to_clock(w->job->model, NSD_CLOCK_REALTIME, first));
		json_text(&w->json, "date", buf_str(&w->scratch));
	}
	add_unrecorded(w);
	json_open(&w->json, "gaps", '[');
	facts_visit_gaps(w->job->profile, add_gap, w);
	json_close(&w->json, ']');
}

static struct error *add_arrays(struct writer *w, struct output *out)
{
	const struct {
		const char *key;
		size_t count;
		void (*add)(struct writer *w, u32 i);
	} arrays[] = {
		{ "names", w->index.names.entries.len, add_name },
		{ "labels", w->index.labels.entries.len, add_label },
		{ "places", w->index.places.len, add_place },
		{ "tasks", w->index.members.len, add_member },
		{ "nodes", w->index.nodes.len, add_node },
		{ "stacks", w->index.stacks.len, add_stack },
		{ "samples", w->job->profile->samples.len, add_sample },
		{ "periods", w->job->profile->periods_vary ? w->job->profile->samples.len : 0,
		  add_period },
	};
	struct error *err = NULL;

	for (size_t a = 0; a < ARRAY_SIZE(arrays) && !err; a++) {
		json_open(json_line(&w->json), arrays[a].key, '[');
		for (u32 i = 0; i < arrays[a].count && !err; i++) {
			arrays[a].add(w, i);
			err = output_drain(out);
		}
		json_close(&w->json, ']');
	}
	return err;
}

/* The JSON is what page/capture.js describes and reads. It is safe in a script element. */
static struct error *write_html(const struct export_job *job, struct output *out)
{
	struct writer w = { .job = job, .json = { .buf = &out->buf, .compact = true } };
	struct error *err = html_index_build(&w.index, job->profile);
	const char *text = (const char *)page, *mark = strstr(text, DATA_MARK);

	if (!err) {
		buf_add(&out->buf, text, (size_t)(mark - text));
		add_head(&w);
		html_add_cgroups(&w.json, &w.index, job->cgroups);
		err = add_arrays(&w, out);
		json_close(&w.json, '}');
		buf_add_str(&out->buf, mark + strlen(DATA_MARK));
	}
	out->buf.failed |= w.scratch.failed;
	buf_deinit(&w.scratch);
	html_index_deinit(&w.index);
	return err;
}

const struct exporter html_exporter = {
	.name = "html",
	.suffix = ".html",
	.flags = EXPORT_TIMED | EXPORT_HIDES_IDLE | EXPORT_CGROUPS,
	.write = write_html,
};
