// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/push/protocol.h"

#include "export/gzip.h"
#include "export/protobuf.h"
#include "export/resource.h"

/* clang-format off */
enum {
	/* OTLP's ExportProfilesServiceResponse, and google.rpc.Status. */
	RESPONSE_PARTIAL = 1, PARTIAL_REJECTED = 1, PARTIAL_MESSAGE = 2, STATUS_MESSAGE = 2,
	/* Pyroscope's push.v1.PushRequest. */
	PUSH_SERIES = 1, SERIES_LABEL = 1, SERIES_SAMPLE = 2, LABEL_NAME = 1, LABEL_VALUE = 2,
	SAMPLE_PROFILE = 1,
};
/* clang-format on */

static u64 add_otlp(struct buf *body, struct payload *payload)
{
	CLEANUP(buf_deinit) struct buf plain = { 0 };
	u64 profiles = otlp_add_request(&plain, payload);

	gzip_add(body, &plain);
	return profiles;
}

/* The specification forbids a retry after any other status. Some servers explain in plain text. */
static struct store_answer read_otlp(const struct http_reply *reply)
{
	struct store_answer answer = { .message = reply->body };
	long status = reply->status;

	if (status / 100 == 2) {
		struct slice partial = pb_find(reply->body, RESPONSE_PARTIAL).bytes;

		answer.rejected_profiles = pb_find(partial, PARTIAL_REJECTED).number;
		answer.message = pb_find(partial, PARTIAL_MESSAGE).bytes;
	} else if (reply->is_protobuf) {
		answer.message = pb_find(reply->body, STATUS_MESSAGE).bytes;
	}
	answer.may_retry = status == 429 || status == 502 || status == 503 || status == 504;
	return answer;
}

const struct protocol otlp_protocol = {
	.path = "/v1development/profiles",
	.headers = (const char *const[]){ "Content-Type: application/x-protobuf",
					  "Content-Encoding: gzip", NULL },
	.detail = DETAIL_THREAD,
	.add_request = add_otlp,
	.read_answer = read_otlp,
};

static void add_label(void *body, const struct label *label)
{
	size_t begun = pb_begin(body, SERIES_LABEL);

	pb_text(body, LABEL_NAME, label->key);
	pb_text(body, LABEL_VALUE, label->value);
	pb_end(body, begun);
}

static u64 add_pyroscope(struct buf *body, struct payload *payload)
{
	const char *name = payload->type.is_cpu ? "process_cpu" : payload->type.name;
	size_t series = pb_begin(body, PUSH_SERIES), sample, profile;

	add_label(body, &(struct label){ .key = "__name__", .value = name });
	if (!resource_visit_labels(payload->profile->model, payload->resources.at[0],
				   LABELS_PYROSCOPE, payload->extra_labels, add_label, body))
		body->failed = true;
	sample = pb_begin(body, SERIES_SAMPLE);
	profile = pb_begin(body, SAMPLE_PROFILE);
	pprof_add_profile(body, payload);
	pb_end(body, profile);
	pb_end(body, sample);
	pb_end(body, series);
	return 1;
}

/* Too many series has the status of too many requests, but to wait would hold up all others. */
static struct store_answer read_pyroscope(const struct http_reply *reply)
{
	long status = reply->status;

	if (status / 100 == 2)
		return (struct store_answer){ 0 };
	return (struct store_answer){
		.may_retry = status == 408 || (status >= 500 && status != 501) ||
			     (status == 429 && !slice_find(reply->body, "series limit exceeded")),
		.message = reply->body,
	};
}

/*
 * Not /ingest, which answers 422 both to a bad profile and to an outage behind it. One series at a
 * time, since the store keeps a part of a request that fails, and a retry would count that twice.
 */
const struct protocol pyroscope_protocol = {
	.path = "/push.v1.PusherService/Push",
	.headers = (const char *const[]){ "Content-Type: application/proto",
					  "Connect-Protocol-Version: 1", NULL },
	.detail = DETAIL_RESOURCE,
	.has_one_resource = true,
	.max_age = 3600 * NSEC_PER_SEC,
	.add_request = add_pyroscope,
	.read_answer = read_pyroscope,
};
