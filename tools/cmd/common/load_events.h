/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For load.c: which of an input's sampled events is shown. */
#ifndef NSDUMP_CMD_COMMON_LOAD_EVENTS_H
#define NSDUMP_CMD_COMMON_LOAD_EVENTS_H

#include "cmd/common/load.h"

/* Set the first two, and zero the rest. */
struct event_chooser {
	const struct load_options *options;
	struct loaded *loaded;
	struct table index; /* number -> 1 + its index in loaded->events */
	bool chosen;
	struct buf part; /* of a wait */
};

void event_chooser_deinit(struct event_chooser *chooser);
struct error *event_chooser_declare(struct event_chooser *chooser,
				    const struct nsd_sample_event *event);
/*
 * Narrows *@sample to its part in the window, which can be NULL. If that is of the chosen event, the
 * model gets it, and *@state is set.
 */
struct error *event_chooser_take(struct event_chooser *chooser, const struct nsd_sample **sample,
				 const struct task_state **state);
/* At the end. It makes sure that the user knows which event is shown. */
struct error *event_chooser_settle(struct event_chooser *chooser);

#endif
