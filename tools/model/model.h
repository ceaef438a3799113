/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The model folds a stream of records into tasks and namespaces, and answers who was who when. */
#ifndef NSDUMP_MODEL_MODEL_H
#define NSDUMP_MODEL_MODEL_H

#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"
#include "model/task.h"

/* What the stream says about itself. The text is never NULL. */
struct stream_info {
	u32 source; /* enum nsd_source */
	u32 clock; /* enum nsd_clock */
	u32 flags; /* NSD_STREAM_* */
	s32 recorder_pid; /* or 0 */
	char *boot_id, *arch, *kernel_release, *hostname, *producer;
	u64 first_time;
	u64 last_time;
	bool has_end; /* see model_complete() */
	bool of_journal; /* see model_adopt_outline() */
	u64 dumps; /* finished ones */
	u64 events; /* lifecycle events */
	u64 samples; /* all that were applied, the idle and unmatched ones too */
	u64 period; /* the sum of their weights */
	u64 unmatched_samples, unmatched_period; /* those of no known task */
	u64 lost_events;
	u64 lost_samples;
	u64 lost_mappings;
	u64 damaged_bytes;
	u64 unknown_records;
};

struct clock_step {
	u64 since;
	s64 offset; /* of the other clock, from then on */
	u64 lowest; /* the least that the other clock shows from then on */
};

struct clock_steps {
	struct clock_step *at;
	size_t len, cap;
};

/* A smaller step of the boot clock is no suspend. */
#define LEAST_SUSPEND NSEC_PER_SEC

/* A time in which nothing was recorded. */
struct gap {
	u64 from, to;
	u64 asleep; /* if not 0, the machine was suspended so long; the stream's clock stood still */
	u64 last_seen; /* when all tasks were last known: `from`, unless an earlier gap had no dump after it */
	bool reboot;
	s32 recorder_pid; /* from then on, or 0 */
};

struct reboot {
	u64 time; /* when its monotonic clock read 0 */
	char *boot_id;
};

struct model {
	struct stream_info info;
	VEC(struct task *) tasks; /* in order of appearance */
	VEC(struct pidns *) namespaces; /* by ns_id; parents come first */
	VEC(struct container *) containers;
	VEC(struct gap) gaps; /* in order */
	VEC(struct reboot) reboots; /* the boots after that of `info`, in order */
	struct pidns *root; /* level 0: the host, unless the stream is scoped */
	struct task *idle; /* stands for the idle CPUs; not among the tasks */

	/* Private. */
	struct table by_id; /* (ns_id, vtid) -> its latest holder */
	struct table by_inum; /* inode -> the latest namespace */
	struct table by_cgroup; /* cgroup id -> struct cgroup */
	struct table by_container_id; /* a hash of runtime and id -> container */
	struct table by_lineage; /* a hash of runtime and name -> its latest run */
	struct table placeholders_by_tid;
	VEC(struct task *) placeholders; /* sampled before any record named them */
	struct clock_steps clocks[NSD_CLOCK_UNKNOWN]; /* by enum nsd_clock */
	u32 last_ns_id;
	u64 dump_started;
	u64 last_loss;
	u64 undumped_since; /* the start of a gap of this boot that no whole dump has followed, or 0 */
	bool in_dump;
};

struct error *model_create(struct model **ret);
void model_destroy(struct model *model);

/* The records that a model needs if it is only to map clocks. */
static inline bool model_is_about_clocks(const struct nsd_header *rec)
{
	return rec->id == NSD_STREAM_START || rec->id == NSD_CLOCKS || rec->id == NSD_RESUME;
}

/* Folds in any record. Fails only for want of memory. */
struct error *model_apply(struct model *model, const struct nsd_header *rec);

/*
 * model_apply() for a sample, telling whom it belongs to. That may be a placeholder, because a sample
 * can precede its task's first record: count by *@state, and model_settle() it when the stream has
 * been read.
 */
struct error *model_apply_sample(struct model *model, const struct nsd_sample *sample,
				 const struct task_state **state);
/* The state that @state turned out to be. If its task is TASK_UNSEEN, the sample matched none. */
const struct task_state *model_settle(const struct task_state *state);

/* Every share is one of these weights, as in perf report. */
static inline u64 sample_weight(const struct nsd_sample *sample)
{
	return sample->period ?: 1;
}

/*
 * The tasks that @id meant in @ns at any moment from @from to @to, latest first. Stores up to @max
 * and returns how many there are. Neither allocates nor enters the kernel.
 */
size_t model_lookup(const struct model *model, const struct pidns *ns, s32 id, u64 from, u64 to,
		    const struct task **found, size_t max);

/*
 * What a user or a trace means by an id. Logs and tracers still name a task for a moment after its
 * exit, so the id means its last holder for this long, unless it was reused.
 */
#define EXIT_GRACE (100 * NSEC_PER_MSEC)

static inline u64 grace_before(u64 time)
{
	return time - min(time, (u64)EXIT_GRACE);
}

/* All zeros is none. */
struct meaning {
	const struct task *task; /* the first that was found of the `count` */
	size_t count;
	bool ended; /* before the time that was asked about */
};

/* Weighs one more holder of the id, for a time from @from on. True if it counts. */
bool meaning_add(struct meaning *meaning, const struct task *task, u64 from);

/* The holders that are worth weighing, the latest first. */
#define model_for_each_meant(task, model, ns, id, from, to)                  \
	for (const struct task *task = model_last_holder(model, ns, id, to); \
	     task && task_held_until(task) >= grace_before(from);            \
	     task = task->ids[(ns)->level].older)

/* NULL if there is no such ns_id, or no longer. */
const struct pidns *model_namespace(const struct model *model, u32 ns_id);

/* The last task to take @id in @ns by @time, ended or not; or NULL. */
const struct task *model_last_holder(const struct model *model, const struct pidns *ns, s32 id,
				     u64 time);

/* Every task that has held @id in @ns, the latest first. */
#define model_for_each_holder(task, model, ns, id)                                       \
	for (const struct task *task = model_last_holder(model, ns, id, TIME_MAX); task; \
	     task = task->ids[(ns)->level].older)

/* The leader of the parent process at @time; NULL if it has none at level 0, or was not seen. */
const struct task *model_parent(const struct model *model, const struct task *task, u64 time);

/*
 * The recorder's process if @task is in one that the recorder forked for its own work, else NULL.
 * The command that it runs is not its own.
 */
const struct task *model_recorder_of(const struct model *model, const struct task *task);

/* NULL outside any known container. A namespace's is the one that it was made for. */
const struct container *model_container(const struct model *model, const struct task_state *state);
const struct container *pidns_container(const struct model *model, const struct pidns *ns);

/* Whether the stream has its end, and no damage. */
bool model_complete(const struct model *model);

/* How many reboots the stream has had by @time, and the id of the boot that it was in then. */
size_t model_boot_number(const struct model *model, u64 time);
const char *model_boot_id(const struct model *model, u64 time);
/* When that boot's monotonic clock read 0. */
u64 model_boot_time(const struct model *model, u64 time);
/* The gap that @time lies in or ends, or NULL. What ended unseen in a gap has such a time. */
const struct gap *model_gap_at(const struct model *model, u64 time);
/*
 * @model has read a part of a journal, whose times are those of @outline less @base. Gives it the
 * wall clock's steps outside that part, and the later gaps and boots. It ends no task.
 */
struct error *model_adopt_outline(struct model *model, const struct model *outline, u64 base);
/* How much of the time from @from to @to lies in gaps. */
u64 model_unrecorded(const struct model *model, u64 from, u64 to);

/*
 * Between the stream's times and the readings of @clock, an enum nsd_clock, with the offset that was
 * in force at that moment. A clock that the stream cannot map is taken for its own. After a reboot,
 * the stream's times are no longer those of NSD_CLOCK_MONOTONIC.
 */
bool model_maps_clock(const struct model *model, u32 clock);
s64 model_clock_offset(const struct model *model, u32 clock, u64 time);
/*
 * A reading that a step back or a reboot repeats means its later time, one that a step forward skips
 * the time of the step, and one before the boot gives 0.
 */
u64 model_from_clock(const struct model *model, u32 clock, u64 reading);
/* The same for a stream that is over: a reading is not taken to be repeated after its end. */
u64 model_when_shown(const struct model *model, u32 clock, u64 reading);

static inline u64 model_to_clock(const struct model *model, u32 clock, u64 time)
{
	return time + (u64)model_clock_offset(model, clock, time);
}

/*
 * For a format with one clock: @time, moved by as much as the wall clock has jumped since @first.
 * It never goes back, so a step back counts only as far as the time of a reboot can take it up.
 */
u64 model_follow_wall(const struct model *model, u64 first, u64 time);

/* Forgets what ended or was replaced before @time, so that following takes bounded memory. */
void model_prune(struct model *model, u64 time);

#endif
