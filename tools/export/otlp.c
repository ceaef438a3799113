// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An ExportProfilesServiceRequest of opentelemetry-proto 1.11, which is also a ProfilesData. Its
 * package is profiles.v1development, where fields are still renumbered between releases.
 */
#include "base/hash.h"
#include "export/export.h"
#include "export/payload.h"
#include "export/protobuf.h"
#include "export/resource.h"

/* clang-format off */
enum {
	REQUEST_RESOURCES = 1, REQUEST_DICTIONARY = 2,
	RESOURCES_RESOURCE = 1, RESOURCES_SCOPES = 2,
	RESOURCE_ATTRIBUTE = 1,
	SCOPES_SCOPE = 1, SCOPES_PROFILE = 2,
	SCOPE_NAME = 1, SCOPE_VERSION = 2,
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE = 2, PROFILE_TIME = 3, PROFILE_DURATION = 4,
	PROFILE_PERIOD_TYPE = 5, PROFILE_PERIOD = 6, PROFILE_ID = 7,
	VALUE_TYPE = 1, VALUE_UNIT = 2,
	SAMPLE_STACK = 1, SAMPLE_ATTRIBUTES = 2, SAMPLE_VALUES = 4,
	TABLE_MAPPING = 1, TABLE_LOCATION = 2, TABLE_FUNCTION = 3, TABLE_LINK = 4, TABLE_STRING = 5,
	TABLE_ATTRIBUTE = 6, TABLE_STACK = 7,
	MAPPING_FILE = 4, MAPPING_ATTRIBUTES = 5,
	LOCATION_MAPPING = 1, LOCATION_LINE = 3, LOCATION_ATTRIBUTES = 4,
	FUNCTION_NAME = 1, FUNCTION_FILE = 3,
	LINK_TRACE = 1, LINK_SPAN = 2,
	STACK_LOCATIONS = 1,
	ATTRIBUTE_KEY = 1, ATTRIBUTE_VALUE = 2, /* of KeyValue and of KeyValueAndUnit */
	ANY_TEXT = 1, ANY_INT = 3, ANY_ARRAY = 5,
	ARRAY_VALUE = 1,
};
/* clang-format on */

/* Stores know a CPU profile only as a count of periods. This one serves where the samples' differ. */
#define FINE_PERIOD NSEC_PER_USEC

struct otlp {
	struct payload *payload;
	struct buf *out;
	struct intern attributes, stacks; /* their messages; the first is empty */
	struct buf entry;
	u64 period; /* if not 0, the values are counts of this CPU time */
	u64 profiles;
};

/* The index in @table of the message in `entry`, which it empties. */
static u32 take_entry(struct otlp *otlp, struct intern *table)
{
	const char *data = buf_str(&otlp->entry);
	u32 index = otlp->entry.failed ? INTERN_NONE : intern_add(table, data, otlp->entry.len);

	otlp->out->failed |= index == INTERN_NONE;
	otlp->entry.len = 0;
	return index;
}

/* The value goes to `entry`, and end_attribute() then appends the attribute's index to `out`. */
static size_t begin_attribute(struct otlp *otlp, const char *key)
{
	pb_int(&otlp->entry, ATTRIBUTE_KEY, dictionary_string(&otlp->payload->dictionary, key));
	return pb_begin(&otlp->entry, ATTRIBUTE_VALUE);
}

static void end_attribute(struct otlp *otlp, size_t begun)
{
	pb_end(&otlp->entry, begun);
	buf_add_varint(otlp->out, take_entry(otlp, &otlp->attributes));
}

static void add_text(struct otlp *otlp, const char *key, const char *text)
{
	size_t begun;

	if (!*text)
		return;
	begun = begin_attribute(otlp, key);
	pb_text(&otlp->entry, ANY_TEXT, text);
	end_attribute(otlp, begun);
}

static void add_id(struct otlp *otlp, const char *key, s32 id)
{
	size_t begun;

	if (id <= 0)
		return;
	begun = begin_attribute(otlp, key);
	pb_int(&otlp->entry, ANY_INT, id);
	end_attribute(otlp, begun);
}

static void add_every_id(struct otlp *otlp, const struct task *task, bool of_thread)
{
	size_t begun = begin_attribute(otlp, of_thread ? "nsdump.tids" : "nsdump.pids");
	size_t array = pb_begin(&otlp->entry, ANY_ARRAY);

	for (const struct task_id *id = task->ids; id <= task->ids + task->ns->level; id++) {
		size_t value = pb_begin(&otlp->entry, ARRAY_VALUE);

		pb_int(&otlp->entry, ANY_INT, of_thread ? id->vtid : id->vpid);
		pb_end(&otlp->entry, value);
	}
	pb_end(&otlp->entry, array);
	end_attribute(otlp, begun);
}

static void add_task(struct otlp *otlp, const struct task_state *state)
{
	const struct task *task = state->task;

	add_text(otlp, "thread.name", state->name);
	add_id(otlp, "thread.id", task_tid(task));
	add_id(otlp, "process.pid", task_pid(task));
	if (task_tid(task) <= 0 || (task->flags & (NSD_TASK_NO_INNER | TASK_UNSEEN)))
		return;
	add_id(otlp, "process.vpid", task->ids[task->ns->level].vpid);
	add_every_id(otlp, task, false);
	add_every_id(otlp, task, true);
}

static void add_sample(struct otlp *otlp, const struct payload_row *row)
{
	const struct payload *payload = otlp->payload;
	struct buf *out = otlp->out;
	size_t sample = pb_begin(out, PROFILE_SAMPLE), list;
	u64 value = value_of_weight(&payload->type, row->weight);

	pb_bytes(&otlp->entry, STACK_LOCATIONS, row->locations.at, row->locations.len);
	pb_int(out, SAMPLE_STACK, take_entry(otlp, &otlp->stacks));
	list = pb_begin(out, SAMPLE_ATTRIBUTES);
	if (payload->detail == DETAIL_THREAD)
		add_task(otlp, row->stack->state);
	if (profile_counts_waits(payload->profile))
		add_text(otlp, "nsdump.wait", wait_name(row->stack->wait));
	pb_end(out, list);
	list = pb_begin(out, SAMPLE_VALUES);
	buf_add_varint(out,
		       otlp->period ? max((value + otlp->period / 2) / otlp->period, 1ULL) : value);
	pb_end(out, list);
	pb_end(out, sample);
}

static void add_value_type(struct otlp *otlp, u32 field, const char *type, const char *unit)
{
	size_t begun = pb_begin(otlp->out, field);

	pb_int(otlp->out, VALUE_TYPE, dictionary_string(&otlp->payload->dictionary, type));
	pb_int(otlp->out, VALUE_UNIT, dictionary_string(&otlp->payload->dictionary, unit));
	pb_end(otlp->out, begun);
}

/* These are the types that OpenTelemetry's own profiler sends, and so that stores recognize. */
static void add_types(struct otlp *otlp)
{
	const struct payload *payload = otlp->payload;
	const struct value_type *type = &payload->type;

	add_value_type(otlp, PROFILE_SAMPLE_TYPE, otlp->period ? "samples" : type->name,
		       otlp->period ? "count" : type->unit);
	if (!strcmp(payload->profile->event, NSD_OFF_CPU))
		return;
	add_value_type(otlp, PROFILE_PERIOD_TYPE, type->name, type->unit);
	pb_int(otlp->out, PROFILE_PERIOD,
	       (s64)(otlp->period ?: max(payload_period(payload), 1ULL)));
}

/* Its id is the same when it is sent again, so that a store can tell. */
static void add_profile(struct otlp *otlp, const struct payload_row *rows, size_t count, u64 seed)
{
	struct buf *out = otlp->out;
	size_t begun = pb_begin(out, SCOPES_PROFILE);
	u64 time = otlp->payload->wall_time, id[2] = { 0 };

	add_types(otlp);
	pb_fixed64(out, PROFILE_TIME, time ? time + otlp->profiles * STORE_TIME_STEP : 0);
	pb_int(out, PROFILE_DURATION, (s64)otlp->payload->duration);
	for (size_t i = 0; i < count; i++)
		add_sample(otlp, &rows[i]);
	for (size_t i = 0; i < ARRAY_SIZE(id) && !out->failed; i++)
		id[i] = hash_bytes(out->data + begun, out->len - begun,
				   seed + 2 * otlp->profiles + i);
	pb_bytes(out, PROFILE_ID, id, sizeof(id));
	pb_end(out, begun);
	otlp->profiles++;
}

static void add_label(void *context, const struct label *label)
{
	struct buf *out = context;
	size_t begun[4], depth = 0;

	begun[depth++] = pb_begin(out, RESOURCE_ATTRIBUTE);
	pb_text(out, ATTRIBUTE_KEY, label->key);
	begun[depth++] = pb_begin(out, ATTRIBUTE_VALUE);
	if (label->is_list) {
		begun[depth++] = pb_begin(out, ANY_ARRAY);
		begun[depth++] = pb_begin(out, ARRAY_VALUE);
	}
	pb_text(out, ANY_TEXT, label->value);
	while (depth)
		pb_end(out, begun[--depth]);
}

static void add_resource(struct otlp *otlp, const struct payload_row *rows, size_t count)
{
	const struct payload *payload = otlp->payload;
	struct buf *out = otlp->out;
	size_t whole = pb_begin(out, REQUEST_RESOURCES), begun = pb_begin(out, RESOURCES_RESOURCE);
	size_t scopes;
	u64 seed;

	if (!resource_visit_labels(payload->profile->model, rows->stack->state, LABELS_OTLP,
				   payload->extra_labels, add_label, out))
		out->failed = true;
	seed = out->failed ? 0 : hash_bytes(out->data + begun, out->len - begun, 0);
	pb_end(out, begun);
	scopes = pb_begin(out, RESOURCES_SCOPES);
	begun = pb_begin(out, SCOPES_SCOPE);
	pb_text(out, SCOPE_NAME, "nsdump");
	pb_text(out, SCOPE_VERSION, NSDUMP_VERSION);
	pb_end(out, begun);
	for (size_t first = 0; first < count; first += STORE_MOST_ROWS)
		add_profile(otlp, rows + first, min(count - first, (size_t)STORE_MOST_ROWS), seed);
	pb_end(out, scopes);
	pb_end(out, whole);
}

static void add_mapping(struct otlp *otlp, u32 index)
{
	const struct dictionary *dictionary = &otlp->payload->dictionary;
	const struct dictionary_mapping *mapping = intern_get(&dictionary->mappings, index);
	size_t begun = pb_begin(otlp->out, TABLE_MAPPING), list;

	pb_int(otlp->out, MAPPING_FILE, mapping->path);
	list = pb_begin(otlp->out, MAPPING_ATTRIBUTES);
	add_text(otlp, "process.executable.build_id.gnu",
		 intern_get(&dictionary->strings, mapping->build_id));
	pb_end(otlp->out, list);
	pb_end(otlp->out, begun);
}

static const char *frame_type(const struct dictionary_location *location)
{
	if (location->language == NSD_LANGUAGE_PYTHON)
		return "cpython";
	if (location->language == NSD_LANGUAGE_JAVA)
		return "jvm";
	if (location->language || !location->mapping)
		return "";
	return location->is_kernel ? "kernel" : "native";
}

static void add_location(struct otlp *otlp, u32 index)
{
	const struct dictionary *dictionary = &otlp->payload->dictionary;
	const struct dictionary_location *location = intern_get(&dictionary->locations, index);
	size_t begun = pb_begin(otlp->out, TABLE_LOCATION), list;

	pb_int(otlp->out, LOCATION_MAPPING, location->mapping);
	dictionary_add_lines(dictionary, index, otlp->out, LOCATION_LINE);
	list = pb_begin(otlp->out, LOCATION_ATTRIBUTES);
	add_text(otlp, "profile.frame.type", frame_type(location));
	pb_end(otlp->out, list);
	pb_end(otlp->out, begun);
}

static void add_function(struct otlp *otlp, u32 index)
{
	const struct dictionary_function *function =
		intern_get(&otlp->payload->dictionary.functions, index);
	size_t begun = pb_begin(otlp->out, TABLE_FUNCTION);

	pb_int(otlp->out, FUNCTION_NAME, function->name);
	pb_int(otlp->out, FUNCTION_FILE, function->source);
	pb_end(otlp->out, begun);
}

/* Each table begins with the zero value. */
static void add_table(struct otlp *otlp, u32 field, const struct intern *entries,
		      void (*add)(struct otlp *otlp, u32 index))
{
	pb_bytes(otlp->out, field, "", 0);
	for (u32 i = 0; i < entries->entries.len && !otlp->out->failed; i++)
		add(otlp, i);
}

static void add_messages(struct buf *out, u32 field, const struct intern *messages)
{
	for (u32 i = 0; i < messages->entries.len; i++)
		pb_bytes(out, field, intern_get(messages, i), intern_size(messages, i));
}

/* Each table adds to the ones after it. */
static void add_dictionary(struct otlp *otlp)
{
	static const char no_id[16];
	struct dictionary *dictionary = &otlp->payload->dictionary;
	struct buf *out = otlp->out;
	size_t whole = pb_begin(out, REQUEST_DICTIONARY), link = pb_begin(out, TABLE_LINK);

	pb_bytes(out, LINK_TRACE, no_id, 16);
	pb_bytes(out, LINK_SPAN, no_id, 8);
	pb_end(out, link);
	dictionary_string(dictionary, "");
	out->failed |= dictionary->failed;
	add_table(otlp, TABLE_MAPPING, &dictionary->mappings, add_mapping);
	add_table(otlp, TABLE_LOCATION, &dictionary->locations, add_location);
	add_table(otlp, TABLE_FUNCTION, &dictionary->functions, add_function);
	add_messages(out, TABLE_STACK, &otlp->stacks);
	add_messages(out, TABLE_ATTRIBUTE, &otlp->attributes);
	dictionary_add_strings(dictionary, out, TABLE_STRING);
	pb_end(out, whole);
}

/* 0 unless the samples stand for CPU time. */
static u64 choose_period(const struct payload *payload)
{
	u64 period = payload_period(payload);

	if (!payload->type.is_cpu)
		return 0;
	vec_for_each(row, &payload->rows)
		if (value_of_weight(&payload->type, row->weight) != row->samples * period)
			return FINE_PERIOD;
	return period;
}

static int compare_rows(const void *left, const void *right)
{
	const struct payload_row *a = left, *b = right;

	return compare(a->resource, b->resource) ?: compare(a->stack, b->stack);
}

u64 otlp_add_request(struct buf *out, struct payload *payload)
{
	struct otlp otlp = { .payload = payload, .out = out, .period = choose_period(payload) };
	const struct payload_row *rows = payload->rows.at;

	take_entry(&otlp, &otlp.attributes);
	take_entry(&otlp, &otlp.stacks);
	vec_sort(&payload->rows, compare_rows);
	for (size_t first = 0, end; first < payload->rows.len; first = end) {
		end = partition_point(i, first, payload->rows.len,
				      rows[i].resource == rows[first].resource);
		add_resource(&otlp, rows + first, end - first);
	}
	add_dictionary(&otlp);
	intern_deinit(&otlp.attributes);
	intern_deinit(&otlp.stacks);
	buf_deinit(&otlp.entry);
	return otlp.profiles;
}

static struct error *write_otlp(const struct export_job *job, struct output *out)
{
	CLEANUP(payload_deinit) struct payload payload = { 0 };

	payload_init(&payload, job->profile, DETAIL_THREAD);
	payload_add_all(&payload);
	otlp_add_request(&out->buf, &payload);
	return output_drain(out);
}

const struct exporter otlp_exporter = {
	.name = "otlp",
	.suffix = ".otlp",
	.flags = EXPORT_BINARY,
	.write = write_otlp,
};
