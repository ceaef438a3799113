/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gets one payload at a time to a store: tries again, counts, and says what goes wrong. */
#ifndef NSDUMP_CMD_PUSH_SENDER_H
#define NSDUMP_CMD_PUSH_SENDER_H

#include "cmd/push/protocol.h"

struct push_totals {
	u64 requests, bytes; /* that were accepted; the bytes of their bodies */
	u64 profiles, samples, unnamed_samples; /* in those */
	u64 lost_samples; /* by the recorder, in the part of a journal that is done */
	u64 rejected_profiles;
	u64 rejected_samples; /* of whole requests: a partial success does not say which */
	u64 aged_out_time; /* too old for the store, or gone from the journal */
};

struct sender {
	const struct protocol *protocol;
	struct http *http;
	struct credentials *credentials;
	u64 max_age; /* or 0 */
	u64 retry_for; /* or TIME_MAX */
	struct push_totals totals; /* of this run */
	bool has_told_refusal; /* no other is shown until the caller clears it */
	u64 told_aged_out; /* private */
};

/* The wall time before which a profile is too old to send, or 0. */
u64 sender_oldest(const struct sender *sender);

/*
 * A payload that the store refuses is counted, and is no error. ETIME if it is or becomes too old,
 * EINTR if a stop was asked for, and any other error if no payload could be sent either.
 */
struct error *sender_send(struct sender *sender, struct payload *payload);

/* Says how much has aged out since this was last called, if anything. */
void sender_report_aged_out(struct sender *sender);

#endif
