/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What differs between the kinds of store. */
#ifndef NSDUMP_CMD_PUSH_PROTOCOL_H
#define NSDUMP_CMD_PUSH_PROTOCOL_H

#include "cmd/push/http.h"
#include "export/payload.h"

/* Of a reply. */
struct store_answer {
	bool may_retry; /* by its status */
	u64 rejected_profiles; /* of a request that succeeded in part */
	struct slice message; /* the store's text: see credentials_add_redacted() */
};

struct protocol {
	const char *path;
	const char *const *headers;
	enum payload_detail detail;
	bool has_one_resource; /* in a request */
	u64 max_age; /* that the store takes by default, or 0 */

	/* Appends the request, and gives the number of profiles in it. */
	u64 (*add_request)(struct buf *body, struct payload *payload);
	struct store_answer (*read_answer)(const struct http_reply *reply);
};

extern const struct protocol otlp_protocol;
extern const struct protocol pyroscope_protocol;

#endif
