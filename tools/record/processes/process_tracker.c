// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/processes/process_tracker.h"

#include "base/text.h"
#include "capture/wait.h"

/* Samples with user frames keep coming for a moment after the exit event. */
#define KEPT_AFTER_EXIT (250 * NSEC_PER_MSEC)
#define RESCAN_PAUSE NSEC_PER_SEC

static void remove_process(struct process_tracker *tracker, struct recorded_process *process)
{
	process_leave_files(process, &tracker->files);
	process_clear(process);
	table_remove(&tracker->by_pid, (u32)process->pid);
	tracker->sampled = NULL;
	free(process);
}

void process_tracker_deinit(struct process_tracker *tracker)
{
	table_for_each(slot, &tracker->by_pid) {
		struct recorded_process *process = slot->pointer;

		process_clear(process);
		free(process);
	}
	table_deinit(&tracker->by_pid);
	runtimes_deinit(&tracker->runtimes);
	files_deinit(&tracker->files);
	roots_deinit(&tracker->roots);
	buf_deinit(&tracker->made.buf);
}

struct recorded_process *tracker_get(struct process_tracker *tracker, s32 pid)
{
	struct recorded_process *process = table_get_ptr(&tracker->by_pid, (u32)pid);

	if (process)
		return process;
	process = calloc(1, sizeof(*process));
	if (!check_memory(tracker->context,
			  process && table_put_ptr(&tracker->by_pid, (u32)pid, process))) {
		free(process);
		return NULL;
	}
	process->pid = pid;
	process->seen = tracker->context->now;
	process->generation = ++tracker->last_generation;
	return process;
}

static struct recorded_process *note_task(struct process_tracker *tracker,
					  const struct nsd_task *task, bool is_birth)
{
	struct recorded_process *process = table_get_ptr(&tracker->by_pid, (u32)task->pid);
	bool has_start = !(task->flags & NSD_TASK_NO_START);

	if (process && is_birth && has_start && process->start_time == task->pid_start_time)
		is_birth = false; /* a dump saw it first */
	if (process && (is_birth || (has_start && process->start_time &&
				     process->start_time != task->pid_start_time)))
		remove_process(tracker, process);
	process = tracker_get(tracker, task->pid);
	if (!process)
		return NULL;
	process->seen = tracker->context->now;
	process->mnt_ns = task->mnt_ns ?: process->mnt_ns;
	if (has_start)
		process->start_time = task->pid_start_time;
	if (has_start && task->tid == task->pid)
		process->start_boottime = task->start_boottime;
	if (!(task->flags & NSD_TASK_NO_INNER))
		process->innermost = *record_level(task, task->nr_levels - 1);
	process->has_mappings |= task->type == NSD_TYPE_KERNEL;
	process->has_program |= task->type == NSD_TYPE_KERNEL;
	return process;
}

/* Of the children that it had before the stream, only the name tells which have made no exec. */
static void note_dumped(struct process_tracker *tracker, const struct nsd_task *task)
{
	struct recorded_process *process = note_task(tracker, task, false);

	if (process && tracker->own_pid && !tracker->has_dumped)
		process->is_own |=
			task->pid == tracker->own_pid ||
			(task->ppid == tracker->own_pid && text_skip_prefix(task->name, "nsdump-"));
}

static void ask_for_missing(struct process_tracker *tracker, struct recorded_process *process,
			    u32 what)
{
	if (!process->has_mappings || !process->has_program)
		programs_ask(tracker, process,
			     what | (process->has_mappings ? 0 : ASK_MAPPINGS) |
				     (process->has_program ? 0 : ASK_PROGRAM));
	process->has_mappings = process->has_program = true;
}

static void end_process(struct process_tracker *tracker, struct recorded_process *process, u64 time)
{
	process->ended = time;
	if (process->search)
		process->search->process.ended = true;
	process_leave_files(process, &tracker->files);
	/* Ours stays, for a last look at a JIT's map. Another's numbers may be reused from now on. */
	if (!process_origin(process).root)
		root_assign(&process->root, NULL);
}

static void end_dump(struct process_tracker *tracker)
{
	tracker->has_dumped = true;
	if (!tracker->roots.own.mountinfo.id && !tracker->omit_host)
		programs_add_host(tracker);
	table_for_each(slot, &tracker->by_pid) {
		struct recorded_process *process = slot->pointer;

		if (!process->ended && process->seen < tracker->dump_began)
			end_process(tracker, process, tracker->context->now);
		if (!process->ended)
			ask_for_missing(tracker, process, ASK_IN_DUMP);
	}
}

static void note_birth(struct process_tracker *tracker, const struct nsd_fork *rec,
		       const struct nsd_task *task)
{
	const struct recorded_process *creator;
	struct recorded_process *process = note_task(tracker, task, true);

	creator = table_get_ptr(&tracker->by_pid, (u32)rec->creator_pid);
	if (!process || task->type == NSD_TYPE_KERNEL)
		return;
	process_clear(process);
	process->has_mappings = false;
	if (creator && creator != process) {
		process->mnt_ns = process->mnt_ns ?: creator->mnt_ns;
		process->space = address_space_get(creator->space);
		process->has_mappings = creator->has_mappings;
		process->has_program = creator->has_program;
		process->is_own = creator->is_own;
		root_assign(&process->root, creator->root);
		/* The child's samples need the code that it inherits, even if its creator has none. */
		for (size_t i = 0; i < JITDUMPS_MAX; i++)
			if (creator->jitdumps[i])
				jit_touch(creator->jitdumps[i], process_origin(creator));
	}
	/* What we read of its creator in /proc may be from after this birth. */
	if (rec->header.timestamp < tracker->scan_ended) {
		process->has_mappings = false;
		ask_for_missing(tracker, process, 0);
	}
}

static void begin_exec(struct process_tracker *tracker, s32 pid)
{
	struct recorded_process *process = tracker_get(tracker, pid);

	if (!process)
		return;
	process_clear(process);
	process->generation = ++tracker->last_generation;
	process->has_mappings = process->in_exec = true;
	process->ended = 0;
}

static void note_exec(struct process_tracker *tracker, const struct nsd_task *task)
{
	struct recorded_process *process = note_task(tracker, task, false);

	if (!process)
		return;
	/* If perf did not announce it, readers drop the new mappings along with the old. */
	process->has_mappings &= process->in_exec;
	process->in_exec = process->is_own = false;
	process->has_program = hold_had_started(tracker->context->hold, task->header.timestamp);
	process->ended = 0;
	ask_for_missing(tracker, process, 0);
}

static void follow(struct process_tracker *tracker, const struct nsd_header *rec)
{
	const struct nsd_task *task = record_task(rec);
	struct recorded_process *process;

	if (task && task->flags & NSD_TASK_REDACTED)
		return;
	switch (rec->id) {
	case NSD_DUMP_START:
		tracker->dump_began = rec->timestamp;
		break;
	case NSD_TASK:
		note_dumped(tracker, task);
		break;
	case NSD_DUMP_END:
		end_dump(tracker);
		break;
	case NSD_FORK:
		if (task->tid == task->pid)
			note_birth(tracker, record_as(rec, nsd_fork), task);
		break;
	case NSD_EXEC:
		note_exec(tracker, task);
		break;
	case NSD_EXIT:
		process = table_get_ptr(&tracker->by_pid, (u32)task->pid);
		if (process && record_as(rec, nsd_exit)->flags & NSD_EXIT_GROUP_DEAD)
			end_process(tracker, process, rec->timestamp);
		break;
	case NSD_CLOCKS:
		tracker->context->clocks = *record_as(rec, nsd_clocks);
		break;
	case NSD_LOST:
		tracker->lost_mappings |= record_as(rec, nsd_lost)->kind == NSD_LOST_MAPPINGS;
		break;
	}
}

static struct recorded_process *process_of_sample(struct process_tracker *tracker,
						  const struct nsd_sample *sample)
{
	if (sample->pid <= 0 || sample->chain.size / sizeof(u64) == sample->nr_kernel)
		return NULL;
	if (!tracker->sampled || tracker->sampled->pid != sample->pid)
		tracker->sampled = tracker_get(tracker, sample->pid);
	return tracker->sampled;
}

/* Whether helpers are still reading mappings that must come before @rec. */
static bool must_wait(struct process_tracker *tracker, const struct nsd_header *rec)
{
	struct recorded_process *process =
		rec->id == NSD_SAMPLE ? process_of_sample(tracker, record_as(rec, nsd_sample)) :
					NULL;

	if (process)
		ask_for_missing(tracker, process, 0);
	return !tracker->hurried && pool_is_scanning(&tracker->context->pool);
}

static void put_own_sample(struct process_tracker *tracker, const struct nsd_sample *sample)
{
	struct nsd_sample fixed = *sample;
	struct buf *out = &tracker->made.buf;
	size_t at = record_begin(out, NSD_SAMPLE);

	fixed.flags = (fixed.flags & ~(NSD_SAMPLE_CUT | NSD_SAMPLE_REGS_32)) | NSD_SAMPLE_RECORDER;
	/* The recorder and its helpers sleep only for want of work. */
	if (sample_wait(sample) == NSD_WAIT_SLEEPING)
		fixed.flags = (fixed.flags & ~NSD_SAMPLE_WAIT) | NSD_WAIT_IDLE
									 << NSD_SAMPLE_WAIT_SHIFT;
	fixed.chain = record_add_bytes(out, at, record_bytes(sample, sample->chain),
				       sample->nr_kernel * sizeof(u64));
	fixed.regs = fixed.stack = (struct nsd_span){ 0 };
	record_end(out, at, &fixed, sample->header.timestamp);
}

/* False if other records take its place. */
static bool take(struct process_tracker *tracker, const struct nsd_header *rec)
{
	struct recorded_process *process;

	tracker->context->now = max(tracker->context->now, rec->timestamp);
	switch (rec->id) {
	case NSD_SAMPLE:
		process = process_of_sample(tracker, record_as(rec, nsd_sample));
		if (process && process->is_own) {
			put_own_sample(tracker, record_as(rec, nsd_sample));
			return false;
		}
		if (process)
			process_add_sample(process, &tracker->files, record_as(rec, nsd_sample));
		return true;
	case NSD_MAP:
		if (record_as(rec, nsd_map)->flags & NSD_MAP_EXEC) {
			begin_exec(tracker, record_as(rec, nsd_map)->pid);
			return true;
		}
		mappings_add(tracker, record_as(rec, nsd_map));
		return false;
	case NSD_MAPPED:
		mappings_add_held(tracker, record_as(rec, nsd_mapped));
		return false;
	case NSD_PROGRAM:
		programs_add_held(tracker, record_as(rec, nsd_program));
		return false;
	default:
		follow(tracker, rec);
		return true;
	}
}

void process_tracker_poll(struct process_tracker *tracker)
{
	u64 now = tracker->context->now;
	VEC(struct recorded_process *) gone = { 0 };
	bool rescan = tracker->lost_mappings && now - tracker->last_rescan > RESCAN_PAUSE;

	table_for_each(slot, &tracker->by_pid) {
		struct recorded_process *process = slot->pointer;

		moves_poll(tracker, process);
		if (process->ended && now - process->ended > KEPT_AFTER_EXIT &&
		    vec_push(&gone, process))
			continue;
		process_visit_jits(process, jit_poll);
		/* Its next sample has it read again. */
		process->has_mappings &= !rescan;
	}
	vec_for_each(process, &gone)
		remove_process(tracker, *process);
	vec_deinit(&gone);
	if (!tracker->context->pool.unfinished[JOB_SCAN])
		table_deinit(&tracker->files.listed);
	if (rescan) {
		tracker->lost_mappings = false;
		tracker->last_rescan = now;
	}
}

void process_tracker_sweep(struct process_tracker *tracker)
{
	table_for_each(slot, &tracker->by_pid) {
		const struct recorded_process *process = slot->pointer;

		space_keep_files(process->space, &tracker->files);
	}
	runtimes_keep_files(&tracker->runtimes);
	files_sweep(&tracker->files);
}

static void finish(struct process_tracker *tracker)
{
	table_for_each(slot, &tracker->by_pid) {
		struct recorded_process *process = slot->pointer;

		process->moves.sampled = false;
		moves_poll(tracker, process);
		process_finish_jits(process);
	}
}

static struct error *run_dry(struct process_tracker *tracker)
{
	const size_t *unfinished = tracker->context->pool.unfinished;
	struct source *input = tracker->input;

	tracker->source.horizon = input->horizon;
	if (input->horizon != UINT64_MAX)
		tracker->context->now = max(tracker->context->now, input->horizon);
	if (input->ended && !tracker->finished)
		finish(tracker);
	tracker->finished = input->ended;
	tracker->source.ended = input->ended && !tracker->made.buf.len &&
				!(unfinished[JOB_SCAN] + unfinished[JOB_QUICK]);
	return tracker->made.buf.failed ? error_oom() : NULL;
}

static struct error *tracker_next(struct source *source, const struct nsd_header **rec)
{
	struct process_tracker *tracker = container_of(source, struct process_tracker, source);

	while (!tracker->made.buf.len) {
		const struct nsd_header *next = tracker->waiting;
		struct error *err = next ? NULL : source_next(tracker->input, &next);

		if (err || !next)
			return err ?: run_dry(tracker);
		tracker->waiting = must_wait(tracker, next) ? next : NULL;
		if (tracker->waiting)
			return NULL;
		if (take(tracker, next)) {
			*rec = next;
			return NULL;
		}
	}
	*rec = record_queue_pop(&tracker->made);
	return NULL;
}

void process_tracker_init(struct process_tracker *tracker, struct record_context *context,
			  struct source *input)
{
	static const struct source_ops ops = { .next = tracker_next };

	tracker->source = (struct source){ .ops = &ops, .fd = -1 };
	tracker->input = input;
	tracker->context = tracker->files.context = context;
	tracker->runtimes.files = &tracker->files;
	roots_init(&tracker->roots, context);
}
