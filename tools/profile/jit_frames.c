// SPDX-License-Identifier: GPL-2.0-or-later
/* Which lines of a JIT map speak for a sample, and whether that or a jitdump names it. */
#include <string.h>

#include "profile/symbolizer.h"

/* File times come from a clock that lags by up to a tick. */
#define TICK (10 * NSEC_PER_MSEC)
#define WRITE_A_JITDUMP "have it write a jitdump, which has times, as with node --perf-prof"

/* A JIT map as the recorder saved it, or as it was left behind. */
struct jit_history {
	const struct naming_pass *naming;
	const struct stored_piece *pieces;
	size_t count;
};

/* How much of the map was written by @time. Pieces without a time count if @undated. */
static u64 written_by(const struct jit_history *history, u64 time, bool undated)
{
	const struct naming_pass *naming = history->naming;
	s64 wall = finder_wall_time(&naming->symbolizer->finder, naming->model, time);

	for (size_t i = history->count; i--;)
		if (history->pieces[i].mtime ? history->pieces[i].mtime <= wall : undated)
			return history->pieces[i].end;
	return 0;
}

static struct jit_history history_of(const struct naming_pass *naming,
				     const struct stored_file *saved)
{
	return (struct jit_history){ .naming = naming,
				     .pieces = saved->pieces.at,
				     .count = saved->pieces.len };
}

/* The file outlives an exec: the next program may leave it, add to it or write it anew. */
static u64 left_by(const struct jit_history *history, const struct process_image *earlier,
		   const struct stored_file *saved)
{
	const struct stored_file *old =
		stored_files_find(&history->naming->symbolizer->finder.stored, earlier->jit_id);
	u64 size = written_by(history, earlier->replaced, false), old_size;
	struct jit_history old_history;

	if (size || !old || !saved)
		return size;
	old_history = history_of(history->naming, old);
	old_size = written_by(&old_history, earlier->replaced - TICK, false);
	return old_size && old_size < saved->data.len &&
			       !memcmp(old->data.data, saved->data.data, old_size) ?
		       old_size :
		       0;
}

/* Whether the sample's process got a copy of this memory by fork, from the one whose map it is. */
static bool is_inherited(const struct location *location, bool is_saved)
{
	const struct tracked_mapping *mapping = location->mapping;
	bool is_shared = mapping->base.path[0] == '/' && mapping->base.path[1] != '/';

	return mapping->base.anonymous && !is_shared &&
	       task_pid(location->leader) !=
		       (is_saved ? mapping->pid : task_pid(mapping->state->task));
}

static void place_sample(const struct jit_history *history, const struct location *location,
			 const struct stored_file *saved, bool is_snapshot,
			 struct jit_moment *moment)
{
	size_t epoch = stored_pieces_at(saved, location->time);

	moment->written = epoch ? saved->pieces.at[epoch - 1].end : 0;
	if (is_snapshot && saved->mtime)
		moment->written = written_by(history, location->time, false);
	/* A piece enters the stream some time after it was read, so two can straddle a sample. */
	if (epoch + 1 < saved->pieces.len)
		moment->unwritten = saved->pieces.at[epoch + 1].end;
}

/* @saved is NULL for a map that was left behind. */
static struct jit_moment find_moment(const struct naming_pass *naming,
				     const struct location *location,
				     const struct found_file *found,
				     const struct stored_file *saved)
{
	const struct tracked_mapping *mapping = location->mapping;
	const struct process_image *image = mapping->image;
	struct stored_piece whole = { .end = UINT64_MAX, .mtime = found->jit_written };
	struct jit_history history = { .naming = naming, .pieces = &whole, .count = 1 };
	struct jit_moment moment = {
		.last = UINT64_MAX,
		.unwritten = UINT64_MAX,
		.code_stays = image->keeps_methods && image->keeps_classes,
	};

	if (saved)
		history = history_of(naming, saved);
	if (saved && mapping->base.anonymous && mapping->base.jit_id)
		place_sample(&history, location, saved, found->jit->is_snapshot, &moment);
	if (image->earlier_jit)
		moment.first = left_by(&history, image->earlier_jit, saved);
	if (image->replaced)
		moment.last = written_by(&history, image->replaced - TICK, true);
	if (is_inherited(location, saved))
		moment.last =
			min(moment.last, written_by(&history, location->leader->start_time, true));
	return moment;
}

static struct miss explain(const struct jit_map *map, bool ambiguous, bool is_saved)
{
	if (!ambiguous)
		return (struct miss){
			.kind = MISS_NO_SYMBOL,
			.reason =
				"the JIT map has no line for this code, or only one that is about "
				"the other side of a fork or an exec",
			.cure = "have the runtime list all its code, and flush the map as it goes",
		};
	if (map->is_snapshot)
		return (struct miss){
			.kind = MISS_AMBIGUOUS,
			.reason =
				"a JVM's map shows one moment, and other code may have been here at another",
			.cure = "under nsdump record, run jcmd PID Compiler.perfmap before and after "
				"the work, or put " JAVA_KEEP_METHODS " " JAVA_KEEP_CLASSES
				" on java's command line",
		};
	return (struct miss){
		.kind = MISS_AMBIGUOUS,
		.reason = "the JIT put different functions at one address",
		.cure = is_saved ? WRITE_A_JITDUMP ", or record once it has warmed up" :
				   WRITE_A_JITDUMP
				", or record with nsdump record, which follows the map as it grows",
	};
}

static struct error *ask_map(const struct naming_pass *naming, const struct location *location,
			     struct jit_name *name)
{
	struct symbolizer *symbolizer = naming->symbolizer;
	const struct tracked_mapping *mapping = location->mapping;
	const struct found_file *found = mapping->found;
	const struct stored_file *saved;
	struct jit_moment moment;
	struct file_query query;
	struct error *err = NULL;
	bool ambiguous;
	u64 jit_id;

	*name = (struct jit_name){ .found = found };
	maps_describe(&symbolizer->maps, mapping, naming->model, &query, &jit_id);
	saved = jit_id ? stored_files_find(&symbolizer->finder.stored, jit_id) : NULL;
	if (saved && !saved->data.len)
		saved = NULL;
	/* Some JITs keep their code in a file, and list that too. */
	if (!mapping->base.anonymous && (saved || path_may_hold_jit_code(query.path)))
		err = finder_find_jit(&symbolizer->finder, &query.owner, jit_id, &found);
	if (err)
		return err;
	name->miss = found->miss;
	if (!found->jit)
		return NULL;
	moment = find_moment(naming, location, found, saved);
	name->function = jit_map_find(found->jit, location->address - location->is_return, &moment,
				      &ambiguous);
	name->miss = explain(found->jit, ambiguous, saved);
	return NULL;
}

/* A runtime may write both, and flush its map sooner. */
struct error *naming_find_jit(const struct naming_pass *naming, const struct location *location,
			      struct jit_name *name)
{
	struct jitdump_answer answer;
	struct error *err =
		symbolizer_ask_jitdumps(naming->symbolizer, naming->model, location, &answer);

	*name = (struct jit_name){ 0 };
	if (!err && (!answer.code || answer.may_be_stale))
		err = ask_map(naming, location, name);
	if (err || !answer.found || name->function)
		return err;
	*name = (struct jit_name){ .function = answer.code ? answer.code->name : NULL,
				   .found = answer.found,
				   .miss = answer.miss,
				   .is_inferred = answer.code && answer.may_be_stale };
	return NULL;
}
