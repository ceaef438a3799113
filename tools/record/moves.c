// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/moves.h"

#include <string.h>

#include "base/hash.h"
#include "base/host_clock.h"
#include "record/maps_file.h"
#include "record/spaces.h"

/* The pause between readings is this part of the time since the first, up to the longest. */
#define PAUSE_DIVISOR 8
#define LONGEST_PAUSE (2 * NSEC_PER_SEC)

struct reading {
	struct job job;
	struct buf text;
	VEC(struct told) meanwhile; /* mapped since it was asked for, so it may be out of date */
	u64 ended; /* on the real clock, which is ahead of the stream; or 0 */
	bool abandoned;
};

/* Of the last part of the path, since /proc and perf may see it from different roots. */
static u64 hash_name(const char *path)
{
	const char *name = strrchr(path, '/') ?: path;

	return hash_bytes(name, (size_t)((strstr(name, " (deleted)") ?: strchr(name, 0)) - name),
			  0);
}

static struct told describe(const struct mapping *mapping, u64 file_id)
{
	return (struct told){
		.start = mapping->start,
		.end = mapping->start + mapping->length,
		.base = mapping->start - mapping->file_offset,
		.inode = mapping->inode,
		.name = hash_name(mapping->path),
		.file_id = file_id,
	};
}

static u64 overlap(const struct told *a, const struct told *b)
{
	u64 start = max(a->start, b->start), end = min(a->end, b->end);

	return start < end ? end - start : 0;
}

bool moves_add(struct moves *moves, const struct mapping *mapping, u64 file_id)
{
	struct told new = describe(mapping, file_id), rest = { 0 };

	for (size_t i = moves->told.len; i--;) {
		struct told *old = &moves->told.at[i];

		if (!overlap(old, &new))
			continue;
		if (old->end > new.end) {
			rest = *old;
			rest.start = new.end;
		}
		if (old->start < new.start)
			old->end = new.start;
		else
			*old = moves->told.at[--moves->told.len];
	}
	return (!rest.end || vec_push(&moves->told, rest)) &&
	       (!new.inode || vec_push(&moves->told, new)) &&
	       (!moves->reading || vec_push(&moves->reading->meanwhile, new));
}

bool moves_inherit(struct moves *moves, const struct moves *creator)
{
	vec_for_each(told, &creator->told)
		if (!vec_push(&moves->told, *told))
			return false;
	return true;
}

static void reading_free(struct reading *reading)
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
	vec_deinit(&moves->told);
	*moves = (struct moves){ 0 };
}

static void read_code_lines(const struct job_args *args, const char *path,
			    struct job_result *result)
{
	CLEANUP(buf_deinit) struct buf code = { 0 };

	maps_add_code(args->origin.pid, &code);
	if (code.len && !code.failed)
		job_give(result, code.data, code.len);
}

static void read_done(struct job *job, struct job_result *result)
{
	struct reading *reading = container_of(job, struct reading, job);

	if (reading->abandoned)
		return reading_free(reading);
	reading->ended = host_now();
	buf_add(&reading->text, result->data, result->size);
}

/* A mapping of the same file, or NULL. On an overlay, /proc and perf can differ on the inode. */
static const struct told *find_file(const struct moves *moves, const struct told *seen)
{
	const struct told *found = NULL;

	vec_for_each(told, &moves->told) {
		if (told->inode == seen->inode && told->name == seen->name)
			return told;
		if (told->inode == seen->inode || (!found && told->name == seen->name))
			found = told;
	}
	return seen->inode ? found : NULL;
}

static bool was_told(const struct moves *moves, const struct told *seen, const struct told *file)
{
	u64 agreed = 0;

	vec_for_each(newer, &moves->reading->meanwhile)
		if (overlap(newer, seen))
			return true;
	vec_for_each(told, &moves->told) {
		if (overlap(told, seen) && (!seen->inode || told->base != seen->base ||
					    (file && told->inode != file->inode)))
			return false;
		agreed += overlap(told, seen);
	}
	return !seen->inode || agreed == seen->end - seen->start;
}

static void compare_reading(struct spaces *spaces, struct space *space)
{
	struct moves *moves = &space->moves;
	char *at = (char *)buf_str(&moves->reading->text);
	struct maps_entry entry;

	while (moves->reading->text.len && !moves->reading->text.failed && maps_next(&at, &entry)) {
		struct mapping mapping = {
			.origin.pid = space->pid,
			.start = entry.start,
			.length = entry.length,
			.file_offset = entry.file_offset,
			.device = entry.device,
			.inode = entry.inode,
			.path = entry.path,
		};
		struct told seen = describe(&mapping, 0);
		const struct told *file = find_file(moves, &seen);

		if (was_told(moves, &seen, file))
			continue;
		mapping.inode = file ? file->inode : mapping.inode;
		mappings_put(spaces, space, &mapping, file ? file->file_id : 0, NSD_MAP_LATE);
	}
	reading_free(moves->reading);
	moves->reading = NULL;
}

void moves_poll(struct spaces *spaces, struct space *space)
{
	struct moves *moves = &space->moves;
	struct store *store = spaces->store;
	u64 now = store->sink.now;

	/* By now the stream has told of all that was mapped in the ordinary way before it. */
	if (moves->reading && moves->reading->ended && moves->reading->ended <= now)
		compare_reading(spaces, space);
	if (moves->reading || !moves->told.len || !moves->sampled || now < moves->next_read ||
	    space->ended || !space->known || pool_is_swamped(&store->pool))
		return;
	moves->reading = calloc(1, sizeof(*moves->reading));
	if (!moves->reading)
		return sink_fail(&store->sink, error_oom());
	moves->sampled = false;
	moves->first_read = moves->first_read ?: now;
	moves->next_read = now + min((now - moves->first_read) / PAUSE_DIVISOR, LONGEST_PAUSE);
	moves->reading->job = (struct job){
		.work = read_code_lines,
		.done = read_done,
		.args.origin.pid = space->pid,
		.lane = JOB_QUICK,
		.group = space->generation,
	};
	pool_submit(&store->pool, &moves->reading->job);
}
