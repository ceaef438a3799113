// SPDX-License-Identifier: GPL-2.0-or-later
/* pprof's profile.proto, gzipped. Repeated fields may interleave, so each is written when met. */
#include "base/text.h"
#include "export/export.h"
#include "export/facts.h"
#include "export/gzip.h"
#include "export/payload.h"
#include "export/protobuf.h"
#include "export/resource.h"

/* clang-format off */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE = 2, PROFILE_MAPPING = 3, PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5, PROFILE_STRING = 6, PROFILE_TIME = 9, PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11, PROFILE_PERIOD = 12, PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,
	VALUE_TYPE = 1, VALUE_UNIT = 2,
	SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3,
	LABEL_KEY = 1, LABEL_TEXT = 2, LABEL_NUMBER = 3,
	MAPPING_ID = 1, MAPPING_START = 2, MAPPING_LIMIT = 3, MAPPING_OFFSET = 4, MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6, MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_ADDRESS = 3, LOCATION_LINE = 4,
	FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_SYSTEM_NAME = 3, FUNCTION_FILE = 4,
};
/* clang-format on */

struct pprof {
	struct payload *payload;
	struct buf plain;
	bool labels_resources; /* rather than the request that carries it */
	/* The values of a sample, after its count. */
	bool has_weight; /* under the event's own name */
	bool has_value; /* of the payload's type */
};

static u32 string(struct pprof *pprof, const char *text)
{
	return dictionary_string(&pprof->payload->dictionary, text);
}

static void add_value_type(struct pprof *pprof, u32 field, const char *type, const char *unit)
{
	size_t begun = pb_begin(&pprof->plain, field);

	pb_int(&pprof->plain, VALUE_TYPE, string(pprof, type));
	pb_int(&pprof->plain, VALUE_UNIT, string(pprof, unit));
	pb_end(&pprof->plain, begun);
}

static void add_comment(void *context, const char *key, const char *text, s64 unused)
{
	struct pprof *pprof = context;

	pb_int(&pprof->plain, PROFILE_COMMENT, string(pprof, text));
}

/* A store gets only its own type. pprof gets the event's and, if that is cycles, CPU time besides. */
static void add_types(struct pprof *pprof)
{
	const struct payload *payload = pprof->payload;
	const struct profile *profile = payload->profile;
	bool timed = text_skip_prefix(profile->event, "cpu-clock") ||
		     text_skip_prefix(profile->event, "task-clock");
	const char *type = timed ? "cpu" : *profile->event ? profile->event : "events";
	const char *unit = timed || profile_counts_waits(profile) ? "nanoseconds" : "count";

	pprof->has_weight = payload->detail == DETAIL_ADDRESS && payload->samples;
	pprof->has_value = payload->detail != DETAIL_ADDRESS ||
			   (pprof->has_weight && payload->type.is_cpu && !timed);
	add_value_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	if (pprof->has_weight)
		add_value_type(pprof, PROFILE_SAMPLE_TYPE, type, unit);
	if (pprof->has_weight && pprof->has_value)
		pb_int(&pprof->plain, PROFILE_DEFAULT_TYPE, string(pprof, type));
	if (pprof->has_value) {
		type = payload->type.name;
		unit = payload->type.unit;
		add_value_type(pprof, PROFILE_SAMPLE_TYPE, type, unit);
	}
	add_value_type(pprof, PROFILE_PERIOD_TYPE, type, unit);
	if (payload->samples)
		pb_int(&pprof->plain, PROFILE_PERIOD,
		       (s64)(pprof->has_value ? payload_period(payload) :
						payload->weight / payload->samples));
}

static void add_label(void *context, const char *key, const char *text, s64 value)
{
	struct pprof *pprof = context;
	size_t begun = pb_begin(&pprof->plain, SAMPLE_LABEL);

	pb_int(&pprof->plain, LABEL_KEY, string(pprof, key));
	if (text)
		pb_int(&pprof->plain, LABEL_TEXT, string(pprof, text));
	else
		pb_int(&pprof->plain, LABEL_NUMBER, value);
	pb_end(&pprof->plain, begun);
}

static void add_resource_label(void *context, const struct label *label)
{
	add_label(context, label->key, label->value, 0);
}

static bool add_labels(struct pprof *pprof, const struct profile_stack *stack)
{
	const struct profile *profile = pprof->payload->profile;

	if (profile_counts_waits(profile))
		add_label(pprof, "wait", wait_name(stack->wait), 0);
	if (pprof->payload->detail != DETAIL_ADDRESS)
		return !pprof->labels_resources ||
		       resource_visit_labels(profile->model, stack->state, LABELS_PYROSCOPE, NULL,
					     add_resource_label, pprof);
	add_label(pprof, "comm", profile_task_name(stack), 0);
	return facts_visit(profile, stack->state, add_label, pprof);
}

static void add_sample(struct pprof *pprof, const struct payload_row *row)
{
	struct buf *buf = &pprof->plain;
	size_t sample = pb_begin(buf, PROFILE_SAMPLE), values;

	pb_bytes(buf, SAMPLE_LOCATIONS, row->locations.at, row->locations.len);
	values = pb_begin(buf, SAMPLE_VALUES);
	buf_add_varint(buf, row->samples);
	if (pprof->has_weight)
		buf_add_varint(buf, row->weight);
	if (pprof->has_value)
		buf_add_varint(buf, value_of_weight(&pprof->payload->type, row->weight));
	pb_end(buf, values);
	if (!add_labels(pprof, row->stack))
		buf->failed = true;
	pb_end(buf, sample);
}

static void add_location(struct buf *buf, const struct dictionary *dictionary, u32 index)
{
	const struct dictionary_location *location = intern_get(&dictionary->locations, index);
	size_t begun = pb_begin(buf, PROFILE_LOCATION);

	pb_int(buf, LOCATION_ID, index + 1);
	pb_int(buf, LOCATION_MAPPING, location->mapping);
	pb_int(buf, LOCATION_ADDRESS, (s64)location->address);
	dictionary_add_lines(dictionary, index, buf, LOCATION_LINE);
	pb_end(buf, begun);
}

static void add_mapping(struct buf *buf, const struct dictionary *dictionary, u32 index)
{
	const struct dictionary_mapping *mapping = intern_get(&dictionary->mappings, index);
	size_t begun = pb_begin(buf, PROFILE_MAPPING);

	pb_int(buf, MAPPING_ID, index + 1);
	pb_int(buf, MAPPING_START, (s64)mapping->start);
	pb_int(buf, MAPPING_LIMIT, (s64)mapping->limit);
	pb_int(buf, MAPPING_OFFSET, (s64)mapping->offset);
	pb_int(buf, MAPPING_FILE, mapping->path);
	pb_int(buf, MAPPING_BUILD_ID, mapping->build_id);
	/* Otherwise pprof would name a container's frames from the viewer's file of that path. */
	pb_int(buf, MAPPING_HAS_FUNCTIONS, true);
	pb_end(buf, begun);
}

static void add_function(struct buf *buf, const struct dictionary *dictionary, u32 index)
{
	const struct dictionary_function *function = intern_get(&dictionary->functions, index);
	size_t begun = pb_begin(buf, PROFILE_FUNCTION);

	pb_int(buf, FUNCTION_ID, index + 1);
	pb_int(buf, FUNCTION_NAME, function->name);
	pb_int(buf, FUNCTION_SYSTEM_NAME, function->system_name);
	pb_int(buf, FUNCTION_FILE, function->source);
	pb_end(buf, begun);
}

/* Adds to what is in `plain`, and moves it all to @out. */
static void finish(struct pprof *pprof, struct buf *out)
{
	const struct payload *payload = pprof->payload;
	const struct dictionary *dictionary = &payload->dictionary;
	struct buf *plain = &pprof->plain;

	add_types(pprof);
	if (payload->wall_time)
		pb_int(plain, PROFILE_TIME, (s64)payload->wall_time);
	pb_int(plain, PROFILE_DURATION, (s64)payload->duration);
	vec_for_each(row, &payload->rows)
		add_sample(pprof, row);
	for (u32 i = 0; i < dictionary->locations.entries.len; i++)
		add_location(plain, dictionary, i);
	for (u32 i = 0; i < dictionary->mappings.entries.len; i++)
		add_mapping(plain, dictionary, i);
	for (u32 i = 0; i < dictionary->functions.entries.len; i++)
		add_function(plain, dictionary, i);
	dictionary_add_strings(dictionary, plain, PROFILE_STRING);
	gzip_add(out, plain);
	buf_deinit(plain);
}

void pprof_add_profile(struct buf *out, struct payload *payload)
{
	finish(&(struct pprof){ .payload = payload }, out);
}

/* pprof takes the first mapping for the program, so let that be the busiest one. */
static void choose_main_mapping(struct payload *payload)
{
	const struct profile *profile = payload->profile;
	u32 best = PROFILE_NONE;
	u64 most = 0;

	for (u32 i = 0; i < profile->frames.len; i++) {
		const struct profile_frame *frame = &profile->frames.at[i];

		if (!frame->kernel && profile->files.at[frame->file].samples > most) {
			most = profile->files.at[frame->file].samples;
			best = i;
		}
	}
	if (best != PROFILE_NONE)
		dictionary_mapping(&payload->dictionary, best);
}

static void fit_store(struct pprof *pprof, const struct export_job *job)
{
	u64 folded = payload_fold_to_fit(pprof->payload);
	char text[128];

	if (!folded)
		return;
	snprintf(text, sizeof(text),
		 "To fit a store, the rarest stacks are merged as [other]: %llu of %llu samples",
		 folded, pprof->payload->samples);
	add_comment(pprof, NULL, text, 0);
	job->warn(text);
}

static struct error *write_pprof(const struct export_job *job, struct output *out)
{
	CLEANUP(payload_deinit) struct payload payload = { 0 };
	struct pprof pprof = { .payload = &payload, .labels_resources = true };

	payload_init(&payload, job->profile, job->for_store ? DETAIL_RESOURCE : DETAIL_ADDRESS);
	choose_main_mapping(&payload);
	job->progress(0, 2);
	payload_add_all(&payload);
	job->progress(1, 2);
	if (job->for_store)
		fit_store(&pprof, job);
	facts_visit_gaps(job->profile, add_comment, &pprof);
	finish(&pprof, &out->buf);
	return output_drain(out);
}

const struct exporter pprof_exporter = {
	.name = "pprof",
	.suffix = ".pb.gz",
	.flags = EXPORT_BINARY | EXPORT_STORES,
	.write = write_pprof,
};
