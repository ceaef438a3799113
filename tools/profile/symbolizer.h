/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The part of profiling that lasts: what each process has mapped, the files, and the kernel's
 * names. It gives each sampled address a numbered location, and names locations as often as it is
 * asked. It points into the model, which must not be pruned while the symbolizer is in use.
 */
#ifndef NSDUMP_PROFILE_SYMBOLIZER_H
#define NSDUMP_PROFILE_SYMBOLIZER_H

#include "stacks/maps.h"
#include "stacks/unwind.h"
#include "symbols/find_kernel.h"

#define MAX_DEPTH 4096 /* of a stack; perf's own default is 127 */

enum location_kind {
	LOCATION_USER,
	LOCATION_KERNEL,
	LOCATION_NAMED,
	LOCATION_RUNTIME, /* a function of a language's runtime; it has one name */
};

struct location {
	u64 address;
	union {
		struct {
			struct tracked_mapping *mapping; /* or NULL */
			/* Of its first sample. In JIT code, the others are alike in these. */
			const struct task *leader;
			const struct process_image *image; /* or NULL */
			u64 time;
		};
		struct {
			const char *function, *path;
		};
	};
	struct code_facts code; /* once it is looked up */
	u32 first_name; /* in symbolizer->names */
	u16 nr_names;
	u8 language; /* enum nsd_language */
	u8 kind : 2; /* enum location_kind */
	bool is_return : 1;
	bool in_kernel : 1;
	bool is_mark : 1; /* named by us, and no code */
	bool is_undescribed : 1; /* see NSD_FRAME_INFERRED */
	bool looked_up : 1; /* in its binary, which gave those names */
};

/* Why a stack lacks its outermost frames. */
#define CUT_IN_UNWINDING 0x1
#define CUT_BY_KERNEL 0x2

/* How the user part of a stack was found. */
enum stack_walk {
	WALK_FRAME_POINTERS,
	WALK_DEGRADED, /* likewise, since the recorder could not unwind it */
	WALK_COPY, /* by unwinding the sample's copy of the stack */
	WALK_IN_RECORDER,
	WALK_NONE, /* it is the recorder's own */
};

/* What tells samples apart before they are named. It has no padding, and so can be hashed. */
struct stack_key {
	const struct task_state *state;
	u16 event;
	u8 cut : 4; /* CUT_* */
	u8 wait : 4; /* enum nsd_wait */
	u8 walk : 7; /* enum stack_walk */
	u8 runtime_lost : 1;
	u32 depth;
	u32 locations[];
};

struct sampled_event {
	const char *name;
	u64 frequency, period, regs_mask;
};

struct symbolizer {
	struct finder finder;
	struct maps maps;
	VEC(struct sampled_event) events; /* by number */
	VEC(struct location) locations;
	u64 file_pieces; /* so far; each can change what an address is called */

	/* Private. */
	struct kernel_finder kernel;
	bool kernel_is_ready;
	struct intern text;
	VEC(struct frame_name) names;
	struct table kernel_locations[2], stray_locations; /* by address */
	struct table named_locations; /* by frame id */
	struct table marks; /* locations by the NSD_SAMPLE_* that they show */
	struct stack_key *key; /* the one being made */
	struct unwind_frame unwound[MAX_DEPTH];
};

/* @options must outlive it. */
struct error *symbolizer_create(const struct symbol_options *options, struct symbolizer **ret);
void symbolizer_destroy(struct symbolizer *symbolizer);
/* Takes every record of the stream, once. */
struct error *symbolizer_feed(struct symbolizer *symbolizer, const struct nsd_header *rec);
/* A copy that lasts as long as the symbolizer, the same for equal text; NULL without memory. */
const char *symbolizer_text(struct symbolizer *symbolizer, const char *text);

/* What a sample needs besides its record. */
struct sample_context {
	const struct model *model;
	const struct task_state *state;
	struct address_space *space;
	const struct process_image *image; /* or NULL */
	bool can_wait; /* for a file that is yet to come */
};

bool symbolizer_can_unwind(const struct symbolizer *symbolizer, const struct model *model,
			   const struct nsd_sample *sample);
/* *@key is valid until the next call. It is NULL if the sample has to wait. */
struct error *symbolizer_locate(struct symbolizer *symbolizer, const struct nsd_sample *sample,
				const struct sample_context *context, const struct stack_key **key);

/* The location of the frame [truncated], or UINT32_MAX without memory. */
u32 symbolizer_truncation(struct symbolizer *symbolizer);
/* The same for the frame that stands for a kind of wait. */
u32 symbolizer_wait_mark(struct symbolizer *symbolizer, enum nsd_wait kind);

struct stack_end {
	u32 depth; /* without false callers */
	bool is_whole;
};

/* Once the key's user locations have been through symbolizer_name(). */
struct stack_end stack_find_end(const struct symbolizer *symbolizer, const struct stack_key *key);

/* When a location was sampled, which matters in the kernel. */
struct name_request {
	u64 first_time, last_time;
	bool wanted;
};

/* The text of `name` is from symbolizer_text(). The rest is valid during the visitor's call. */
struct named_frame {
	const struct location *location;
	const char *path;
	const struct found_file *found;
	struct frame_name name; /* without a function, `miss` says why */
	const struct miss *miss;
	bool if_interrupted; /* it then replaces the location's other frame */
	bool is_inferred; /* its name is not certain, and says so */
};

struct naming_pass {
	struct symbolizer *symbolizer;
	const struct model *model;
	const struct name_request *requests; /* one for each location */
	/* Gets the frames of each wanted location in a row, innermost first. */
	struct error *(*visit)(void *context, const struct named_frame *frame);
	void *context;
};

/* What a binary has answered is kept. All else is asked anew, since more of it can have come. */
struct error *symbolizer_name(const struct naming_pass *naming);

/* The rest is shared by the symbolizer's own files. */

struct error *symbolizer_add_frame(struct symbolizer *symbolizer, const struct nsd_frame *frame);
/* Sets mapping->found. */
struct error *symbolizer_find_file(struct symbolizer *symbolizer, const struct model *model,
				   struct tracked_mapping *mapping);
/* Visits @frame, called @function if that is not NULL. */
struct error *naming_give(const struct naming_pass *naming, struct named_frame frame,
			  const char *function);
struct error *naming_give_kernel(const struct naming_pass *naming, const struct location *location,
				 const struct name_request *request);

struct jit_name {
	const char *function; /* or NULL, and `miss` says why */
	const struct found_file *found;
	struct miss miss;
	bool is_inferred; /* other code, which is not listed yet, may have taken its place */
};

/* From the jitdumps and the JIT map of the location's process. */
struct error *naming_find_jit(const struct naming_pass *naming, const struct location *location,
			      struct jit_name *name);

struct jitdump_answer {
	const struct jit_code *code; /* or NULL, and `miss` says why */
	const struct found_file *found; /* NULL if the process has no jitdump */
	struct miss miss;
	bool may_be_stale; /* records up to the sample's time may be missing */
};

struct error *symbolizer_ask_jitdumps(struct symbolizer *symbolizer, const struct model *model,
				      const struct location *location,
				      struct jitdump_answer *answer);

#endif
