// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/processes/moves.h"

#include <string.h>

#include "base/host_clock.h"
#include "record/files/maps_file.h"
#include "record/processes/process_tracker.h"

/* The pause between readings is this part of the time since the first, up to the longest. */
#define PAUSE_DIVISOR 8
#define LONGEST_PAUSE (2 * NSEC_PER_SEC)

struct maps_reading {
	struct job job;
	struct buf text;
	VEC(struct placement) meanwhile; /* mapped since it was asked for: it may be out of date */
	u64 ended; /* on the real clock, which is ahead of the stream; or 0 */
	bool abandoned;
};

bool moves_note(struct moves *moves, const struct mapping *mapping)
{
	return !moves->reading || vec_push(&moves->reading->meanwhile, mapping->place);
}

static void reading_free(struct maps_reading *reading)
{
	buf_deinit(&reading->text);
	vec_deinit(&reading->meanwhile);
	free(reading);
}

void moves_clear(struct moves *moves)
{
	if (moves->reading && moves->reading->ended)
		reading_free(moves->reading);
	else if (moves->reading)
		moves->reading->abandoned = true;
	*moves = (struct moves){ 0 };
}

static void read_code_lines(const struct job_args *args, const char *path,
			    struct job_result *result)
{
	CLEANUP(buf_deinit) struct buf code = { 0 };

	maps_add_code(args->origin.pid, &code);
	if (!code.failed)
		job_give(result, code.data, code.len);
}

static void read_done(struct job *job, struct job_result *result)
{
	struct maps_reading *reading = container_of(job, struct maps_reading, job);

	if (reading->abandoned)
		return reading_free(reading);
	reading->ended = host_now();
	buf_add(&reading->text, result->data, result->size);
}

/* By the last part of the path, since /proc and perf may see it from different roots. */
static bool have_one_name(const char *a, const char *b)
{
	size_t len = undeleted_len(a = strrchr(a, '/') ?: a);

	return len == undeleted_len(b = strrchr(b, '/') ?: b) && !strncmp(a, b, len);
}

/* A mapping of the same file, or NULL. On an overlay, /proc and perf can differ on the inode. */
static const struct mapping *find_file(const struct address_space *space,
				       const struct mapping *seen)
{
	const struct mapping *found = NULL;

	vec_for_each(extent, &space->extents) {
		const struct mapping *known = extent->mapping;
		bool same_name = known->inode && have_one_name(known->path, seen->path);

		if (known->inode == seen->inode && same_name)
			return known;
		if (known->inode == seen->inode || (!found && same_name))
			found = known;
	}
	return seen->inode ? found : NULL;
}

static u64 overlap(const struct placement *place, u64 start, u64 end)
{
	start = max(start, place->start);
	end = min(end, place->start + place->length);
	return start < end ? end - start : 0;
}

static bool is_known(const struct recorded_process *process, const struct mapping *seen,
		     const struct mapping *file)
{
	const struct placement *place = &seen->place;
	u64 agreed = 0;

	vec_for_each(newer, &process->moves.reading->meanwhile)
		if (overlap(place, newer->start, newer->start + newer->length))
			return true;
	vec_for_each(extent, &process->space->extents) {
		const struct mapping *known = extent->mapping;
		u64 shared = known->inode ? overlap(place, extent->start, extent->end) : 0;

		if (shared &&
		    (!seen->inode || (file && known->inode != file->inode) ||
		     known->place.start - known->place.offset != place->start - place->offset))
			return false;
		agreed += shared;
	}
	return !seen->inode || agreed == place->length;
}

static void compare_reading(struct process_tracker *tracker, struct recorded_process *process)
{
	struct maps_reading *reading = process->moves.reading;
	char *at = (char *)buf_str(&reading->text);
	struct mapping seen;

	while (reading->text.len && !reading->text.failed && maps_next(&at, &seen)) {
		const struct mapping *file = find_file(process->space, &seen);

		if (is_known(process, &seen, file))
			continue;
		seen.inode = file ? file->inode : seen.inode;
		seen.file_id = file ? file->file_id : 0;
		mappings_put(tracker, process, &seen, NSD_MAP_LATE);
	}
	reading_free(reading);
	process->moves.reading = NULL;
}

void moves_poll(struct process_tracker *tracker, struct recorded_process *process)
{
	struct record_context *context = tracker->context;
	struct moves *moves = &process->moves;
	u64 now = context->now;

	/* By now the stream has told of all that was mapped in the ordinary way before it. */
	if (moves->reading && moves->reading->ended && moves->reading->ended <= now)
		compare_reading(tracker, process);
	if (moves->reading || !process->space || !moves->sampled || now < moves->next_read ||
	    process->ended || !process->has_mappings || hold_sees_moves(context->hold) ||
	    pool_is_swamped(&context->pool))
		return;
	moves->reading = calloc(1, sizeof(*moves->reading));
	if (!check_memory(context, moves->reading))
		return;
	moves->sampled = false;
	moves->first_read = moves->first_read ?: now;
	moves->next_read = now + min((now - moves->first_read) / PAUSE_DIVISOR, LONGEST_PAUSE);
	moves->reading->job = (struct job){
		.work = read_code_lines,
		.done = read_done,
		.args.origin.pid = process->pid,
		.lane = JOB_QUICK,
		.group = process->generation,
	};
	pool_submit(&context->pool, &moves->reading->job);
}
