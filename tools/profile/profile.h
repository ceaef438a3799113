/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A profile is a sum of samples, as distinct stacks of named frames. Feed it, finish it, read its
 * arrays and destroy it; any number can follow on one symbolizer. The arrays refer to each other by
 * index, and point into the model and the symbolizer, which must outlive their use. All text is
 * users' text, and never NULL.
 */
#ifndef NSDUMP_PROFILE_PROFILE_H
#define NSDUMP_PROFILE_PROFILE_H

#include "capture/wait.h"
#include "model/scope.h"
#include "symbols/miss.h"

#define PROFILE_NONE UINT32_MAX

/* Something that code ran from: a file, the kernel, a module, a process's JIT code, a source. */
struct profile_file {
	const char *path; /* as the process saw it, or such as "[kernel]", "[jit]", "[unknown]" */
	const char *build_id; /* in hexadecimal, or empty */
	const char *origin; /* where its names came from: "capture", a path here, or empty */
	bool unverified; /* found by its path alone */
	u64 samples; /* in scope, with their leaf in this file */
	u64 unnamed_samples; /* of those */
	u64 unnamed_frames; /* at any depth, once for each sample */
	enum profile_miss miss; /* these three are set if there are unnamed frames */
	const char *reason;
	const char *cure;
};

struct profile_mapping {
	u64 start, length, offset;
	u32 file;
	bool kernel;
};

struct profile_frame {
	/* Demangled. Without a name it is "BASENAME+0xSTART", "[unknown in BASENAME]" or "[unknown]". */
	const char *function;
	const char *symbol; /* as the file has it; empty without a name */
	const char *source; /* the source file, or empty */
	u64 address; /* as sampled: a return address, for all but the leaf */
	u32 line; /* or 0 */
	u32 file;
	u32 mapping; /* or PROFILE_NONE */
	u32 function_id; /* equal for equal (file, function); below profile->nr_functions */
	u8 language; /* enum nsd_language */
	bool named;
	bool inferred; /* its name is not certain, and says so */
	bool undescribed; /* see NSD_FRAME_INFERRED */
	bool inlined; /* into the next frame of the stack, which has the same address */
	bool kernel;
};

/*
 * The samples of one event and task state with one list of frames. Frames differ by address, so
 * two stacks can read the same.
 */
struct profile_stack {
	const struct task_state *state; /* settled */
	const u32 *frames; /* leaf first */
	u32 nr_frames; /* at least 1 */
	u32 self; /* the frame that it is counted in: the leaf, or the function that waits */
	u8 wait; /* enum nsd_wait. Unless that is none, the leaf is its mark */
	u16 event; /* the number that the stream gave it; 0 after profile_choose_event() */
	bool idle; /* the state is that of model->idle */
	bool unmatched; /* no record told of the task: only its ids at level 0 are known */
	bool truncated; /* its last frame is the mark [truncated] */
	u64 samples;
	u64 weight; /* the sum of their periods, which shares are of */
};

struct profile_sample {
	u64 time;
	u64 period;
	u32 stack;
	u16 cpu; /* 0xffff if not known */
};

/* A process got a mapping: by mapping it, or from its parent. */
struct profile_map_event {
	u64 time;
	const struct task *process; /* the leader */
	u32 mapping;
};

/* The host directory @source was at @target for a process. The first for a target is on top. */
struct profile_root {
	const struct task *process;
	const char *source;
	const char *target;
	u32 layer; /* 0 for the top */
};

/* Of the samples in scope, whatever their event. */
struct profile_summary {
	u64 samples; /* the sum over the stacks */
	u64 weight;
	u64 hidden_weight; /* not in that: of the kinds of wait that are left out */
	u64 idle;
	u64 unmatched;
	u64 named; /* their leaf has a name */
	u64 unverified; /* of those: from a file that was found by its path alone */
	u64 frames; /* at any depth, once for each sample */
	u64 named_frames;
	u64 with_stack; /* their event has call chains, and they are not the recorder's */
	u64 whole; /* of those: they reach their thread's first function */
	u64 cut_by_kernel; /* of the others: at its limit for a chain */
	u64 cut_in_unwinding; /* of the others */
	u64 degraded; /* the recorder fell back to frame pointers */
	u64 runtime_lost; /* the frames of their language could not be read */
	u64 inferred; /* their leaf is */
	u64 unflushed; /* of those: it is from a jitdump */
	u64 undescribed; /* their leaf is, so an inlined method may count for its caller */
};

/* Of all the samples that were fed, in scope or not. */
struct profile_intake {
	u64 samples, weight;
	double weight_squares;
	u64 first_time, last_time;
	u64 first_start; /* of the times that they stand for, if their weights are times */
	bool has_idle;
};

struct symbolizer;

struct profile {
	const struct model *model;
	struct scope scope;
	VEC(struct profile_stack) stacks;
	VEC(struct profile_frame) frames;
	VEC(struct profile_mapping) mappings;
	VEC(struct profile_file) files;
	u32 nr_functions;
	struct profile_summary summary;

	/* The first sample's event. The name is empty, and the numbers are 0, if not known. */
	const char *event;
	u64 frequency;
	u64 event_period;
	bool is_wall; /* it has the clock's samples and waits, as the event WALL_EVENT */
	u32 hidden_waits; /* a bit for each enum nsd_wait that is left out */
	bool periods_vary; /* counting samples would then give wrong shares */
	struct profile_intake intake;

	/* With `timeline`: in time order, and only for processes in scope. */
	VEC(struct profile_sample) samples;
	VEC(struct profile_map_event) map_events;
	VEC(struct profile_root) roots;

	struct stack_sum *sum; /* private */
};

/* @timeline fills samples, map_events and roots: memory then follows the samples. */
struct error *profile_create(struct symbolizer *symbolizer, bool timeline, struct profile **ret);
void profile_destroy(struct profile *profile);

/*
 * Before the first sample, for a caller that gives only those of one event or of wall time, whatever
 * their numbers. @hidden_waits matters only to waits.
 */
void profile_choose_event(struct profile *profile, bool is_wall, u32 hidden_waits);

/* Takes a record that the model and the symbolizer have had. @state is that of a sample. */
struct error *profile_feed(struct profile *profile, const struct model *model,
			   const struct nsd_header *rec, const struct task_state *state);

/* Once: names the frames by what the symbolizer knows so far, and fills the arrays. */
struct error *profile_finish(struct profile *profile, const struct model *model,
			     const struct scope *scope);

/*
 * For formats whose samples all weigh the same: how many of those stand for @sample. That is 1
 * unless periods vary. Call it for each sample in turn, with a *@carry that starts at 0.
 */
u64 profile_even_samples(const struct profile *profile, const struct profile_sample *sample,
			 double *carry);

/* A stretch of the stream's clock. It is empty if the samples have no times. */
struct profile_span {
	u64 from, to;
	u64 unrecorded; /* how much of it lies in gaps */
};

/* The time that cores are counted over. */
static inline u64 profile_span_recorded(struct profile_span span)
{
	return span.to - span.from - span.unrecorded;
}

static inline u64 profile_span_length(struct profile_span span)
{
	return span.to - span.from;
}

/* Text without the field `event` is given a stand-in for its name. */
bool profile_event_is_known(const struct profile *profile);
/* Whether weights are nanoseconds. Text without periods only counts its samples. */
bool profile_counts_time(const struct profile *profile);
/* Whether that time is off the CPU, or wall time, rather than CPU time. */
bool profile_counts_waits(const struct profile *profile);

/* Whether @weight of such time is at least a hundredth of a thread. */
static inline bool profile_is_noticeable(const struct profile *profile, u64 weight)
{
	return weight >= (profile->intake.last_time - profile->intake.first_start) / 100;
}

/* What such time amounts to over a span. */
static inline const char *profile_time_unit(const struct profile *profile)
{
	return profile_counts_waits(profile) ? "threads" : "cores";
}

const char *profile_miss_name(enum profile_miss miss);

/*
 * Where a task belongs, outermost first: "host", the label of each PID namespace down to its own,
 * and then its container if that has no PID namespace. profile_add_place() appends one of them.
 * Idle CPUs and unknown tasks are not the host's: each has one place of its own, whose label
 * profile_place_apart() gives. For any other task that gives NULL.
 */
const char *profile_place_apart(const struct profile *profile, const struct task_state *state);
u32 profile_nr_places(const struct profile *profile, const struct task_state *state);
void profile_add_place(struct buf *buf, const struct profile *profile,
		       const struct task_state *state, u32 index);

/* All of them as the report shows them, such as "web/sidecar". The host is named only alone. */
void profile_add_places(struct buf *buf, const struct profile *profile,
			const struct task_state *state);

/* Equal for tasks in the same place. The runs of a container are one place. */
struct place_key {
	u64 ns, container, inode;
};

struct place_key profile_place_key(const struct profile *profile, const struct task_state *state);

/* The inode of the task's own PID namespace, or 0. */
u32 profile_pid_ns(const struct task_state *state);

/* @stack as views show it: the recorder's own processes are one task, the recorder. */
struct profile_stack profile_shown_stack(const struct profile *profile,
					 const struct profile_stack *stack);

/* The task's name when it was sampled; "[idle]", or "[unknown task]" if it has none. */
const char *profile_task_name(const struct profile_stack *stack);

#endif
