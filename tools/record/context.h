/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the recorder's stages have in common. */
#ifndef NSDUMP_RECORD_CONTEXT_H
#define NSDUMP_RECORD_CONTEXT_H

#include "record/helpers/pool.h"
#include "record/recording.h"

struct record_context {
	struct recording *recording;
	struct pool pool;
	struct hold *hold; /* NULL if the source holds nothing */
	u64 now; /* how far the stream has come */
	bool save_all; /* there are no samples to tell what is needed */
	bool no_arguments;
	u32 extract_flags; /* EXTRACT_* */
	struct nsd_clocks clocks; /* the offsets that hold now */
	unsigned int keepers, kept_holds; /* these three are for files/jit.c */
};

/* Fails the recording for want of memory, unless @ok. */
static inline bool check_memory(struct record_context *context, bool ok)
{
	if (!ok)
		recording_fail(context->recording, error_oom());
	return ok;
}

#endif
