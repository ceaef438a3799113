/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the profile's files share. While the stream is read, each address becomes a location and
 * each sample a trace of locations. Names come at the end, once for each location.
 */
#ifndef NSDUMP_PROFILE_BUILDER_H
#define NSDUMP_PROFILE_BUILDER_H

#include "profile/profile.h"
#include "profile/maps.h"
#include "symbols/find_kernel.h"

#define MAX_DEPTH 4096 /* of a trace; perf's own default is 127 */

enum location_kind {
	LOCATION_USER,
	LOCATION_KERNEL,
	LOCATION_NAMED,
};

struct location {
	u64 address;
	union {
		struct {
			struct tracked_mapping *mapping; /* or NULL */
			/* Of its first sample. In JIT code, the others are alike in these. */
			const struct task *leader;
			u64 time;
		};
		struct {
			u64 first_time, last_time; /* in the kernel */
		};
		struct {
			const char *function, *path;
		};
	};
	u32 frame; /* the first of its frames */
	u16 nr_frames;
	u8 kind; /* enum location_kind */
	bool is_return : 1;
	bool in_kernel : 1;
	bool is_mark : 1; /* named by us, and no code */
	bool has_spare : 1; /* the frame after its own is for when it was interrupted */
	bool wanted : 1; /* by a trace in scope */
};

/* Why a trace lacks its outermost frames. */
#define CUT_IN_UNWINDING 0x1
#define CUT_BY_KERNEL 0x2

/* Interned, with as many locations as it has. */
struct trace {
	const struct task_state *state;
	u32 cut; /* CUT_* */
	u32 locations[];
};

struct weight {
	u64 samples;
	u64 period;
	u64 first_time, last_time;
};

/* A mapping as a process got it. */
struct arrival {
	u64 time;
	const struct task *process;
	s32 pid;
	struct tracked_mapping *mapping;
};

struct event_facts {
	const char *name;
	u64 frequency, period, regs_mask;
};

struct profile_builder {
	struct profile_options options;
	struct finder finder;
	struct kernel_finder kernel;
	struct maps maps;
	struct intern text;

	VEC(struct location) locations;
	struct table kernel_locations[2], stray_locations; /* by address */
	struct table named_locations; /* by frame id */
	struct table marks; /* locations by the NSD_SAMPLE_* that they show */
	u64 last_period;
	struct intern traces;
	VEC(struct weight) weights; /* of each trace */
	struct table recent; /* see struct fingerprint */
	u64 file_pieces; /* so far; each can change what a JIT address means */
	struct trace *trace; /* the one being made */
	u32 depth;

	VEC(struct event_facts) events; /* by number */
	FILE *spool; /* samples that cannot be unwound until their files have come */
	VEC(struct address_space *) spooled_spaces;
	VEC(struct arrival) arrivals;

	struct table kernel_mappings; /* a file's index -> its mapping's, plus 1 */
	struct intern file_keys, function_keys, stack_keys;
};

/* What a sample needs besides its record. */
struct sample_context {
	const struct task_state *state;
	struct address_space *space;
	size_t slot; /* in profile->samples */
	u64 time;
};

/* Text that lasts as long as the profile; NULL without memory. */
const char *builder_text(struct profile_builder *builder, const char *text);

/* samples.c */
struct error *builder_add_sample(struct profile *profile, const struct model *model,
				 const struct nsd_sample *sample, const struct task_state *state);
struct error *builder_add_frame(struct profile_builder *builder, const struct nsd_frame *frame);
/* Adds the samples that were put off. */
struct error *builder_drain_spool(struct profile *profile);
/* Appends to the trace being made. False without memory. */
bool builder_push_user(struct profile_builder *builder, const struct sample_context *context,
		       u64 address, bool is_return);

/* unwind.c */
bool builder_can_unwind(const struct profile_builder *builder, const struct model *model,
			const struct nsd_sample *sample);
/* Appends the user frames. Unless @at_end, sets *@put_off on meeting a file that is yet to come. */
struct error *builder_unwind(struct profile_builder *builder, const struct model *model,
			     const struct nsd_sample *sample, const struct sample_context *context,
			     bool at_end, bool *put_off);

/* frames.c; the functions that give an index give PROFILE_NONE without memory. */
u32 builder_file(struct profile *profile, const char *path, const struct found *found);
u32 builder_mapping(struct profile *profile, struct tracked_mapping *mapping, u32 file);
/* Gives @location one more frame: called @name or, if that is NULL, unnamed because of @miss. */
struct error *builder_frame(struct profile *profile, struct location *location, u32 file,
			    const struct frame_name *name, const struct miss *miss);

/* naming.c */
/* Sets mapping->found. */
struct error *builder_find(struct profile_builder *builder, const struct model *model,
			   struct tracked_mapping *mapping);
/* Gives frames to the wanted locations. */
struct error *builder_name(struct profile *profile);

/* jit_frames.c */
/* Sets *@name from the JIT map of the location's process, or else to NULL, and then *@miss. */
struct error *builder_find_jit_name(struct profile *profile, const struct location *location,
				    const char **name, struct miss *miss);

/* kernel_frames.c */
struct error *builder_name_kernel(struct profile *profile, struct location *location);
/* Whether the frame's caller was interrupted, and so has no return address. */
bool frame_is_interrupt_entry(const struct profile_frame *frame);

/* timeline.c */
struct error *builder_note_arrivals(struct profile_builder *builder, const struct model *model,
				    const struct nsd_header *rec);
/* @stack_of_trace has PROFILE_NONE for those out of scope. */
struct error *builder_finish_timeline(struct profile *profile, const u32 *stack_of_trace);

#endif
