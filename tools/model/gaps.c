// SPDX-License-Identifier: LGPL-2.1-or-later
/* The times in which nothing was recorded, and the boots of a stream that has several. */
#include <string.h>

#include "model/internal.h"

size_t model_boot_number(const struct model *model, u64 time)
{
	return partition_point(i, 0, model->reboots.len, model->reboots.at[i].time <= time);
}

const char *model_boot_id(const struct model *model, u64 time)
{
	size_t number = model_boot_number(model, time);

	return number ? model->reboots.at[number - 1].boot_id : model->info.boot_id;
}

u64 model_unrecorded(const struct model *model, u64 from, u64 to)
{
	u64 sum = 0;

	vec_for_each(gap, &model->gaps)
		if (gap->from < to && from < gap->to)
			sum += min(to, gap->to) - max(from, gap->from);
	return sum;
}

static bool add_reboot(struct model *model, const struct nsd_resume *rec)
{
	struct reboot reboot = { .time = rec->boot_time,
				 .boot_id = strdup(record_text(rec, rec->boot_id)) };

	if (!reboot.boot_id || !vec_push(&model->reboots, reboot)) {
		free(reboot.boot_id);
		return false;
	}
	vec_for_each(task, &model->tasks)
		task_end(*task, max(reboot.time - 1, (*task)->start_time), true);
	return clocks_add_boot(model, reboot.time);
}

bool gaps_apply(struct model *model, const struct nsd_resume *rec)
{
	u64 last_boot = model->reboots.len ? model->reboots.at[model->reboots.len - 1].time : 0;
	struct gap gap = { .from = min(rec->since, rec->header.timestamp),
			   .to = rec->header.timestamp,
			   .reboot = rec->boot_time > last_boot,
			   .recorder_pid = (s32)rec->recorder_pid };

	model->last_loss = gap.to;
	model->in_dump = false;
	return vec_push(&model->gaps, gap) && (!gap.reboot || add_reboot(model, rec)) &&
	       clocks_apply(model, gap.reboot ? rec->boot_time : gap.to, rec->realtime_offset,
			    rec->boottime_offset, rec->local_offset);
}

bool gaps_note_sleep(struct model *model, const struct nsd_clocks *rec)
{
	u64 time = rec->header.timestamp;
	s64 asleep = (s64)((u64)rec->boottime_offset -
			   (u64)model_clock_offset(model, NSD_CLOCK_BOOTTIME, time));

	return !model_maps_clock(model, NSD_CLOCK_BOOTTIME) || asleep < (s64)NSEC_PER_SEC ||
	       vec_push(&model->gaps,
			(struct gap){ .from = time, .to = time, .asleep = (u64)asleep });
}

void gaps_deinit(struct model *model)
{
	vec_for_each(reboot, &model->reboots)
		free(reboot->boot_id);
	vec_deinit(&model->reboots);
	vec_deinit(&model->gaps);
}
