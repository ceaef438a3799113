// SPDX-License-Identifier: LGPL-2.1-or-later
#include "journal/seam.h"

const struct nsd_header *seam_put_start(struct buf *out, const struct journal_segment *segment,
					const struct nsd_stream_start *like)
{
	struct nsd_stream_start start = like ? *like : (struct nsd_stream_start){ 0 };
	struct nsd_span *const texts[] = { &start.arch, &start.kernel_release, &start.hostname,
					   &start.producer };
	size_t at = record_begin(out, NSD_STREAM_START);

	start.realtime_offset = (s64)(segment->wall - segment->start);
	start.flags |= NSD_STREAM_HAS_REALTIME;
	start.recorder_pid = 0;
	for (size_t i = 0; like && i < ARRAY_SIZE(texts); i++)
		*texts[i] = record_add_text(out, at, record_text(like, *texts[i]));
	start.boot_id = record_add_text(out, at, segment->boot_id);
	return record_end(out, at, &start, segment->start);
}

static s64 shifted_offset(s64 offset, u64 shift)
{
	return (s64)((u64)offset - shift);
}

const struct nsd_header *seam_put_resume(struct buf *out, const struct journal_segment *segment,
					 const struct nsd_stream_start *start, u64 base,
					 struct gap gap)
{
	u64 shift = segment->boot_time - base;
	struct nsd_resume resume = {
		.since = gap.from,
		.boot_time = shift,
		.realtime_offset = shifted_offset(start->realtime_offset, shift),
		.boottime_offset = shifted_offset(start->boottime_offset, shift),
		.local_offset = shifted_offset(start->local_offset, shift),
		.recorder_pid = start->recorder_pid,
	};
	size_t at = record_begin(out, NSD_RESUME);

	resume.boot_id = record_add_text(out, at, segment->boot_id);
	return record_end(out, at, &resume, max(gap.from, gap.to));
}

/* In these fields 0 is no time. */
static void shift_known(u64 *time, u64 shift)
{
	*time += *time ? shift : 0;
}

static void shift_task(struct nsd_task *task, u64 shift)
{
	for (unsigned int i = 0; i < task->nr_levels; i++)
		shift_known(&((struct nsd_level *)record_level(task, i))->ns_start_time, shift);
	if (task->flags & NSD_TASK_NO_START)
		return;
	task->start_time += shift;
	task->pid_start_time += shift;
	task->ppid_start_time += task->ppid ? shift : 0;
}

static bool is_valid(const struct nsd_header *rec)
{
	CLEANUP(buf_deinit) struct buf scratch = { 0 };

	return !record_check(&rec, rec->size, &scratch);
}

bool record_shift(struct nsd_header *rec, u64 shift)
{
	struct nsd_task *task = (struct nsd_task *)record_task(rec);
	struct nsd_resume *resume = (void *)rec;
	struct nsd_clocks *clocks = (void *)rec;

	if (!shift)
		return true;
	rec->timestamp += shift;
	if (task)
		shift_task(task, shift);
	if (task && rec->id != NSD_TASK)
		task->header.timestamp += shift;
	switch (rec->id) {
	case NSD_CLOCKS:
		clocks->realtime_offset = shifted_offset(clocks->realtime_offset, shift);
		clocks->boottime_offset = shifted_offset(clocks->boottime_offset, shift);
		clocks->local_offset = shifted_offset(clocks->local_offset, shift);
		break;
	case NSD_RESUME:
		resume->since += shift;
		resume->boot_time += shift;
		resume->realtime_offset = shifted_offset(resume->realtime_offset, shift);
		resume->boottime_offset = shifted_offset(resume->boottime_offset, shift);
		resume->local_offset = shifted_offset(resume->local_offset, shift);
		break;
	case NSD_LOST:
		((struct nsd_lost *)rec)->since += shift;
		break;
	case NSD_KERNEL_SYMBOL:
		((struct nsd_kernel_symbol *)rec)->since += shift;
		break;
	case NSD_CONTAINER:
		shift_known(&((struct nsd_container *)rec)->ns_start_time, shift);
		break;
	case NSD_PID_NS:
		shift_known(&((struct nsd_pid_ns *)rec)->ns_start_time, shift);
		break;
	case NSD_EARLIER_EXEC:
		shift_known(&((struct nsd_earlier_exec *)rec)->time, shift);
		break;
	case NSD_CGROUP_STAT:
		((struct nsd_cgroup_stat *)rec)->since += shift;
		((struct nsd_cgroup_stat *)rec)->until += shift;
		shift_known(&((struct nsd_cgroup_stat *)rec)->ns_start_time, shift);
		break;
	case NSD_CGROUP_ROUND:
		((struct nsd_cgroup_round *)rec)->since += shift;
		((struct nsd_cgroup_round *)rec)->until += shift;
		break;
	case NSD_MAP:
		shift_known(&((struct nsd_map *)rec)->mapped_at, shift);
		break;
	}
	return !task || is_valid(rec);
}

struct error *catalog_outline(const struct catalog *catalog, struct model *model)
{
	CLEANUP(buf_deinit) struct buf made = { 0 };
	CLEANUP(buf_deinit) struct buf start = { 0 };
	struct error *err = NULL;
	u64 end = 0;

	vec_for_each(it, &catalog->segments) {
		struct gap gap = { .from = end, .to = it->boot_time + it->start };
		const struct nsd_header *rec;
		struct nsd_clocks clocks = { .realtime_offset =
						     (s64)(it->wall - it->start - it->boot_time) };

		made.len = start.len = 0;
		rec = it->continues ? record_put(&made, NSD_CLOCKS, &clocks, gap.to) :
				      seam_put_start(&start, it, NULL);
		if (rec && !it->continues && it != catalog->segments.at)
			rec = seam_put_resume(&made, it, record_as(rec, nsd_stream_start), 0, gap);
		err = err ?: rec ? model_apply(model, rec) : error_oom();
		end = it->boot_time + it->end;
	}
	model->info.last_time = max(model->info.last_time, end);
	return err;
}
