/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sends a stretch of a profile's time, in as many requests as the store's limits call for. */
#ifndef NSDUMP_CMD_PUSH_INTERVAL_H
#define NSDUMP_CMD_PUSH_INTERVAL_H

#include "cmd/push/sender.h"

struct store_interval {
	struct sender *sender;
	enum payload_detail detail;
	const struct string_list *labels; /* see resource_visit_labels() */
	const struct profile *profile; /* with a timeline */
	struct window window; /* on the profile's clock */
	u64 wall_time; /* of its start */

	/* The same samples always give the same requests. So many of them are done. */
	u64 requests_done;
	/* Optional: called whenever that has grown. */
	struct error *(*note_progress)(void *context, const struct store_interval *interval);
	void *context;
};

/* Fails like sender_send(), but an interval that is too old is only counted. */
struct error *interval_send(struct store_interval *interval);

#endif
