/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The code objects that the BPF program has sent, which outlive their processes. */
#ifndef NSDUMP_STACKS_PYTHON_CODES_H
#define NSDUMP_STACKS_PYTHON_CODES_H

#include "base/slice.h"
#include "capture/runtime_frame.h"
#include "stacks/python/walker.bpf.h"

#define PYTHON_RECENT_FRAMES 4096

/* All zeros is none. */
struct python_codes {
	struct table present, former; /* by id */
	size_t bytes; /* in the present generation */
	struct recent_frame {
		u64 code, id;
		s32 position;
		u32 line;
	} recent[PYTHON_RECENT_FRAMES];
};

/* Takes a struct python_code with its texts. One that is damaged, or finds no room, is dropped. */
void python_codes_add(struct python_codes *codes, struct slice record);
/* False if its code is not known. The text lasts as long as the code. */
bool python_codes_find(struct python_codes *codes, const struct python_frame *frame,
		       struct runtime_frame *found);

/* Whether it is time for the next. Codes last through the generation after their own. */
bool python_codes_are_many(const struct python_codes *codes);
void python_codes_begin_generation(struct python_codes *codes);
void python_codes_deinit(struct python_codes *codes);

#endif
