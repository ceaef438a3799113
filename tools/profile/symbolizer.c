// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/symbolizer.h"

#include <string.h>

#include "capture/record.h"

struct error *symbolizer_create(const struct symbol_options *options, struct symbolizer **ret)
{
	struct symbolizer *symbolizer = calloc(1, sizeof(*symbolizer));
	struct error *err;

	*ret = NULL;
	if (!symbolizer)
		return error_oom();
	symbolizer->finder.options = options;
	symbolizer->key = malloc(sizeof(struct stack_key) + MAX_DEPTH * sizeof(u32));
	err = symbolizer->key ? finder_start(&symbolizer->finder) : error_oom();
	if (err)
		symbolizer_destroy(symbolizer);
	else
		*ret = symbolizer;
	return err;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	vec_deinit(&symbolizer->events);
	vec_deinit(&symbolizer->locations);
	vec_deinit(&symbolizer->names);
	table_deinit(&symbolizer->kernel_locations[0]);
	table_deinit(&symbolizer->kernel_locations[1]);
	table_deinit(&symbolizer->stray_locations);
	table_deinit(&symbolizer->named_locations);
	table_deinit(&symbolizer->marks);
	intern_deinit(&symbolizer->text);
	maps_deinit(&symbolizer->maps);
	kernel_finder_deinit(&symbolizer->kernel);
	finder_deinit(&symbolizer->finder);
	free(symbolizer->key);
	free(symbolizer);
}

const char *symbolizer_text(struct symbolizer *symbolizer, const char *text)
{
	return intern_keep(&symbolizer->text, text, strlen(text));
}

static struct error *add_event(struct symbolizer *symbolizer, const struct nsd_sample_event *rec)
{
	const char *name = symbolizer_text(symbolizer, record_text(rec, rec->name));

	/* No sample can refer to it. */
	if (rec->number > UINT16_MAX)
		return NULL;
	while (symbolizer->events.len <= rec->number)
		if (!vec_push(&symbolizer->events, (struct sampled_event){ .name = "" }))
			return error_oom();
	symbolizer->events.at[rec->number] = (struct sampled_event){ .name = name,
								     .frequency = rec->frequency,
								     .period = rec->period,
								     .regs_mask = rec->regs_mask };
	return name ? NULL : error_oom();
}

struct error *symbolizer_feed(struct symbolizer *symbolizer, const struct nsd_header *rec)
{
	switch (rec->id) {
	case NSD_SAMPLE:
		return NULL;
	case NSD_SAMPLE_EVENT:
		return add_event(symbolizer, record_as(rec, nsd_sample_event));
	case NSD_FRAME:
		return symbolizer_add_frame(symbolizer, record_as(rec, nsd_frame));
	case NSD_FILE:
	case NSD_FILE_DATA:
		symbolizer->file_pieces++;
		return stored_files_apply(&symbolizer->finder.stored, rec);
	case NSD_RESUME:
		/* After a reboot, an address is another function's. */
		table_deinit(&symbolizer->kernel_locations[0]);
		table_deinit(&symbolizer->kernel_locations[1]);
		return kernel_finder_apply(&symbolizer->kernel, rec) ?:
			       maps_apply(&symbolizer->maps, rec);
	case NSD_KERNEL_SYMBOL:
		return kernel_finder_apply(&symbolizer->kernel, rec);
	case NSD_PROCESS:
		return maps_set_view(
			&symbolizer->maps, record_as(rec, nsd_process)->pid,
			finder_add_view(&symbolizer->finder, record_as(rec, nsd_process)));
	case NSD_MAP:
		if (record_as(rec, nsd_map)->flags & NSD_MAP_KERNEL)
			return kernel_finder_apply(&symbolizer->kernel, rec);
		return maps_map(&symbolizer->maps, record_as(rec, nsd_map));
	default:
		return maps_apply(&symbolizer->maps, rec);
	}
}

struct error *symbolizer_find_file(struct symbolizer *symbolizer, const struct model *model,
				   struct tracked_mapping *mapping)
{
	struct file_query query;
	u64 jit_id;

	if (mapping->found &&
	    (mapping->found->binary || mapping->found_at == symbolizer->file_pieces))
		return NULL;
	mapping->found_at = symbolizer->file_pieces;
	maps_describe(&symbolizer->maps, mapping, model, &query, &jit_id);
	if (mapping->is_jitdump)
		return finder_find_jitdump(&symbolizer->finder, &query.owner, jit_id, query.path,
					   &mapping->found);
	if (mapping->base.anonymous)
		return finder_find_jit(&symbolizer->finder, &query.owner, jit_id, &mapping->found);
	return finder_find(&symbolizer->finder, &query, &mapping->found);
}
