// SPDX-License-Identifier: LGPL-2.1-or-later
/* The model's life, and what it keeps about the stream as a whole. */
#include <string.h>

#include "model/internal.h"

bool replace_text(char **text, const char *value)
{
	char *copy = strdup(value);

	if (!copy)
		return false;
	free(*text);
	*text = copy;
	return true;
}

static bool apply_start(struct model *model, const struct nsd_stream_start *start)
{
	struct stream_info *info = &model->info;

	info->source = start->source;
	info->clock = start->clock;
	info->flags = start->flags;
	info->recorder_pid = (s32)start->recorder_pid;
	if (start->ns_inum && !model->root->inum) {
		model->root->inum = start->ns_inum;
		if (!table_put_ptr(&model->by_inum, start->ns_inum, model->root))
			return false;
	}
	return replace_text(&info->boot_id, record_text(start, start->boot_id)) &&
	       replace_text(&info->arch, record_text(start, start->arch)) &&
	       replace_text(&info->kernel_release, record_text(start, start->kernel_release)) &&
	       replace_text(&info->hostname, record_text(start, start->hostname)) &&
	       replace_text(&info->producer, record_text(start, start->producer)) &&
	       clocks_apply(model, start->header.timestamp, start->realtime_offset,
			    start->boottime_offset, start->local_offset);
}

static void apply_lost(struct model *model, const struct nsd_lost *lost)
{
	switch (lost->kind) {
	case NSD_LOST_EVENTS:
		model->info.lost_events += lost->count;
		model->last_loss = lost->header.timestamp;
		break;
	case NSD_LOST_SAMPLES:
		model->info.lost_samples += lost->count;
		break;
	case NSD_LOST_MAPPINGS:
		model->info.lost_mappings += lost->count;
		break;
	case NSD_LOST_BYTES:
		model->info.damaged_bytes += lost->count;
		model->last_loss = lost->header.timestamp;
		/* A task that is missing from a damaged dump has not ended. */
		model->in_dump = false;
		break;
	default:
		model->info.unknown_records++;
		break;
	}
}

static bool apply_cmdline(struct model *model, const struct nsd_cmdline *rec)
{
	u64 time = rec->header.timestamp;
	const struct task *task = model_last_holder(model, model->root, rec->pid, time);

	return !task ||
	       task_set_cmdline(task->leader, record_bytes(rec, rec->args), rec->args.size, time);
}

static bool apply_earlier_exec(struct model *model, const struct nsd_earlier_exec *rec)
{
	const struct task *task =
		model_last_holder(model, model->root, rec->pid, rec->header.timestamp);

	if (!task)
		return true;
	task->process->last_exec = rec->time;
	task->process->earlier_peak = rec->earlier_peak;
	return !rec->filename.size ||
	       replace_text(&task->leader->state->filename, record_text(rec, rec->filename));
}

static bool apply(struct model *model, const struct nsd_header *rec)
{
	switch (rec->id) {
	case NSD_STREAM_START:
		return apply_start(model, record_as(rec, nsd_stream_start));
	case NSD_STREAM_END:
		model->info.has_end = true;
		return true;
	case NSD_CLOCKS:
		return gaps_note_sleep(model, record_as(rec, nsd_clocks)) &&
		       clocks_apply(model, rec->timestamp,
				    record_as(rec, nsd_clocks)->realtime_offset,
				    record_as(rec, nsd_clocks)->boottime_offset,
				    record_as(rec, nsd_clocks)->local_offset);
	case NSD_RESUME:
		return gaps_apply(model, record_as(rec, nsd_resume));
	case NSD_EARLIER_EXEC:
		return apply_earlier_exec(model, record_as(rec, nsd_earlier_exec));
	case NSD_LOST:
		apply_lost(model, record_as(rec, nsd_lost));
		return true;
	case NSD_CONTAINER:
		return containers_apply(model, record_as(rec, nsd_container));
	case NSD_CMDLINE:
		return apply_cmdline(model, record_as(rec, nsd_cmdline));
	default:
		model->info.unknown_records += !schema_of(rec->id);
		return lifecycle_apply(model, rec);
	}
}

struct error *model_apply(struct model *model, const struct nsd_header *rec)
{
	const struct task_state *state;

	if (rec->id == NSD_SAMPLE)
		return model_apply_sample(model, record_as(rec, nsd_sample), &state);
	model_note_time(model, rec->timestamp);
	return apply(model, rec) ? NULL : error_oom();
}

struct error *model_create(struct model **ret)
{
	static const struct nsd_stream_start blank;
	struct model *model = calloc(1, sizeof(*model));

	if (!model)
		return error_oom();
	model->root = pidns_create(model, NULL);
	model->idle = placeholder_create(model, 0, 0);
	if (!model->root || !model->idle || !apply_start(model, &blank)) {
		model_destroy(model);
		return error_oom();
	}
	model->idle->flags = NSD_TASK_NO_START;
	model->idle->type = NSD_TYPE_KERNEL;
	snprintf(model->idle->state->name, NSD_COMM_LEN, "swapper");
	*ret = model;
	return NULL;
}

void model_destroy(struct model *model)
{
	if (!model)
		return;
	vec_for_each(task, &model->tasks)
		task_free(*task);
	vec_for_each(task, &model->placeholders)
		task_free(*task);
	vec_for_each(ns, &model->namespaces)
		free(*ns);
	vec_deinit(&model->tasks);
	vec_deinit(&model->placeholders);
	vec_deinit(&model->namespaces);
	for (size_t clock = 0; clock < ARRAY_SIZE(model->clocks); clock++)
		vec_deinit(&model->clocks[clock]);
	table_deinit(&model->by_id);
	table_deinit(&model->by_inum);
	table_deinit(&model->placeholders_by_tid);
	containers_deinit(model);
	gaps_deinit(model);
	free(model->info.boot_id);
	free(model->info.arch);
	free(model->info.kernel_release);
	free(model->info.hostname);
	free(model->info.producer);
	free(model);
}

bool model_complete(const struct model *model)
{
	return model->info.has_end && !model->info.damaged_bytes;
}
