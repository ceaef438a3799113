// SPDX-License-Identifier: GPL-2.0-or-later
/* What a process's jitdumps say about a sample. */
#include "profile/symbolizer.h"

/* A file's time comes from a clock that lags, and a process's start may be rounded. */
#define CLOCK_SLACK NSEC_PER_SEC
#define ADD_A_MAP "have it write /tmp/perf-PID.map too, as with node --perf-basic-prof"

/* A jitdump, and a sample to look up in it. */
struct dump_search {
	const struct finder *finder;
	const struct model *model;
	const struct location *location;
	const struct tracked_mapping *mapping; /* the jitdump's */
	const struct found_file *found;
	s64 clock_offset; /* from the stream's clock to the process's CLOCK_MONOTONIC */
};

static const struct miss not_listed = {
	.kind = MISS_NO_SYMBOL,
	.reason = "the jitdump has no function here at the time of the sample",
	.cure = "have the runtime list all its code",
};

static const struct miss not_flushed = {
	.kind = MISS_NO_SYMBOL,
	.reason = "the runtime has not yet flushed its last functions to its jitdump",
	.cure = "record until it exits, or " ADD_A_MAP,
};

static struct miss explain_doubt(const struct dump_search *search, bool undated)
{
	struct miss miss = {
		.kind = MISS_AMBIGUOUS,
		.reason = "the JIT put different functions at one address, and the times in its "
			  "jitdump are not on the clock of the samples",
		.cure = "record with nsdump record, which knows time namespaces, and have the "
			"runtime use CLOCK_MONOTONIC",
	};

	if (!undated) {
		miss.reason = "the JIT has reused the addresses beside this code too often";
		miss.cure = "record sooner after it starts";
	} else if (search->model->info.clock != NSD_CLOCK_MONOTONIC) {
		miss.cure = "record with nsdump record, or with perf record -k mono";
	} else if (search->found->jitdump->arch_timestamps) {
		miss.cure = "run it without JITDUMP_USE_ARCH_TIMESTAMP";
	}
	return miss;
}

/* A process that got the mapping by fork is not the one that began the file. */
static u32 own_pid(const struct dump_search *search)
{
	const struct task *leader = search->location->leader;

	if (leader->flags & NSD_TASK_NO_INNER && task_pid(leader) == search->mapping->pid)
		return search->found->jitdump->pid;
	return (u32)leader->ids[leader->ns->level].vpid;
}

/* No code is older than its process, or newer than its file. That shows a writer's other clock. */
static bool is_dated(const struct dump_search *search)
{
	const struct task *leader = search->location->leader;
	const struct jitdump *dump = search->found->jitdump;
	const struct model *model = search->model;
	u64 first = dump->first_time - (u64)search->clock_offset;
	u64 last = dump->last_time - (u64)search->clock_offset;

	if (model->info.clock != NSD_CLOCK_MONOTONIC || dump->arch_timestamps ||
	    (own_pid(search) == dump->pid && (s64)(first + CLOCK_SLACK - leader->start_time) < 0))
		return false;
	return !search->found->jit_written || search->found->miss.kind ||
	       !(model->info.flags & NSD_STREAM_HAS_REALTIME) ||
	       (s64)(model_to_clock(model, NSD_CLOCK_REALTIME, last) - CLOCK_SLACK -
		     (u64)search->found->jit_written) <= 0;
}

/* Whether the file was lost, or was damaged, before all up to the sample's time had been read. */
static bool is_past_reading(const struct dump_search *search)
{
	return search->found->miss.kind &&
	       finder_wall_time(search->finder, search->model, search->location->time) >=
		       search->found->jit_written;
}

/* V8 also lists the code that is built into it. Earlier code may have made way for the file. */
static bool is_about_mapping(const struct dump_search *search, const struct jit_code *code,
			     bool undated)
{
	const struct tracked_mapping *mapping = search->location->mapping;

	return mapping_may_hold_jit_code(&mapping->base) ||
	       (!undated && code->time - (u64)search->clock_offset >= mapping->time);
}

static struct jitdump_answer search_dump(const struct dump_search *search)
{
	const struct location *location = search->location;
	const struct jitdump *dump = search->found->jitdump;
	struct jitdump_query query = {
		.address = location->address - location->is_return,
		.pid = own_pid(search),
		.time = location->time + (u64)search->clock_offset,
		.born = location->leader->start_time + (u64)search->clock_offset,
		.undated = !is_dated(search),
	};
	struct jitdump_answer answer = { .found = search->found, .miss = not_listed };
	bool is_late = query.undated || query.time >= dump->last_time, ambiguous;

	/* It may have been born before its time namespace's clock began. */
	query.born = query.born > query.time ? 0 : query.born;
	answer.code = jitdump_find(dump, &query, &ambiguous);
	if (answer.code && !is_about_mapping(search, answer.code, query.undated))
		answer.code = NULL;
	answer.may_be_stale =
		is_late && dump->unflushed &&
		(!dump->complete_at || finder_wall_time(search->finder, search->model,
							location->time) >= dump->complete_at);
	if (ambiguous) {
		answer.miss = explain_doubt(search, query.undated);
	} else if (is_late && is_past_reading(search)) {
		answer.code = NULL;
		answer.miss = search->found->miss;
	} else if (answer.may_be_stale) {
		answer.code = jitdump_is_next_to_fill(dump, query.address) ? NULL : answer.code;
		answer.miss = not_flushed;
	}
	return answer;
}

/* Its file is judged by the life of the process that mapped it. */
static const struct task_state *state_of_mapper(const struct model *model,
						const struct tracked_mapping *mapping,
						const struct task *heir)
{
	const struct task *task = model_last_holder(model, model->root, mapping->pid,
						    max(mapping->time, model->info.first_time));

	return task_state_at(task ?: heir, mapping->time);
}

struct error *symbolizer_ask_jitdumps(struct symbolizer *symbolizer, const struct model *model,
				      const struct location *location,
				      struct jitdump_answer *answer)
{
	struct dump_search search = { .finder = &symbolizer->finder,
				      .model = model,
				      .location = location };

	*answer = (struct jitdump_answer){ 0 };
	if (!image_has_jitdump(location->image))
		return NULL;
	search.clock_offset =
		(s64)((u64)model_clock_offset(model, NSD_CLOCK_MONOTONIC, location->time) +
		      (u64)task_state_at(location->leader, location->time)->monotonic_offset);
	for (size_t i = 0; i < JITDUMPS_MAX && location->image->jitdumps[i]; i++) {
		struct tracked_mapping *mapping = location->image->jitdumps[i];
		struct jitdump_answer next;
		struct error *err;

		mapping->state =
			mapping->state ?: state_of_mapper(model, mapping, location->leader);
		err = symbolizer_find_file(symbolizer, model, mapping);
		if (err)
			return err;
		search.mapping = mapping;
		search.found = mapping->found;
		next = mapping->found->jitdump ?
			       search_dump(&search) :
			       (struct jitdump_answer){ .found = search.found,
							.miss = search.found->miss };
		if (!answer->found ||
		    (next.code && (!answer->code || next.code->time > answer->code->time)))
			*answer = next;
	}
	return NULL;
}
