// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds to the profile's files, mappings and frames. */
#include <string.h>

#include "base/text.h"
#include "capture/runtime_frame.h"
#include "profile/sum.h"

/* Returns its index, or PROFILE_NONE without memory. */
static u32 list_file(struct profile *profile, const char *path, const struct found_file *found,
		     u8 language)
{
	struct symbolizer *symbolizer = profile->sum->symbolizer;
	CLEANUP(buf_deinit) struct buf id = { 0 };
	struct profile_file file = { .reason = "", .cure = "", .unverified = found->unverified };
	const void *key[7];
	u32 number;

	text_add_hex(&id, found->build_id.bytes, found->build_id.size);
	key[0] = file.path = symbolizer_text(symbolizer, path);
	key[1] = file.build_id = symbolizer_text(symbolizer, buf_str(&id));
	key[2] = file.origin = symbolizer_text(symbolizer, found->origin);
	key[3] = found->binary;
	key[4] = found->miss.reason;
	key[5] = found->unverified ? file.path : NULL;
	key[6] = language_name(language);
	if (!file.path || !file.build_id || !file.origin)
		return PROFILE_NONE;
	number = intern_add(&profile->sum->file_keys, key, sizeof(key));
	if (number == profile->files.len && !vec_push(&profile->files, file))
		return PROFILE_NONE;
	return number;
}

u32 sum_list_mapping(struct profile *profile, const struct tracked_mapping *mapping,
		     const struct found_file *found)
{
	const struct placement *place = &mapping->base.place;
	u64 number = table_get(&profile->sum->user_mappings, (uintptr_t)mapping);
	struct profile_mapping listed = { .start = place->start,
					  .length = place->length,
					  .offset = place->offset };

	if (number)
		return (u32)number - 1;
	listed.file = list_file(profile, mapping_label(mapping), found, NSD_LANGUAGE_NATIVE);
	if (listed.file == PROFILE_NONE || !vec_push(&profile->mappings, listed) ||
	    !table_put(&profile->sum->user_mappings, (uintptr_t)mapping, profile->mappings.len))
		return PROFILE_NONE;
	return (u32)profile->mappings.len - 1;
}

/* Streams do not say where the kernel lies, so its mapping spans the addresses that were seen. */
static bool cover_kernel_frame(struct profile *profile, struct profile_frame *frame)
{
	struct table *mapping_of_file = &profile->sum->kernel_mappings;
	struct profile_mapping first = { .start = frame->address,
					 .file = frame->file,
					 .kernel = true };
	struct profile_mapping *mapping;
	u64 end;

	if (!table_get(mapping_of_file, frame->file) &&
	    !(vec_push(&profile->mappings, first) &&
	      table_put(mapping_of_file, frame->file, profile->mappings.len)))
		return false;
	frame->mapping = (u32)table_get(mapping_of_file, frame->file) - 1;
	mapping = &profile->mappings.at[frame->mapping];
	end = max(mapping->start + mapping->length, frame->address + 1);
	mapping->start = min(mapping->start, frame->address);
	mapping->length = end - mapping->start;
	return true;
}

/* Sets the frame's file and mapping. False without memory. */
static bool place_frame(struct profile *profile, struct profile_frame *frame,
			const struct named_frame *named)
{
	const struct location *location = named->location;

	if (location->kind == LOCATION_USER && location->mapping) {
		frame->mapping = sum_list_mapping(profile, location->mapping, named->found);
		if (frame->mapping != PROFILE_NONE)
			frame->file = profile->mappings.at[frame->mapping].file;
		return frame->mapping != PROFILE_NONE;
	}
	frame->file = list_file(profile, named->path, named->found, location->language);
	return frame->file != PROFILE_NONE &&
	       (location->kind != LOCATION_KERNEL || cover_kernel_frame(profile, frame));
}

static const char *unknown_name(struct symbolizer *symbolizer, const char *path, u64 function)
{
	CLEANUP(buf_deinit) struct buf name = { 0 };
	const char *base = strrchr(path, '/');

	if (!strcmp(path, "[unknown]"))
		return symbolizer_text(symbolizer, path);
	if (function)
		buf_printf(&name, "%s+0x%llx", base ? base + 1 : path, function);
	else if (path[0] == '[')
		buf_printf(&name, "[unknown in %.*s]", (int)strcspn(path + 1, "]"), path + 1);
	else
		buf_printf(&name, "[unknown in %s]", base ? base + 1 : path);
	return name.failed ? NULL : symbolizer_text(symbolizer, buf_str(&name));
}

static bool set_miss(struct symbolizer *symbolizer, struct profile_frame *frame,
		     struct profile_file *file, const struct named_frame *named)
{
	const struct miss *miss = named->miss;
	u64 function = miss->kind == MISS_NO_SYMBOL ? named->location->code.function : 0;

	frame->function = unknown_name(symbolizer, file->path, function);
	if (!file->miss || (file->miss == miss->kind && !named->location->is_return)) {
		file->miss = miss->kind;
		file->reason = symbolizer_text(symbolizer, miss->reason);
		file->cure = symbolizer_text(symbolizer, miss->cure);
	}
	return frame->function && file->reason && file->cure;
}

struct error *sum_add_frame(void *context, const struct named_frame *named)
{
	struct profile *profile = context;
	struct stack_sum *sum = profile->sum;
	const struct location *location = named->location;
	struct frame_span *span = &sum->spans[location - sum->symbolizer->locations.at];
	struct profile_frame frame = { .function = named->name.function,
				       .symbol = named->name.symbol ?: "",
				       .source = named->name.source ?: "",
				       .address = location->address,
				       .line = named->name.line,
				       .mapping = PROFILE_NONE,
				       .language = location->language,
				       .inferred = named->is_inferred,
				       .undescribed = location->is_undescribed,
				       .named = named->name.function,
				       .inlined = named->name.inlined,
				       .kernel = location->in_kernel };
	u64 key[2];

	if (!place_frame(profile, &frame, named) ||
	    (!frame.named &&
	     !set_miss(sum->symbolizer, &frame, &profile->files.at[frame.file], named)))
		return error_oom();
	key[0] = frame.file;
	key[1] = (uintptr_t)frame.function;
	frame.function_id = intern_add(&sum->function_keys, key, sizeof(key));
	if (frame.function_id == INTERN_NONE || profile->frames.len == PROFILE_NONE ||
	    !vec_push(&profile->frames, frame))
		return error_oom();
	profile->nr_functions = (u32)sum->function_keys.entries.len;
	if (named->if_interrupted)
		span->has_interrupted = true;
	else if (!span->count++)
		span->first = (u32)profile->frames.len - 1;
	return NULL;
}
