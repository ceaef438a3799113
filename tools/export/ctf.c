// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The whole capture as a CTF trace. Frames get their names only after the stream's end, so the
 * other records wait in a temporary file, and are then merged with the profile's samples by time.
 */
#include <string.h>

#include "capture/runtime_frame.h"
#include "events/ctf.h"
#include "export/export.h"
#include "export/replay.h"
#include "export/selection.h"
#include "profile/profile.h"

struct ctf_sink {
	struct ctf_writer *trace;
	struct replay records;
	size_t next_sample;
	VEC(u64) addresses;
	VEC(const char *) functions;
	VEC(const char *) files;
	VEC(const char *) languages;
	VEC(u32) lines;
};

static const struct event_field sample_fields[] = {
	{ "tid", VALUE_NUMBER, FIELD_S32 },
	{ "pid", VALUE_NUMBER, FIELD_S32 },
	{ "period", VALUE_NUMBER, FIELD_U64 },
	{ "cpu", VALUE_NUMBER, FIELD_U16 },
	{ "name", VALUE_TEXT },
	{ "_vtids_length", VALUE_NUMBER, FIELD_U32, .is_length = true },
	{ "vtids", VALUE_NUMBER, FIELD_S32, .is_array = true, .length = 5 },
	{ "vpids", VALUE_NUMBER, FIELD_S32, .is_array = true, .length = 5 },
	{ "pid_ns", VALUE_NUMBER, FIELD_U32 },
	{ "ns_id", VALUE_NUMBER, FIELD_U32 },
	{ "container", VALUE_TEXT },
	{ "container_id", VALUE_TEXT },
	{ "nr_kernel", VALUE_NUMBER, FIELD_U32 },
	{ "_chain_length", VALUE_NUMBER, FIELD_U32, .is_length = true },
	{ "chain", VALUE_NUMBER, FIELD_X64, .is_array = true, .length = 13 },
	{ "functions", VALUE_TEXT, .is_array = true, .length = 13 },
	{ "files", VALUE_TEXT, .is_array = true, .length = 13 },
	{ "languages", VALUE_TEXT, .is_array = true, .length = 13 },
	{ "lines", VALUE_NUMBER, FIELD_U32, .is_array = true, .length = 13 },
};

static const struct event_class sample_class = { .name = "nsdump_sample",
						 .fields = sample_fields,
						 .nr_fields = ARRAY_SIZE(sample_fields) };

static void sink_destroy(void *context)
{
	struct ctf_sink *sink = context;

	if (!sink)
		return;
	replay_deinit(&sink->records);
	ctf_writer_destroy(sink->trace);
	vec_deinit(&sink->addresses);
	vec_deinit(&sink->functions);
	vec_deinit(&sink->files);
	vec_deinit(&sink->languages);
	vec_deinit(&sink->lines);
	free(sink);
}

static struct error *sink_create(const char *path, unsigned int flags, void **ret)
{
	struct ctf_sink *sink = calloc(1, sizeof(*sink));
	struct error *err;

	if (!sink)
		return error_oom();
	/* In the trace's own folder, which has to have the room anyway. */
	err = ctf_writer_create(path, flags | OUTPUT_COMMAND_LINES, &sink->trace) ?:
		      replay_init(&sink->records, path);
	if (err)
		sink_destroy(sink);
	else
		*ret = sink;
	return err;
}

static struct error *sink_add(void *context, const struct nsd_header *rec)
{
	struct ctf_sink *sink = context;

	switch (rec->id) {
	case NSD_SAMPLE: /* the profile's samples stand for these three */
	case NSD_FRAME:
	case NSD_FILE_DATA:
		return NULL;
	default:
		return replay_add(&sink->records, rec);
	}
}

static bool gather_frames(struct ctf_sink *sink, const struct profile *profile,
			  const struct profile_stack *stack, u64 *nr_kernel)
{
	sink->addresses.len = sink->functions.len = sink->files.len = 0;
	sink->languages.len = sink->lines.len = 0;
	*nr_kernel = 0;
	for (u32 i = 0; i < stack->nr_frames; i++) {
		const struct profile_frame *frame = &profile->frames.at[stack->frames[i]];
		const char *file = profile->files.at[frame->file].path;

		*nr_kernel += frame->kernel;
		if (!vec_push(&sink->addresses, frame->address) ||
		    !vec_push(&sink->functions, frame->function) ||
		    !vec_push(&sink->files, *file ? file : "[unknown]") ||
		    !vec_push(&sink->languages, language_name(frame->language)) ||
		    !vec_push(&sink->lines, frame->line))
			return false;
	}
	return true;
}

static struct error *add_sample(struct ctf_sink *sink, const struct profile *profile,
				const struct profile_sample *sample, u64 nr_kernel)
{
	const struct profile_stack *stack = &profile->stacks.at[sample->stack];
	const struct container *container = model_container(profile->model, stack->state);
	const struct task *task = stack->state->task;
	bool apart = profile_place_apart(profile, stack->state);
	u64 nr_levels = task->ns->level + 1;
	const struct event_value values[ARRAY_SIZE(sample_fields)] = {
		{ (u64)task_tid(task) },
		{ (u64)task_pid(task) },
		{ sample->period },
		{ sample->cpu },
		{ .data = profile_task_name(stack) },
		{ nr_levels },
		{ nr_levels, &task->ids[0].vtid, sizeof(task->ids[0]) },
		{ nr_levels, &task->ids[0].vpid, sizeof(task->ids[0]) },
		{ apart ? 0 : task->ns->inum },
		{ apart ? 0 : task->ns->id },
		{ .data = container ? container_label(container) : "" },
		{ .data = container ? container->id : "" },
		{ nr_kernel },
		{ stack->nr_frames },
		{ stack->nr_frames, sink->addresses.at, sizeof(u64) },
		{ stack->nr_frames, sink->functions.at, sizeof(char *) },
		{ stack->nr_frames, sink->files.at, sizeof(char *) },
		{ stack->nr_frames, sink->languages.at, sizeof(char *) },
		{ stack->nr_frames, sink->lines.at, sizeof(u32) },
	};

	return ctf_writer_add_event(sink->trace, &(struct event){ .class = &sample_class,
								  .values = values,
								  .timestamp = sample->time });
}

static struct error *add_samples_before(struct ctf_sink *sink, const struct export_job *job,
					u64 time)
{
	const struct profile *profile = job->profile;
	struct error *err = NULL;

	while (!err && sink->next_sample < profile->samples.len &&
	       profile->samples.at[sink->next_sample].time < time) {
		const struct profile_sample *sample = &profile->samples.at[sink->next_sample++];
		u64 nr_kernel;

		if (!gather_frames(sink, profile, &profile->stacks.at[sample->stack], &nr_kernel))
			return error_oom();
		err = add_sample(sink, profile, sample, nr_kernel);
		job->progress(sink->next_sample, profile->samples.len);
	}
	return err;
}

static struct error *learn_selection(struct ctf_sink *sink, const struct export_job *job,
				     struct selection *selection)
{
	CLEANUP(source_cleanup) struct source *spooled = NULL;
	struct error *err = selection_init(selection, job->model, job->scope);
	const struct nsd_header *rec;

	err = err ?: replay_open(&sink->records, &spooled);
	while (!err && !(err = source_read(spooled, &rec)) && rec)
		err = selection_learn(selection, rec);
	return err;
}

static struct error *sink_finish(void *context, const struct export_job *job)
{
	CLEANUP(source_cleanup) struct source *spooled = NULL;
	CLEANUP(selection_deinit) struct selection selection = { 0 };
	const struct stream_info *info = &job->model->info;
	struct ctf_sink *sink = context;
	struct error *err = replay_end(&sink->records, info->last_time);
	const struct nsd_header *rec;

	if (!err && export_follows_wall(job->model))
		err = ctf_writer_follow_wall(sink->trace);
	if (!err && scope_is_part(job->scope))
		err = learn_selection(sink, job, &selection);
	err = err ?: replay_open(&sink->records, &spooled);
	while (!err && !(err = source_read(spooled, &rec)) && rec) {
		bool is_end = rec->id == NSD_STREAM_END;

		if (rec->id != NSD_STREAM_START)
			err = add_samples_before(sink, job, is_end ? TIME_MAX : rec->timestamp);
		if (!err && scope_is_part(job->scope))
			err = selection_filter(&selection, &rec);
		if (!err && rec && (!is_end || info->has_end))
			err = ctf_writer_add(sink->trace, rec);
	}
	return err ?: ctf_writer_flush(sink->trace);
}

static const struct export_sink_ops ops = {
	.create = sink_create, .add = sink_add, .finish = sink_finish, .destroy = sink_destroy
};

const struct exporter ctf_exporter = {
	.name = "ctf",
	.suffix = ".ctf",
	.flags = EXPORT_TIMED,
	.sink = &ops,
};
