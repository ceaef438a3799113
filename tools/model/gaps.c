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

u64 model_boot_time(const struct model *model, u64 time)
{
	size_t number = model_boot_number(model, time);

	return number ? model->reboots.at[number - 1].time : 0;
}

const struct gap *model_gap_at(const struct model *model, u64 time)
{
	size_t before = partition_point(i, 0, model->gaps.len, model->gaps.at[i].from < time);

	return before && time <= model->gaps.at[before - 1].to ? &model->gaps.at[before - 1] : NULL;
}

u64 model_unrecorded(const struct model *model, u64 from, u64 to)
{
	u64 sum = 0;

	vec_for_each(gap, &model->gaps)
		if (gap->from < to && from < gap->to)
			sum += min(to, gap->to) - max(from, gap->from);
	return sum;
}

static bool add_boot(struct model *model, u64 time, const char *boot_id)
{
	struct reboot reboot = { .time = time, .boot_id = strdup(boot_id) };

	if (!reboot.boot_id || !vec_push(&model->reboots, reboot)) {
		free(reboot.boot_id);
		return false;
	}
	return clocks_add_boot(model, time);
}

static bool add_reboot(struct model *model, const struct nsd_resume *rec)
{
	vec_for_each(task, &model->tasks)
		task_end(*task, max((u64)rec->boot_time - 1, (*task)->start_time), true);
	return add_boot(model, rec->boot_time, record_text(rec, rec->boot_id));
}

struct error *model_adopt_outline(struct model *model, const struct model *outline, u64 base)
{
	bool ok = clocks_adopt(model, outline, base);

	model->info.of_journal = true;
	vec_for_each(gap, &outline->gaps)
		if (gap->from >= base && gap->to - base > model->info.last_time)
			ok = ok &&
			     vec_push(&model->gaps, (struct gap){ .from = gap->from - base,
								  .to = gap->to - base,
								  .last_seen = gap->from - base,
								  .reboot = gap->reboot });
	vec_for_each(reboot, &outline->reboots)
		if (reboot->time > base + model_boot_time(model, TIME_MAX))
			ok = ok && add_boot(model, reboot->time - base, reboot->boot_id);
	return ok ? NULL : error_oom();
}

bool gaps_apply(struct model *model, const struct nsd_resume *rec)
{
	u64 last_boot = model_boot_time(model, TIME_MAX);
	struct gap gap = { .from = min(rec->since, rec->header.timestamp),
			   .to = rec->header.timestamp,
			   .reboot = rec->boot_time > last_boot,
			   .recorder_pid = (s32)rec->recorder_pid };

	gap.last_seen = model->undumped_since ?: gap.from;
	model->undumped_since = gap.reboot ? 0 : gap.last_seen;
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

	return !model_maps_clock(model, NSD_CLOCK_BOOTTIME) || asleep < (s64)LEAST_SUSPEND ||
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
