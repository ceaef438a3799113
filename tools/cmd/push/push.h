/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What main.c asks for. */
#ifndef NSDUMP_CMD_PUSH_PUSH_H
#define NSDUMP_CMD_PUSH_PUSH_H

#include "cmd/common/load_profile.h"
#include "cmd/push/interval.h"

#define LONGEST_INTERVAL (600 * NSEC_PER_SEC)

struct push {
	struct load_options load;
	struct symbol_options symbols;
	const char *waits; /* --wait, or NULL */
	struct string_list labels;
	const char *state; /* --state, or NULL */
	u64 interval;
	enum payload_detail detail;
	struct sender sender;
};

/* Reads what @load selects into @lp, which is all zeros. Deinit it on failure too. */
struct error *push_load(const struct push *push, const struct load_options *load,
			struct loaded_profile *lp);
/* With all but what is about its progress. */
struct store_interval push_interval(struct push *push, const struct profile *profile,
				    struct window window);

/* Any input but a journal. */
struct error *push_capture(struct push *push);
/* With load.follow, it ends only with an error, such as EINTR. */
struct error *push_journal(struct push *push);

#endif
