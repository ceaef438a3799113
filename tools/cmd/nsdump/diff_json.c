// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump diff --json. */
#include "cmd/common/cell.h"
#include "cmd/nsdump/diff.h"
#include "model/moment.h"

static void add_amount(struct json *json, const char *key, const struct diff *diff, double amount)
{
	buf_printf(json_value(json, key), "%.6f", diff->in_cores ? amount : 100 * amount);
}

static void add_change(struct json *json, const char *key, const struct diff *diff,
		       const struct diff_change *change)
{
	json_open(json, key, '{');
	add_amount(json, "before", diff, diff_amount(diff, change, DIFF_BEFORE));
	add_amount(json, "after", diff, diff_amount(diff, change, DIFF_AFTER));
	add_amount(json, "change", diff, diff_delta(diff, change));
	add_amount(json, "noise", diff, change->noise);
	json_bool(json, "significant", change->significant);
	json_u64(json, "before_samples", change->samples[DIFF_BEFORE]);
	json_u64(json, "after_samples", change->samples[DIFF_AFTER]);
	json_close(json, '}');
}

static void add_side(struct json *json, const char *key, const struct diff_side *side)
{
	const struct profile *profile = side->profile;
	const struct profile_summary *summary = &profile->summary;

	json_open(json_line(json), key, '{');
	json_text(json, "input", side->title);
	json_cell(json, "event", cell_text(profile->event));
	json_cell(json, "duration", CELL_KNOWN(NUMBER, profile_span_length(side->span)));
	json_cell(json, "recorded_duration", CELL_KNOWN(NUMBER, profile_span_recorded(side->span)));
	gaps_add_json(json, profile->model, scope_window(profile->model, &profile->scope));
	json_u64(json, "samples", summary->samples);
	json_u64(json, "idle_samples", summary->idle);
	json_u64(json, "lost_samples", profile->model->info.lost_samples);
	json_u64(json, "named_samples", summary->named);
	json_cell(json, "whole_samples",
		  summary->with_stack ? CELL(NUMBER, summary->whole) : CELL(NONE, 0));
	json_close(json, '}');
}

static void add_name(struct json *json, const char *key, const struct diff *diff, u32 name)
{
	if (name != DIFF_NO_NAME)
		json_text(json, key, diff_name(diff, name));
}

static struct error *add_rows(struct json *json, const struct diff *diff,
			      const struct diff_rows *rows, size_t limit, struct output *out)
{
	struct error *err = NULL;

	for (size_t i = 0; i < min(rows->len, limit) && !err; i++) {
		const struct diff_row *row = &rows->at[i];

		json_open(json_line(json), NULL, '{');
		add_name(json, "namespace", diff, row->key.place);
		add_name(json, "name", diff, row->key.name);
		add_name(json, "file", diff, row->key.file);
		add_name(json, "function", diff, row->key.function);
		if (rows == &diff->rows)
			add_change(json, "self", diff, &row->self);
		add_change(json, "total", diff, &row->total);
		json_close(json, '}');
		err = output_drain(out);
	}
	json_close(json, ']');
	return err;
}

struct error *diff_write_json(const struct diff *diff, size_t limit, struct output *out)
{
	struct json json = { .buf = &out->buf };
	struct error *err;

	json_open(&json, NULL, '{');
	json_text(&json, "unit", diff->in_cores ? diff_unit(diff) : "percent");
	add_side(&json, "before", &diff->sides[DIFF_BEFORE]);
	add_side(&json, "after", &diff->sides[DIFF_AFTER]);
	add_change(json_line(&json), "total", diff, &diff->all);
	json_open(json_line(&json), "namespaces", '[');
	err = add_rows(&json, diff, &diff->places, limit, out);
	json_open(json_line(&json), "rows", '[');
	err = err ?: add_rows(&json, diff, &diff->rows, limit, out);
	json_finish(&json);
	return err;
}
