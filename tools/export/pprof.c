// SPDX-License-Identifier: GPL-2.0-or-later
/* pprof's profile.proto, gzipped. Repeated fields may interleave, so each is written when met. */
#include <string.h>
#include <zlib.h>

#include "base/intern.h"
#include "capture/runtime_frame.h"
#include "export/export.h"
#include "export/facts.h"
#include "export/protobuf.h"

/* clang-format off */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE = 2, PROFILE_MAPPING = 3, PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5, PROFILE_STRING = 6, PROFILE_TIME = 9, PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11, PROFILE_PERIOD = 12, PROFILE_COMMENT = 13,
	VALUE_TYPE = 1, VALUE_UNIT = 2,
	SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3,
	LABEL_KEY = 1, LABEL_TEXT = 2, LABEL_NUMBER = 3,
	MAPPING_ID = 1, MAPPING_START = 2, MAPPING_LIMIT = 3, MAPPING_OFFSET = 4, MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6, MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_ADDRESS = 3, LOCATION_LINE = 4,
	LINE_FUNCTION = 1, LINE_NUMBER = 2,
	FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_SYSTEM_NAME = 3, FUNCTION_FILE = 4,
};
/* clang-format on */

#define GZIP_WINDOW (15 + 16)
#define GZIP_STEP ((size_t)64 << 10)

struct pprof {
	const struct profile *profile;
	struct buf plain;
	z_stream gzip;
	struct intern strings;
	struct intern functions; /* of struct function */
	struct intern locations; /* of runs of frame numbers: the inlined ones and their caller */
	struct table mappings; /* mapping_key() -> id */
	VEC(u32) mapping_frames; /* by id: a frame that lies in it */
	bool has_periods;
};

struct pprof_function {
	u32 name, system_name, source;
};

static u32 number(struct pprof *pprof, struct intern *set, const void *data, size_t size)
{
	u32 result = intern_add(set, data, size);

	pprof->plain.failed |= result == INTERN_NONE;
	return result;
}

static u32 string(struct pprof *pprof, const char *text)
{
	return number(pprof, &pprof->strings, text, strlen(text));
}

/* Moves what is in `plain` to the output, once that is worth it. */
static struct error *deflate_to(struct pprof *pprof, struct output *out, int flush)
{
	z_stream *gzip = &pprof->gzip;

	if (pprof->plain.failed)
		return error_oom();
	if (flush != Z_FINISH && pprof->plain.len < GZIP_STEP)
		return NULL;
	gzip->next_in = (Bytef *)pprof->plain.data;
	gzip->avail_in = (uInt)pprof->plain.len;
	pprof->plain.len = 0;
	do {
		gzip->next_out = (Bytef *)buf_reserve(&out->buf, GZIP_STEP);
		gzip->avail_out = GZIP_STEP;
		if (deflate(gzip, flush) == Z_STREAM_ERROR)
			return error_oom();
		out->buf.len += GZIP_STEP - gzip->avail_out;
	} while (!gzip->avail_out);
	return output_drain(out);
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

static void add_head(struct pprof *pprof)
{
	const struct profile *profile = pprof->profile;
	const struct stream_info *info = &profile->model->info;
	struct window window = scope_window(profile->model, &profile->scope);
	bool timed = !strncmp(profile->event, "cpu-clock", 9) ||
		     !strncmp(profile->event, "task-clock", 10);
	const char *type = timed ? "cpu" : *profile->event ? profile->event : "events";
	const char *unit = timed || profile_counts_waits(profile) ? "nanoseconds" : "count";

	string(pprof, "");
	add_value_type(pprof, PROFILE_SAMPLE_TYPE, "samples", "count");
	pprof->has_periods = profile->summary.weight;
	if (pprof->has_periods) {
		add_value_type(pprof, PROFILE_SAMPLE_TYPE, type, unit);
		pb_int(&pprof->plain, PROFILE_PERIOD,
		       (s64)(profile->summary.weight / profile->summary.samples));
	}
	add_value_type(pprof, PROFILE_PERIOD_TYPE, type, unit);
	if (info->flags & NSD_STREAM_HAS_REALTIME)
		pb_int(&pprof->plain, PROFILE_TIME,
		       (s64)model_to_clock(profile->model, NSD_CLOCK_REALTIME, window.since));
	pb_int(&pprof->plain, PROFILE_DURATION,
	       (s64)(window.until - window.since -
		     model_unrecorded(profile->model, window.since, window.until)));
	facts_visit_gaps(profile, add_comment, pprof);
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

static void add_sample(struct pprof *pprof, const struct profile_stack *stack)
{
	struct buf *buf = &pprof->plain;
	size_t sample = pb_begin(buf, PROFILE_SAMPLE);
	size_t list = pb_begin(buf, SAMPLE_LOCATIONS);

	for (u32 first = 0, i = 0; i < stack->nr_frames; i++) {
		if (pprof->profile->frames.at[stack->frames[i]].inlined && i + 1 < stack->nr_frames)
			continue;
		buf_add_varint(buf, 1ULL + number(pprof, &pprof->locations, &stack->frames[first],
						  (i + 1 - first) * sizeof(u32)));
		first = i + 1;
	}
	pb_end(buf, list);
	list = pb_begin(buf, SAMPLE_VALUES);
	buf_add_varint(buf, stack->samples);
	if (pprof->has_periods)
		buf_add_varint(buf, stack->weight);
	pb_end(buf, list);
	add_label(pprof, "comm", profile_task_name(stack), 0);
	if (profile_counts_waits(pprof->profile))
		add_label(pprof, "wait", wait_name(stack->wait), 0);
	if (!facts_visit(pprof->profile, stack->state, add_label, pprof))
		buf->failed = true;
	pb_end(buf, sample);
}

/* A frame that came with its name has no mapping: its language, or else its file, stands for one. */
static u64 mapping_id(struct pprof *pprof, u32 frame_number)
{
	const struct profile_frame *frame = &pprof->profile->frames.at[frame_number];
	u64 key = table_key(frame->mapping,
			    frame->language ? PROFILE_NONE - frame->language : frame->file);

	if (!table_get(&pprof->mappings, key) &&
	    (!vec_push(&pprof->mapping_frames, frame_number) ||
	     !table_put(&pprof->mappings, key, pprof->mapping_frames.len)))
		pprof->plain.failed = true;
	return table_get(&pprof->mappings, key);
}

/* pprof takes the first mapping for the program, so let that be the busiest one. */
static void choose_main_mapping(struct pprof *pprof)
{
	const struct profile *profile = pprof->profile;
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
		mapping_id(pprof, best);
}

static void add_location(struct pprof *pprof, u32 index)
{
	const u32 *frames = intern_get(&pprof->locations, index);
	size_t count = intern_size(&pprof->locations, index) / sizeof(u32);
	struct buf *buf = &pprof->plain;
	size_t location = pb_begin(buf, PROFILE_LOCATION);

	pb_int(buf, LOCATION_ID, index + 1);
	pb_int(buf, LOCATION_MAPPING, (s64)mapping_id(pprof, frames[0]));
	pb_int(buf, LOCATION_ADDRESS, (s64)pprof->profile->frames.at[frames[0]].address);
	for (size_t i = 0; i < count; i++) {
		const struct profile_frame *frame = &pprof->profile->frames.at[frames[i]];
		struct pprof_function function = { .name = string(pprof, frame->function) };
		size_t line = pb_begin(buf, LOCATION_LINE);

		function.system_name = string(pprof, frame->symbol);
		function.source = string(pprof, frame->source);
		pb_int(buf, LINE_FUNCTION,
		       1LL + number(pprof, &pprof->functions, &function, sizeof(function)));
		pb_int(buf, LINE_NUMBER, frame->line);
		pb_end(buf, line);
	}
	pb_end(buf, location);
}

static void add_mapping(struct pprof *pprof, u32 index)
{
	const struct profile *profile = pprof->profile;
	const struct profile_frame *frame = &profile->frames.at[pprof->mapping_frames.at[index]];
	struct buf *buf = &pprof->plain;
	size_t begun = pb_begin(buf, PROFILE_MAPPING);
	char language[16];

	pb_int(buf, MAPPING_ID, index + 1);
	if (frame->mapping != PROFILE_NONE) {
		const struct profile_mapping *mapping = &profile->mappings.at[frame->mapping];

		pb_int(buf, MAPPING_START, (s64)mapping->start);
		pb_int(buf, MAPPING_LIMIT, (s64)(mapping->start + mapping->length));
		pb_int(buf, MAPPING_OFFSET, (s64)mapping->offset);
	}
	snprintf(language, sizeof(language), "[%s]", language_name(frame->language));
	pb_int(buf, MAPPING_FILE,
	       string(pprof, frame->language ? language : profile->files.at[frame->file].path));
	pb_int(buf, MAPPING_BUILD_ID, string(pprof, profile->files.at[frame->file].build_id));
	/* Otherwise pprof would name a container's frames from the viewer's file of that path. */
	pb_int(buf, MAPPING_HAS_FUNCTIONS, true);
	pb_end(buf, begun);
}

static void add_function(struct pprof *pprof, u32 index)
{
	const struct pprof_function *function = intern_get(&pprof->functions, index);
	struct buf *buf = &pprof->plain;
	size_t begun = pb_begin(buf, PROFILE_FUNCTION);

	pb_int(buf, FUNCTION_ID, index + 1);
	pb_int(buf, FUNCTION_NAME, function->name);
	pb_int(buf, FUNCTION_SYSTEM_NAME, function->system_name);
	pb_int(buf, FUNCTION_FILE, function->source);
	pb_end(buf, begun);
}

static void add_string(struct pprof *pprof, u32 index)
{
	pb_text(&pprof->plain, PROFILE_STRING, intern_get(&pprof->strings, index));
}

static struct error *add_each(struct pprof *pprof, struct output *out, size_t count,
			      void (*add)(struct pprof *pprof, u32 index))
{
	struct error *err = NULL;

	for (u32 i = 0; i < count && !err; i++) {
		add(pprof, i);
		err = deflate_to(pprof, out, Z_NO_FLUSH);
	}
	return err;
}

static struct error *write_pprof(const struct export_job *job, struct output *out)
{
	struct pprof pprof = { .profile = job->profile };
	struct error *err = NULL;

	if (deflateInit2(&pprof.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return error_oom();
	add_head(&pprof);
	choose_main_mapping(&pprof);
	for (size_t i = 0; i < job->profile->stacks.len && !err; i++) {
		job->progress(i, job->profile->stacks.len);
		add_sample(&pprof, &job->profile->stacks.at[i]);
		err = deflate_to(&pprof, out, Z_NO_FLUSH);
	}
	/* Each table adds to the ones after it. */
	err = err ?: add_each(&pprof, out, pprof.locations.entries.len, add_location);
	err = err ?: add_each(&pprof, out, pprof.mapping_frames.len, add_mapping);
	err = err ?: add_each(&pprof, out, pprof.functions.entries.len, add_function);
	err = err ?: add_each(&pprof, out, pprof.strings.entries.len, add_string);
	err = err ?: deflate_to(&pprof, out, Z_FINISH);
	deflateEnd(&pprof.gzip);
	buf_deinit(&pprof.plain);
	intern_deinit(&pprof.strings);
	intern_deinit(&pprof.functions);
	intern_deinit(&pprof.locations);
	table_deinit(&pprof.mappings);
	vec_deinit(&pprof.mapping_frames);
	return err;
}

const struct exporter pprof_exporter = {
	.name = "pprof",
	.suffix = ".pb.gz",
	.flags = EXPORT_BINARY,
	.write = write_pprof,
};
