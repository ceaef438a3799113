// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/diff_page.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "export/facts.h"
#include "export/html_index.h"

#define DATA_MARK "@DATA@"

static const unsigned char page[] = {
#include "diff.inc"
	0
};

struct diff_writer {
	const struct diff *diff;
	struct json json;
	struct intern labels; /* of struct html_label */
	struct buf scratch;
};

static void add_printable(void *context, const char *unused, const char *text, s64 none)
{
	struct diff_writer *writer = context;

	writer->scratch.len = 0;
	text_add_printable(&writer->scratch, text);
	json_text(&writer->json, NULL, buf_str(&writer->scratch));
}

static void add_side(struct diff_writer *writer, const struct diff_side *side)
{
	struct json *json = &writer->json;

	json_open(json, NULL, '{');
	buf_printf(json_value(json, "unit"), "%.0f", side->unit);
	json_u64(json, "duration", profile_span_recorded(side->span) / NSEC_PER_USEC);
	json_open(json, "texts", '[');
	add_printable(writer, NULL, side->title, 0);
	facts_visit_gaps(side->profile, add_printable, writer);
	json_close(json, ']');
	json_close(json, '}');
}

static struct html_label label_of(struct diff_key key)
{
	if (key.function != DIFF_NO_NAME)
		return (struct html_label){ .name = key.function,
					    .kind = HTML_USER,
					    .detail = key.file };
	return (struct html_label){ .name = key.name != DIFF_NO_NAME ? key.name : key.place,
				    .kind = key.name != DIFF_NO_NAME ? HTML_TASK : HTML_PLACE,
				    .detail = DIFF_NO_NAME };
}

static void add_node(struct diff_writer *writer, size_t index)
{
	const struct diff_node *node = &writer->diff->nodes.at[index];
	struct html_label label = label_of(node->key);
	u32 number = intern_add(&writer->labels, &label, sizeof(label));
	struct json *json = &writer->json;

	json->buf->failed |= number == INTERN_NONE;
	json_u64(json, NULL, index ? index - node->parent : 1);
	json_u64(json, NULL, number);
	for (int i = 0; i < DIFF_SIDES; i++) {
		json_u64(json, NULL, node->total.samples[i]);
		json_u64(json, NULL, node->total.weights[i]);
	}
	buf_printf(json_value(json, NULL), "%.3g", node->total.noise);
	json_u64(json, NULL, node->total.significant);
}

static void add_label(struct diff_writer *writer, size_t index)
{
	const struct html_label *label = intern_get(&writer->labels, (u32)index);

	json_s64(&writer->json, NULL, (s32)label->name);
	json_u64(&writer->json, NULL, label->kind);
	json_s64(&writer->json, NULL, (s32)label->detail);
}

static void add_name(struct diff_writer *writer, size_t index)
{
	add_printable(writer, NULL, diff_name(writer->diff, (u32)index), 0);
}

static struct error *add_array(struct diff_writer *writer, const char *key, size_t count,
			       void (*add)(struct diff_writer *writer, size_t index),
			       struct output *out)
{
	struct error *err = NULL;

	json_open(json_line(&writer->json), key, '[');
	for (size_t i = 0; i < count && !err; i++) {
		add(writer, i);
		err = output_drain(out);
	}
	json_close(&writer->json, ']');
	return err;
}

/* The JSON is what page/diff.js describes and reads. It is safe in a script element. */
struct error *diff_page_write(const struct diff *diff, struct output *out)
{
	struct diff_writer writer = { .diff = diff, .json = { .buf = &out->buf, .compact = true } };
	const char *text = (const char *)page, *mark = strstr(text, DATA_MARK);
	struct error *err;

	buf_add(&out->buf, text, (size_t)(mark - text));
	json_open(&writer.json, NULL, '{');
	json_bool(&writer.json, "inCores", diff->in_cores);
	json_text(&writer.json, "unit", diff_unit(diff));
	json_open(&writer.json, "sides", '[');
	add_side(&writer, &diff->sides[DIFF_BEFORE]);
	add_side(&writer, &diff->sides[DIFF_AFTER]);
	json_close(&writer.json, ']');
	err = add_array(&writer, "nodes", diff->nodes.len, add_node, out);
	err = err ?: add_array(&writer, "labels", writer.labels.entries.len, add_label, out);
	err = err ?: add_array(&writer, "names", diff->names.entries.len, add_name, out);
	json_close(&writer.json, '}');
	buf_add_str(&out->buf, mark + strlen(DATA_MARK));
	out->buf.failed |= writer.scratch.failed;
	intern_deinit(&writer.labels);
	buf_deinit(&writer.scratch);
	return err;
}
