// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/html_data.h"

#include "base/text.h"
#include "base/times.h"
#include "capture/source.h"
#include "export/facts.h"
#include "export/html_index.h"

struct writer {
	const struct export_job *job;
	struct html_index index;
	struct buf *buf;
	struct buf scratch;
};

/* As a terminal would get it: controls are spelled out, and cannot reorder the page's text. */
static void add_text(struct writer *w, const char *text)
{
	w->scratch.len = 0;
	text_add_printable(&w->scratch, text);
	text_add_json(w->buf, buf_str(&w->scratch));
}

static void add_text_field(struct writer *w, const char *key, const char *text)
{
	buf_printf(w->buf, ",\"%s\":", key);
	add_text(w, text);
}

static u64 microseconds(const struct writer *w, u64 time)
{
	return (time - w->index.lives.first) / NSEC_PER_USEC;
}

static void add_life(struct writer *w, const struct life *life)
{
	buf_printf(w->buf, ",\"from\":%llu,\"to\":%llu,\"born\":%d,\"ended\":%d",
		   microseconds(w, life->from), microseconds(w, life->to), life->born, life->ended);
}

static void add_pair(struct writer *w, u64 first, u64 second)
{
	buf_add_u64(w->buf, first);
	buf_add_char(w->buf, ',');
	buf_add_u64(w->buf, second);
}

static void add_name(struct writer *w, u32 i)
{
	add_text(w, intern_get(&w->index.names, i));
}

static void add_label(struct writer *w, u32 i)
{
	const struct html_label *label = intern_get(&w->index.labels, i);

	buf_printf(w->buf, "%u,%u,%u", label->name, label->kind, label->detail);
}

static void add_place(struct writer *w, u32 i)
{
	const struct html_place *place = &w->index.places.at[i];
	const struct container *container = place->container;
	struct life life = lives_of_namespace(&w->index.lives, place->ns);
	struct life last = lives_of_namespace(&w->index.lives, place->last_ns);

	life.to = last.to;
	life.ended = last.ended;
	buf_printf(w->buf, "{\"parent\":%d,\"label\":%u,\"guest\":%d", (s32)place->parent,
		   place->label, place->guest);
	buf_printf(w->buf, ",\"level\":%u,\"inode\":%u,\"id\":%u", place->ns->level, place->inode,
		   place->ns == place->last_ns ? place->ns->id : 0);
	add_life(w, &life);
	if (place->apart)
		buf_add_str(w->buf, ",\"apart\":1");
	if (container) {
		add_text_field(w, "runtime", container->runtime);
		add_text_field(w, "container", place->several_ids ? "" : container->id);
	}
	buf_add_char(w->buf, '}');
}

static void add_member(struct writer *w, u32 i)
{
	const struct html_member *member = &w->index.members.at[i];
	const struct life *life = member->life;
	const struct task *task = life->task;
	const struct parentage *parentage = task_parentage_at(task, life->from);

	buf_printf(w->buf, "{\"place\":%u,\"leader\":%u", member->place, member->leader);
	add_text_field(w, "name", facts_name(w->job->profile, life->state));
	if (life->state->filename)
		add_text_field(w, "program", life->state->filename);
	add_life(w, life);
	if (task->flags & NSD_TASK_NO_INNER)
		buf_add_str(w->buf, ",\"outerOnly\":1");
	if (task->flags & TASK_END_GUESSED)
		buf_add_str(w->buf, ",\"guessed\":1");
	buf_add_str(w->buf, ",\"ids\":[");
	for (u32 level = 0; level <= task->ns->level; level++)
		buf_printf(w->buf, "%s[%d,%d,%d]", level ? "," : "", task->ids[level].vpid,
			   task->ids[level].vtid, parentage->vppid[level]);
	buf_add_str(w->buf, "]}");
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
	buf_add_u64(w->buf, w->job->profile->samples.at[i].period);
}

static void add_gap(void *context, const char *key, const char *text, s64 unused)
{
	struct writer *w = context;

	if (w->buf->len && w->buf->data[w->buf->len - 1] != '[')
		buf_add_char(w->buf, ',');
	add_text(w, text);
}

static void add_head(struct writer *w)
{
	const struct stream_info *info = &w->job->model->info;
	u64 first = w->index.lives.first;

	buf_printf(w->buf, "{\"duration\":%llu,\"start\":%llu,\"frequency\":%llu",
		   microseconds(w, w->index.lives.last), first / NSEC_PER_USEC,
		   w->job->profile->frequency);
	add_text_field(w, "title", w->job->title);
	add_text_field(w, "hostname", info->hostname);
	add_text_field(w, "kernel", info->kernel_release);
	add_text_field(w, "source", source_kind_name(info->source));
	add_text_field(w, "event", w->job->profile->event);
	if (info->flags & NSD_STREAM_HAS_REALTIME) {
		buf_add_str(w->buf, ",\"date\":\"");
		times_add_iso(w->buf, first + (u64)info->realtime_offset);
		buf_add_char(w->buf, '"');
	}
	buf_add_str(w->buf, ",\"gaps\":[");
	if (!facts_visit_gaps(w->job->profile, add_gap, w))
		w->buf->failed = true;
	buf_add_char(w->buf, ']');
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
		buf_printf(w->buf, ",\n\"%s\":[", arrays[a].key);
		for (u32 i = 0; i < arrays[a].count && !err; i++) {
			if (i)
				buf_add_char(w->buf, ',');
			arrays[a].add(w, i);
			err = output_drain(out);
		}
		buf_add_char(w->buf, ']');
	}
	return err;
}

struct error *html_data_write(const struct export_job *job, struct output *out)
{
	struct writer w = { .job = job, .buf = &out->buf };
	struct error *err = html_index_build(&w.index, job->profile);

	if (!err) {
		add_head(&w);
		err = add_arrays(&w, out);
		buf_add_char(w.buf, '}');
	}
	out->buf.failed |= w.scratch.failed;
	buf_deinit(&w.scratch);
	html_index_deinit(&w.index);
	return err;
}
